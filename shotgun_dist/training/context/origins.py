"""Where the teacher and the students come from: a finished model, or pretrained encoders."""

import logging
import shutil
from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.cards import parse_card
from shotgun_dist.methods.context import read_context_card
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.model import ONE_EXIT, ContextModel
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.settings import SIZES
from shotgun_dist.training.context.batch import Batch
from shotgun_dist.training.context.device import DEVICE
from shotgun_dist.training.context.epochs import Epochs
from shotgun_dist.training.context.finetune import FineTuned, finetune
from shotgun_dist.training.context.loop import Schedule, save_whole
from shotgun_dist.training.context.material import Material
from shotgun_dist.training.context.network import Encoder
from shotgun_dist.training.context.options import TrainingOptions
from shotgun_dist.training.context.pretrained import load_pretrained, load_teacher
from shotgun_dist.training.context.senses import as_passages, read_glosses
from shotgun_dist.training.context.starting import cut_students, load_students
from shotgun_dist.training.context.student import Student
from shotgun_dist.training.context.teachers import Ensemble, Finished, Teacher
from shotgun_dist.training.glosses import gloss_texts
from shotgun_dist.training.lexicon import ordered_synsets

log = logging.getLogger(__name__)
_TEACHER_BATCH = {"cpu": 1024, "cuda": 4096}  # word pieces a step


class Origin(ABC):
    """Making one refuses an unfit model or encoder, and writes nothing."""

    mixes: dict[str, Any] | None = None  # by size, as in a card, if the students come with mixing weights

    @abstractmethod
    def save_pieces(self, folder: Path) -> None:
        """Put the table of word pieces into the new model's folder."""

    @abstractmethod
    def counts(self, material: Material) -> tuple[np.ndarray, np.ndarray]:
        """The new model's `SenseTable.counts` and `SenseTable.recent`."""

    @abstractmethod
    def teacher(self, epochs: Epochs, pieces: Pieces) -> Teacher:
        """It is trained first, if it needs to be."""

    @abstractmethod
    def students(self, pieces: Tensor, sample: Batch, taught: Tensor) -> dict[str, Student]:
        """By size. `pieces` has each word piece's vector, and `taught` the teacher's of each of the sample's words."""


class FromModel(Origin):
    """A finished model is both the teacher and the students' first weights."""

    def __init__(self, folder: Path, lexicon: Lexicon) -> None:
        if (kind := parse_card(folder).get("kind")) != "context":
            raise ShotgunError(
                f"{folder} holds a model of the kind {kind!r}. Give --from one that `train context` made."
            )
        card = read_context_card(folder, lexicon)
        self._folder, self._version = folder, card["format_version"]
        self.mixes = None if self._version == ONE_EXIT else card["sizes"]
        # The largest teaches. The others are opened so that a damaged one is found now.
        self._model, *_ = (ContextModel(folder, size, lexicon, self._version) for size in SIZES)

    def save_pieces(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._folder / "pieces.arrow", folder / "pieces.arrow")

    def counts(self, material: Material) -> tuple[np.ndarray, np.ndarray]:
        """Not sums, since the model has counted most of the same text."""
        table = self._model.table
        return np.maximum(table.counts, material.counts), np.maximum(table.recent, material.recent)

    def teacher(self, epochs: Epochs, pieces: Pieces) -> Teacher:
        return Finished(self._model)

    def students(self, pieces: Tensor, sample: Batch, taught: Tensor) -> dict[str, Student]:
        return load_students(self._folder, self._version, pieces, sample, taught)


class FromEncoders(Origin):
    """Pretrained encoders are fine-tuned to be the teacher, and the students are cut from one."""

    def __init__(self, options: TrainingOptions, lexicon: Lexicon, checkpoints: Path) -> None:
        self._options, self._lexicon, self._checkpoints = options, lexicon, checkpoints
        self._pretrained = load_pretrained(options.encoder)
        self._teachers = [load_teacher(name, self._pretrained.keys) for name in options.teachers]

    def save_pieces(self, folder: Path) -> None:
        self._pretrained.save_pieces(folder)

    def counts(self, material: Material) -> tuple[np.ndarray, np.ndarray]:
        return material.counts, material.recent

    def teacher(self, epochs: Epochs, pieces: Pieces) -> Teacher:
        glosses = as_passages(gloss_texts(ordered_synsets()), pieces)
        encoders = enumerate(self._teachers or [self._pretrained.encoder], 1)
        return Ensemble([self._finetune(number, encoder.to(DEVICE), glosses, epochs) for number, encoder in encoders])

    def students(self, pieces: Tensor, sample: Batch, taught: Tensor) -> dict[str, Student]:
        return cut_students(self._pretrained.encoder.to(DEVICE), sample, taught)

    def _finetune(self, number: int, encoder: Encoder, glosses: Ragged, epochs: Epochs) -> FineTuned:
        options, path = self._options, self._checkpoints / f"glosses-{number}.pt"
        if not path.exists():
            log.info("reading the glosses")
            save_whole(read_glosses(encoder, glosses), path)
        states = torch.load(path, DEVICE, weights_only=True)
        checkpoint = self._checkpoints / f"teacher-{number}.pt"
        schedule = Schedule(options.epochs, _TEACHER_BATCH[DEVICE.type], options.seed + number, checkpoint)
        set_of, to_reread = partial(epochs.for_teacher, number), glosses if options.teachers else None
        return finetune(self._lexicon, encoder, states, to_reread, set_of, epochs.tests, schedule)
