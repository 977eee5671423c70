"""The encoder as a PyTorch module."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.ragged import Ragged
from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.packing import Packed

EPSILON = 1e-12


def linear_of(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], len(weight), device=weight.device)
    linear.load_state_dict({"weight": weight, "bias": bias})
    return linear


class Layer(nn.Module):
    """A BERT layer in two halves, so that the second can be spent on fewer states than the first."""

    def __init__(self, width: int, head_size: int, attention: int, inner: int) -> None:
        super().__init__()
        self.head_size, self.dropout = head_size, nn.Dropout(0)
        self.query, self.key, self.value = (nn.Linear(width, attention) for _ in range(3))
        self.mix = nn.Linear(attention, width)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mix_norm, self.norm = nn.LayerNorm(width, EPSILON), nn.LayerNorm(width, EPSILON)

    def attend(self, states: Tensor, bias: Tensor) -> Tensor:
        """Self-attention. `states` is (rows x cells, width), and `bias` is (rows, 1 or heads, cells, cells)."""
        return self.attention(self.query(states), states, bias)

    def attention(self, queries: Tensor, states: Tensor, bias: Tensor) -> Tensor:
        """What some projected queries, as many for each row of the grid, take from that row's states."""
        heads = self.mix.in_features // self.head_size
        parts = (queries, self.key(states), self.value(states))
        query, key, value = (part.view(len(bias), -1, heads, self.head_size).transpose(1, 2) for part in parts)
        return functional.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2).flatten(0, 1)

    def feed_forward(self, states: Tensor, attended: Tensor) -> Tensor:
        states = self.mix_norm(states + self.dropout(self.mix(attended)))
        return self.norm(states + self.dropout(self.down(functional.gelu(self.up(states)))))


class Encoder(nn.Module):
    """Gives each word, known by its first and last piece, a vector in the sense space."""

    distances: Tensor | None  # MPNet's addition to each head's attention, from the furthest back to the furthest on

    def __init__(
        self, pieces: Tensor, positions: int, head_size: int, layers: Sequence[tuple[int, int]], dimensions: int
    ) -> None:
        super().__init__()
        width = pieces.shape[1]
        self.pieces = nn.Embedding.from_pretrained(pieces)
        self.positions = nn.Parameter(torch.zeros(positions, width))
        self.norm = nn.LayerNorm(width, EPSILON)
        self.layers = [Layer(width, head_size, *sizes) for sizes in layers]
        self.stack = nn.ModuleList(self.layers)
        self.project = nn.Linear(width, dimensions)
        self.register_buffer("distances", None)

    @classmethod
    def from_state(cls, state: dict[str, Tensor], head_size: int) -> Self:
        depth = sum(name.endswith(".up.bias") for name in state)
        layers = [(len(state[f"stack.{at}.key.bias"]), len(state[f"stack.{at}.up.bias"])) for at in range(depth)]
        encoder = cls(state["pieces.weight"], len(state["positions"]), head_size, layers, len(state["project.bias"]))
        encoder.distances = state.get("distances")
        encoder.load_state_dict(state)
        return encoder

    def pack(self, passages: Ragged) -> Packed:
        return Packed.of(passages, self.positions.device)

    def embed(self, packed: Packed) -> Tensor:
        positions = functional.embedding(packed.positions.clamp(max=len(self.positions) - 1), self.positions)
        return self.norm(self.pieces(packed.pieces) + positions).flatten(0, 1)

    def states(self, packed: Packed, spans: np.ndarray | None = None) -> Tensor:
        """The last layer's state of every cell or, given spans, of every word."""
        states, bias = self.embed(packed), packed.mask
        if self.distances is not None:
            places, reach = torch.arange(bias.shape[-1], device=bias.device), self.distances.shape[1] // 2
            bias = bias + self.distances[:, (places - places[:, None]).clamp(-reach, reach) + reach]
        bias = bias.bfloat16() if states.is_cuda else bias
        with torch.autocast(states.device.type, torch.bfloat16, enabled=states.is_cuda):
            for layer in self.layers:
                attended = layer.attend(states, bias)
                if spans is not None and layer is self.layers[-1]:
                    ends = packed.cells[tensor(spans.ravel(), states.device)]
                    states, attended = (
                        part.index_select(0, ends).unflatten(0, (2, -1)).mean(0) for part in (states, attended)
                    )
                states = layer.feed_forward(states, attended)
        return states

    def means(self, passages: Ragged) -> Tensor:
        """The mean state of each passage's pieces."""
        packed = self.pack(passages)
        offsets = tensor(passages.offsets[:-1], packed.cells.device)
        return functional.embedding_bag(packed.cells, self.states(packed), offsets)

    def forward(self, passages: Ragged, spans: np.ndarray) -> Tensor:
        return self.project(self.states(self.pack(passages), spans))
