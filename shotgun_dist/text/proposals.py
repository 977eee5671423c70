"""Proposes every span of tokens that may be a word, with the entries that it may be and what the rules say of it.

Proposals overlap: `took`, `took back` and `back` are all made. Nothing is decided here.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from shotgun_dist.lexicon import ADJ, NOUN, VERB
from shotgun_dist.text import characters as ch
from shotgun_dist.text import forms as fm
from shotgun_dist.text import words as wd
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.tags import FIT, POS_OF_COLUMN, POS_OF_INFLECTION, TAG

_LIKELY = 0.5
_MOST_READINGS = 3  # of a likely word
_LEAST_CHANCE = 0.02  # of such a word's readings after the first
_LEAST_JOIN_RATE = 0.65  # Above one half, since a wrong join costs two words their senses.
LONGEST_MULTIWORD = 9  # tokens
_NNP = TAG["NNP"]
_JOIN, _BASE = np.uint64(fm.JOIN), np.uint64(ch.BASE)
_SPAN_FIELDS = 7
FIRST, STOP, LAST, KIND, OBJECTIONS, IS_NAME, READINGS = range(_SPAN_FIELDS)


class Marked(NamedTuple):
    """What is known of each token."""

    key: np.ndarray
    shape: np.ndarray
    length: np.ndarray  # in letters
    form: np.ndarray
    chances: np.ndarray  # (tokens, content tags)
    particle: np.ndarray  # see `grammar.find_particles`, as for `heads_phrase`
    heads_phrase: np.ndarray
    auxiliary: np.ndarray


class Proposals(NamedTuple):
    """Room for proposals, filled from the start. `words.Words` says what the fields mean."""

    spans: np.ndarray  # (proposals, fields), with the columns FIRST to READINGS; the last counts the readings
    chance: np.ndarray  # per proposal
    entries: np.ndarray  # per reading
    reading_chance: np.ndarray
    used: np.ndarray  # how many proposals there are, and how many readings


def propose(tokens: Marked, sentences: np.ndarray, forms: Forms, only_likely: bool) -> Proposals:
    """In the order of their first tokens. `sentences` is (sentences, 2): each one's first token and its stop token.

    With `only_likely`, unlikely words and readings are left out, and so are words to which a rule objects.
    """
    room = len(tokens.key) + 16
    while True:
        spans, entries = np.empty((room, _SPAN_FIELDS), np.int32), np.empty(3 * room, np.int32)
        found = Proposals(spans, np.empty(room, np.float32), entries, np.empty(3 * room, np.float32), np.zeros(2, int))
        _propose(tokens, sentences, forms, only_likely, found)
        count, readings = found.used
        if count <= room and readings <= 3 * room:
            of_readings = entries[:readings], found.reading_chance[:readings]
            return Proposals(spans[:count], found.chance[:count], *of_readings, found.used)
        room = max(count, readings // 3 + 1)


@njit(cache=True, nogil=True)
def _propose(tokens: Marked, sentences: np.ndarray, forms: Forms, only_likely: bool, found: Proposals) -> None:
    scores = np.empty(64, np.float64)  # of the readings of one form
    multiwords = np.empty((LONGEST_MULTIWORD, 3), np.int64)
    for sentence in range(len(sentences)):
        opening, limit = sentences[sentence, 0], sentences[sentence, 1]
        phrase_end = multiword_end = opening
        for at in range(opening, limit):
            if tokens.shape[at] > ch.NUMBER:
                continue
            form, count = tokens.form[at], 0
            if forms.flags[form] & fm.BEGINS or (at + 1 < limit and tokens.shape[at + 1] == ch.JOINER):
                count = _find_multiwords(tokens, at, limit, forms, multiwords)
            for row in range(count):
                if forms.flags[multiwords[row, 0]] & fm.FUNCTION:
                    phrase_end = max(phrase_end, multiwords[row, 1])
            grammar = wd.AUXILIARY * tokens.auxiliary[at] | wd.IN_PHRASE * (at < phrase_end)

            follows_name = at > opening and tokens.chances[at - 1, _NNP] > _LIKELY and multiword_end != at
            for row in range(count):
                joined, end, kind = multiwords[row, 0], multiwords[row, 1], multiwords[row, 2]
                chance, objections = _score_multiword(tokens, at, end, kind == wd.SPACED, joined, forms, scores)
                if chance > _LIKELY and not objections:
                    multiword_end = end
                span = (at, end, end - 1, kind, objections | grammar, np.int64(0))
                _add(found, span, chance, joined, forms, scores, only_likely)

            particle = tokens.particle[at]
            if particle:
                joined = _find(forms.key, tokens.key[at] * _JOIN + tokens.key[particle])
                chance = _score_split_verb(tokens, at, joined, forms, scores)
                if chance > 0:
                    objections = grammar | wd.HEADS_PHRASE * tokens.heads_phrase[at]
                    span = (at, at + 1, particle, np.int64(wd.SPLIT), objections, np.int64(0))
                    _add(found, span, chance, joined, forms, scores, only_likely)

            if _may_stand_alone(tokens, at, limit, forms):
                name, objections = _judge_name(tokens, at, opening, limit, follows_name, forms)
                chance = _score_single(tokens, at, name and not objections, forms, scores)
                span = (at, at + 1, at, np.int64(wd.SINGLE), objections | grammar, np.int64(name))
                _add(found, span, chance, form, forms, scores, only_likely)


@njit(cache=True, nogil=True, forceinline=True)
def _add(
    found: Proposals, span: tuple, chance: float, form: int, forms: Forms, scores: np.ndarray, only_likely: bool
) -> None:
    """Record a proposal, with its form's readings from the likeliest down. With no room left, only count."""
    low, readings = forms.offsets[form], forms.offsets[form + 1] - forms.offsets[form]
    if not readings or (only_likely and (chance <= _LIKELY or span[OBJECTIONS])):
        return
    row, start, kept = found.used[0], found.used[1], 0
    while kept < readings:
        best = 0
        for reading in range(readings):
            best = reading if scores[reading] > scores[best] else best
        if scores[best] < 0 or (only_likely and kept and (kept == _MOST_READINGS or scores[best] < _LEAST_CHANCE)):
            break
        if start + kept < len(found.entries):
            found.entries[start + kept], found.reading_chance[start + kept] = forms.entry[low + best], scores[best]
        kept, scores[best] = kept + 1, -1
    if row < len(found.spans):
        for field in range(READINGS):
            found.spans[row, field] = span[field]
        found.spans[row, READINGS], found.chance[row] = kept, chance
    found.used[0], found.used[1] = row + 1, start + kept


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


