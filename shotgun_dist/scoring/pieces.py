"""Word pieces and their input vectors: one table for all the encoders of a folder."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numba import njit

from shotgun_dist.ragged import Ragged
from shotgun_dist.stored import PACKAGED, load_columns, save_columns
from shotgun_dist.text import characters as ch
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.text.words import Tokens

MOST_PIECES = 4  # per token: the rest of a rare word says little and costs as much as any other piece
_LONGEST_PIECE = 18
_CONTINUES = 1  # the seed of the keys of pieces that continue a word
_ALIASES = {"n't": "not", "ca": "can", "wo": "will", "--": "—", "''": '"'}
_SPECIAL = ("[CLS]", "[SEP]", "[UNK]")
REQUIRED_PIECES = (*_SPECIAL, *_ALIASES.values())  # of any vocabulary


def quantize_rows(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Columns that hold a matrix as int8, with a scale per row."""
    scale = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    return {"vector": np.rint(vectors / scale[:, None]).astype(np.int8), "scale": scale.astype(np.float32)}


def piece_rows(vocabulary: dict[str, int]) -> dict[int, int]:
    """A WordPiece vocabulary, by the keys under which its pieces are stored, in their order."""
    rows = {
        ch.key_of(piece[2:], _CONTINUES) if piece.startswith("##") else ch.key_of(piece): row
        for piece, row in vocabulary.items()
        if not piece.startswith("[unused")
    }
    rows |= {ch.key_of(alias): vocabulary[piece] for alias, piece in _ALIASES.items()}
    return dict(sorted(rows.items()))


def save_pieces(folder: Path, keys: Sequence[int], vectors: np.ndarray) -> None:
    save_columns(folder / "pieces.arrow", {"key": np.array(keys, np.uint64), **quantize_rows(vectors)})


class Pieces:
    """BERT's uncased WordPiece, applied to our own tokens. A number or an address is one piece."""

    def __init__(self, folder: Path) -> None:
        table = load_columns(folder / "pieces.arrow")
        self._keys, self._vectors, self._scales = table["key"], table["vector"], table["scale"]
        special = np.array([ch.key_of(piece) for piece in _SPECIAL], np.uint64)
        self.opening, self.closing, self._unknown = np.searchsorted(self._keys, special).tolist()

    @property
    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's vector as int8, and its scale."""
        return self._vectors, self._scales

    def __len__(self) -> int:
        return len(self._keys)

    def split(self, tokens: Tokens, first: int = 0, stop: int | None = None) -> Ragged:
        """The pieces of tokens[first:stop], at least one each."""
        part = slice(first, stop)
        whole = np.searchsorted(self._keys[:-1], tokens.key[part])
        whole[self._keys[whole] != tokens.key[part]] = -1
        whole[tokens.shape[part] == ch.ADDRESS] = self._unknown
        points, start, end = tokens.letters
        return Ragged(*_split(points, start[part], end[part], whole, self._keys, self._unknown, *ch.alphabet()))

    def vectors(self, pieces: np.ndarray) -> np.ndarray:
        return self._vectors[pieces] * self._scales[pieces][..., None]

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """The mean input vector of each word's pieces; zero for a blank."""
        tokens = tokenize(words)
        offsets, pieces = self.split(tokens)
        bounds = offsets[tokens.doc_offsets]
        counts = np.diff(bounds)
        means = np.zeros((len(words), self._vectors.shape[1]), np.float32)
        for place in range(counts.max(initial=0)):
            longer = np.flatnonzero(counts > place)
            means[longer] += self.vectors(pieces[bounds[longer] + place])
        return means / np.maximum(counts, 1).astype(np.float32)[:, None]


@cache
def packaged_pieces() -> Pieces:
    return Pieces(PACKAGED / "context")


@njit(cache=True, nogil=True)
def _split(
    chars: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    whole: np.ndarray,
    keys: np.ndarray,
    unknown: int,
    kind: np.ndarray,
    multiplier: np.ndarray,
    addend: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    offsets, pieces = np.zeros(len(start) + 1, np.int64), np.empty(len(start) * MOST_PIECES, np.int64)
    prefixes = np.empty(_LONGEST_PIECE, np.uint64)
    count = 0
    for token in range(len(start)):
        at, stop = start[token], end[token]
        opening = kind[chars[at]]
        most = MOST_PIECES if opening <= ch.CAPITAL or opening == ch.APOSTROPHE else 1
        if whole[token] >= 0:
            pieces[count], count, at = whole[token], count + 1, stop
        stop -= stop - at > 1 and chars[stop - 1] == 46  # The period of an abbreviation would read as a full stop.
        seed = 0
        while at < stop and count - offsets[token] < most:
            if kind[chars[at]] > ch.MARK:
                seed = 0
            key, length = np.uint64(seed), min(stop - at, _LONGEST_PIECE)
            for step in range(length):
                point = chars[at + step]
                key = key * multiplier[point] + addend[point]
                prefixes[step] = key
            row = unknown
            while length > 0 and row == unknown:
                low, high = 0, len(keys) - 1
                while low < high:
                    middle = (low + high) // 2
                    low, high = (middle + 1, high) if keys[middle] < prefixes[length - 1] else (low, middle)
                row, length = (low, length) if keys[low] == prefixes[length - 1] else (unknown, length - 1)
            pieces[count], count = row, count + 1
            at = at + length if length else stop
            seed = _CONTINUES if kind[chars[at - 1]] <= ch.MARK else 0
        offsets[token + 1] = count
    return offsets, pieces[:count]
