"""The dense part of IMS's input: a vector for each word's context."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from shotgun_dist.ragged import owners
from shotgun_dist.scoring.ims.classifiers import find_rows
from shotgun_dist.scoring.ims.features import Contexts
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.word_vectors import unit
from shotgun_dist.stored import load_columns

CONTEXTS = ("none", "embeddings", "encoder")
ENCODER_FILE = "encoder.onnx"
WEIGHTS_FILE = "word-weights.arrow"  # the sorted keys of common tokens, and the weight of each
# Iacobacci, Pilehvar and Navigli (2016): the weight falls exponentially, from 1 beside the word to 0.1 at WINDOW.
WINDOW = 10
_DECAY = 0.1 ** (1 / (WINDOW - 1))

Embed = Callable[[Contexts], np.ndarray]  # float32[words, dimensions]


def load_context(kind: str, folder: Path, plain_sum: bool = False) -> Embed:
    """With `plain_sum`, common words count as much as any, and a sum of word vectors keeps its length."""
    if kind == "embeddings" and plain_sum:
        return partial(_weighted_sum, Pieces(folder), np.zeros(0, np.uint64), np.zeros(0, np.float32))
    if kind == "embeddings":
        pieces, common = Pieces(folder), load_columns(folder / WEIGHTS_FILE)
        return lambda contexts: unit(_weighted_sum(pieces, common["key"], common["weight"], contexts))
    if kind == "encoder":
        from shotgun_dist.scoring.encoder import WordEncoder

        encoder = WordEncoder(folder / ENCODER_FILE, Pieces(folder))
        return lambda contexts: unit(encoder.encode(contexts.words.tokens, contexts.first, contexts.stop))
    return lambda contexts: np.zeros((len(contexts.first), 0), np.float32)


def _weighted_sum(pieces: Pieces, common_keys: np.ndarray, weights: np.ndarray, contexts: Contexts) -> np.ndarray:
    low, high = contexts.low[0], max(contexts.high[-1], contexts.stop[-1])
    offsets, ids = pieces.split(contexts.words.tokens, low, high)
    parts, counts = pieces.vectors(ids), np.diff(offsets)
    vectors = np.zeros((high - low + 1, parts.shape[1]), np.float32)  # The last row stands for no token.
    for place in range(counts.max()):
        longer = np.flatnonzero(counts > place)
        vectors[longer] += parts[offsets[longer] + place]
    vectors[owners(offsets)[~parts.any(axis=1)]] = 0  # A word outside a user's vectors is not its known prefix.
    unit(vectors)
    common, rows = find_rows(common_keys, contexts.words.tokens.key[low:high])
    vectors[common] *= weights[rows, None]
    total = np.zeros((len(contexts.first), parts.shape[1]), np.float32)
    for distance in range(WINDOW, 0, -1):
        total *= _DECAY
        for token, inside in map(contexts.token_at, (-distance, distance)):
            total += vectors[np.where(inside, token - low, -1)]
    return total
