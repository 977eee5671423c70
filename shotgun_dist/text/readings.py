"""Finds the content words among tagged tokens, and the lexicon entries that each may be."""

from typing import NamedTuple

import numpy as np
from numba import njit

from shotgun_dist.lexicon import ADJ, NOUN, VERB
from shotgun_dist.text import characters as ch
from shotgun_dist.text import forms as fm
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.tags import FIT, POS_OF_COLUMN, POS_OF_INFLECTION, TAG

_MOST_READINGS = 3
_LEAST_CHANCE = 0.02  # of a reading other than the best
_LEAST_JOIN_RATE = 0.65  # Above one half, since a wrong join costs two words their senses.
_LONGEST_MULTIWORD = 9
_NO_SENSE, _COMMON, _NAME = range(3)
_NNP = TAG["NNP"]
_JOIN, _BASE = np.uint64(fm.JOIN), np.uint64(ch.BASE)


class Marked(NamedTuple):
    """What is known of each token."""

    key: np.ndarray
    shape: np.ndarray
    length: np.ndarray
    form: np.ndarray
    chances: np.ndarray  # of each content tag
    particle: np.ndarray  # see `grammar.find_particles`
    taken: np.ndarray  # cannot begin a word; set here for particles, as their verbs claim them


class Found(NamedTuple):
    first: np.ndarray
    stop: np.ndarray
    is_name: np.ndarray
    offsets: np.ndarray
    entries: np.ndarray
    chances: np.ndarray


@njit(cache=True, nogil=True)
def find_words(tokens: Marked, sentence_offsets: np.ndarray, forms: Forms) -> Found:
    size = len(tokens.key)
    first, stop, is_name = np.empty(size, np.int64), np.empty(size, np.int64), np.zeros(size, np.bool_)
    offsets = np.zeros(size + 1, np.int64)
    entries, chances = np.empty(size * _MOST_READINGS, np.int32), np.empty(size * _MOST_READINGS, np.float32)
    scores = np.empty(64, np.float64)
    words = count = 0
    for sentence in range(len(sentence_offsets) - 1):
        opening, limit = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        at = opening
        while at < limit:
            form, end = 0, at + 1
            if tokens.shape[at] <= ch.NUMBER and not tokens.taken[at]:
                form, end = _multiword(tokens, at, limit, forms, scores)
                if not form:
                    form = _split_verb(tokens, at, forms, scores)
                if not form and tokens.form[at]:
                    follows_name = at > opening and tokens.chances[at - 1, _NNP] > 0.5
                    follows_name = follows_name and not (words and stop[words - 1] == at)
                    standing = _standing(tokens, at, opening, limit, follows_name, forms)
                    if standing != _NO_SENSE and _score_single(tokens, at, standing == _NAME, forms, scores) > 0.5:
                        form, is_name[words] = tokens.form[at], standing == _NAME
            if form:
                for kept in range(_MOST_READINGS):
                    best = 0
                    for reading in range(forms.offsets[form + 1] - forms.offsets[form]):
                        best = reading if scores[reading] > scores[best] else best
                    if kept and scores[best] < _LEAST_CHANCE:
                        break
                    entries[count], chances[count] = forms.entry[forms.offsets[form] + best], scores[best]
                    count, scores[best] = count + 1, 0
                first[words], stop[words], offsets[words + 1] = at, end, count
                words += 1
            at = end
    return Found(first[:words], stop[:words], is_name[:words], offsets[: words + 1], entries[:count], chances[:count])


@njit(cache=True, nogil=True)
def _find(keys: np.ndarray, key: np.uint64) -> int:
    low, high = 0, len(keys) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low if keys[low] == key else 0


@njit(cache=True, nogil=True)
def _chance_of(chances: np.ndarray, token: int, pos: int) -> float:
    total = 0.0
    for column in range(len(POS_OF_COLUMN)):
        total += chances[token, column] * (POS_OF_COLUMN[column] == pos)
    return total


@njit(cache=True, nogil=True)
def _standing(tokens: Marked, at: int, opening: int, limit: int, follows_name: bool, forms: Forms) -> int:
    """Whether a single token is a common word, a name that WordNet has, or gets no sense whatever its tag."""
    form, shape = tokens.form[at], tokens.shape[at]
    low, high = forms.offsets[form], forms.offsets[form + 1]
    next_shape = tokens.shape[at + 1] if at + 1 < limit else ch.PUNCTUATION
    if low == high or shape == ch.NUMBER or (next_shape == ch.JOINER and forms.flags[form] & fm.AFFIX):
        return _NO_SENSE
    name = shape != ch.LOWER and tokens.chances[at, _NNP] > (0.8 if shape == ch.HEADLINE else 0.5)
    if forms.flags[form] & fm.FUNCTION and not (name and shape == ch.UPPER):  # but US, WHO
        return _NO_SENSE

    traits, adjective, miscased = 0, False, shape <= ch.UPPER
    for reading in range(low, high):
        own = forms.traits[reading]
        traits |= own
        if shape == ch.LOWER or own & fm.NAMES:
            miscased &= own & fm.MISCASED << shape != 0
            adjective |= POS_OF_INFLECTION[forms.inflection[reading]] == ADJ
    inside = at > opening and tokens.shape[at - 1] <= ch.NUMBER
    name |= inside and shape == ch.TITLE
    if name and inside and traits & fm.OFFICE and forms.flags[tokens.form[at - 1]] & fm.THE:
        name = next_shape == ch.TITLE
    if not name:
        return _NO_SENSE if miscased and shape == ch.LOWER else _COMMON
    begins_name = shape == ch.TITLE and next_shape == ch.TITLE and not adjective  # but the British Ambassador
    return _NO_SENSE if follows_name or begins_name or miscased or not traits & fm.NAMES else _NAME


