"""One batch of a training set as tensors, and how a network's vectors for it are scored."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shotgun_dist.ragged import Ragged, owners, ranges
from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.network import Encoder
from shotgun_dist.training.context.training_set import TrainingSet

SHARPNESS = 16  # turns a cosine into log odds
PIECES_PER_WORD = 4  # about; a constant divisor gives every word the same say, whatever its batch
IMPOSSIBLE = -1e4
_TEST_PIECES = 4096


class Batch:
    """Some passages. A matrix has a row for each of their words, with that word's candidates and then padding."""

    def __init__(self, source: TrainingSet, rows: np.ndarray) -> None:
        # `words` are rows of the source. `spans` is (2, words): each one's first and last place in `pieces.values`.
        self.pieces, self.words, self.spans = source.passages.take(rows)
        self.cases = Ragged(source.passages.pieces.offsets, source.passages.cases).take(rows).values
        offsets, places = ranges(source.offsets[self.words], source.offsets[self.words + 1])
        word_of, candidates = owners(offsets), source.candidates
        self._shape = len(self.words), int(np.diff(offsets).max())
        column = np.arange(len(places)) - offsets[word_of]
        self._cells = tensor(word_of * self._shape[1] + column)  # per candidate: its place in a flattened matrix
        self.synsets, synset_of = np.unique(candidates.synset[places].astype(np.int64), return_inverse=True)
        self._word_of, self._synset_of = tensor(word_of), tensor(synset_of)  # per candidate

        # Matrices of the source's `Candidates`, then its `Targets`.
        self.columns = self._matrix(self._synset_of, 0)  # each candidate's place in `synsets`
        self.classes = self._matrix(tensor(candidates.of_class[places].astype(np.int64)), 0)
        self.entries = self._matrix(tensor(candidates.entry[places]), -1)
        self.right = self._matrix(tensor(candidates.right[places]), False)
        self.prior = self._matrix(tensor(candidates.prior[places]), IMPOSSIBLE)
        self.weak_prior = self._matrix(tensor(candidates.weak_prior[places]), IMPOSSIBLE)
        self.kinds, self.is_word, self.word_weight, self.sense_weight, self.teacher_weight = (
            tensor(values[self.words]) for values in source.targets
        )

    def _matrix(self, values: Tensor, padding: float) -> Tensor:
        return values.new_full(self._shape, padding).view(-1).index_copy(0, self._cells, values).view(self._shape)

    def vectors(self, encoder: Encoder) -> Tensor:
        """Each word's vector, of length 1."""
        return functional.normalize(encoder(self.pieces, self.spans))

    def cosines(self, words: Tensor, synsets: Tensor) -> Tensor:
        """A matrix, from the vectors of the words and of `self.synsets`. Padding has -1."""
        products = torch.linalg.vecdot(words.index_select(0, self._word_of), synsets.index_select(0, self._synset_of))
        return self._matrix(products, -1)

    def scores(self, words: Tensor, synsets: Tensor) -> Tensor:
        return SHARPNESS * self.cosines(words, synsets) + self.prior

    def losses(self, scores: Tensor) -> Tensor:
        """Per word: the negative log of the chance that the scores give to its right senses."""
        return scores.logsumexp(1) - scores.masked_fill(~self.right, IMPOSSIBLE).logsumexp(1)

    def with_lemmas_given(self, scores: Tensor) -> Tensor:
        """Rules out the senses of other lemmas and parts of speech than the right one."""
        entry = self.entries.masked_fill(~self.right, -1).amax(1, keepdim=True)
        return scores.masked_fill(self.entries != entry, IMPOSSIBLE)

    def hits(self, scores: Tensor) -> Tensor:
        """Per word: whether its best candidate is right."""
        return self.right.gather(1, scores.argmax(1, keepdim=True)).view(-1)


@torch.no_grad()
def accuracy(scores_of: Callable[[Batch], Tensor], tests: dict[str, TrainingSet]) -> str:
    """On each set's words, with their lemmas given."""
    results = []
    for name, test in tests.items():
        hits, losses = [], []
        for rows in test.batches(_TEST_PIECES, np.random.default_rng(0)):
            batch = Batch(test, rows)
            scores = batch.with_lemmas_given(scores_of(batch))
            hits += batch.hits(scores).tolist()
            losses += batch.losses(scores).tolist()
        results.append(f"{name} {100 * np.mean(hits):.1f} (loss {np.mean(losses):.3f})")
    return ", ".join(results)
