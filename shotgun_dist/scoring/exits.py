"""Runs an encoder with two exits: every word passes its shallow layers, and only those in doubt its deep ones."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numba import njit

from shotgun_dist.scoring.encoder import of_equal_length, open_graph
from shotgun_dist.scoring.passages import Passages
from shotgun_dist.scoring.pieces import Pieces

# What follows a word's vector in a row of outputs: the log odds that it has a sense at all, and a score that is added
# to each class of sense. A capitalised sense is in that class whatever its part of speech.
LOGITS = ("word", "noun", "verb", "adjective", "adverb", "capitalised")

# Given some words and a row of outputs for each, says which of them are still in doubt. It is called again for those.
Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]

_BATCH_PIECES = 512
_LEAST_QUERIES = 2  # For one, the matrix library takes another path, and rounds differently.


def graph_paths(folder: Path, size: str) -> tuple[Path, Path]:
    return folder / f"{size}.onnx", folder / f"{size}-deep.onnx"


class ExitingEncoder:
    def __init__(self, folder: Path, size: str, pieces: Pieces) -> None:
        self._shallow, self._deep = map(open_graph, graph_paths(folder, size))
        self._pieces = pieces

    def run(self, passages: Passages, kinds: np.ndarray, judge: Judge) -> None:
        """A word's outputs depend on its passage alone: in the deep layers, it hears no other word's deep state."""
        for rows in of_equal_length(passages.pieces.lengths, _BATCH_PIECES):
            pieces, cases, words, spans = passages.grid(rows)
            feed = {"pieces": self._pieces.vectors(pieces), "cases": cases, "spans": spans, "kinds": kinds[words]}
            states, pooled, outputs = self._shallow.run(None, feed | {"positions": np.arange(pieces.shape[1])})
            doubtful = np.flatnonzero(judge(words, outputs))
            if len(doubtful):
                used, grid, places = _lay_out(spans[0, doubtful] // pieces.shape[1])
                states = states if len(used) == len(states) else states[used]
                feed = {"states": states, "words": pooled[doubtful], "grid": grid, "places": places}
                judge(words[doubtful], *self._deep.run(None, feed))


@njit(cache=True, nogil=True)
def _lay_out(passage: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lay words, given by their rising passages, into a grid with a row for each of those. Spare places hold word 0.

    Gives the passages, the grid of words, and each word's place in the flattened grid.
    """
    used, row, column = np.empty_like(passage), np.empty_like(passage), np.empty_like(passage)
    rows, width = 0, _LEAST_QUERIES
    for word in range(len(passage)):
        goes_on = word > 0 and passage[word] == passage[word - 1]
        rows += not goes_on
        row[word], column[word] = rows - 1, column[word - 1] + 1 if goes_on else 0
        used[rows - 1], width = passage[word], max(width, column[word] + 1)
    grid = np.zeros((rows, width), np.int64)
    for word in range(len(passage)):
        grid[row[word], column[word]] = word
        row[word] = row[word] * width + column[word]
    return used[:rows], grid, row
