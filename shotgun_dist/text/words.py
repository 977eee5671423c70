"""What the text stage hands on: a batch of documents as tokens, and the words among them that get a sense."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged, offsets_of


class Segmentation(NamedTuple):
    """The tokens and sentences that a document brings with it, as rising code points within it."""

    starts: np.ndarray
    ends: np.ndarray
    sentence_starts: np.ndarray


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
    given: np.ndarray | None = None  # the number of the document's own token that each lies in, or -1 if it has none

    def __len__(self) -> int:
        return len(self.start)

    def places(self, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, within its document, of each of these tokens' sentence and of the token."""
        opening = self.doc_offsets[self._document(first)]
        sentence = self._sentence(first) - self._sentence(opening)
        if self.given is None:
            return sentence, first - opening
        return sentence, np.where(self.given[first] < 0, first - opening, self.given[first])

    def sentence_spans(self, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each of these tokens' sentence starts and ends, in code points within its document."""
        sentence, base = self._sentence(first), self.doc_chars[self._document(first)]
        opening, closing = self.sentence_offsets[sentence], self.sentence_offsets[sentence + 1] - 1
        return self.start[opening] - base, self.end[closing] - base

    def _document(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.doc_offsets, tokens, side="right") - 1

    def _sentence(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.sentence_offsets, tokens, side="right") - 1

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

    lexicon: Lexicon  # whose rows the entries are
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
        return self.lexicon.senses_of(entries, self.is_name[start:stop])
