"""Trains the two shipped sizes of encoder, and the tables that they share, to give the teachers' senses."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.finetune import Teacher
from shotgun_dist.training.context.lessons import Lessons
from shotgun_dist.training.context.loop import Batch, Schedule, fit
from shotgun_dist.training.context.network import Encoder
from shotgun_dist.training.context.pruning import fitted, pruned
from shotgun_dist.training.context.quiz import PIECES_PER_WORD, Quiz, accuracy
from shotgun_dist.training.context.senses import main_axes

# Each layer's attention heads and inner units. Most of the last layer sees only the words, so it can be wider.
SHAPES = {"context": (*[(6, 512)] * 5, (6, 1024)), "fast": ((4, 384), (6, 768))}
_RATES = {"context": 1.6e-3, "fast": 2.5e-3, "pieces": 7e-4, "senses": 2e-4, "gains": 2e-3}
_RATED_BATCH = 32_768  # With other batches, the rates go with the cube root of their size.
_DROPOUT = 0.05
_TEMPERATURE = 2.0
_SAMPLE_PIECES = 40_000  # by which to prune


class Panel:
    """Teachers as one: the product of its vectors of a word and a sense is about the mean of their cosines."""

    def __init__(self, teachers: Sequence[Teacher]) -> None:
        self._encoders = [teacher.encoder for teacher in teachers]
        senses = torch.hstack([teacher.senses for teacher in teachers])
        self._axes = main_axes(senses) / len(teachers) ** 0.5
        self.senses = (senses - senses.mean(0)) @ self._axes.T  # What all share would make any two seem related.

    @torch.no_grad()
    def answers(self, quiz: Quiz) -> Tensor:
        return torch.hstack([quiz.answers(encoder) for encoder in self._encoders]) @ self._axes.T


class Students(nn.Module):
    def __init__(self, source: Encoder, panel: Panel, sample: Quiz) -> None:
        super().__init__()
        passages, spans = sample.inputs
        self.encoders = {size: pruned(source, shape, passages) for size, shape in SHAPES.items()}
        self.sizes = nn.ModuleDict(self.encoders)
        self.pieces = nn.Embedding.from_pretrained(source.pieces.weight.clone(), freeze=False)
        self.senses = nn.Embedding.from_pretrained(functional.normalize(panel.senses), freeze=False)
        taught = functional.normalize(panel.answers(sample))
        self._spread = taught.var(0).sum()
        self.gains = nn.Parameter(taught.new_ones(len(SHAPES)))  # The panel's vectors are shorter than 1.
        for encoder in self.encoders.values():
            encoder.pieces = self.pieces
            for layer in encoder.layers:
                layer.dropout.p = _DROPOUT
            with torch.no_grad():  # At the length of a state, so that the same learning rate suits it.
                encoder.project = fitted(encoder.states(encoder.pack(passages), spans), 16 * taught)

    def vectors(self, synsets: np.ndarray) -> Tensor:
        return functional.normalize(self.senses(tensor(synsets)))

    def parts(self) -> dict[str, list[nn.Parameter]]:
        shared = {"pieces": [self.pieces.weight], "senses": [self.senses.weight], "gains": [self.gains]}
        return shared | {
            size: [weight for weight in encoder.parameters() if weight is not self.pieces.weight]
            for size, encoder in self.encoders.items()
        }

    def loss(self, quiz: Quiz, panel: Panel) -> Tensor:
        """How far each size is from the panel, in the chances that it gives and in its vectors."""
        taught, candidates = panel.answers(quiz), self.vectors(quiz.synsets)
        chances = (quiz.scores(taught, panel.senses[tensor(quiz.synsets)]) / _TEMPERATURE).softmax(1)
        taught, losses = functional.normalize(taught), torch.zeros_like(quiz.weight)
        for encoder, gain in zip(self.encoders.values(), self.gains, strict=True):
            words = quiz.answers(encoder)
            choices = -(chances * (quiz.scores(gain * words, candidates) / _TEMPERATURE).log_softmax(1)).sum(1)
            losses = losses + _TEMPERATURE**2 * choices + (words - taught).square().sum(1) / self._spread
        return losses @ quiz.weight


def distil(
    source: Encoder, panel: Panel, lessons_of: Callable[[int], Lessons], tests: dict[str, Lessons], schedule: Schedule
) -> Students:
    """The students are cut from `source`."""
    first = lessons_of(0)
    students = Students(source, panel, Quiz(first, first.batches(_SAMPLE_PIECES, np.random.default_rng(0))[0]))
    pace = (schedule.batch / _RATED_BATCH) ** (1 / 3)
    groups = [
        {"params": weights, "lr": pace * _RATES[part], "weight_decay": 0.01 * (part in SHAPES)}
        for part, weights in students.parts().items()
    ]

    def loss(lessons: Lessons, rows: np.ndarray) -> Tensor:
        return students.loss(Quiz(lessons, rows), panel) * PIECES_PER_WORD / schedule.batch

    def batches_of(epoch: int) -> list[Batch]:
        lessons = lessons_of(epoch) if epoch else first
        batches = lessons.batches(schedule.batch, np.random.default_rng([schedule.seed, epoch]))
        return [partial(loss, lessons, rows) for rows in batches]

    def report() -> str:
        return "; ".join(f"{size}: {accuracy(own, students.vectors, tests)}" for size, own in students.encoders.items())

    fit(students, [torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)], schedule, batches_of, report)
    return students
