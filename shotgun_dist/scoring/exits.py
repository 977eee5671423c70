"""Runs an encoder with two exits: every word passes its shallow layers, and only those in doubt its deep ones.

ONNX Runtime makes the int8 products and the shallow layers' attention. All that lies between is in `kernels`, which
does in one pass what takes the runtime four or five.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shotgun_dist.scoring import kernels
from shotgun_dist.scoring.encoder import of_equal_length, open_graph
from shotgun_dist.scoring.passages import Passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.stored import load_columns

# What follows a word's vector in a row of outputs: the log odds that it has a sense at all, and a score that is added
# to each class of sense. A capitalised sense is in that class whatever its part of speech.
LOGITS = ("word", "noun", "verb", "adjective", "adverb", "capitalised")

# Given some words and a row of outputs for each, says which of them are still in doubt. It is called again for those.
Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]

_BATCH_PIECES = 1024


def network_path(folder: Path, size: str) -> Path:
    return folder / f"{size}.arrow"


class StoredNetwork:
    """A file with a row for each named part: its floats, and perhaps an ONNX graph from bytes to floats.

    A graph's floats are the levels of its input. A layer's parts are named by its number: `0.up`.
    """

    def __init__(self, path: Path) -> None:
        self.path, table = path, load_columns(path)
        names = table["name"].to_pylist()
        self.floats = {name: own.values.to_numpy() for name, own in zip(names, table["floats"], strict=True)}
        self.graphs: dict[str, bytes] = dict(zip(names, table["graph"].to_pylist(), strict=True))
        self.width, self.head_size, self.shallow, self.depth = map(int, self.floats["shape"])

    def matrix(self, name: str) -> np.ndarray:
        return self.floats[name].reshape(-1, self.width)


class _Product:
    def __init__(self, network: StoredNetwork, name: str) -> None:
        self.levels, self._session = network.floats[name], open_graph(network.path, network.graphs[name])

    def __call__(self, quantized: np.ndarray) -> np.ndarray:
        return self._session.run(["floats"], {"bytes": quantized})[0]


class _FeedForward(NamedTuple):
    """The second half of a layer."""

    mix_norm: np.ndarray
    up: _Product
    down: _Product
    norm: np.ndarray

    def __call__(self, states: np.ndarray, mixed: np.ndarray, following: _Product) -> np.ndarray:
        """Changes the states in place, and gives them as bytes for the product that follows."""
        inner = self.up(kernels.add_and_normalize(states, mixed, self.mix_norm, self.up.levels))
        change = self.down(kernels.gelu(inner, self.down.levels))
        return kernels.add_and_normalize(states, change, self.norm, following.levels)


class ExitingEncoder:
    def __init__(self, folder: Path, size: str, pieces: Pieces) -> None:
        network = StoredNetwork(network_path(folder, size))
        shallow, deep = range(network.shallow), range(network.shallow, network.depth)

        def products(name: str, layers: range) -> list[_Product]:
            return [_Product(network, f"{layer}.{name}") for layer in layers]

        def halves(layers: range) -> list[_FeedForward]:
            mix_norms, norms = ([network.matrix(f"{at}.{name}") for at in layers] for name in ("mix_norm", "norm"))
            return list(map(_FeedForward, mix_norms, products("up", layers), products("down", layers), norms))

        self._tables = (*pieces.table, network.matrix("cases"), network.matrix("positions"), network.matrix("norm"))
        self._kinds, self._head_size = network.matrix("kinds"), network.head_size
        self._early, late = _Product(network, "early"), _Product(network, "late")
        self._memories, self._mixes = products("memory", deep), products("mix", deep)
        self._shallow, self._deep = halves(shallow), halves(deep)
        # What reads the states before each layer, and after the last. The memories all have the same levels.
        self._shallow_readers = [*products("attend", shallow), self._memories[0]]
        self._deep_readers = [*products("query", deep), late]

    def run(self, passages: Passages, kinds: np.ndarray, judge: Judge) -> None:
        """A word's outputs depend on its passage alone: in the deep layers, it attends to no other word's state."""
        for rows in of_equal_length(passages.pieces.lengths, _BATCH_PIECES):
            pieces, cases, words, spans = passages.grid(rows)
            states, quantized = self._read(pieces, cases)
            pooled, of_words = kernels.pool(states, spans, kinds[words], self._kinds, self._early.levels)
            doubtful = np.flatnonzero(judge(words, self._early(of_words)))
            if len(doubtful):
                by_passage = quantized.reshape(*pieces.shape, -1)
                judge(
                    words[doubtful], self._deepen(pooled[doubtful], spans[0, doubtful] // pieces.shape[1], by_passage)
                )

    def _read(self, pieces: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The state of each piece after the shallow layers, as floats and as bytes."""
        readers = self._shallow_readers
        states, quantized = kernels.embed(pieces, cases, *self._tables, readers[0].levels)
        for layer, feed_forward in enumerate(self._shallow):
            mixed = readers[layer](quantized.reshape(*pieces.shape, -1))
            quantized = feed_forward(states, mixed.reshape(states.shape), readers[layer + 1])
        return states, quantized

    def _deepen(self, words: np.ndarray, passage: np.ndarray, by_passage: np.ndarray) -> np.ndarray:
        """The late outputs of some words, given their states, the passage of each, and all passages' states."""
        readers, (count, length, width) = self._deep_readers, by_passage.shape
        used = np.bincount(passage, minlength=count) > 0
        states = (by_passage if used.all() else by_passage[used]).reshape(-1, width)
        starts = (np.cumsum(used)[passage] - 1) * length
        quantized = kernels.quantize(words, readers[0].levels)
        for layer, feed_forward in enumerate(self._deep):
            queries, memory, mix = readers[layer](quantized), self._memories[layer](states), self._mixes[layer]
            attended = kernels.attend(queries, memory, starts, length, self._head_size, mix.levels)
            quantized = feed_forward(words, mix(attended), readers[layer + 1])
        return readers[-1](quantized)
