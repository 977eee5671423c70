"""Scores an encoder's outputs against each word's senses, and tells which words are still in doubt."""

from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.sense_table import SenseTable, score_outputs

_CAPITALISED = 4  # the class after the parts of speech


def sense_classes(lexicon: Lexicon) -> np.ndarray:
    """Per sense: which of the class scores in `exits.LOGITS` it gets, from 0 for the first."""
    return np.where(lexicon.sense_capitalised, _CAPITALISED, lexicon.entry_pos[lexicon.sense_entry]).astype(np.int8)


class Scores(NamedTuple):
    """What the encoder says."""

    cosine: np.ndarray  # per candidate: of its synset's vector and its word's
    of_class: np.ndarray  # per candidate
    word: np.ndarray  # per word: the log odds that it has a sense
    doubt: np.ndarray  # per word: the chance that the likeliest answer, a sense or none, is wrong
    outputs: np.ndarray | None = None  # (exits, words, outputs), of the words whose outputs were asked for


class Known(NamedTuple):
    """The log odds that the encoder's scores are added to, and the weights that those scores get."""

    candidate: np.ndarray
    word: np.ndarray
    cosine_weight: float
    class_weight: float
    word_weight: float


class Judge:
    """Fills `scores`, as an encoder calls it with each batch's outputs."""

    def __init__(
        self, senses: Ragged, synsets: np.ndarray, classes: np.ndarray, table: SenseTable, known: Known
    ) -> None:
        """`synsets` and `classes` are beside the senses."""
        per_candidate, per_word = np.zeros((2, len(synsets)), np.float32), np.zeros((2, len(known.word)), np.float32)
        self.scores = Scores(*per_candidate, *per_word)
        self._arguments: tuple = (
            senses.offsets,
            synsets,
            classes,
            table.vectors,
            table.unit,
            *known,
            *per_candidate,
            *per_word,
        )

    def __call__(self, words: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Gives those words' doubts. A row of outputs may be a vector alone, with no logits."""
        score_outputs(words, outputs, *self._arguments)
        return self.scores.doubt[words]
