"""Extended gloss overlaps (Banerjee and Pedersen 2003), as Butnaru and Ionescu (2019, section III-A1) use them."""

import numpy as np
from numba import njit

from shotgun_dist.lexicon import NOUN, VERB
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.bags import BAG_RELATIONS, SLOTS, SenseBags
from shotgun_dist.scoring.relatedness import read_only

NONE = -1


def _meetings() -> np.ndarray:
    """bool[parts of speech, SLOTS, SLOTS]: which text of one synset is compared with which of another."""
    meets = np.zeros((len(BAG_RELATIONS), SLOTS, SLOTS), bool)
    meets[:, 0, :] = meets[:, :, 0] = meets[NOUN] = True
    troponyms = 1 + BAG_RELATIONS[VERB].index("hyponyms")
    meets[VERB, troponyms, troponyms] = True
    return meets


_MEETS = _meetings()


class LeskRelatedness:
    """Holds SLOTS texts, as stems, for each distinct synset among the candidates."""

    def __init__(self, bags: SenseBags, senses: np.ndarray) -> None:
        lexicon = bags.lexicon
        self.senses = senses
        synsets, self.rows = np.unique(lexicon.sense_synset[senses], return_inverse=True)
        offsets, words = bags.source_words(synsets, lexicon.synset_gloss_words)
        self.texts = Ragged(offsets, lexicon.gloss_word_stem[words])
        self.pos = lexicon.synset_pos[synsets]
        self._stems, self._longest = self.texts.values.max(initial=0) + 1, self.texts.lengths.max(initial=0)

    def score_pairs(self, first: int, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        pairs = np.zeros((stops - starts).sum(), np.float32)
        offsets, stems, pos, rows = map(read_only, (*self.texts, self.pos, self.rows))
        earliest = np.full(self._stems, NONE, np.int32)  # per stem: its first place in the indexed text
        following = np.zeros(self._longest, np.int32)  # per place: the next one with the same stem
        spent = np.zeros((2, self._longest), np.int64)  # per text and place: the last comparison that used it up
        _score_pairs(offsets, stems, pos, rows, first, starts, stops, pairs, earliest, following, spent)
        return pairs


@njit(cache=True, nogil=True)
def _score_pairs(
    offsets: np.ndarray,
    stems: np.ndarray,
    pos: np.ndarray,
    rows: np.ndarray,
    first: int,
    starts: np.ndarray,
    stops: np.ndarray,
    pairs: np.ndarray,
    earliest: np.ndarray,
    following: np.ndarray,
    spent: np.ndarray,
) -> None:
    """Each text of a candidate is indexed once, by stem, and all its partners' texts are run past that index."""
    base = comparison = 0
    for i in range(len(starts)):
        left = rows[first + i]
        for slot in range(SLOTS):
            own = stems[offsets[left * SLOTS + slot] : offsets[left * SLOTS + slot + 1]]
            if len(own) == 0:
                continue
            for at in range(len(own) - 1, -1, -1):
                following[at], earliest[own[at]] = earliest[own[at]], at
            for b in range(starts[i], stops[i]):
                right = rows[b]
                for other_slot in range(SLOTS if pos[left] == pos[right] else int(slot == 0)):
                    low, high = offsets[right * SLOTS + other_slot], offsets[right * SLOTS + other_slot + 1]
                    if not _MEETS[pos[left], slot, other_slot]:
                        continue
                    shared = low
                    while shared < high and earliest[stems[shared]] == NONE:
                        shared += 1
                    if shared < high:
                        comparison += 1
                        overlap = _overlap(own, stems[shared:high], earliest, following, spent, comparison)
                        pairs[base + b - starts[i]] += overlap / (1 + np.log((len(own) + high - low) / 2))
            for stem in own:
                earliest[stem] = NONE
        base += stops[i] - starts[i]


@njit(cache=True, nogil=True)
def _overlap(
    own: np.ndarray, other: np.ndarray, earliest: np.ndarray, following: np.ndarray, spent: np.ndarray, mark: int
) -> int:
    """The longest common run scores its length squared and is spent, until none is left.

    Each sweep takes the runs of the wanted length, and notes the longest of the rest for the next sweep.
    """
    total, wanted = 0, len(other) + 1
    while wanted > 0:
        longest = 0
        for j in range(len(other)):
            i = earliest[other[j]]
            while i != NONE and spent[1, j] != mark:
                inside_run = i > 0 and j > 0 and own[i - 1] == other[j - 1]
                if not inside_run or spent[0, i - 1] == mark or spent[1, j - 1] == mark:
                    run = 0
                    while i + run < len(own) and j + run < len(other) and own[i + run] == other[j + run]:
                        if spent[0, i + run] == mark or spent[1, j + run] == mark:
                            break
                        run += 1
                    if run == wanted:
                        total += run * run
                        for step in range(run):
                            spent[0, i + step] = spent[1, j + step] = mark
                    elif run > longest:
                        longest = run
                i = following[i]
        wanted = longest
    return total
