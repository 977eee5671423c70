"""From an examples file to a reader that finds its words, and a method that knows its senses."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.own import OwnSense, extend
from shotgun_dist.methods.context import Context
from shotgun_dist.ragged import offsets_of, owners
from shotgun_dist.scoring import evidence as ev
from shotgun_dist.scoring import taught as tg
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.word_vectors import unit
from shotgun_dist.settings import Settings
from shotgun_dist.teaching.examples import NONE, Examples
from shotgun_dist.teaching.labels import Label, read_labels
from shotgun_dist.teaching.paradigms import Paradigms, Word
from shotgun_dist.text import Reader, Words
from shotgun_dist.text import characters as ch
from shotgun_dist.text import forms as fm
from shotgun_dist.text.vocabulary import Spelling, taught_forms, with_taught
from shotgun_dist.text.words import SINGLE, SPLIT, UNPROPOSED

_APART_BIAS = 1.0  # nats. Whoever parts a multiword once seldom wants it elsewhere.
_NEW_MULTIWORD_BIAS = 2.5  # nats. Its words seldom meet by chance.
_GRAMMAR_BIAS = -2.7  # nats. No sense fits a function word, and yet it is seldom the taught one.
_CAPITALISED = sum(1 << shape for shape in (ch.TITLE, ch.UPPER, ch.MIXED, ch.HEADLINE))
_SHAPES = {ch.LOWER: tg.ANY_SHAPE, ch.TITLE: _CAPITALISED, ch.MIXED: _CAPITALISED}
_SHAPES[ch.UPPER] = 1 << ch.UPPER | 1 << ch.HEADLINE


class _Group(NamedTuple):
    """What makes one row of `Taught`."""

    lemma: str
    key: str | None  # None for a multiword whose parts are words of their own
    rule: tuple[int, ...] = ()  # its case, then the keys of its spelling


class _Offer(NamedTuple):
    entry: int
    row: int
    sense: int
    label: int


def teach(settings: Settings, reader: Reader) -> tuple[Reader, Context]:
    """Bad rows are refused before the model is loaded."""
    examples, paradigms = Examples.read(settings.paths["examples"]), Paradigms(reader)
    labels = read_labels(examples, reader, paradigms)
    words = [_words_of(label, paradigms) for label in labels]
    own = {
        OwnSense(word.lemma, word.pos, label.key)
        for label, alike in zip(labels, words, strict=True)
        if label.sense < 0
        for word in alike
    }
    reader = _knowing(reader, tuple(sorted(own)), {word for alike in words for word in alike}, paradigms)
    method = Context(settings, reader.lexicon)
    course = _Course(reader, method, sorted(own))
    course.learn(examples, labels, words)
    return reader, method


def _words_of(label: Label, paradigms: Paradigms) -> list[Word]:
    verb = None if label.mark.is_name else paradigms.as_verb(label.word)
    return [label.word, *filter(None, [verb])]


def _entry(word: Word, lexicon: Lexicon) -> int:
    return word.entry if word.entry >= 0 else lexicon.find_entry(word.lemma, word.pos)


def _knowing(reader: Reader, own: tuple[OwnSense, ...], words: set[Word], paradigms: Paradigms) -> Reader:
    lexicon = extend(reader.lexicon, own)
    spellings = [
        Spelling(key, entry, inflection)
        for word in sorted(words)
        for entry in [_entry(word, lexicon)]
        for key, inflection in (*(paradigms.forms_of(word.entry) if word.entry >= 0 else ()), *word.forms)
    ]
    taught = taught_forms(reader.forms, spellings, (key for word in words for key in word.beginnings))
    return replace(reader, lexicon=lexicon, offensive=np.pad(reader.offensive, (0, len(own))), taught=taught)


class _Course:
    """Has the untaught method read the examples, and hands it what they show."""

    def __init__(self, reader: Reader, method: Context, own: list[OwnSense]) -> None:
        self._reader, self._method, self._lexicon = reader, method, reader.lexicon
        self._own = {sense: row for row, sense in enumerate(own, reader.lexicon.wordnet_senses)}
        self._groups: dict[_Group, list[Label]] = defaultdict(list)
        self._rows: dict[_Group, int] = {}
        self._offers: set[_Offer] = set()
        self._labels: dict[str | None, int] = {}

    def learn(self, examples: Examples, labels: list[Label], alike: list[list[Word]]) -> None:
        words, marked, rivals = self._read(examples, labels)
        *_, weighed, scores = self._method.encode_block(words, 0, np.ones(len(words), np.bool_))
        odds = tg.untaught(words, weighed)[0].word_odds
        assert odds is not None and scores and scores.outputs is not None
        rows = [self._add(label, own) for label, own in zip(labels, alike, strict=True)]
        parted = rivals[odds[rivals] > 0]
        rows += [self._part(int(entry)) for entry in words.entry[parted]]
        senses = np.array([label.sense for label in labels] + [tg.APART] * len(parted))

        order = np.concatenate([marked, parted])
        words, row = words.take(order), np.array(rows)
        fit = np.maximum.reduceat(scores.cosine, weighed.offsets[:-1])[order]
        taught = self._taught(words, row, fit, scores.outputs[-1, order, : self._method.model.table.vectors.shape[1]])
        seen = self._seen(words, row, weighed._replace(word_odds=odds).take(order), senses)
        is_none = np.zeros(len(self._lexicon.sense_entry), np.bool_)
        is_none[[row for sense, row in self._own.items() if sense.key == NONE]] = True
        offers = np.array(sorted(self._offers)).T
        offsets = offsets_of(np.bincount(offers[0], minlength=len(self._lexicon.lemmas)))
        self._method.taught = tg.TaughtSenses(examples.digest, taught, tg.Offers(offsets, *offers[1:]), seen, is_none)
        self._place_own_senses(taught)

    def _read(self, examples: Examples, labels: list[Label]) -> tuple[Words, np.ndarray, np.ndarray]:
        """Words to weigh, each label's row among them, and the rows of multiwords that would take a marked token."""
        texts = [row.marked.text for row in examples.rows]
        words = self._reader.read_texts(texts, check_language=False, overlapping=self._method.chooses_words)
        first, stop, last = np.array([label.mark.span for label in labels]).T
        entries = np.array([_entry(label.word, self._lexicon) for label in labels], np.int32)
        given = Words.given(self._lexicon, words.tokens, words.tags, np.stack([first, stop]), entries)
        words = with_taught(words, replace(given, last=last, kind=np.where(last >= stop, SPLIT, given.kind)))

        spans = np.column_stack([words.first, words.stop, words.last]).tolist()
        rows = {tuple(span): row for row, span in enumerate(spans)}
        marked = np.array([rows[label.mark.span] for label in labels])
        mark_at = np.full(len(words.tokens), -1)
        for row, label in zip(marked, labels, strict=True):
            mark_at[label.mark.first : label.mark.stop] = row

        def crosses_a_mark(first: int, stop: int, last: int) -> bool:
            return bool((mark_at[first:stop] != mark_at[last]).any())

        multiwords = np.flatnonzero((words.kind != SINGLE) & (words.objections & UNPROPOSED == 0))
        rivals = [row for row in multiwords if crosses_a_mark(*spans[row])]
        used, places = np.unique(np.concatenate([marked, rivals]).astype(np.int64), return_inverse=True)
        return words.take(used), places[: len(labels)], np.setdiff1d(places[len(labels) :], places[: len(labels)])

    def _add(self, label: Label, words: list[Word]) -> int:
        rule = (label.rule_case, *label.mark.keys) if label.mark.is_rule else ()
        group = _Group(label.word.lemma, label.key, rule)
        self._groups[group].append(label)
        for word in words:
            sense = label.sense if label.sense >= 0 else self._own[OwnSense(word.lemma, word.pos, label.key)]
            self._offer(_entry(word, self._lexicon), group, sense)
        return self._rows[group]

    def _part(self, entry: int) -> int:
        group = _Group(self._lexicon.lemmas[entry].as_py(), None)
        self._offer(entry, group, tg.APART)
        return self._rows[group]

    def _offer(self, entry: int, group: _Group, sense: int) -> None:
        row, label = (
            self._rows.setdefault(group, len(self._rows)),
            self._labels.setdefault(group.key, len(self._labels)),
        )
        self._offers.add(_Offer(entry, row, sense, label))

    def _taught(self, words: Words, row: np.ndarray, fit: np.ndarray, vectors: np.ndarray) -> tg.Taught:
        count = len(self._rows)
        sums, cases = np.zeros((count, vectors.shape[1]), np.float32), np.zeros(count, np.int64)
        np.add.at(sums, row, unit(vectors.copy()))
        np.bitwise_or.at(cases, row, tg.case_bits(words))
        spelling = np.zeros(count, np.uint64)
        spelling[row] = tg.spelling_keys(words)
        shapes, bias = zip(*map(self._reach, self._rows), strict=True)
        return tg.Taught(
            is_rule=np.array([bool(group.rule) for group in self._rows]),
            shapes=np.array(shapes),
            bias=np.array(bias, np.float32),
            spelling=spelling,
            lemma=np.array([self._entries_of(group) for group in self._rows]),
            examples=np.bincount(row),
            cases=cases,
            rival=np.bincount(row, fit) / np.bincount(row),
            centre=unit(sums),
        )

    def _reach(self, group: _Group) -> tuple[int, float]:
        """The shapes that a taught sense applies to, and its bias."""
        if group.rule:
            return _SHAPES[group.rule[0]], 0
        if group.key is None:
            return tg.ANY_SHAPE, _APART_BIAS
        marks = [label.mark for label in self._groups[group]]
        keys = {fm.joined(mark.keys) for mark in marks}
        if any(self._reader.forms.flags_of(key) & fm.FUNCTION for key in keys):
            return tg.ANY_SHAPE if any(mark.shape == ch.LOWER for mark in marks) else _CAPITALISED, _GRAMMAR_BIAS
        if any(label.word.entry >= 0 or label.mark.entries for label in self._groups[group]):
            return tg.ANY_SHAPE, 0
        return tg.ANY_SHAPE, _NEW_MULTIWORD_BIAS if any(mark.is_english for mark in marks) else ev.CERTAIN

    def _entries_of(self, group: _Group) -> tuple[int, int]:
        """Those that a rule holds for. Written with an ending, it keeps to its part of speech: ghosted is no noun."""
        if not group.rule:
            return 0, 0
        mark, word, *_ = self._groups[group][0]
        inflected = mark.written != word.lemma and word.entry >= 0
        entries = range(word.entry, word.entry + 1) if inflected else self._lexicon.entries_of(word.lemma)
        return entries.start, entries.stop

    def _seen(self, words: Words, row: np.ndarray, weighed: Candidates, senses: np.ndarray) -> tg.Seen:
        return tg.Seen(
            weighed,
            row,
            is_taught=weighed.senses == senses[owners(weighed.offsets)],
            contexts=np.unique(tg.context_keys(words) + row.astype(np.uint64)),
        )

    def _place_own_senses(self, taught: tg.Taught) -> None:
        """An own sense's vector is its examples' mean, by which it is related to the rest of a document."""
        vectors = np.zeros((len(self._own), taught.centre.shape[1]), np.float32)
        for offer in sorted(self._offers):
            if offer.sense >= self._lexicon.wordnet_senses and not taught.is_rule[offer.row]:
                vectors[offer.sense - self._lexicon.wordnet_senses] = taught.centre[offer.row]
        self._method.model.table = self._method.model.table.with_own(vectors, self._lexicon)