@njit(cache=True, nogil=True, forceinline=True)
def _may_stand_alone(tokens: Marked, at: int, limit: int, forms: Forms) -> bool:
    form, shape = tokens.form[at], tokens.shape[at]
    if forms.offsets[form] == forms.offsets[form + 1] or shape == ch.NUMBER:
        return False
    if forms.flags[form] & fm.AFFIX and at + 1 < limit and tokens.shape[at + 1] == ch.JOINER:
        return False
    return shape == ch.UPPER or not forms.flags[form] & fm.FUNCTION  # US, WHO


@njit(cache=True, nogil=True, forceinline=True)
def _judge_name(
    tokens: Marked, at: int, opening: int, limit: int, follows_name: bool, forms: Forms
) -> tuple[bool, int]:
    """Whether a single token looks like a name, and the objections to giving it any sense."""
    form, shape = tokens.form[at], tokens.shape[at]
    traits, adjective, miscased = 0, False, shape <= ch.UPPER
    for reading in range(forms.offsets[form], forms.offsets[form + 1]):
        own = forms.traits[reading]
        traits |= own
        if shape == ch.LOWER or own & fm.NAMES:
            never_in_this_case = fm.MISCASED << shape
            miscased &= (own & never_in_this_case) != 0
            adjective |= POS_OF_INFLECTION[forms.inflection[reading]] == ADJ
    if shape == ch.LOWER:
        return False, wd.MISCASED * miscased

    name = tokens.chances[at, _NNP] > (0.8 if shape == ch.HEADLINE else _LIKELY)
    before_title = at + 1 < limit and tokens.shape[at + 1] == ch.TITLE
    if at > opening and tokens.shape[at - 1] <= ch.NUMBER:
        name |= shape == ch.TITLE and tokens.chances[at, _NNP] > _LEAST_CHANCE
        if traits & fm.OFFICE and forms.flags[tokens.form[at - 1]] & fm.THE:  # the Government
            name &= before_title
    if not name:
        return False, wd.MISCASED * bool(forms.flags[form] & fm.FUNCTION)
    begins_name = shape == ch.TITLE and before_title and not adjective  # but the British Ambassador
    unknown = follows_name or begins_name or not traits & fm.NAMES
    return True, wd.UNKNOWN_NAME * unknown | wd.MISCASED * (miscased and not unknown)


