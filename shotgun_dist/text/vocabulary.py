"""Finds the words that the user taught, wherever they stand: also where the rules see a name, or nothing."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shotgun_dist.ragged import Ragged, offsets_of, owners
from shotgun_dist.text import characters as ch
from shotgun_dist.text import forms as fm
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.proposals import Marked
from shotgun_dist.text.tokenizer import address_keys
from shotgun_dist.text.words import UNPROPOSED, Tokens, Words


class Spelling(NamedTuple):
    key: int  # as in `Forms`
    entry: int
    inflection: int


def taught_forms(forms: Forms, spellings: Iterable[Spelling], beginnings: Iterable[int]) -> Forms:
    """A table with these readings alone. It keeps the beginnings of the multiwords of `forms`, and gains some."""
    readings: dict[int, dict[int, int]] = defaultdict(dict)
    for key, entry, inflection in spellings:
        readings[key].setdefault(entry, inflection)
    spelled = np.array(sorted(readings), np.uint64)
    begins = np.concatenate([forms.key[forms.flags & fm.BEGINS != 0], np.fromiter(beginnings, np.uint64)])
    keys = np.unique(np.concatenate([forms.key[:1], spelled, begins]))
    counts, flags = np.zeros(len(keys), np.int64), np.zeros(len(keys), forms.flags.dtype)
    counts[np.searchsorted(keys, spelled)] = [len(readings[key]) for key in spelled.tolist()]
    flags[np.searchsorted(keys, begins)] = fm.BEGINS
    entry, inflection = np.array([pair for key in spelled.tolist() for pair in readings[key].items()]).T
    table = Forms(
        key=keys,
        flags=flags,
        profile=np.zeros(len(keys), forms.profile.dtype),
        offsets=offsets_of(counts),
        entry=entry.astype(forms.entry.dtype),
        inflection=inflection.astype(forms.inflection.dtype),
        traits=np.zeros(len(entry), forms.traits.dtype),
        weight=np.ones(len(entry), forms.weight.dtype),
    )
    for column, stored in zip(table, forms, strict=True):
        column.flags.writeable = stored.flags.writeable  # Or Numba compiles its kernels again for this table.
    return table


def mark_taught(marked: Marked, tokens: Tokens, taught: Forms) -> Marked:
    """The tokens as `taught` knows them. Whatever it knows counts as a word, such as 5G or node.js."""
    key = address_keys(tokens)
    form = taught.find(key)
    is_odd = (form > 0) & (tokens.shape >= ch.NUMBER) & (tokens.shape != ch.JOINER)
    return marked._replace(key=key, form=form, shape=np.where(is_odd, np.uint8(ch.MIXED), tokens.shape))


def with_taught(words: Words, taught: Words) -> Words:
    """Gives the words their taught readings, and adds the taught words that are missing, as UNPROPOSED."""
    if not len(taught):
        return words
    flagged = replace(taught, objections=taught.objections | UNPROPOSED, is_name=np.zeros(len(taught), np.bool_))
    both = words.followed_by(flagged)
    span = (both.first * len(both.tokens) + both.last) * 2 + (both.stop > both.last)
    _, kept, word = np.unique(span, return_index=True, return_inverse=True)
    order = np.lexsort((kept, both.first[kept]))
    kept, word = kept[order], np.argsort(order)[word]

    source = owners(both.readings.offsets)
    pairs = word[source] * len(both.lexicon.lemmas) + both.readings.values
    readings = np.sort(np.unique(pairs, return_index=True)[1])
    readings = readings[np.argsort(word[source[readings]], kind="stable")]
    owner = word[source[readings]]
    return replace(
        both.take(kept),
        readings=Ragged(offsets_of(np.bincount(owner)), both.readings.values[readings]),
        reading_chance=both.reading_chance[readings] * (source[readings] == kept[owner]),
        untaught=words,
    )
