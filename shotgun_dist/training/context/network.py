"""The encoder and the sense vectors as PyTorch modules."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.ragged import Ragged, owners

HEAD_SIZE = 32
EPSILON = 1e-12
_ROW = 80  # Short passages share a row of the attention grid, each masked from the others.


class Packed(NamedTuple):
    """Passages end to end, and a grid of rows through which attention sees them."""

    inputs: Tensor  # per piece: its input vector
    positions: Tensor
    grid: Tensor  # the piece in each cell
    cells: Tensor  # the cell of each piece
    mask: Tensor

    @classmethod
    def of(cls, inputs: np.ndarray, offsets: np.ndarray) -> Self:
        lengths = np.diff(offsets)
        width = max(_ROW, lengths.max())
        filled: list[int] = []
        first_cell = np.empty(len(lengths), np.int64)
        for passage in np.argsort(-lengths):
            row = next((row for row, used in enumerate(filled) if used + lengths[passage] <= width), len(filled))
            if row == len(filled):
                filled.append(0)
            first_cell[passage] = row * width + filled[row]
            filled[row] += lengths[passage]
        passages = owners(offsets)
        positions = np.arange(len(inputs)) - offsets[passages]
        cells = first_cell[passages] + positions
        grid, owner = np.zeros((len(filled), width), np.int64), np.full((len(filled), width), -1)
        grid.flat[cells], owner.flat[cells] = np.arange(len(inputs)), passages
        mask = owner[:, None, :, None] == owner[:, None, None, :]
        return cls(*map(torch.from_numpy, (inputs, positions, grid, cells, mask)))


class Layer(nn.Module):
    """A BERT layer in two halves, so that the last one can leave out of its second half what is not a word."""

    def __init__(self, width: int, attention: int, inner: int) -> None:
        super().__init__()
        self.qkv, self.mix = nn.Linear(width, 3 * attention), nn.Linear(attention, width)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mix_norm, self.norm = nn.LayerNorm(width, EPSILON), nn.LayerNorm(width, EPSILON)

    def attend(self, states: Tensor, packed: Packed) -> Tensor:
        rows, columns = packed.grid.shape
        qkv = self.qkv(states).index_select(0, packed.grid.view(-1)).view(rows, columns, 3, -1, HEAD_SIZE)
        query, key, value = (part.transpose(1, 2) for part in qkv.unbind(2))
        heard = functional.scaled_dot_product_attention(query, key, value, packed.mask)
        return heard.transpose(1, 2).reshape(rows * columns, -1).index_select(0, packed.cells)

    def digest(self, states: Tensor, heard: Tensor) -> Tensor:
        states = self.mix_norm(states + self.mix(heard))
        return self.norm(states + self.down(functional.gelu(self.up(states))))


class Encoder(nn.Module):
    """Gives each word, known by its first and last piece, a vector in the sense space."""

    def __init__(self, width: int, layers: Sequence[tuple[int, int]], positions: int, dimensions: int) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(positions, width))
        self.norm = nn.LayerNorm(width, EPSILON)
        self.layers = [Layer(width, *sizes) for sizes in layers]
        self.stack = nn.ModuleList(self.layers)
        self.project = nn.Linear(width, dimensions)

    @classmethod
    def from_state(cls, state: dict[str, Tensor]) -> Self:
        depth = sum(name.endswith(".up.bias") for name in state)
        layers = [(len(state[f"stack.{at}.qkv.bias"]) // 3, len(state[f"stack.{at}.up.bias"])) for at in range(depth)]
        positions, width = state["positions"].shape
        encoder = cls(width, layers, positions, len(state["project.bias"]))
        encoder.load_state_dict(state)
        return encoder

    def embed(self, packed: Packed) -> Tensor:
        positions = packed.positions.clamp(max=len(self.positions) - 1)
        return self.norm(packed.inputs + self.positions.index_select(0, positions))

    def states(self, packed: Packed, spans: Tensor | None = None) -> Tensor:
        """The last layer's state of every piece or, given spans, of every word."""
        states = self.embed(packed)
        for layer in self.layers:
            heard = layer.attend(states, packed)
            if spans is not None and layer is self.layers[-1]:
                states, heard = (
                    part.index_select(0, spans.flatten()).view(2, -1, part.shape[1]).mean(0) for part in (states, heard)
                )
            states = layer.digest(states, heard)
        return states

    def forward(self, packed: Packed, spans: Tensor) -> Tensor:
        return self.project(self.states(packed, spans))


class SenseVectors(nn.Module):
    """A synset's vector: a function of its gloss and its relatives' glosses, plus free vectors that relatives share.

    Sharing is what lets a sense that no corpus shows learn from those that one does.
    """

    def __init__(self, glosses: np.ndarray, supersenses: np.ndarray, kin: Ragged, shares: np.ndarray, dimensions: int):
        super().__init__()
        self._glosses, self._supersenses = torch.from_numpy(glosses), torch.from_numpy(supersenses.astype(np.int64))
        self._kin, self._shares = kin, Ragged(kin.offsets, shares)
        self.project = nn.Linear(glosses.shape[1], dimensions)
        self.supersense = nn.Embedding(int(supersenses.max()) + 1, dimensions)
        self.up, self.down = nn.Linear(dimensions, dimensions), nn.Linear(dimensions, dimensions, bias=False)
        self.free = nn.Embedding(len(glosses), dimensions, sparse=True)
        for weight in (
            self.project.weight,
            self.project.bias,
            self.supersense.weight,
            self.down.weight,
            self.free.weight,
        ):
            nn.init.zeros_(weight)

    def forward(self, synsets: np.ndarray) -> Tensor:
        rows = torch.from_numpy(synsets.astype(np.int64))
        vectors = self.project(self._glosses.index_select(0, rows)) + self.supersense(self._supersenses[rows])
        kin = self._kin.take(synsets)
        distinct, which = np.unique(kin.values.astype(np.int64), return_inverse=True)
        shared = functional.embedding_bag(
            torch.from_numpy(which),
            self.free(torch.from_numpy(distinct)),
            torch.from_numpy(kin.offsets[:-1]),
            mode="sum",
            per_sample_weights=torch.from_numpy(self._shares.take(synsets).values),
        )
        return vectors + self.down(functional.gelu(self.up(vectors))) + shared
