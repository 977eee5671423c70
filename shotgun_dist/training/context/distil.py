"""Trains the two sizes of student on a teacher's senses and on what the annotation says."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.scoring.exits import LOGITS
from shotgun_dist.scoring.sense_table import FIT_WEIGHT
from shotgun_dist.training.context.batch import PIECES_PER_WORD, SHARPNESS, Batch, accuracy
from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.loop import Schedule, Step, fit
from shotgun_dist.training.context.student import Reading, Student
from shotgun_dist.training.context.teachers import Teacher
from shotgun_dist.training.context.training_set import TrainingSet

_RATES = {"context": 3.5e-4, "fast": 5e-4}
_RATED_BATCH = 2048  # With other batches, the rates go with the cube root of their size.
_TABLE_RATE = 3.0  # times those, for the small tables that start at zero
_SENSE_RATE = 2.5e-4  # for each word. Plain descent: Adam would take full steps on senses already ruled out.
_RARE_RATE = 8.0  # times that for a synset without a count, falling with the square root of its count over _FEW
_FEW = 5
_TEMPERATURE = 2.0
_EARLY = 0.5  # the weight of the early exit's loss
_DOUBT = 0.1  # Words with more go through the deep layers, which is more of them than when annotating,
_SPOT_CHECKS = 0.08  # and so does this share of the others.


class Students(nn.Module):
    """The sizes, with the table of sense vectors that they share and train."""

    def __init__(self, sizes: dict[str, Student], pieces: Tensor, teacher: Teacher, counts: Tensor) -> None:
        """`pieces` is (word pieces, width), and is not trained. `counts` has how often the text has each synset."""
        super().__init__()
        self.sizes, self._modules_by_size = sizes, nn.ModuleDict(sizes)
        self._pieces, self._taught_senses = pieces, teacher.senses
        self.senses = nn.Embedding.from_pretrained(functional.normalize(teacher.senses), freeze=False, sparse=True)
        self._haste = (_RARE_RATE / (1 + counts / _FEW).sqrt()).clamp(min=1)

    def read(self, student: Student, batch: Batch) -> Reading:
        return student.read(self._pieces, batch.pieces, batch.cases, batch.spans, batch.kinds)

    def scores(self, student: Student, batch: Batch) -> Tensor:
        """Of every word's candidates, from the late exit."""
        reading = self.read(student, batch)
        outputs = student.late(student.deepen(reading, torch.arange(len(batch.words))))
        return _Answers(batch, outputs, functional.normalize(self.senses(tensor(batch.synsets)))).scores

    def loss(self, batch: Batch, taught: Tensor) -> Tensor:
        """`taught` holds the teacher's vectors of the batch's words."""
        synsets = tensor(batch.synsets)
        vectors = self.senses(synsets)
        vectors.register_hook(lambda slopes: slopes * self._haste[synsets, None])
        senses = functional.normalize(vectors)
        chances = _softened(batch, batch.cosines(taught, self._taught_senses[synsets])).exp()
        taught, total = functional.normalize(taught), taught.new_zeros(())
        for student in self.sizes.values():
            reading = self.read(student, batch)
            outputs = student.early(reading.words)
            early = _Answers(batch, outputs, senses)
            deep = early.in_doubt() | (torch.rand_like(batch.is_word) < _SPOT_CHECKS)
            deep[0] = True  # so that there is something to deepen
            rows = deep.nonzero().view(-1)
            deepened = student.late(student.deepen(reading, rows))
            late = _Answers(batch, outputs.detach().index_copy(0, rows, deepened), senses)
            total = total + _EARLY * early.losses(taught, chances).sum() + late.losses(taught, chances)[rows].sum()
        return total


class _Answers:
    """What one exit says of a batch's words."""

    def __init__(self, batch: Batch, outputs: Tensor, senses: Tensor) -> None:
        """`outputs` has the exit's row for each word, and `senses` a unit vector for each of `batch.synsets`."""
        vectors, word, classes = outputs.split([outputs.shape[1] - len(LOGITS), 1, len(LOGITS) - 1], 1)
        self._batch, self._vectors = batch, functional.normalize(vectors)
        self._cosines = batch.cosines(self._vectors, senses)
        self.scores = SHARPNESS * self._cosines + batch.prior + classes.gather(1, batch.classes)
        self._word_odds = word[:, 0] + FIT_WEIGHT * self._cosines.amax(1)

    @torch.no_grad()
    def in_doubt(self) -> Tensor:
        """Unsure, or at odds with the annotation."""
        batch, word = self._batch, self._word_odds.sigmoid()
        sure = torch.maximum(word * self.scores.softmax(1).amax(1), 1 - word)
        wrong = (batch.sense_weight > 0) & ~batch.hits(self.scores)
        wrong |= (batch.word_weight > 0) & ((word - batch.is_word).abs() > 0.5)
        return (sure < 1 - _DOUBT) | wrong

    def losses(self, taught: Tensor, chances: Tensor) -> Tensor:
        """Per word: how far it is from the teacher's chances and vector, and from its annotation."""
        batch = self._batch
        choices = -(chances * _softened(batch, self._cosines)).sum(1) * _TEMPERATURE**2
        of_teacher = choices + (self._vectors - taught).square().sum(1)
        of_word = functional.binary_cross_entropy_with_logits(self._word_odds, batch.is_word, reduction="none")
        of_sense = batch.losses(self.scores)
        return of_teacher * batch.teacher_weight + of_word * batch.word_weight + of_sense * batch.sense_weight


def _softened(batch: Batch, cosines: Tensor) -> Tensor:
    """The log chance of each candidate, at the temperature of distilling."""
    return ((SHARPNESS * cosines + batch.weak_prior) / _TEMPERATURE).log_softmax(1)


def distil(
    students: Students,
    teacher: Teacher,
    set_of: Callable[[int], TrainingSet],
    tests: dict[str, TrainingSet],
    schedule: Schedule,
) -> None:
    """`set_of` gives each epoch's text."""
    pace, words = (schedule.batch / _RATED_BATCH) ** (1 / 3), schedule.batch / PIECES_PER_WORD
    groups = []
    for size, student in students.sizes.items():
        tables = [student.cases, student.kinds]
        others = [weight for weight in student.parameters() if all(weight is not table for table in tables)]
        rate = pace * _RATES[size]
        groups += [{"params": others, "lr": rate}, {"params": tables, "lr": rate * _TABLE_RATE}]
    optimizers = [
        torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True),
        torch.optim.SGD([students.senses.weight], _SENSE_RATE * words),
    ]

    def loss(source: TrainingSet, taught: np.ndarray, rows: np.ndarray) -> Tensor:
        batch = Batch(source, rows)
        return students.loss(batch, tensor(taught[batch.words]).float()) / words

    def steps_of(epoch: int) -> list[Step]:
        source = set_of(epoch)
        batches = source.batches(schedule.batch, np.random.default_rng([schedule.seed, epoch]))
        taught = teacher.label(source)
        return [partial(loss, source, taught, rows) for rows in batches]

    def report() -> str:
        sizes = students.sizes.items()
        return "; ".join(f"{size}: {accuracy(partial(students.scores, student), tests)}" for size, student in sizes)

    fit(students, optimizers, schedule, steps_of, report)
