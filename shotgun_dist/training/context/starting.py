"""The students as training first finds them: cut from a pretrained encoder, or read back from a finished model."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.scoring.exits import LOGITS
from shotgun_dist.scoring.model import ONE_EXIT, encoder_path
from shotgun_dist.training.context.batch import Batch
from shotgun_dist.training.context.device import DEVICE
from shotgun_dist.training.context.importing import import_encoder, import_student
from shotgun_dist.training.context.network import Encoder, linear_of
from shotgun_dist.training.context.pruning import fitted, pruned, with_exit
from shotgun_dist.training.context.student import Student

_LENGTH = 16  # of an exit's vectors at first: that of a state, so that the same learning rate suits both


class Shape(NamedTuple):
    widths: tuple[tuple[int, int], ...]  # the attention heads and inner units that each layer of the encoder keeps
    shallow: int  # so many of those layers read every piece
    deep: tuple[int, ...]  # and these read the words in doubt; the rest are dropped


SHAPES = {
    "context": Shape((*[(6, 512)] * 5, (6, 1024)), 2, (2, 3, 5)),
    "fast": Shape(((4, 384), (6, 768)), 1, (1,)),
}


def cut_students(encoder: Encoder, sample: Batch, taught: Tensor) -> dict[str, Student]:
    """`taught` holds the teacher's vectors of the sample's words."""
    return {
        size: _student(pruned(encoder, shape.widths, sample.pieces), shape, sample, taught)
        for size, shape in SHAPES.items()
    }


def load_students(folder: Path, version: int, pieces: Tensor, sample: Batch, taught: Tensor) -> dict[str, Student]:
    paths = {size: encoder_path(folder, size, version) for size in SHAPES}
    if version != ONE_EXIT:
        return {size: import_student(own).to(DEVICE) for size, own in paths.items()}
    encoders = {size: import_encoder(own, pieces).to(DEVICE) for size, own in paths.items()}
    return {size: _student(encoder, SHAPES[size], sample, taught) for size, encoder in encoders.items()}


@torch.no_grad()
def _student(encoder: Encoder, shape: Shape, sample: Batch, taught: Tensor) -> Student:
    """An encoder with fewer layers than the shape has keeps its last one as a deep one."""
    last = len(encoder.layers) - 1
    deep = [at for at in shape.deep if at < last] + [last]
    student = with_exit(encoder, min(shape.shallow, last), deep, sample.pieces, sample.spans)
    reading = student.read(encoder.pieces.weight, sample.pieces, sample.cases, sample.spans, sample.kinds)
    late = student.deepen(reading, torch.arange(len(sample.words)))
    student.early, student.late = (_exit(states, taught, sample) for states in (reading.words, late))
    return student


def _exit(states: Tensor, taught: Tensor, sample: Batch) -> nn.Linear:
    """Fitted to the teacher's vectors. Its logits start at zero."""
    words = sample.teacher_weight > 0
    vectors = fitted(states[words], _LENGTH * functional.normalize(taught[words]))
    return linear_of(
        functional.pad(vectors.weight, (0, 0, 0, len(LOGITS))), functional.pad(vectors.bias, (0, len(LOGITS)))
    )
