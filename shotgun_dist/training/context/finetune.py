"""Makes a teacher: fine-tunes an encoder and its sense vectors together."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.training.context.batch import IMPOSSIBLE, PIECES_PER_WORD, SHARPNESS, Batch, accuracy
from shotgun_dist.training.context.device import DEVICE, tensor
from shotgun_dist.training.context.loop import Schedule, Step, fit
from shotgun_dist.training.context.network import Encoder, linear_of
from shotgun_dist.training.context.senses import SenseVectors, read_glosses
from shotgun_dist.training.context.training_set import TrainingSet

_ENCODER_RATE = 0.06  # over the encoder's width
_HEAD_RATE = 3e-4
_FREE_VECTOR_RATE = 7e-4  # for each word. Plain descent: Adam would take full steps on senses already ruled out.
_DROPOUT = 0.1
_CONTRAST = 0.1  # the weight of telling a word's sense from all the others in its batch
_LIKELY = 0.1  # A rival with this chance is always read, and one with less that much more seldom.
_REFRESH_STEPS = 100


class FineTuned(NamedTuple):
    encoder: Encoder
    senses: Tensor  # per synset, of length 1


class _BiEncoder(nn.Module):
    """Gives vectors to words and to senses. Without `glosses`, senses keep the states that they first had."""

    guesses: Tensor  # each synset's vector when its gloss was last read

    def __init__(self, lexicon: Lexicon, encoder: Encoder, states: Tensor, glosses: Ragged | None) -> None:
        super().__init__()
        self.encoder, self.senses, self._glosses = encoder, SenseVectors(lexicon, states), glosses
        axes = self.senses.axes
        encoder.project = linear_of(axes, -axes @ self.senses.centre)
        for layer in encoder.layers:
            layer.dropout.p = _DROPOUT
        self.register_buffer("guesses", torch.zeros(len(states), len(axes), device=DEVICE))

    @torch.no_grad()
    def vectors(self, synsets: np.ndarray) -> Tensor:
        states = None if self._glosses is None else read_glosses(self.encoder, self._glosses.take(synsets))
        return self.senses(synsets, states)

    def loss(self, source: TrainingSet, rows: np.ndarray, step: int) -> Tensor:
        batch = Batch(source, rows)
        words = batch.vectors(self.encoder)
        if self._glosses is None:
            return batch.losses(batch.scores(words, self.senses(batch.synsets))) @ batch.sense_weight
        if step % _REFRESH_STEPS == 0:
            synsets = np.unique(source.candidates.synset).astype(np.int64)
            self.guesses[tensor(synsets)] = self.vectors(synsets)
        places = self._worth_reading(batch, words)
        synsets = batch.synsets[places.numpy(force=True)]
        vectors = self.senses(synsets, self.encoder.means(self._glosses.take(synsets)))
        self.guesses[tensor(synsets)] = vectors.detach()

        # Guesses are never scored: the encoder would learn to tell them from what it has just read.
        table = vectors.new_zeros(len(batch.synsets), vectors.shape[1]).index_copy(0, places, vectors)
        read = table.any(1)[batch.columns]
        scores = batch.scores(words, table).masked_fill(~read, IMPOSSIBLE)
        of_right = (scores - batch.prior).masked_fill(~batch.right, IMPOSSIBLE).amax(1)
        contrast = (SHARPNESS * words @ vectors.T).logsumexp(1) - of_right
        right_was_read = (read & batch.right).any(1)
        return torch.where(right_was_read, batch.losses(scores) + _CONTRAST * contrast, 0) @ batch.sense_weight

    @torch.no_grad()
    def _worth_reading(self, batch: Batch, words: Tensor) -> Tensor:
        """The places of some likely rivals and of their words' right senses. The other senses are ruled out already."""
        chances = batch.scores(words, self.guesses[tensor(batch.synsets)]).softmax(1)
        rivals = (torch.rand_like(chances) * _LIKELY < chances) & ~batch.right
        doubted = rivals.any(1, keepdim=True)
        doubted[0] = True  # so that there is something to read
        return batch.columns[rivals | (batch.right & doubted)].unique()


def finetune(
    lexicon: Lexicon,
    encoder: Encoder,
    states: Tensor,
    glosses: Ragged | None,
    set_of: Callable[[int], TrainingSet],
    tests: dict[str, TrainingSet],
    schedule: Schedule,
) -> FineTuned:
    """Train the encoder in place. `states` are its first reading of the glosses, which it trains on if given."""
    model, words = _BiEncoder(lexicon, encoder, states, glosses), schedule.batch / PIECES_PER_WORD
    heads = [*encoder.project.parameters(), model.senses.project, model.senses.supersense.weight]
    body = [encoder.positions, *encoder.norm.parameters(), *encoder.stack.parameters()]
    groups = [{"params": body, "lr": _ENCODER_RATE / states.shape[1]}, {"params": heads, "lr": _HEAD_RATE}]
    optimizers = [
        torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05, fused=True),
        torch.optim.SGD([model.senses.free.weight], _FREE_VECTOR_RATE * words),
    ]

    def loss(source: TrainingSet, rows: np.ndarray, step: int) -> Tensor:
        return model.loss(source, rows, step) / words

    def steps_of(epoch: int) -> list[Step]:
        source = set_of(epoch)
        batches = source.batches(schedule.batch, np.random.default_rng([schedule.seed, epoch]))
        return [partial(loss, source, rows, step) for step, rows in enumerate(batches)]

    def scores_of(batch: Batch) -> Tensor:
        return batch.scores(batch.vectors(encoder), model.vectors(batch.synsets))

    fit(model, optimizers, schedule, steps_of, partial(accuracy, scores_of, tests))
    return FineTuned(encoder, model.vectors(np.arange(len(states))))
