"""One batch of lessons, and how a network's answers to it are marked."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import owners, ranges
from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.lessons import Lessons
from shotgun_dist.training.context.network import Encoder

SHARPNESS = 16  # turns a cosine into log odds
PIECES_PER_WORD = 4  # about; a constant divisor gives every word the same say, whatever its batch
IMPOSSIBLE = -1e4
_TEST_PIECES = 4096


class Quiz:
    """Some passages of a set of lessons, with their words' candidates laid out as a padded matrix."""

    def __init__(self, lessons: Lessons, rows: np.ndarray) -> None:
        passages, words, spans = lessons.passages.take(rows)
        self.inputs = passages, spans
        offsets, places = ranges(lessons.candidates.offsets[words], lessons.candidates.offsets[words + 1])
        word_of = owners(offsets)
        self._shape = len(words), int(np.diff(offsets).max())
        self._cells = tensor(word_of * self._shape[1] + np.arange(len(places)) - offsets[word_of])
        synsets = load_lexicon().sense_synset[lessons.candidates.values[places]]
        self.synsets, columns = np.unique(synsets.astype(np.int64), return_inverse=True)
        self._pairs = tensor(word_of), tensor(columns)
        self.columns = self._matrix(self._pairs[1], 0)  # each candidate's place in `synsets`
        self.right = self._matrix(tensor(lessons.right[places]), False)
        self.prior = self._matrix(tensor(lessons.prior[places]), IMPOSSIBLE)
        self.weight = tensor(lessons.weight[words])

    def _matrix(self, values: Tensor, padding: float) -> Tensor:
        return values.new_full(self._shape, padding).view(-1).index_copy(0, self._cells, values).view(self._shape)

    def answers(self, encoder: Encoder) -> Tensor:
        """Each word's vector, of length 1."""
        return functional.normalize(encoder(*self.inputs))

    def scores(self, words: Tensor, synsets: Tensor) -> Tensor:
        products = torch.linalg.vecdot(words.index_select(0, self._pairs[0]), synsets.index_select(0, self._pairs[1]))
        return SHARPNESS * self._matrix(products, 0) + self.prior

    def losses(self, scores: Tensor) -> Tensor:
        return scores.logsumexp(1) - scores.masked_fill(~self.right, IMPOSSIBLE).logsumexp(1)


@torch.no_grad()
def accuracy(encoder: Encoder, senses: Callable[[np.ndarray], Tensor], tests: dict[str, Lessons]) -> str:
    results = []
    for name, lessons in tests.items():
        hits, losses = [], []
        for rows in lessons.batches(_TEST_PIECES, np.random.default_rng(0)):
            quiz = Quiz(lessons, rows)
            scores = quiz.scores(quiz.answers(encoder), senses(quiz.synsets))
            hits += quiz.right.gather(1, scores.argmax(1, keepdim=True)).view(-1).tolist()
            losses += quiz.losses(scores).tolist()
        results.append(f"{name} {100 * np.mean(hits):.1f} (loss {np.mean(losses):.3f})")
    return ", ".join(results)
