"""Rules over tags: which verbs are auxiliaries, and where a phrasal verb's particle stands."""

import numpy as np
from numba import njit

from shotgun_dist.text.characters import UPPER
from shotgun_dist.text.forms import BE, DO, FLOATS, FUNCTION, GOING, HAVE, NOT, PARTICLE, PREPOSITION, QUESTION, THE
from shotgun_dist.text.tags import TAG, tag_set
from shotgun_dist.text.words import Tokens

_VERB = tag_set("VB VBP VBZ VBD VBN VBG")
_ADVERB = tag_set("RB RBR")
_NOMINAL = tag_set("NN NNS NNP PRP CD DT EX")
_IN_NOUN_PHRASE = tag_set("NN NNS NNP PRP PRP$ CD DT EX JJ JJR JJS POS")
_OPENS_NOUN_PHRASE = tag_set("NN NNS NNP PRP PRP$ CD DT JJ JJR JJS VBG WP WDT SYM")
_BEFORE_INVERSION = tag_set("WP WRB WDT CC , . SYM")
_AFTER_BE, _AFTER_HAVE, _AFTER_DO = tag_set("VBN VBD VBG"), tag_set("VBN VBD TO"), tag_set("VB VBP")
_TO, _VB, _DT = (TAG[name] for name in ("TO", "VB", "DT"))
_LONGEST_PHRASE = 4


@njit(cache=True, nogil=True)
def find_auxiliaries(sentence_offsets: np.ndarray, tags: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Forms of be, have and do, and `going to`, that only serve another verb."""
    auxiliary = np.zeros(len(tags), np.bool_)
    for sentence in range(len(sentence_offsets) - 1):
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        for verb in range(first, stop - 1):
            if flags[verb] & GOING:
                auxiliary[verb] = verb + 2 < stop and tags[verb + 1] == _TO and tags[verb + 2] == _VB
            elif flags[verb] & (BE | HAVE | DO):
                inverted = verb == first or _BEFORE_INVERSION[tags[verb - 1]]
                inverted &= flags[stop - 1] & QUESTION != 0
                at, limit = verb + 1, min(stop - 1, verb + 2 + _LONGEST_PHRASE)
                while at < limit and (
                    _ADVERB[tags[at]] or flags[at] & FLOATS or (inverted and _IN_NOUN_PHRASE[tags[at]])
                ):
                    at += 1
                if flags[verb] & BE:
                    auxiliary[verb] = _AFTER_BE[tags[at]]
                elif flags[verb] & HAVE:
                    auxiliary[verb] = _AFTER_HAVE[tags[at]]
                else:
                    auxiliary[verb] = _AFTER_DO[tags[at]] or flags[verb + 1] & NOT != 0
    return auxiliary


@njit(cache=True, nogil=True)
def find_particles(sentence_offsets: np.ndarray, tags: np.ndarray, flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a verb followed by a short object and a particle: that particle, or else 0; and whether it heads a phrase."""
    particle, heads_phrase = np.zeros(len(tags), np.int64), np.zeros(len(tags), np.bool_)
    for sentence in range(len(sentence_offsets) - 1):
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        for verb in range(first, stop - 2):
            if not _VERB[tags[verb]] or flags[verb] & BE:
                continue
            at = verb + 1
            while at < min(stop - 1, verb + 1 + _LONGEST_PHRASE) and _IN_NOUN_PHRASE[tags[at]]:
                if flags[at] & PARTICLE and _NOMINAL[tags[at - 1]] and tags[at - 1] != _DT:
                    break
                at += 1
            if at == verb + 1 or not flags[at] & PARTICLE or not _NOMINAL[tags[at - 1]]:
                continue
            particle[verb] = at
            if at + 1 < stop and flags[at] & PREPOSITION:
                heads_phrase[verb] = _OPENS_NOUN_PHRASE[tags[at + 1]] or _VERB[tags[at + 1]]
    return particle, heads_phrase


def find_acronyms(tokens: Tokens, flags: np.ndarray) -> np.ndarray:
    """The tokens that spell a function word, and that capitals and an article show to be none: the US, the WHO."""
    found = np.flatnonzero(tokens.shape == UPPER)
    found = found[(flags[found] & FUNCTION != 0) & (flags[found - 1] & THE != 0)]
    return found[~np.isin(found, tokens.doc_offsets)] if len(found) else found
