"""Text as arrays: passages, and for each proposed word the senses to choose from and what is to be learned of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.ragged import owners, ranges
from shotgun_dist.scoring.judging import sense_classes
from shotgun_dist.scoring.passages import PASSAGE_TOKENS, Passages, cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.prior import log_prior
from shotgun_dist.text import Reader
from shotgun_dist.text.words import SINGLE
from shotgun_dist.training.context.labels import Labels
from shotgun_dist.training.roughening import recase

_COMMON = 100  # Beyond this count, each further instance of a sense weighs less.
_COMMONEST = 1000  # A word with such a sense is `be` or its like, of which a teacher says much the same each time.
_WEAK_PRIOR = 0.5  # leaves rare senses enough chance to be learned from a teacher
_GUESSED = 0.25  # the weight of what the rules say of a word
_MULTIWORD = 1.5  # that of whether to join words, against that of whether one alone has a sense
_FOREGONE = 0.3  # that of the teacher, on a word with one sense or a commonest one


class Emphasis(NamedTuple):
    """How a source of text is learned from."""

    senses: float = 1.0  # the weight of its annotated senses
    teacher: float = 1.0  # of the teacher's, for those same words
    words: float = 1.0  # of what its annotation says is a word
    joins: float = 1.0  # times that, where it joins words
    counted: bool = False  # whether the sense counts include it


Sources = Sequence[tuple[Emphasis, Sequence[GoldDocument]]]


class Candidates(NamedTuple):
    """A value per candidate sense."""

    synset: np.ndarray
    of_class: np.ndarray  # see `judging.sense_classes`
    entry: np.ndarray  # its lemma and part of speech
    right: np.ndarray  # by the annotation
    prior: np.ndarray  # added to its score, so that the network learns only what the context says
    weak_prior: np.ndarray  # the same, for learning from a teacher


class Targets(NamedTuple):
    """A value per word."""

    kind: np.ndarray  # see `Words.kind`
    is_word: np.ndarray  # the chance that it has a sense at all
    word_weight: np.ndarray  # in the loss, of that chance
    sense_weight: np.ndarray  # of its annotated sense: 0 unless one of its candidates is right
    teacher_weight: np.ndarray  # of the teacher's choice and vector


class TrainingSet(NamedTuple):
    passages: Passages
    offsets: np.ndarray  # each word's first candidate, then the total
    candidates: Candidates
    targets: Targets

    def batches(self, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        """The passages in random order, about `size` pieces at a time."""
        lengths = self.passages.pieces.lengths
        order = rng.permutation(len(lengths))
        return np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1)


class NothingToLearnError(ShotgunError):
    def __init__(self) -> None:
        super().__init__("the text has no annotated word with more than one sense. Give a larger corpus.")


class SetMaker(NamedTuple):
    reader: Reader
    pieces: Pieces
    counts: np.ndarray  # per sense

    def make(
        self,
        sources: Sources,
        *,
        only_senses: bool = False,
        length: int = PASSAGE_TOKENS,
        recasing: np.random.Generator | None = None,
    ) -> TrainingSet:
        """With `only_senses`, the words are those with an annotated sense and a rival to it."""
        labels = Labels.of([document for _, documents in sources for document in documents], self.reader)
        words, senses = labels.words, labels.senses
        sizes = [len(documents) for _, documents in sources]
        emphases = np.array([emphasis for emphasis, _ in sources], np.float32)  # (sources, fields of Emphasis)
        *weights, counted = np.repeat(emphases, sizes, axis=0).T  # each per document
        document = owners(words.doc_offsets)
        candidates = self._candidates(labels, counted > 0)
        targets = self._targets(labels, *(weight[document] for weight in weights))
        wanted = targets.sense_weight if only_senses else targets.word_weight + targets.teacher_weight
        kept = np.flatnonzero(wanted)
        if not len(kept):
            raise NothingToLearnError
        offsets, places = ranges(senses.offsets[kept], senses.offsets[kept + 1])
        tokens = words.tokens if recasing is None else recase(words.tokens, recasing)
        return TrainingSet(
            cut_passages(tokens, words.first[kept], words.last[kept] + 1, self.pieces, length),
            offsets,
            Candidates(*(values[places] for values in candidates)),
            Targets(*(values[kept] for values in targets)),
        )

    def _candidates(self, labels: Labels, counted: np.ndarray) -> Candidates:
        lexicon, senses = self.reader.lexicon, labels.senses.values
        counts, ranks = labels.counts_elsewhere(self.counts, counted), lexicon.sense_rank(senses)
        return Candidates(
            synset=lexicon.sense_synset[senses],
            of_class=sense_classes(lexicon)[senses],
            entry=lexicon.sense_entry[senses],
            right=labels.right,
            prior=log_prior(counts * _damping(counts), ranks) * np.repeat(labels.natural, labels.senses.lengths),
            weak_prior=_WEAK_PRIOR * log_prior(self.counts[senses], ranks),
        )

    def _targets(
        self, labels: Labels, of_senses: np.ndarray, of_teacher: np.ndarray, of_words: np.ndarray, of_joins: np.ndarray
    ) -> Targets:
        """It is given the weights of each word's `Emphasis`."""
        senses, has_sense = labels.senses, labels.has_sense
        counts, ambiguous = self.counts[senses.values], senses.lengths > 1
        annotated, guessed = ~np.isnan(labels.is_word), ~np.isnan(labels.guess)
        is_word = np.select([annotated, guessed], [labels.is_word, labels.guess], 0.5)
        word_weight = np.select([annotated & labels.natural, guessed], [of_words, _GUESSED], 0)
        word_weight *= np.where(labels.words.kind == SINGLE, 1, _MULTIWORD * np.where(labels.is_word == 1, of_joins, 1))

        answer_count = np.maximum.reduceat(counts * labels.right, senses.offsets[:-1])
        sense_weight = of_senses * has_sense * ambiguous * np.where(labels.natural, _damping(answer_count), 1)

        foregone = ~ambiguous | (np.maximum.reduceat(counts, senses.offsets[:-1]) > _COMMONEST)
        teacher_weight = is_word * np.where(has_sense, of_teacher, 1) * np.where(foregone, _FOREGONE, 1)
        weights = (values.astype(np.float32) for values in (is_word, word_weight, sense_weight, teacher_weight))
        return Targets(labels.words.kind, *weights)


def _damping(counts: np.ndarray) -> np.ndarray:
    """The weight of one instance of a sense with such a count."""
    return np.sqrt(_COMMON / np.maximum(counts, _COMMON))
