"""Lays passages of any length into the rows of a grid, where attention keeps each from the others."""

from typing import NamedTuple, Self

import numpy as np
import torch
from numba import njit
from torch import Tensor

from shotgun_dist.ragged import Ragged, owners
from shotgun_dist.training.context.device import tensor

_ROW = 96


class Packed(NamedTuple):
    """A spare cell repeats the first of its row and none attends to it, so it holds no state that text would not."""

    pieces: Tensor  # per cell
    sources: np.ndarray  # per cell: which of the passages' pieces it holds
    positions: Tensor  # per cell
    mask: Tensor  # per row: 0 where one cell may attend to another, and far below elsewhere
    cells: Tensor  # per piece

    @classmethod
    def of(cls, passages: Ragged, device: torch.device) -> Self:
        lengths, passage = passages.lengths, owners(passages.offsets)
        width = max(_ROW, -(-lengths.max() // 16) * 16)
        positions = np.arange(len(passage)) - passages.offsets[passage]
        cells = _first_cells(lengths, np.argsort(-lengths, kind="stable"), width)[passage] + positions
        grid = np.full((cells.max() // width + 1, width), -1)
        grid.ravel()[cells] = np.arange(len(cells))
        spare = grid < 0
        grid = np.where(spare, grid[:, :1], grid)
        listener, speaker = (tensor(owner, device) for owner in (passage[grid], np.where(spare, -1, passage[grid])))
        mask = torch.where(listener[:, None, :, None] == speaker[:, None, None, :], 0.0, -1e4)
        pieces = passages.values[grid].astype(np.int64)
        return cls(tensor(pieces, device), grid, tensor(positions[grid], device), mask, tensor(cells, device))


@njit(cache=True, nogil=True)
def _first_cells(lengths: np.ndarray, order: np.ndarray, width: int) -> np.ndarray:
    """Each passage in turn goes into the first row with room for it."""
    filled, first = np.zeros(len(lengths), np.int64), np.empty(len(lengths), np.int64)
    for passage in order:
        row = 0
        while filled[row] + lengths[passage] > width:
            row += 1
        first[passage] = row * width + filled[row]
        filled[row] += lengths[passage]
    return first
