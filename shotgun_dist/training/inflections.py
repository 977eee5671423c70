"""Spells out the inflections of lemmas. Generating them, where a stemmer would strip them, invents no lemmas."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB, Lexicon
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.text.endings import regular_forms

_EXCEPTION_FILES = {NOUN: "noun.exc", VERB: "verb.exc", ADJ: "adj.exc", ADV: "adv.exc"}
_PRONOUNS = {
    "one's": ("my", "your", "his", "her", "its", "our", "their"),
    "oneself": ("myself", "yourself", "himself", "herself", "itself", "ourselves", "themselves"),
}
_SAME_IN_THE_PAST = frozenset(
    "beat become bet bid broadcast burst cast come cost cut fit forecast hit hurt let offset overcome put quit read "
    "reset rid run set shed shut slit split spread thrust upset".split()
)


class Inflection(NamedTuple):
    spelling: str
    ending: str  # "", "s", "ed", "ing", "er" or "est", irregular forms included
    usual: bool = True  # False for a regular form beside an irregular one


@cache
def all_inflections(lexicon: Lexicon) -> list[list[Inflection]]:
    """For each entry of the lexicon, its forms. The lemma itself is the first."""
    entries = zip(lexicon.lemmas.to_pylist(), lexicon.entry_pos.tolist(), strict=True)
    return [inflect(lemma.replace("_", " "), pos) for lemma, pos in entries]


@cache
def entries_by_spelling(lexicon: Lexicon) -> dict[str, list[int]]:
    entries = defaultdict(list)
    for entry, forms in enumerate(all_inflections(lexicon)):
        for spelling in dict.fromkeys(form.spelling for form in forms):
            entries[spelling].append(entry)
    return entries


def inflect(lemma: str, pos: int) -> list[Inflection]:
    forms = [Inflection(lemma, ""), *_irregular(lemma, pos)]
    parts = re.split("([ -])", lemma)
    for head in _heads(parts, pos):
        irregular = _irregular(parts[head], pos)
        taken = {form.ending for form in irregular}
        regular = [Inflection(form, ending, ending not in taken) for form, ending in regular_forms(parts[head], pos)]
        before, after = "".join(parts[:head]), "".join(parts[head + 1 :])
        forms += [form._replace(spelling=before + form.spelling + after) for form in irregular + regular]
    for slot in _PRONOUNS.keys() & parts:
        forms += [form._replace(spelling=form.spelling.replace(slot, own)) for form in forms for own in _PRONOUNS[slot]]
    return list(dict.fromkeys(forms))


def _heads(parts: list[str], pos: int) -> set[int]:
    """Which words of a lemma take the ending."""
    last = len(parts) - 1
    if pos == VERB:
        return {0} if " " in parts else {0, last}
    if pos == NOUN:
        return {last} | {at - 2 for at, part in enumerate(parts) if at > 1 and part in ("of", "in", "general")}
    return {0} if pos == ADJ and last == 0 else set()


def _irregular(lemma: str, pos: int) -> list[Inflection]:
    forms = _exceptions(pos).get(lemma, [])
    if pos == VERB:
        forms = forms + ["being"] * (lemma == "be") + [lemma] * (lemma in _SAME_IN_THE_PAST)
    return [Inflection(form, _ending(form, lemma, pos)) for form in forms]


def _ending(form: str, lemma: str, pos: int) -> str:
    if pos == NOUN:
        return "s"
    if pos != VERB:
        return "est" if form.endswith("st") else "er"
    verb = form.split()[0]
    if verb in ("am", "are"):
        return ""
    if verb.endswith("ing") and verb != lemma:
        return "ing"
    return "s" if verb.endswith("s") and verb != "was" else "ed"


@cache
def _exceptions(pos: int) -> dict[str, list[str]]:
    forms = defaultdict(list)
    for line in nltk_corpus("wordnet").raw(_EXCEPTION_FILES[pos]).splitlines():
        form, *lemmas = (word.replace("_", " ") for word in line.split())
        for lemma in lemmas:
            if lemma != form:  # Such a line only keeps WordNet's own stemmer off a word.
                forms[lemma].append(form)
    return forms
