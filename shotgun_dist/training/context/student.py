"""The network that ships: a few layers read every word piece, and the rest read only the words still in doubt."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.passages import CASES
from shotgun_dist.text.words import KINDS
from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.network import Layer
from shotgun_dist.training.context.packing import Packed


class Queries(NamedTuple):
    """Some words, laid out as a grid with the rows of the packed passages and as many words in each."""

    words: Tensor  # per place of the grid; a spare place repeats some word
    places: Tensor  # per word: its place in the flattened grid
    mask: Tensor  # (rows, 1, places in a row, cells in a row)

    @classmethod
    def of(cls, packed: Packed, cells: Tensor) -> Self:
        """`cells` holds one cell of each word."""
        rows, width = packed.pieces.shape
        row = cells.numpy(force=True) // width
        order, counts = np.argsort(row, kind="stable"), np.bincount(row, minlength=rows)
        most = max(counts.max(), 1)
        places = np.empty(len(row), np.int64)
        within_row = np.arange(len(row)) - (np.cumsum(counts) - counts)[row[order]]
        places[order] = row[order] * most + within_row
        words = np.zeros(rows * most, np.int64)
        words[places] = np.arange(len(row))
        mask = packed.mask.view(rows * width, width)[cells[words]].view(rows, 1, most, width)
        return cls(tensor(words, cells.device), tensor(places, cells.device), mask)

    def attend(self, layer: Layer, words: Tensor, states: Tensor) -> Tensor:
        queries = layer.query(words).index_select(0, self.words)
        return layer.attention(queries, states, self.mask).index_select(0, self.places)


class Reading(NamedTuple):
    """Some passages after the shallow layers."""

    packed: Packed
    states: Tensor  # (cells, width)
    words: Tensor  # per word: the mean state of its first and last piece, and its kind's vector
    ends: Tensor  # (2, words): those pieces' cells


class Student(nn.Module):
    """Each of its two exits gives a word a vector in the sense space, followed by `exits.LOGITS`."""

    def __init__(self, positions: Tensor, norm: nn.LayerNorm, shallow: Sequence[Layer], deep: Sequence[Layer]) -> None:
        """The exits are to be set."""
        super().__init__()
        width = positions.shape[1]
        self.positions, self.norm = nn.Parameter(positions.detach().clone()), norm
        self.cases = nn.Parameter(positions.new_zeros(CASES, width))
        self.kinds = nn.Parameter(positions.new_zeros(KINDS, width))
        self.shallow, self.deep = list(shallow), list(deep)
        self.stack = nn.ModuleList([*shallow, *deep])
        self.early, self.late = nn.Linear(width, 1), nn.Linear(width, 1)
        for layer in (*shallow, *deep):
            layer.dropout.p = 0

    def read(self, table: Tensor, pieces: Ragged, cases: np.ndarray, spans: np.ndarray, kinds: Tensor) -> Reading:
        """`table` has the pieces' vectors, and `cases` is beside the pieces."""
        device = self.positions.device
        packed = Packed.of(pieces, device)
        positions = functional.embedding(packed.positions.clamp(max=len(self.positions) - 1), self.positions)
        case = functional.embedding(tensor(cases[packed.sources].astype(np.int64), device), self.cases)
        states = self.norm(functional.embedding(packed.pieces, table) + case + positions).flatten(0, 1)
        for layer in self.shallow:
            states = layer.feed_forward(states, layer.attend(states, packed.mask))
        ends = packed.cells[tensor(spans, device)]
        words = states.index_select(0, ends.ravel()).unflatten(0, (2, -1)).mean(0)
        return Reading(packed, states, words + functional.embedding(kinds, self.kinds), ends)

    def deepen(self, reading: Reading, rows: Tensor) -> Tensor:
        """Some words' states after the deep layers, in which they attend to the cells' states and not to each other."""
        rows = rows.to(reading.words.device)
        words, queries = reading.words.index_select(0, rows), Queries.of(reading.packed, reading.ends[0, rows])
        for layer in self.deep:
            words = layer.feed_forward(words, queries.attend(layer, words, reading.states))
        return words
