"""Lays passages of any length into the rows of a grid, where attention keeps each from the others."""

import math
from typing import NamedTuple, Self

import numpy as np
import torch
from numba import njit
from torch import Tensor

from shotgun_dist.ragged import Ragged, owners
from shotgun_dist.training.context.device import tensor

_ROW = 96  # cells, unless a passage is longer


class Packed(NamedTuple):
    """A spare cell repeats the first of its row and none attends to it, so it holds no state that text would not."""

    pieces: Tensor  # (rows, cells in a row): the word piece in each cell
    sources: np.ndarray  # the same: its place among the passages' pieces
    positions: Tensor  # the same: its place in its passage
    mask: Tensor  # (rows, 1, cells, cells): 0 where one cell may attend to another, and far below elsewhere
    cells: Tensor  # per piece: its place in the flattened grid

    @classmethod
    def of(cls, passages: Ragged, device: torch.device) -> Self:
        lengths, passage = passages.lengths, owners(passages.offsets)
        width = max(_ROW, math.ceil(lengths.max() / 16) * 16)
        positions = np.arange(len(passage)) - passages.offsets[passage]
        cells = _first_cells(lengths, np.argsort(-lengths, kind="stable"), width)[passage] + positions
        grid = np.full((cells.max() // width + 1, width), -1)
        grid.ravel()[cells] = np.arange(len(cells))
        spare = grid < 0
        grid = np.where(spare, grid[:, :1], grid)
        of_query, of_key = tensor(passage[grid], device), tensor(np.where(spare, -1, passage[grid]), device)
        mask = torch.where(of_query[:, None, :, None] == of_key[:, None, None, :], 0.0, -1e4)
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
