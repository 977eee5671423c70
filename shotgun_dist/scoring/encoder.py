"""Runs an int8 encoder: a vector for each word in its passage."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shotgun_dist.errors import ShotgunError
from shotgun_dist.scoring.passages import Passages, cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.text import Tokens

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when it is imported
import onnxruntime

_BATCH_PIECES = 384  # A batch's activations then stay in the processor's cache.


def open_graph(path: Path, content: bytes | None = None) -> onnxruntime.InferenceSession:
    """The graph that a file is or, given its content, one of those that it holds."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It plans anew for each shape, and nearly every batch has its own.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # fused when written
    try:
        return onnxruntime.InferenceSession(content or path, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        raise ShotgunError(f"cannot load {path}: {error}. Copy or train it again.") from error


class WordEncoder:
    """An encoder whose every layer reads every piece."""

    def __init__(self, graph: Path, pieces: Pieces) -> None:
        self._session, self._pieces = open_graph(graph), pieces
        self.dimensions: int = self._session.get_outputs()[0].shape[1]

    def encode(self, tokens: Tokens, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """A row for each word, given by its first and its stop token. It depends on the word's document alone."""
        if not len(first):
            return np.zeros((0, self.dimensions), np.float32)
        return self.encode_passages(cut_passages(tokens, first, stop, self._pieces))

    def encode_passages(self, passages: Passages) -> np.ndarray:
        vectors = np.empty((passages.spans.shape[1], self.dimensions), np.float32)
        for rows in of_equal_length(passages.pieces.lengths, _BATCH_PIECES):
            pieces, _, words, spans = passages.grid(rows)
            feed = {"pieces": self._pieces.vectors(pieces), "positions": np.arange(pieces.shape[1]), "spans": spans}
            [vectors[words]] = self._session.run(None, feed)
        return vectors


def of_equal_length(lengths: np.ndarray, pieces: int) -> Iterator[np.ndarray]:
    """Batches of passages that need no padding, which would cost time and change the last bits of the result."""
    order = np.argsort(lengths, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        size = max(1, pieces // lengths[rows[0]])
        yield from (rows[at : at + size] for at in range(0, len(rows), size))
