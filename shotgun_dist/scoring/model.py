"""A folder that `train context` wrote, and how its encoder is asked about words."""

from pathlib import Path

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.exits import LOGITS, ExitingEncoder, network_path
from shotgun_dist.scoring.judging import Judge, Known, Scores, sense_classes
from shotgun_dist.scoring.passages import Passages, cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.text import Words

FORMAT_VERSION = 2
ONE_EXIT = 1  # the format whose encoder gives only vectors, from its last layer


def encoder_path(folder: Path, size: str, version: int) -> Path:
    return folder / f"{size}.onnx" if version == ONE_EXIT else network_path(folder, size)


class ContextModel:
    """One size of encoder, with the tables that the sizes share."""

    def __init__(self, folder: Path, size: str, lexicon: Lexicon, version: int = FORMAT_VERSION) -> None:
        self.pieces, self.table = Pieces(folder), SenseTable.load(folder)
        if own := len(lexicon.sense_entry) - lexicon.wordnet_senses:
            self.table = self.table.with_own(np.zeros((own, self.table.vectors.shape[1])), lexicon)
        self._lexicon, self._classes = lexicon, sense_classes(lexicon)
        network = encoder_path(folder, size, version)
        self.files = [network, *(folder / f"{name}.arrow" for name in ("pieces", "synsets", "counts"))]
        self._encoder: WordEncoder | ExitingEncoder
        if version == ONE_EXIT:
            self._encoder = WordEncoder(network, self.pieces)
        else:
            self._encoder = ExitingEncoder(folder, size, self.pieces)

    def score(
        self, words: Words, start: int, senses: Ragged, known: Known, doubt: float, wanted: np.ndarray | None = None
    ) -> Scores:
        """Of the words from `start`, which have these senses. Those with more than that doubt get the deep layers.

        So do the `wanted` ones, whose outputs are then among the scores.
        """
        judge, count = self._judge(senses, known), len(senses.lengths)
        rows, wanted = np.arange(start, start + count), np.zeros(count, np.bool_) if wanted is None else wanted
        exits, logits = (2, len(LOGITS)) if isinstance(self._encoder, ExitingEncoder) else (1, 0)
        kept = np.empty((exits, wanted.sum(), self.table.vectors.shape[1] + logits), np.float32)
        place, passed = np.cumsum(wanted) - 1, np.zeros(kept.shape[1], np.int64)

        def in_doubt(some: np.ndarray, outputs: np.ndarray) -> np.ndarray:
            doubtful = judge(some, outputs) > doubt
            if len(passed) and len(own := np.flatnonzero(wanted[some])):
                at = place[some[own]]
                kept[passed[at], at], doubtful[own] = outputs[own], True
                passed[at] += 1
            return doubtful

        if isinstance(self._encoder, ExitingEncoder):
            passages = cut_passages(words.tokens, words.first[rows], words.last[rows] + 1, self.pieces)
            self._encoder.run(passages, words.kind[rows], in_doubt)
        else:
            rows = rows[(senses.lengths > 1) | wanted]
            in_doubt(rows - start, self._encoder.encode(words.tokens, words.first[rows], words.stop[rows]))
        return judge.scores._replace(outputs=kept)

    def score_again(self, senses: Ragged, known: Known, doubt: float, outputs: np.ndarray) -> Scores:
        """What `score` gives words that are not wanted, from the outputs that it kept when they were."""
        judge, some = self._judge(senses, known), np.arange(outputs.shape[1])
        for of_exit in outputs:
            some = some[judge(some, of_exit[some]) > doubt]
        return judge.scores

    def _judge(self, senses: Ragged, known: Known) -> Judge:
        return Judge(senses, self._lexicon.sense_synset[senses.values], self._classes[senses.values], self.table, known)

    def vectors(self, passages: Passages, kinds: np.ndarray) -> np.ndarray:
        """Each word's vector from the last layer, of any length."""
        if isinstance(self._encoder, WordEncoder):
            return self._encoder.encode_passages(passages)
        vectors = np.empty((len(kinds), self.table.vectors.shape[1]), np.float32)

        def keep(words: np.ndarray, outputs: np.ndarray) -> np.ndarray:
            vectors[words] = outputs[:, : vectors.shape[1]]
            return np.ones(len(words), np.bool_)

        self._encoder.run(passages, kinds, keep)
        return vectors
