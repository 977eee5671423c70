"""What the students learn from: fine-tuned encoders, or a finished model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shotgun_dist.scoring.model import ContextModel
from shotgun_dist.scoring.word_vectors import unit
from shotgun_dist.training.context.batch import Batch
from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.finetune import FineTuned
from shotgun_dist.training.context.senses import main_axes
from shotgun_dist.training.context.training_set import TrainingSet

_PIECES_AT_ONCE = 4096


class Teacher(Protocol):
    senses: Tensor  # per synset; its product with a word's vector is a cosine, or about one

    def label(self, source: TrainingSet) -> np.ndarray:
        """Each word's vector, as float16."""


class Ensemble:
    """Encoders as one: the product of its vectors of a word and a sense is about the mean of their cosines."""

    def __init__(self, members: Sequence[FineTuned]) -> None:
        self._encoders = [member.encoder for member in members]
        senses = torch.hstack([member.senses for member in members])
        self._axes = main_axes(senses) / len(members) ** 0.5
        self.senses = (senses - senses.mean(0)) @ self._axes.T  # What all share would make any two seem related.

    @torch.no_grad()
    def label(self, source: TrainingSet) -> np.ndarray:
        vectors = np.empty((len(source.targets.kind), len(self._axes)), np.float16)
        for rows in source.batches(_PIECES_AT_ONCE, np.random.default_rng(0)):
            batch = Batch(source, rows)
            joined = torch.hstack([batch.vectors(encoder) for encoder in self._encoders])
            vectors[batch.words] = (joined @ self._axes.T).numpy(force=True)
        return vectors


class Finished:
    """A model as it annotates, in int8."""

    def __init__(self, model: ContextModel) -> None:
        self._model = model
        self.senses = functional.normalize(tensor(model.table.vectors.astype(np.float32)))

    def label(self, source: TrainingSet) -> np.ndarray:
        return unit(self._model.vectors(source.passages, source.targets.kind)).astype(np.float16)