@njit(cache=True, nogil=True, forceinline=True)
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


@njit(cache=True, nogil=True, forceinline=True)
def _share(forms: Forms, reading: int, column: int, name: bool) -> float:
    fits = not name or forms.traits[reading] & fm.NAMES != 0
    return forms.weight[reading] * FIT[forms.inflection[reading], column] * fits


@njit(cache=True, nogil=True, forceinline=True)
def _find_multiwords(tokens: Marked, at: int, limit: int, forms: Forms, found: np.ndarray) -> int:
    """Fill rows of `found` with the form, stop token and kind of each that begins here. Gives their number."""
    key, form, end, kind, count = tokens.key[at], tokens.form[at], at + 1, wd.HYPHENATED, 0
    while end < min(limit, at + LONGEST_MULTIWORD):
        hyphen = tokens.shape[end] == ch.JOINER and end + 1 < limit
        if not (forms.flags[form] & fm.BEGINS or (hyphen and end == at + 1)):
            break
        kind = kind if hyphen else wd.SPACED
        end += 1 + hyphen
        form = _find(forms.key, key * _JOIN + tokens.key[end - 1])
        if forms.offsets[form] == forms.offsets[form + 1] and hyphen and end == at + 3:
            for _ in range(tokens.length[end - 1]):  # Closed up, perhaps: non-profit, or a word broken over two lines.
                key *= _BASE
            closed = _find(forms.key, key + tokens.key[end - 1])
            goes_on = form and end < limit and tokens.shape[end] == ch.JOINER
            form = closed if closed and not goes_on else form
        key = forms.key[form]
        if form:
            found[count, 0], found[count, 1], found[count, 2] = form, end, kind
            count += 1
    return count


@njit(cache=True, nogil=True, forceinline=True)
def _score_multiword(
    tokens: Marked, at: int, end: int, spaced: bool, form: int, forms: Forms, scores: np.ndarray
) -> tuple[float, int]:
    """Gives the chance that the tokens are one word, which is certain if only hyphens join them, and objections."""
    low, high = forms.offsets[form], forms.offsets[form + 1]
    total = chance = often_joined = 0.0
    for reading in range(low, high):
        pos, traits, rate = POS_OF_INFLECTION[forms.inflection[reading]], forms.traits[reading], forms.weight[reading]
        fit = 0.9
        if pos == VERB:
            fit = _chance_of(tokens.chances, at, VERB)
        elif pos == NOUN:
            fit = _chance_of(tokens.chances, end - 1, NOUN)
            fit += _chance_of(tokens.chances, at, NOUN) * _chance_of(tokens.chances, end - 1, ADJ)  # heir apparent
        if traits & fm.ONLY_NAMES:
            fit = 1.0 if tokens.shape[at] != ch.LOWER else fit * (1.0 if rate > 0.9 else 0.3)
        score = (fit + 0.1 * (not spaced)) * rate * (0.1 if bool(traits & fm.HYPHENATED) == spaced else 1.0)
        scores[reading - low], total = score, total + score
        own = min(fit, 1.0) * min(rate, 1.0) if spaced else 1.0
        chance, often_joined = max(chance, own), max(often_joined, own * (rate > _LEAST_JOIN_RATE or not spaced))
    for reading in range(low, high):
        scores[reading - low] *= chance / (total + 1e-30)
    return chance, wd.SELDOM_JOINED * (often_joined <= _LIKELY)


@njit(cache=True, nogil=True, forceinline=True)
def _score_split_verb(tokens: Marked, at: int, form: int, forms: Forms, scores: np.ndarray) -> float:
    """Gives the chance that the token is a verb, or 0 if the form is none. Its other readings are ruled out."""
    low, high = forms.offsets[form], forms.offsets[form + 1]
    chance, verbs = _chance_of(tokens.chances, at, VERB), 0
    for reading in range(low, high):
        verbs += POS_OF_INFLECTION[forms.inflection[reading]] == VERB
    for reading in range(low, high):
        scores[reading - low] = chance / verbs if POS_OF_INFLECTION[forms.inflection[reading]] == VERB else -1
    return chance if verbs else 0.0
