"""Finds where a text uses a word that someone asks about, in any case or inflection."""

from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import POS_NAMES, VERB
from shotgun_dist.ragged import owners
from shotgun_dist.text import Reader, Tokens, Words
from shotgun_dist.text.characters import JOINER
from shotgun_dist.text.forms import joined
from shotgun_dist.text.respelling import respell
from shotgun_dist.text.tokenizer import tokenize

_LONGEST_OBJECT = 8  # tokens between a verb and its particle
_Span = tuple[int, int, int]  # as in `Use`
_Found = dict[_Span, list[int]]  # each with its entries


class Use(NamedTuple):
    """One place in a text. `first`, `stop` and `last` are tokens, as in `Words`."""

    first: int
    stop: int
    last: int
    entries: tuple[int, ...]  # all that the word may be here


def find_uses(word: str, proposals: Words, reader: Reader) -> list[Use]:
    """In reading order. `proposals` are the overlapping words of one text.

    Where the text has `saw`, the word `saw` may be the tool or a form of `see`, and the word `see` only that verb.
    """
    spelled = tokenize([word.replace("_", " ")])
    if not (wanted := spelled.shape != JOINER).any():
        return []
    if uses := _uses(word, spelled.key[wanted], proposals, reader):
        return uses
    respelled, _ = respell(spelled, reader.forms)  # The text's own `walkin` has the key of `walking` by now.
    return _uses(word, respelled[wanted], proposals, reader)


def _uses(word: str, keys: np.ndarray, proposals: Words, reader: Reader) -> list[Use]:
    tokens = proposals.tokens
    key, tables = joined(keys.tolist()), filter(None, (reader.forms, reader.taught))
    spelled_so = (entry for forms in tables for entry in forms.entry[forms.readings_of(key)].tolist())
    lemmas = (reader.lexicon.find_entry(word.strip(), pos) for pos in range(len(POS_NAMES)))
    entries = [*spelled_so, *(entry for entry in lemmas if entry >= 0)]

    found = _proposed(entries, proposals) or _inflected(entries, tokens, reader)
    for span in _spelled(keys, tokens):
        found[span] = found.get(span, []) + entries
    if not found and len(keys) == 2:
        found = _split(keys, entries, tokens, reader)
    return [Use(*span, tuple(dict.fromkeys(found[span]))) for span in sorted(found)]


def _proposed(entries: list[int], proposals: Words) -> _Found:
    """Such as `interest rates` and `turned it off`."""
    found = {}
    for row in np.unique(owners(proposals.readings.offsets)[np.isin(proposals.readings.values, entries)]):
        span = int(proposals.first[row]), int(proposals.stop[row]), int(proposals.last[row])
        found[span] = [entry for entry in proposals.readings.row(row).tolist() if entry in entries]
    return found


def _inflected(entries: list[int], tokens: Tokens, reader: Reader) -> _Found:
    """Single tokens, also those that are never proposed, as function words are not."""
    forms = reader.forms.find(tokens.key)
    found: _Found = {}
    for form in np.unique(forms):
        if shared := [entry for entry in _entries_of(form, reader) if entry in entries]:
            found |= {(at, at + 1, at): shared for at in np.flatnonzero(forms == form).tolist()}
    return found


def _spelled(keys: np.ndarray, tokens: Tokens) -> list[_Span]:
    """Where these very tokens follow each other, with hyphens and spaces alike."""
    places = np.flatnonzero(tokens.shape != JOINER)
    starts = np.arange(max(len(places) - len(keys) + 1, 0))
    for step, key in enumerate(keys):
        starts = starts[tokens.key[places[starts + step]] == key]
    firsts, lasts = places[starts].tolist(), places[starts + len(keys) - 1].tolist()
    return [(first, last + 1, last) for first, last in zip(firsts, lasts, strict=True)]


def _split(keys: np.ndarray, entries: list[int], tokens: Tokens, reader: Reader) -> _Found:
    """A verb with its particle further on in the sentence, though the rules did not see one there."""
    verbs, found = [entry for entry in entries if reader.lexicon.entry_pos[entry] == VERB], {}
    [form] = reader.forms.find(keys[:1])
    for first, stop, _ in _inflected(_entries_of(form, reader), tokens, reader) if verbs else ():
        sentence_end = tokens.sentence_offsets[np.searchsorted(tokens.sentence_offsets, stop)]
        particles = np.flatnonzero(tokens.key[stop : min(sentence_end, stop + _LONGEST_OBJECT + 1)] == keys[1])
        if len(particles):
            found[first, stop, stop + int(particles[0])] = verbs
    return found


def _entries_of(form: int, reader: Reader) -> list[int]:
    forms = reader.forms
    return forms.entry[forms.offsets[form] : forms.offsets[form + 1]].tolist()
