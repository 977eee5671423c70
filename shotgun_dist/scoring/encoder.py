"""Runs an int8 encoder: a vector for each word in its passage."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shotgun_dist.errors import ShotgunError
from shotgun_dist.scoring.passages import cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.text import Tokens

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when it is imported
import onnxruntime

_BATCH_PIECES = 384  # A batch's activations then stay in the processor's cache.


class WordEncoder:
    def __init__(self, graph: Path, pieces: Pieces) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It plans anew for each shape, and nearly every batch has its own.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # fused when written
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise ShotgunError(f"cannot load {graph}: {error}. Copy or train it again.") from error
        self._pieces = pieces
        self.dimensions: int = self._session.get_outputs()[0].shape[1]

    def encode(self, tokens: Tokens, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """A row for each word, given by its first and its stop token. It depends on the word's document alone."""
        if not len(first):
            return np.zeros((0, self.dimensions), np.float32)
        passages = cut_passages(tokens, first, stop, self._pieces)
        vectors = np.empty((passages.spans.shape[1], self.dimensions), np.float32)
        for rows in _of_equal_length(passages.pieces.lengths):
            pieces, words, spans = passages.take(rows)
            grid = pieces.values.reshape(len(rows), -1)
            feed = {"pieces": self._pieces.vectors(grid), "positions": np.arange(grid.shape[1]), "spans": spans}
            [vectors[words]] = self._session.run(None, feed)
        return vectors


def _of_equal_length(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Batches that need no padding, which would cost time and change the last bits of the result."""
    order = np.argsort(lengths, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        size = max(1, _BATCH_PIECES // lengths[rows[0]])
        yield from (rows[at : at + size] for at in range(0, len(rows), size))
