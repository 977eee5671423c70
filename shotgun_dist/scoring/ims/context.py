"""The dense part of IMS's input: a vector for each word's context."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from shotgun_dist.ragged import owners
from shotgun_dist.scoring.ims.features import Contexts
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.word_vectors import unit

CONTEXTS = ("none", "embeddings", "encoder")
ENCODER_FILE = "encoder.onnx"
# Iacobacci, Pilehvar and Navigli (2016): the weight falls exponentially, from 1 beside the word to 0.1 at WINDOW.
WINDOW = 10
_DECAY = 0.1 ** (1 / (WINDOW - 1))

Embed = Callable[[Contexts], np.ndarray]


def load_context(kind: str, folder: Path) -> Embed:
    if kind == "embeddings":
        return partial(_weighted_sum, Pieces(folder))
    if kind == "encoder":
        from shotgun_dist.scoring.encoder import WordEncoder

        encoder = WordEncoder(folder / ENCODER_FILE, Pieces(folder))
        return lambda contexts: unit(encoder.encode(contexts.words.tokens, contexts.first, contexts.stop))
    return lambda contexts: np.zeros((len(contexts.first), 0), np.float32)


def _weighted_sum(pieces: Pieces, contexts: Contexts) -> np.ndarray:
    low, high = contexts.low[0], max(contexts.high[-1], contexts.stop[-1])
    offsets, ids = pieces.split(contexts.words.tokens, low, high)
    parts, counts = pieces.vectors(ids), np.diff(offsets)
    vectors = np.zeros((high - low + 1, parts.shape[1]), np.float32)  # The last row stands for no token.
    for place in range(counts.max()):
        longer = np.flatnonzero(counts > place)
        vectors[longer] += parts[offsets[longer] + place]
    vectors[owners(offsets)[~parts.any(axis=1)]] = 0  # A word outside a user's vectors is not its known prefix.
    unit(vectors)
    total = np.zeros((len(contexts.first), parts.shape[1]), np.float32)
    for distance in range(WINDOW, 0, -1):
        total *= _DECAY
        for token, inside in map(contexts.token_at, (-distance, distance)):
            total += vectors[np.where(inside, token - low, -1)]
    return total
