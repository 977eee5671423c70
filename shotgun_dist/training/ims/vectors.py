"""The word vectors of an IMS model with `--context embeddings`, and the weights of common words."""

from pathlib import Path

import numpy as np
from scipy import sparse

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.ims.context import WEIGHTS_FILE
from shotgun_dist.scoring.pieces import REQUIRED_PIECES, piece_rows, save_pieces
from shotgun_dist.scoring.word_vectors import GlossVectors, packaged_centre, unit
from shotgun_dist.stored import PACKAGED, load_columns, save_columns
from shotgun_dist.text import Reader, Tokens
from shotgun_dist.text.characters import key_of

_HALF_WEIGHT_SHARE = 0.01  # A word that makes up this share of the text counts half.
_LEAST_TOKENS = 10_000  # In less text, a word that comes a few times would seem common.
_COMMON_WORDS = 1000  # The weight of any other is all but 1.


def save_word_weights(folder: Path, sample: Tokens) -> None:
    """Smooth inverse frequency (Arora, Liang and Ma 2017): `the` and the comma say little about a context."""
    keys, counts = np.unique(sample.key, return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:_COMMON_WORDS])
    shares = counts[common] / max(len(sample), _LEAST_TOKENS)
    weights = _HALF_WEIGHT_SHARE / (_HALF_WEIGHT_SHARE + shares)
    save_columns(folder / WEIGHTS_FILE, {"key": keys[common], "weight": weights.astype(np.float32)})


def save_given_vectors(folder: Path, vectors: dict[str, np.ndarray]) -> None:
    """Whole words as word pieces. The pieces that every table needs get a zero vector if the user has none."""
    rows = {word: row for row, word in enumerate(vectors) if not word.startswith("##")}
    needed = dict.fromkeys(REQUIRED_PIECES, len(vectors))
    stored, matrix = piece_rows(needed | rows), np.pad(np.stack(list(vectors.values())), ((0, 1), (0, 0)))
    save_pieces(folder, list(stored), matrix[list(stored.values())])


def save_default_vectors(folder: Path, lexicon: Lexicon) -> None:
    """The packaged word pieces, centred, and a whole vector for each gloss word that WordNet defines.

    The pieces of a rare word say little of its meaning, so half of that vector comes from the word's glosses.
    """
    table = load_columns(PACKAGED / "context" / "pieces.arrow")
    pieces = table["vector"] * table["scale"][:, None] - packaged_centre(lexicon)

    keys = np.array(list(map(key_of, lexicon.gloss_words.tolist())), np.uint64)
    forms = Reader.load(lexicon).forms
    entries = Ragged(forms.offsets, forms.entry).take(forms.find(keys))
    defined = np.flatnonzero(entries.lengths)
    spelled = GlossVectors(lexicon, None).table.take(np.arange(len(keys)))  # [gloss words, dimensions]
    meant = unit(_gloss_shares(lexicon, entries.take(defined)) @ spelled)  # [defined words, dimensions]
    words = unit(spelled[defined] + unit(meant - meant.mean(axis=0)))
    words *= np.linalg.norm(pieces, axis=1).mean()  # An unknown word is a sum of both kinds.

    stored, rows = np.unique(np.concatenate([keys[defined], table["key"]]), return_index=True)  # the first of each
    save_pieces(folder, stored.tolist(), np.concatenate([words, pieces])[rows])


def _gloss_shares(lexicon: Lexicon, entries: Ragged) -> sparse.csr_array:
    """[words, gloss words]: what the lemmas and glosses of each word's senses hold, common senses counting more."""

    def matrix(rows: Ragged, weights: np.ndarray, columns: int) -> sparse.csr_array:
        return sparse.csr_array((weights.astype(np.float32), rows.values, rows.offsets), (len(rows.lengths), columns))

    def bags(words: Ragged) -> sparse.csr_array:
        return matrix(words, np.repeat(words.lengths, words.lengths) ** -0.5, len(lexicon.gloss_words))

    offsets, senses = lexicon.senses_of(entries.values)
    synsets = Ragged(offsets[entries.offsets], lexicon.sense_synset[senses])
    counts = matrix(synsets, lexicon.sense_count[senses] + 1.0, len(lexicon.synset_ids))
    return counts @ (bags(lexicon.synset_lemma_words) + bags(lexicon.synset_gloss_words))
