"""IMS's binary features (Melacci, Globo and Rigutini 2018, section 2), each a 32-bit hash."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from shotgun_dist.ragged import Ragged, owners, ranges
from shotgun_dist.text import Words
from shotgun_dist.text.tags import POS_OF_TAG

SEMANTIC = ("pr", "ssyn", "dom")
TAG_REACH = 3
# The first and last token of each local collocation, counted from the word, which is itself left out.
COLLOCATIONS = ((-2, -2), (-1, -1), (1, 1), (2, 2), (-2, -1), (-1, 1), (1, 2), (-3, -1), (-2, 1), (-1, 2), (1, 3))
TOP_DOMAINS = 3
# A word's context is its sentence, up to this many tokens away, so that text without full stops costs no more.
REACH = 40

_TAG, _COLLOCATION, _SPELLING, _LEMMA, _PRIOR, _SYNSET, _DOMAIN = range(7)
_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)


class Contexts(NamedTuple):
    """The words from `start` on, and their contexts. Each array has a token number for each of those words."""

    words: Words
    start: int
    first: np.ndarray  # the word's first token
    stop: np.ndarray  # the token after its last
    low: np.ndarray  # its context's first token
    high: np.ndarray  # the token after that context

    @classmethod
    def of(cls, words: Words, start: int, stop: int) -> "Contexts":
        first, end = words.first[start:stop].astype(np.int64), words.stop[start:stop].astype(np.int64)
        bounds = words.tokens.sentence_offsets
        sentence = np.searchsorted(bounds, first, "right")
        low, high = np.maximum(bounds[sentence - 1], first - REACH), np.minimum(bounds[sentence], end + REACH)
        return cls(words, start, first, end, low, high)

    def token_at(self, distance: int) -> tuple[np.ndarray, np.ndarray]:
        """The token at a distance from each word, and whether its context reaches that far."""
        token = self.first + distance if distance <= 0 else self.stop - 1 + distance
        inside = (self.low <= token) & (token < self.high)
        return np.where(inside, token, self.first), inside

    def neighbour_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The first word of each context, and the word after its last."""
        return np.searchsorted(self.words.first, self.low), np.searchsorted(self.words.first, self.high)

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a word, counted from `start`, and another word of its context."""
        offsets, others = ranges(*self.neighbour_bounds())
        word = owners(offsets)
        apart = others != word + self.start
        return word[apart], others[apart]


def extract(contexts: Contexts, senses: np.ndarray, semantic: Collection[str], domains: Ragged | None) -> Ragged:
    """Each word's distinct features in order. `senses` holds a guess for each word of these contexts."""
    lexicon = contexts.words.lexicon
    own, (word, other) = np.arange(len(contexts.first)), contexts.neighbours()
    base = np.searchsorted(contexts.words.first, contexts.low[0])
    other -= base
    found = [*_local(contexts, own), _other_tokens(contexts)]
    found.append(_tagged(word, _LEMMA, lexicon.sense_entry[senses[other]]))
    if "pr" in semantic:
        found.append(_tagged(own, _PRIOR, lexicon.sense_synset[senses[own + contexts.start - base]]))
    if "ssyn" in semantic:
        found.append(_tagged(word, _SYNSET, lexicon.sense_synset[senses[other]]))
    if domains is not None:
        found.append(_top_domains(word, domains.take(lexicon.sense_synset[senses[other]])))
    keys = np.concatenate(found)
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Ragged(np.searchsorted(keys, np.arange(len(own) + 1) << 32), keys.astype(np.uint32))


def _tagged(word: np.ndarray, kind: int, *values: np.ndarray | int) -> np.ndarray:
    """The word in the high half, and a hash of the kind and values in the low half."""
    mixed = np.full(len(word), kind + 1, np.uint64) * _MULTIPLIER
    for value in values:
        mixed = (mixed + np.asarray(value).astype(np.uint64)) * _MULTIPLIER
        mixed ^= mixed >> np.uint64(32)
    return word << 32 | (mixed >> np.uint64(32)).astype(np.int64)


def _local(contexts: Contexts, own: np.ndarray) -> Sequence[np.ndarray]:
    """Parts of speech and local collocations. What lies outside the sentence counts as one blank token."""
    near = {distance: contexts.token_at(distance) for distance in range(-TAG_REACH, TAG_REACH + 1)}
    spelling = {distance: contexts.words.tokens.key[token] * inside for distance, (token, inside) in near.items()}
    tags = [
        _tagged(own, _TAG, place, (contexts.words.tags[token] + 1) * inside)
        for place, (token, inside) in enumerate(near.values())
    ]
    return tags + [
        _tagged(own, _COLLOCATION, place, *(spelling[distance] for distance in range(low, high + 1) if distance))
        for place, (low, high) in enumerate(COLLOCATIONS)
    ]


def _other_tokens(contexts: Contexts) -> np.ndarray:
    """Surrounding words count by their lemma; those that WordNet lacks, such as names, by their spelling."""
    words = contexts.words
    offsets, tokens = ranges(contexts.low, contexts.high)
    content = np.flatnonzero(words.tags[tokens] < len(POS_OF_TAG))
    word, tokens = owners(offsets)[content], tokens[content]
    before = np.searchsorted(words.first, tokens, "right") - 1
    outside = (before < 0) | (words.stop[before] <= tokens)
    return _tagged(word[outside], _SPELLING, words.tokens.key[tokens[outside]])


def _top_domains(word: np.ndarray, domains: Ragged) -> np.ndarray:
    pairs, counts = np.unique(np.repeat(word, domains.lengths) << 32 | domains.values, return_counts=True)
    pairs = pairs[np.argsort((pairs >> 32 << 32) - counts, kind="stable")]
    word = pairs >> 32
    top = np.arange(len(word)) - np.searchsorted(word, word) < TOP_DOMAINS
    return _tagged(word[top], _DOMAIN, pairs[top] & 0xFFFFFFFF)
