"""Sense bags, and their geometric medians as sense vectors (Butnaru and Ionescu 2019, section III-A)."""

import numpy as np
from numba import njit

from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB, Lexicon
from shotgun_dist.ragged import Ragged, offsets_of, owners, ranges
from shotgun_dist.scoring.word_vectors import GlossVectors, unit

BAG_RELATIONS = {
    NOUN: ("hyponyms", "member_meronyms"),
    VERB: ("hyponyms", "hypernyms", "entailments", "causes"),
    ADJ: ("similar_tos", "also_sees", "attributes", "antonyms", "pertainyms"),
    ADV: ("topic_domains", "pertainyms", "antonyms"),
}
SLOTS = 1 + max(map(len, BAG_RELATIONS.values()))  # the synset itself, then its relations

_MEDIAN_STEPS = 20
_MEDIAN_TOLERANCE = 0.003  # of the median's length


class SenseBags:
    """The gloss words around each synset. A synset has SLOTS sources: itself, then the targets of each relation."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        count = len(lexicon.synset_ids)
        rows, targets = [np.arange(count) * SLOTS], [np.arange(count)]
        for pos, names in BAG_RELATIONS.items():
            synsets = np.flatnonzero(lexicon.synset_pos == pos)
            for slot, name in enumerate(names, 1):
                related = lexicon.related[name].take(synsets)
                rows.append(np.repeat(synsets * SLOTS + slot, related.lengths))
                targets.append(related.values)
        row = np.concatenate(rows)
        offsets = offsets_of(np.bincount(row, minlength=count * SLOTS))
        self._sources = Ragged(offsets, np.concatenate(targets)[np.argsort(row, kind="stable")])

    def source_words(self, synsets: np.ndarray, words: Ragged) -> Ragged:
        """SLOTS rows per synset: the `words` of each of its sources, joined."""
        sources = self._sources.take(ranges(synsets * SLOTS, (synsets + 1) * SLOTS).values)
        offsets, values = words.take(sources.values)
        return Ragged(offsets[sources.offsets], values)

    def take(self, synsets: np.ndarray) -> Ragged:
        """Each synset's bag: the distinct gloss words of its sources."""
        columns = self.lexicon.synset_lemma_words, self.lexicon.synset_gloss_words
        parts = [self.source_words(synsets, words) for words in columns]
        keys = np.concatenate([owners(offsets[::SLOTS]) << 32 | words for offsets, words in parts])
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return Ragged(np.searchsorted(keys, np.arange(len(synsets) + 1) << 32), keys & 0xFFFFFFFF)


def sense_vectors(bags: Ragged, usable: np.ndarray, vectors: GlossVectors) -> np.ndarray:
    """float32[bags, dimensions]: the median of each bag's usable words, or zero if there are none.

    It has length 1, so that a product is a cosine. `usable` is bool[gloss words].
    """
    offsets, words = bags.where(usable[bags.values])
    rows = vectors.table.rows(words)
    medians = np.zeros((len(bags.offsets) - 1, vectors.table.vectors.shape[1]), np.float32)
    work = np.zeros(medians.shape[1], np.float32)
    geometric_medians(offsets, rows, vectors.table.vectors, medians, work)
    return unit(medians)


@njit(cache=True, nogil=True, fastmath=True)
def geometric_medians(
    offsets: np.ndarray, rows: np.ndarray, points: np.ndarray, medians: np.ndarray, pulled: np.ndarray
) -> None:
    """Weiszfeld's iteration from the mean: the next estimate weighs each point by 1 / its distance from this one.

    Bag i has the points rows[offsets[i]:offsets[i + 1]]. `pulled` is zeros to work in, one per dimension.
    """
    width = points.shape[1]
    for bag in range(len(offsets) - 1):
        for step in range(_MEDIAN_STEPS if offsets[bag] < offsets[bag + 1] else 0):
            total = np.float32(0)
            for at in range(offsets[bag], offsets[bag + 1]):
                row, weight = rows[at], np.float32(1)
                if step > 0:
                    squared = np.float32(1e-18)
                    for d in range(width):
                        gap = points[row, d] - medians[bag, d]
                        squared += gap * gap
                    weight /= np.sqrt(squared)
                total += weight
                for d in range(width):
                    pulled[d] += weight * points[row, d]
            moved = length = np.float32(0)
            for d in range(width):
                value = pulled[d] / total
                moved += (value - medians[bag, d]) * (value - medians[bag, d])
                length += value * value
                medians[bag, d], pulled[d] = value, 0
            if step > 0 and moved <= length * _MEDIAN_TOLERANCE**2:
                break