@njit(cache=True, nogil=True)
def _score_single(tokens: Marked, at: int, name: bool, forms: Forms, scores: np.ndarray) -> float:
    """Share each tag's chance among the token's readings. Gives the chance that it is a content word."""
    low, high = forms.offsets[tokens.form[at]], forms.offsets[tokens.form[at] + 1]
    for reading in range(low, high):
        scores[reading - low] = 0
    content = 0.0
    for column in range(len(POS_OF_COLUMN)):
        if tokens.chances[at, column] > 0:
            content += tokens.chances[at, column]
            total = 0.0
            for reading in range(low, high):
                total += _share(forms, reading, column, name)
            for reading in range(low, high):
                scores[reading - low] += tokens.chances[at, column] * _share(forms, reading, column, name) / total
    return content


@njit(cache=True, nogil=True, inline="always")
def _share(forms: Forms, reading: int, column: int, name: bool) -> float:
    fits = not name or forms.traits[reading] & fm.NAMES != 0
    return forms.weight[reading] * FIT[forms.inflection[reading], column] * fits


@njit(cache=True, nogil=True)
def _multiword(tokens: Marked, at: int, limit: int, forms: Forms, scores: np.ndarray) -> tuple[int, int]:
    """Score the readings of the longest likely multiword that begins here. Gives its form, or 0, and its end."""
    best, best_end, best_spaced = 0, at + 1, False
    key, form, end, spaced = tokens.key[at], tokens.form[at], at + 1, False
    while end < min(limit, at + _LONGEST_MULTIWORD):
        hyphen = tokens.shape[end] == ch.JOINER and end + 1 < limit
        if not (forms.flags[form] & fm.BEGINS or (hyphen and end == at + 1)):
            break
        spaced |= not hyphen
        end += 1 + hyphen
        form = _find(forms.key, key * _JOIN + tokens.key[end - 1])
        if forms.offsets[form] == forms.offsets[form + 1] and hyphen and end == at + 3:
            for _ in range(tokens.length[end - 1]):  # Closed up, perhaps: non-profit, or a word broken over two lines.
                key *= _BASE
            closed = _find(forms.key, key + tokens.key[end - 1])
            form = closed if closed and not (form and end < limit and tokens.shape[end] == ch.JOINER) else form
        key = forms.key[form]
        if _score_multiword(tokens, at, end, spaced, form, forms, scores) > 0.5:
            best, best_end, best_spaced = form, end, spaced
    if best and best_end != end:
        _score_multiword(tokens, at, best_end, best_spaced, best, forms, scores)
    return best, best_end


@njit(cache=True, nogil=True)
def _score_multiword(
    tokens: Marked, at: int, end: int, spaced: bool, form: int, forms: Forms, scores: np.ndarray
) -> float:
    """Gives the chance that the tokens are one word: certain if only hyphens join them."""
    low, high = forms.offsets[form], forms.offsets[form + 1]
    total = likeliest = 0.0
    for reading in range(low, high):
        pos, traits, rate = POS_OF_INFLECTION[forms.inflection[reading]], forms.traits[reading], forms.weight[reading]
        fit = 0.9
        if pos == VERB:
            fit = _chance_of(tokens.chances, at, VERB)
        elif pos == NOUN:
            fit = _chance_of(tokens.chances, end - 1, NOUN)
            fit += _chance_of(tokens.chances, at, NOUN) * _chance_of(tokens.chances, end - 1, ADJ)  # heir apparent
        if traits & fm.ONLY_NAMES:
            fit = 1.0 if tokens.shape[at] != ch.LOWER else fit * (rate > 0.9)
        score = (fit + 0.1 * (not spaced)) * rate * (0.1 if bool(traits & fm.HYPHENATED) == spaced else 1.0)
        scores[reading - low], total = score, total + score
        likeliest = max(likeliest, fit * min(rate, 1.0) * (rate > _LEAST_JOIN_RATE) if spaced else 1.0)
    if total == 0:
        return 0.0
    for reading in range(low, high):
        scores[reading - low] *= likeliest / total
    return likeliest


@njit(cache=True, nogil=True)
def _split_verb(tokens: Marked, at: int, forms: Forms, scores: np.ndarray) -> int:
    """Score the verbs that this token makes with the particle after its object. Gives their form, or 0."""
    particle = tokens.particle[at]
    form = _find(forms.key, tokens.key[at] * _JOIN + tokens.key[particle]) if particle else 0
    low, high = forms.offsets[form], forms.offsets[form + 1]
    verbs = 0
    for reading in range(low, high):
        verbs += POS_OF_INFLECTION[forms.inflection[reading]] == VERB
    if not verbs:
        return 0
    for reading in range(low, high):
        is_verb = POS_OF_INFLECTION[forms.inflection[reading]] == VERB
        scores[reading - low] = is_verb * _chance_of(tokens.chances, at, VERB) / verbs
    tokens.taken[particle] = True
    return form
