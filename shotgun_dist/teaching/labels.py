"""Works out which word and sense each mark teaches, and refuses the rows that teach none or disagree."""

import re
from collections import Counter, defaultdict
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB, Lexicon
from shotgun_dist.lexicon.meanings import OWN_PREFIX, Meanings
from shotgun_dist.teaching.examples import NONE, Examples
from shotgun_dist.teaching.marks import Mark, Marks
from shotgun_dist.teaching.paradigms import Paradigms, Word
from shotgun_dist.text import Reader
from shotgun_dist.text import characters as ch

_NUMBERED = re.compile(r"(.+)\.([nvasr])\.([0-9]{1,3})")  # bank.n.02, which NLTK reads as the second sense of bank
_POS = {"n": NOUN, "v": VERB, "a": ADJ, "s": ADJ, "r": ADV}
_MEANING_CHARS = 90


class Label(NamedTuple):
    mark: Mark
    word: Word
    key: str  # WordNet's, NONE or the user's
    sense: int = -1  # if WordNet has it

    @property
    def rule_case(self) -> int:
        """A rule that is written with capitals is for words that have them, if English has the word without."""
        return min(self.mark.shape, ch.MIXED) if self.mark.is_name and self.mark.is_english else ch.LOWER


def read_labels(examples: Examples, reader: Reader, paradigms: Paradigms) -> list[Label]:
    """Raises if any row is bad."""
    lexicon, marks = reader.lexicon, Marks(examples, reader)
    listed = list(marks)
    labels, own = [], defaultdict(list)
    for mark, known in zip(listed, lexicon.find_senses([mark.example.sense for mark in listed]).tolist(), strict=True):
        given = mark.example.sense
        if given == NONE or (given.startswith(OWN_PREFIX) and given != OWN_PREFIX):
            own[given].append(mark)
        elif label := _in_wordnet(mark, marks, known, lexicon, paradigms):
            labels.append(label)
        else:
            examples.refuse(mark.example.place, _fault(mark, known, lexicon))
    for key, alike in own.items():
        labels += map(Label, alike, _agreed_words(alike, paradigms), [key] * len(alike))
    _check_rules(labels, examples)
    for example in examples.first_faulty:
        if word := next(((mark.written, mark.entries) for mark in listed if mark.example is example), None):
            examples.add_advice(example.place, _possible_senses(*word, lexicon))
        elif (sense := lexicon.find_senses([example.sense])[0]) >= 0:  # With no mark, only its key names the word.
            lemma = paradigms.of_entry(lexicon.sense_entry[sense]).lemma
            examples.add_advice(example.place, _possible_senses(lemma, list(lexicon.entries_of(lemma)), lexicon))
    examples.require_sound()
    return labels


def _in_wordnet(mark: Mark, marks: Marks, known: int, lexicon: Lexicon, paradigms: Paradigms) -> Label | None:
    for each in (mark, *marks.with_particles(mark)):
        senses = lexicon.senses_of(np.array(each.entries, np.int64)).values
        for sense in senses[senses == known if known >= 0 else _is_named(senses, mark.example.sense, lexicon)].tolist():
            return Label(each, paradigms.of_entry(lexicon.sense_entry[sense]), lexicon.sense_keys[sense].as_py(), sense)
    return None


def _is_named(senses: np.ndarray, name: str, lexicon: Lexicon) -> np.ndarray:
    """Which senses are of the synset with that name or id."""
    synsets = lexicon.sense_synset[senses]
    names = zip(
        lexicon.synset_names.take(synsets).to_pylist(), lexicon.synset_ids.take(synsets).to_pylist(), strict=True
    )
    named = np.array([name in each for each in names], np.bool_)
    if not named.any() and (parts := _NUMBERED.fullmatch(name)):
        entry = lexicon.find_entry(parts[1], _POS[parts[2]])
        sense = lexicon.entry_senses[entry] + int(parts[3]) - 1
        if entry >= 0 and lexicon.entry_senses[entry] <= sense < lexicon.entry_senses[entry + 1]:
            return synsets == lexicon.sense_synset[sense]
    return named


def _agreed_words(marks: list[Mark], paradigms: Paradigms) -> list[Word]:
    """For the examples of one sense: each one's word, by the lemma that most of them allow. Teams may be no team."""
    names = {mark.parts[0] for mark in marks if mark.is_name}  # They are names too where they open a sentence.
    guesses = [paradigms.guesses(mark._replace(is_name=mark.parts[0] in names)) for mark in marks]
    allowed = Counter(lemma for own in guesses for lemma in {word.lemma for word in own})
    preferred = Counter(own[0].lemma for own in guesses)
    return [
        own[0] if mark.is_rule else max(own, key=lambda word: (allowed[word.lemma], preferred[word.lemma]))
        for mark, own in zip(marks, guesses, strict=True)
    ]


def _check_rules(labels: list[Label], examples: Examples) -> None:
    rules: dict[tuple[object, int], Label] = {}
    for label in sorted((label for label in labels if label.mark.is_rule), key=lambda label: label.mark.example.place):
        for word in (label.word.lemma, tuple(label.mark.keys)):
            other = rules.setdefault((word, label.rule_case), label)
            if other.key != label.key:
                fault = f"{label.word.lemma!r} cannot always be both {label.key} and {other.key}. Keep one of them."
                examples.refuse(label.mark.example.place, fault, other.mark.example.place)
    for label in labels:
        rule = rules.get((label.word.lemma, label.rule_case)) or rules.get((label.word.lemma, ch.LOWER))
        if rule and rule.key != label.key and not label.mark.is_rule and rule.word.pos == label.word.pos:
            number = examples.number(rule.mark.example.place)
            examples.warn(
                label.mark.example.place, f"the rule in row {number} overrides this example, and any like it."
            )
            return


def _fault(mark: Mark, known: int, lexicon: Lexicon) -> str:
    given, word = mark.example.sense, " ".join(mark.parts)
    if not given or given == OWN_PREFIX:
        return f"{word!r} has no sense beside it."
    if known >= 0:
        return f"{given} is a sense of {lexicon.lemmas[lexicon.sense_entry[known]].as_py()!r}, not of {word!r}."
    return f"{given[:80]!r} is not a sense of {word!r} in WordNet 3.0."


def _possible_senses(word: str, entries: list[int], lexicon: Lexicon) -> str:
    senses = lexicon.senses_of(np.array(entries, np.int64)).values
    keys = lexicon.sense_keys.take(senses).to_pylist()
    meanings = Meanings.installed(lexicon).of_senses(senses.tolist())
    width = max(map(len, keys), default=0)
    lines = [
        f"\n  {key:{width}}  {shorten(meaning, _MEANING_CHARS)}" for key, meaning in zip(keys, meanings, strict=True)
    ]
    others = f"{NONE}, or a label of your own such as {OWN_PREFIX}{word}"
    return f" It may have {others}, or one of:{''.join(lines)}" if lines else f" WordNet lacks it: give {others}."
