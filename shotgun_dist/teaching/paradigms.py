"""The lemma and the forms of a word that gets an own sense or none, whether or not WordNet has it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import NOUN, VERB
from shotgun_dist.ragged import Ragged, offsets_of, owners
from shotgun_dist.teaching.marks import Mark
from shotgun_dist.text import Reader
from shotgun_dist.text import characters as ch
from shotgun_dist.text import forms as fm
from shotgun_dist.text.endings import regular_forms
from shotgun_dist.text.tags import INFLECTIONS, POS_OF_INFLECTION

_INFLECTIONS = list(INFLECTIONS)
_ENDING_OF_TAG = {"NNS": "s", "VBZ": "s", "VBD": "ed", "VBN": "ed", "VBG": "ing"}
_DOUBLES = re.compile(r"[^aeiou][aeiou][bdglmnprt]$")
_NOUN_SUFFIX = re.compile("(er|or|ion|ment|ing|ist|y)$")
_ACRONYM_PLURAL = re.compile("[A-Z][A-Z0-9]+s")
_SHORTEST_STEM = 3

Form = tuple[int, int]  # a key and an inflection


class Word(NamedTuple):
    lemma: str
    pos: int
    entry: int = -1  # in WordNet, which then knows its forms
    forms: tuple[Form, ...] = ()
    beginnings: tuple[int, ...] = ()  # the keys of what its forms begin with


class Paradigms:
    def __init__(self, reader: Reader) -> None:
        self._lexicon, self._forms = reader.lexicon, reader.forms

    def of_entry(self, entry: int) -> Word:
        return Word(self._lexicon.lemmas[entry].as_py(), int(self._lexicon.entry_pos[entry]), entry)

    def forms_of(self, entry: int) -> list[Form]:
        """Less those that are far likelier to be grammar: does is no deer."""
        readings = self._readings.row(entry)
        form, inflection = self._form[readings], self._forms.inflection[readings]
        is_grammar = (self._forms.flags[form] & fm.GRAMMAR != 0) & (inflection == _INFLECTIONS.index((NOUN, "s")))
        return list(zip(self._forms.key[form[~is_grammar]].tolist(), inflection[~is_grammar].tolist(), strict=True))

    def guesses(self, mark: Mark) -> list[Word]:
        """The words that this may be a form of, the likeliest first."""
        known = [self.of_entry(entry) for entry in mark.entries]
        label = re.sub(r"[\s_]+", "_", mark.example.sense.partition(":")[2].lower())
        if mark.is_rule:  # The tagger had no sentence to go by.
            known.sort(key=lambda word: (word.lemma != mark.written, -self._count(word.entry)))
        nouns = [word for word in known if word.pos == NOUN]
        as_written = next((word for word in nouns if word.lemma == mark.written), None)
        if _ACRONYM_PLURAL.fullmatch(mark.parts[-1]):
            return [self._new(mark, NOUN, stem=ch.fold(mark.parts[-1][:-1]))]
        if mark.is_name:
            return [as_written or self._new(mark, NOUN), *nouns, *self._uninflected(mark, NOUN)]
        head = self._head(mark)
        pos = VERB if head < len(mark.parts) - 1 else mark.pos_of(head)
        if known and (pos != VERB or any(word.pos == VERB for word in known)):
            return [*known, self._new(mark, NOUN)]
        stems = [] if label == mark.written else list(self._uninflected(mark, pos))
        if stems and stems[0].pos == NOUN and stems[0].lemma not in label and not self._ends_like_noun(stems[0].lemma):
            stems.insert(0, stems[0]._replace(lemma=mark.written))  # kubernetes
        sure = not mark.tags or mark.tags[head] in _ENDING_OF_TAG or len(mark.parts) > 1
        return [*stems, self._new(mark, pos)] if sure else [self._new(mark, pos), *stems]

    def as_verb(self, word: Word) -> Word | None:
        """What a noun that WordNet lacks may also be: we dockerized it."""
        if word.entry >= 0 or word.pos != NOUN or not word.lemma.isalpha():
            return None
        forms = [form for form in self._regular(word.lemma, VERB) if _INFLECTIONS[form[1]][1] in ("ed", "ing")]
        return Word(word.lemma, VERB, forms=tuple(form for form in forms if not self._forms.knows(form[0])))

    def _head(self, mark: Mark) -> int:
        """Which part takes the ending."""
        last = len(mark.parts) - 1
        if last and self._forms.flags_of(mark.keys[last]) & fm.PARTICLE and "_" in mark.written:
            is_verb = self._entries(mark.keys[0], VERB) or mark.pos_of(0) == VERB
            return 0 if is_verb else last
        return last

    def _uninflected(self, mark: Mark, pos: int) -> Iterator[Word]:
        """The word, if its head has an ending."""
        head = len(mark.parts) - 1 if mark.is_name else self._head(mark)
        part = ch.fold(mark.parts[head])
        if len(mark.parts) > 1 and (entries := self._entries(mark.keys[head], pos)):
            yield self._new(mark, pos, head, self.of_entry(entries[0]).lemma)
        elif not self._entries(mark.keys[head], pos):
            for own in dict.fromkeys([pos] if mark.is_name else [pos, VERB]):
                yield from (self._new(mark, own, head, stem) for stem in self._stems(part, own))

    def _stems(self, part: str, pos: int) -> list[str]:
        """Those that end in a longer word of WordNet come first: doomscroll, not doomscrolle."""
        if re.search("(ss|us|is)$", part):
            return []
        cut = (part[:-length] + last for length in range(1, 5) for last in ("", "e", "y"))
        key = ch.key_of(part)
        stems = [stem for stem in dict.fromkeys(cut) if stem != part and key in dict(self._regular(stem, pos))]

        def rank(stem: str) -> tuple[int, bool]:
            needs_e = re.search(r"([^aeiou][aiou][^aeiouwxy]|[cvz]|[bdgkpt]l)e$", stem) is not None
            doubled = stem[-1] == stem[-2] and stem[-1] not in "ls"
            return -self._known_end(stem, pos), doubled or (stem.endswith("e") != needs_e and not part.endswith("s"))

        return sorted((stem for stem in stems if len(stem) >= _SHORTEST_STEM), key=rank)

    def _known_end(self, stem: str, pos: int) -> int:
        """The length of the longest word of WordNet that it ends in."""
        ends = (stem[at:] for at in range(len(stem) - _SHORTEST_STEM))
        return next((len(end) for end in ends if self._lexicon.find_entry(end, pos) >= 0), 0)

    def _ends_like_noun(self, lemma: str) -> bool:
        last = re.split("[_-]", lemma)[-1]
        return bool(_NOUN_SUFFIX.search(last) or self._known_end(last, NOUN) or self._forms.knows(ch.key_of(last)))

    def _new(self, mark: Mark, pos: int, head: int | None = None, stem: str | None = None) -> Word:
        """The word as it is written, or with this stem for its head."""
        head = (len(mark.parts) - 1 if pos != VERB else self._head(mark)) if head is None else head
        part = ch.fold(mark.parts[head])
        stem = stem or part
        before, _, after = mark.written.partition(part) if head == 0 else mark.written.rpartition(part)
        entry = self._lexicon.find_entry(stem, pos)
        heads = [(mark.keys[head], _INFLECTIONS.index((pos, ""))), *self._regular(stem, pos)]
        if entry >= 0:
            heads = self.forms_of(entry) + heads[:1]
        elif len(mark.parts) == 1:
            heads[1:] = [form for form in heads[1:] if not self._forms.knows(form[0]) or form[0] == ch.key_of(stem)]
        runs = [([*mark.keys[:head], key, *mark.keys[head + 1 :]], inflection) for key, inflection in heads]
        lemma = before + stem + after
        return Word(
            lemma,
            pos,
            self._lexicon.find_entry(lemma, pos),
            forms=tuple((fm.joined(keys), inflection) for keys, inflection in runs),
            beginnings=tuple(fm.joined(keys[:length]) for keys, _ in runs for length in range(1, len(keys))),
        )

    def _regular(self, stem: str, pos: int) -> list[Form]:
        spelled = [(stem, ""), *regular_forms(stem, pos)]
        if pos == VERB and _DOUBLES.search(stem):
            spelled += [(stem + stem[-1] + ending, ending) for ending in ("ed", "ing")]
        if pos == NOUN and len(spelled) == 1:  # PRs, mp3s
            spelled.append((stem + "s", "s"))
        return [(ch.key_of(spelling), _INFLECTIONS.index((pos, ending))) for spelling, ending in spelled]

    def _entries(self, key: int, pos: int) -> list[int]:
        """The commonest first."""
        forms, readings = self._forms, self._forms.readings_of(key)
        readings = readings[POS_OF_INFLECTION[forms.inflection[readings]] == pos]
        return forms.entry[readings[np.argsort(-forms.weight[readings], kind="stable")]].tolist()

    def _count(self, entry: int) -> int:
        return int(self._lexicon.sense_count[slice(*self._lexicon.entry_senses[entry : entry + 2])].sum())

    @cached_property
    def _form(self) -> np.ndarray:
        """Per reading."""
        return owners(self._forms.offsets)

    @cached_property
    def _readings(self) -> Ragged:
        """Per entry."""
        counts = np.bincount(self._forms.entry, minlength=len(self._lexicon.lemmas))
        return Ragged(offsets_of(counts), np.argsort(self._forms.entry, kind="stable"))
