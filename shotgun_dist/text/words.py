"""What the text stage hands on: a batch of documents as tokens, and the words among them that get a sense."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import Ragged, offsets_of


@dataclass(frozen=True)
class Tokens:
    """Every token of a batch, punctuation included. Positions count code points through the joined documents."""

    chars: np.ndarray  # uint32
    doc_chars: np.ndarray  # each document's first code point, then the total
    doc_offsets: np.ndarray  # each document's first token, then the total
    sentence_offsets: np.ndarray  # each sentence's first token, then the total
    start: np.ndarray
    end: np.ndarray
    key: np.ndarray  # uint64: a hash of the spelling, whatever its case and accents; the same on every machine
    shape: np.ndarray  # one of the shapes in `characters`

    def __len__(self) -> int:
        return len(self.start)

    def spell(self, first: np.ndarray, stop: np.ndarray) -> pa.Array:
        """The text from each first token up to its stop token, as written."""
        bounds = np.column_stack([self.start[first], self.end[stop - 1]]).ravel()
        offsets, chars = Ragged(bounds, self.chars).take(np.arange(0, len(bounds), 2))
        data = chars.tobytes().decode("utf-32-le", "replace").encode()
        if len(data) != len(chars):
            widths = 1 + (chars >= 0x80).astype(np.int8) + (chars >= 0x800) + (chars >= 0x10000)
            offsets = offsets_of(widths)[offsets]
        return pa.StringArray.from_buffers(len(first), pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data))


@dataclass(frozen=True)
class Words:
    """The content words of a batch in reading order. A multiword is one word, from `first` up to `stop`."""

    tokens: Tokens
    tags: np.ndarray  # per token: its Penn Treebank tag, as a row of `tags.TAGS`
    english: np.ndarray  # per document; one that is not English has no words
    doc_offsets: np.ndarray  # each document's first word, then the total
    first: np.ndarray
    stop: np.ndarray
    is_name: np.ndarray  # then it can have only the senses that WordNet capitalises
    readings: Ragged  # the lexicon entries that each word may be, likeliest first
    reading_chance: np.ndarray  # beside readings.values; they sum to less than 1 if it may be no content word

    def __len__(self) -> int:
        return len(self.first)

    @property
    def entry(self) -> np.ndarray:
        """Each word's likeliest entry."""
        return self.readings.values[self.readings.offsets[:-1]]

    def senses(self, start: int, stop: int) -> Ragged:
        """The senses of the likeliest entry of each of words[start:stop], in WordNet's order."""
        entries = self.readings.values[self.readings.offsets[start:stop]]
        return load_lexicon().senses_of(entries, self.is_name[start:stop])
