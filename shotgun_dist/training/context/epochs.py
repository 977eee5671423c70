"""The training set of each epoch. It depends on the seed and the epoch's number alone, so a run resumes exactly."""

import random
from contextlib import suppress

import numpy as np

from shotgun_dist.scoring.passages import PASSAGE_TOKENS
from shotgun_dist.training.annotation import count_annotated
from shotgun_dist.training.context.material import Material
from shotgun_dist.training.context.options import TrainingOptions
from shotgun_dist.training.context.training_set import Emphasis, NothingToLearnError, SetMaker, TrainingSet


class Epochs:
    def __init__(self, material: Material, maker: SetMaker, options: TrainingOptions) -> None:
        self._material, self._maker, self._options = material, maker, options
        self.tests: dict[str, TrainingSet] = {}  # the held-out text on which accuracy is logged, by its name
        for name, documents in material.held_out.items():
            if count_annotated(documents):
                with suppress(NothingToLearnError):
                    self.tests[name] = maker.make([(Emphasis(counted=name == "corpus"), documents)], only_senses=True)

    def for_teacher(self, number: int, epoch: int) -> TrainingSet:
        """Each of several teachers, known by its number, gets other swaps."""
        sources = self._material.teacher_epoch(epoch, random.Random(f"{self._options.seed} {number} {epoch}"))
        return self._maker.make(sources, only_senses=True, length=_passage_length(epoch, self._options.epochs))

    def for_students(self, epoch: int, words: int | None = None) -> TrainingSet:
        """An epoch's text, or about so many words from all through it."""
        seed, epochs = self._options.seed, self._options.distil_epochs
        sources = self._material.student_epoch(epoch, random.Random(f"{seed} distil {epoch}"))
        if words:
            total = sum(len(document.words) for _, documents in sources for document in documents)
            sources = [(emphasis, documents[:: 1 + total // words]) for emphasis, documents in sources]
        recasing = np.random.default_rng([seed, epoch])
        return self._maker.make(sources, length=_passage_length(epoch, epochs), recasing=recasing)


def _passage_length(epoch: int, epochs: int) -> int:
    """Other cuts give the same words other neighbours. The last epoch has those that annotating uses."""
    return PASSAGE_TOKENS - 12 * ((epochs - 1 - epoch) % 3)
