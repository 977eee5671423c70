"""What the text stage hands on: a batch of documents as tokens, and the words among them that get a sense."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged, offsets_of, ranges
from shotgun_dist.text.characters import ADDRESS, JOINER

# Kinds of word: bank; interest rate; well-known; turn (it) off.
KINDS = 4
SINGLE, SPACED, HYPHENATED, SPLIT = range(KINDS)

# What a rule may have against a proposal, as bits.
OBJECTIONS = ("auxiliary", "in_phrase", "unknown_name", "miscased", "seldom_joined", "heads_phrase")
AUXILIARY, IN_PHRASE, UNKNOWN_NAME, MISCASED, SELDOM_JOINED, HEADS_PHRASE = (1 << at for at in range(len(OBJECTIONS)))
UNPROPOSED = 1 << len(OBJECTIONS)  # It is there only because the user taught it, and may overlap any other.
_PER_WORD = ("first", "stop", "last", "kind", "chance", "objections", "is_name")


class Letters(NamedTuple):
    """The text after cleaning, and where each token starts and ends in it."""

    points: np.ndarray  # uint16
    start: np.ndarray
    end: np.ndarray


class Segmentation(NamedTuple):
    """The tokens and sentences that a document brings with it, as rising code points within it."""

    starts: np.ndarray
    ends: np.ndarray
    sentence_starts: np.ndarray


@dataclass(frozen=True)
class Tokens:
    """Every token of a batch, punctuation included. Positions count code points through the joined documents."""

    chars: np.ndarray  # uint32: the text as it was given
    doc_chars: np.ndarray  # each document's first code point, then the total
    doc_offsets: np.ndarray  # each document's first token, then the total
    sentence_offsets: np.ndarray  # each sentence's first token, then the total
    start: np.ndarray
    end: np.ndarray
    letters: Letters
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

    @cached_property
    def opens_sentence(self) -> np.ndarray:
        """Per token: whether nothing but punctuation and markup comes before it in its sentence."""
        words_before = offsets_of(self.shape < ADDRESS)
        at_opening = np.repeat(words_before[self.sentence_offsets[:-1]], np.diff(self.sentence_offsets))
        return words_before[:-1] == at_opening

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
    """The content words of a batch in reading order or, if `overlapping`, all that may be.

    A multiword is one word, from `first` up to `stop`. Arrays have a value per word unless they say otherwise.
    """

    lexicon: Lexicon  # whose rows the entries are
    tokens: Tokens
    tags: np.ndarray  # per token: its Penn Treebank tag, as a row of `tags.TAGS`
    english: np.ndarray  # per document; one that is not English has no words
    first: np.ndarray
    stop: np.ndarray
    last: np.ndarray  # the token before `stop`, or a split verb's particle
    kind: np.ndarray
    chance: np.ndarray  # that it is a word, by the tagger and by how often its tokens are joined
    objections: np.ndarray
    is_name: np.ndarray  # by the rules; unless `overlapping`, it can then have only senses that WordNet capitalises
    readings: Ragged  # the lexicon entries that each word may be, likeliest first
    reading_chance: np.ndarray  # beside readings.values; a word's sum to its chance at most
    offensive: np.ndarray | None = None  # per sense of the lexicon; None where the user gave the lemmas
    overlapping: bool = False
    untaught: "Words | None" = None  # as they were read, before taught words and readings were added

    @classmethod
    def given(cls, lexicon: Lexicon, tokens: Tokens, tags: np.ndarray, spans: np.ndarray, entries: np.ndarray) -> Self:
        """Words that are known, each with its entry. `spans` has two rows: their first and their stop tokens."""
        (first, stop), count = spans, len(entries)
        certain = np.ones(count, np.float32)
        return cls(
            lexicon=lexicon,
            tokens=tokens,
            tags=tags,
            english=np.ones(len(tokens.doc_offsets) - 1, np.bool_),
            first=first,
            stop=stop,
            last=stop - 1,
            kind=np.select([stop - first == 1, tokens.shape[stop - 2] == JOINER], [SINGLE, HYPHENATED], SPACED),
            chance=certain,
            objections=np.zeros(count, np.int32),
            is_name=np.zeros(count, np.bool_),
            readings=Ragged(np.arange(count + 1), entries),
            reading_chance=certain,
        )

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def doc_offsets(self) -> np.ndarray:
        """Each document's first word, then the total."""
        return np.searchsorted(self.first, self.tokens.doc_offsets)

    @property
    def entry(self) -> np.ndarray:
        """Each word's likeliest entry."""
        return self.readings.values[self.readings.offsets[:-1]]

    def split_pairs(self, start: int, stop: int) -> np.ndarray:
        """The places within words[start:stop] of the split verbs that are followed there by their verb alone."""
        return np.flatnonzero((self.kind[start:stop][:-1] == SPLIT) & (np.diff(self.first[start:stop]) == 0))

    def take(self, rows: np.ndarray) -> Self:
        """Some of the words, in order."""
        offsets, readings = ranges(self.readings.offsets[rows], self.readings.offsets[rows + 1])
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in _PER_WORD},
            readings=Ragged(offsets, self.readings.values[readings]),
            reading_chance=self.reading_chance[readings],
            untaught=None,
        )

    def followed_by(self, others: Self) -> Self:
        """These and other words of the same tokens, for `take` to put in order."""
        names = (*_PER_WORD, "reading_chance")
        columns: dict[str, Any] = {name: np.concatenate([getattr(self, name), getattr(others, name)]) for name in names}
        lengths, entries = zip(*((own.readings.lengths, own.readings.values) for own in (self, others)), strict=True)
        return replace(
            self,
            **columns,
            readings=Ragged(offsets_of(np.concatenate(lengths)), np.concatenate(entries)),
        )

    def senses(self, start: int, stop: int) -> Ragged:
        """The senses of the likeliest entry of each of words[start:stop], in WordNet's order.

        They are for methods that cannot tell how sure they are, so offensive ones are left out where there are others.
        """
        entries = self.readings.values[self.readings.offsets[start:stop]]
        senses = self.lexicon.senses_of(entries, self.is_name[start:stop])
        if self.offensive is None or not (offensive := self.offensive[senses.values]).any():
            return senses
        no_other = np.logical_and.reduceat(offensive, senses.offsets[:-1])
        return senses.where(~offensive | np.repeat(no_other, senses.lengths))
