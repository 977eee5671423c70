"""Fine-tunes the encoder and the sense vectors together."""

import random
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import owners, ranges
from shotgun_dist.scoring.passages import PASSAGE_TOKENS
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.word_vectors import unit
from shotgun_dist.training.context.glosses import main_axes, start_sense_vectors
from shotgun_dist.training.context.lessons import Lessons, make_lessons
from shotgun_dist.training.context.loop import Batch, Schedule, fit
from shotgun_dist.training.context.material import Material
from shotgun_dist.training.context.network import Encoder, Packed

DIMENSIONS = 256
BATCH_PIECES = 1024
BATCH_WORDS = 200  # about; a constant divisor gives every word the same say, whatever its batch
_LEARNING_RATE = 1.5e-4
_FREE_VECTOR_RATE = 1.5  # Plain descent: Adam would take full steps on senses that are already ruled out.
_IMPOSSIBLE = -1e4


class Quiz:
    """Some passages of a set of lessons, with their words' candidates laid out as a padded matrix."""

    def __init__(self, lessons: Lessons, rows: np.ndarray, pieces: Pieces) -> None:
        ids, self.words, spans = lessons.passages.take(rows)
        self.inputs = Packed.of(pieces.vectors(ids.values), ids.offsets), torch.from_numpy(spans)
        offsets, places = ranges(lessons.candidates.offsets[self.words], lessons.candidates.offsets[self.words + 1])
        word_of = owners(offsets)
        cells = word_of, np.arange(len(places)) - offsets[word_of]
        self.synsets, columns = np.unique(
            load_lexicon().sense_synset[lessons.candidates.values[places]], return_inverse=True
        )

        def matrix(values: np.ndarray, padding: float) -> Tensor:
            padded = np.full((len(self.words), cells[1].max() + 1), padding, values.dtype)
            padded[cells] = values
            return torch.from_numpy(padded)

        self._columns, self.right = matrix(columns, 0), matrix(lessons.right[places], False)
        self._prior, self.weight = (
            matrix(lessons.prior[places], _IMPOSSIBLE),
            torch.from_numpy(lessons.weight[self.words]),
        )

    def log_chances(self, words: Tensor, synsets: Tensor) -> Tensor:
        return ((words @ synsets.T).gather(1, self._columns) + self._prior).log_softmax(1)

    def loss(self, log_chances: Tensor) -> Tensor:
        return -log_chances.masked_fill(~self.right, _IMPOSSIBLE).logsumexp(1) @ self.weight / BATCH_WORDS


@torch.inference_mode()
def accuracy(
    encoder: Encoder, senses: Callable[[np.ndarray], Tensor], tests: dict[str, Lessons], pieces: Pieces
) -> str:
    results = []
    for name, lessons in tests.items():
        hits, loss = [], 0.0
        for rows in lessons.batches(BATCH_PIECES, np.random.default_rng(0)):
            quiz = Quiz(lessons, rows, pieces)
            log_chances = quiz.log_chances(encoder(*quiz.inputs), senses(quiz.synsets))
            hits += quiz.right.gather(1, log_chances.argmax(1, keepdim=True)).view(-1).tolist()
            loss += quiz.loss(log_chances).item() * BATCH_WORDS
        results.append(f"{name} {100 * np.mean(hits):.1f} (loss {loss / len(hits):.3f})")
    return ", ".join(results)


def finetune(
    encoder: Encoder,
    glosses: np.ndarray,
    material: Material,
    tests: dict[str, Lessons],
    pieces: Pieces,
    schedule: Schedule,
) -> np.ndarray:
    """Train the encoder in place, and return every synset's vector, of length 1."""
    epochs, seed, _ = schedule
    torch.manual_seed(seed)
    axes = main_axes(glosses, DIMENSIONS)
    senses = start_sense_vectors(glosses, load_lexicon(), len(axes))
    # Both sides start as the pretrained encoder's own likeness of a word to a gloss.
    encoder.project = nn.Linear(axes.shape[1], len(axes))
    encoder.project.load_state_dict({"weight": 1.5 * axes, "bias": torch.zeros(len(axes))})
    senses.project.weight.data = torch.hstack([axes, 0.6 * axes, 0.2 * axes])
    nn.init.normal_(senses.up.weight, std=0.7)
    dense = [*encoder.parameters(), *(weight for weight in senses.parameters() if weight is not senses.free.weight)]
    optimizers = [
        torch.optim.AdamW(dense, _LEARNING_RATE, betas=(0.9, 0.99), weight_decay=0.05, fused=True),
        torch.optim.SGD([senses.free.weight], _FREE_VECTOR_RATE),
    ]

    def loss(lessons: Lessons, rows: np.ndarray) -> Tensor:
        quiz = Quiz(lessons, rows, pieces)
        return quiz.loss(quiz.log_chances(encoder(*quiz.inputs), senses(quiz.synsets)))

    def batches_of(epoch: int) -> list[Batch]:
        documents = material.epoch(epoch, random.Random(f"{seed} {epoch}"))
        length = PASSAGE_TOKENS - 12 * ((epochs - 1 - epoch) % 3)  # Other cuts give the same words other neighbours.
        lessons = make_lessons(documents, material.counts, pieces, length=length)
        return [
            partial(loss, lessons, rows) for rows in lessons.batches(BATCH_PIECES, np.random.default_rng([seed, epoch]))
        ]

    report = partial(accuracy, encoder, senses, tests, pieces)
    fit(nn.ModuleList([encoder, senses]), optimizers, schedule, batches_of, report)
    with torch.inference_mode():
        vectors = np.concatenate([senses(synsets).numpy() for synsets in np.array_split(np.arange(len(glosses)), 30)])
    # What all share would make any two seem related, and a vector's length mostly tells how well it was memorised.
    return unit(vectors - vectors.mean(axis=0))
