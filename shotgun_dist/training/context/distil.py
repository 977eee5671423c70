"""Cuts the fine-tuned encoder down, and trains what is left to give the same senses."""

import random
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.evidence import all_senses
from shotgun_dist.scoring.passages import cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.prior import log_prior
from shotgun_dist.text.reader import load_reader
from shotgun_dist.text.tagged import align
from shotgun_dist.training.context.finetune import BATCH_PIECES, BATCH_WORDS, Quiz, accuracy
from shotgun_dist.training.context.lessons import Lessons
from shotgun_dist.training.context.loop import Batch, Schedule, fit
from shotgun_dist.training.context.material import Material
from shotgun_dist.training.context.network import HEAD_SIZE, Encoder, Layer, Packed

_LAYERS = ((4, 384), (6, 768))  # attention heads and inner width; most of the last layer sees only the words
_LEARNING_RATE = 7e-4
_PRIOR = 0.5  # A weak prior leaves rare senses enough chance to be learned from.
_SHARPNESS = 1.3  # the length at which sense vectors give about the right odds
_IMITATION = 1.0  # the weight of matching the teacher's vectors, beside matching its choices
_BLOCK_PASSAGES = 5_000


def unlabelled_lessons(
    material: Material, more: Sequence[GoldDocument], pieces: Pieces, rounds: int, seed: int
) -> Lessons:
    """Every doubtful word that the text stage finds in the material, annotated or not."""
    rng = random.Random(f"{seed} distil")
    documents = [*(document for number in range(rounds) for document in material.epoch(number, rng)), *more]
    words = load_reader().read(align([document.sentences for document in documents])[0])
    senses, _ = all_senses(words, 0, len(words))
    doubtful = np.flatnonzero(senses.lengths > 1)
    senses = senses.take(doubtful)
    counts = material.counts[senses.values]
    prior = _PRIOR * log_prior(counts, load_lexicon().sense_rank(senses.values))
    passages = cut_passages(words.tokens, words.first[doubtful], words.stop[doubtful], pieces)
    weight = np.where(np.maximum.reduceat(counts, senses.offsets[:-1]) > 1000, 0.3, 1).astype(np.float32)
    return Lessons(passages, senses, prior, np.zeros(len(prior), np.bool_), weight)


def teach(teacher: WordEncoder, lessons: Lessons) -> np.ndarray:
    """The teacher's vector of every word."""
    rows = np.arange(len(lessons.passages.word_offsets) - 1)
    blocks = np.array_split(rows, 1 + len(rows) // _BLOCK_PASSAGES)
    return np.concatenate(
        [
            teacher.encode_passages(lessons.passages.select(block)).astype(np.float16)
            for block in tqdm(blocks, "teaching", disable=None)
        ]
    )


def distil(
    teacher: Encoder,
    senses: Tensor,
    lessons: Lessons,
    taught: np.ndarray,
    tests: dict[str, Lessons],
    pieces: Pieces,
    schedule: Schedule,
) -> Encoder:
    def batches(epoch: int, size: int = BATCH_PIECES) -> list[np.ndarray]:
        return lessons.batches(size, np.random.default_rng([schedule.seed, epoch]))

    def vectors_of(synsets: np.ndarray) -> Tensor:
        return _SHARPNESS * senses.index_select(0, torch.from_numpy(synsets))

    sample = Quiz(lessons, batches(0, 8 * BATCH_PIECES)[0], pieces)
    student = _pruned(teacher, sample.inputs[0])
    spread = taught[sample.words].astype(np.float32).var(axis=0).sum()

    def loss(rows: np.ndarray) -> Tensor:
        quiz = Quiz(lessons, rows, pieces)
        ours, theirs = student(*quiz.inputs), torch.from_numpy(taught[quiz.words]).float()
        candidates = vectors_of(quiz.synsets)
        choices = -(quiz.log_chances(theirs, candidates).exp() * quiz.log_chances(ours, candidates)).sum(1)
        return (choices + _IMITATION * (ours - theirs).square().sum(1) / spread) @ quiz.weight / BATCH_WORDS

    def batches_of(epoch: int) -> list[Batch]:
        return [partial(loss, rows) for rows in batches(epoch)]

    optimizer = torch.optim.AdamW(student.parameters(), _LEARNING_RATE, betas=(0.9, 0.99), fused=True)
    fit(student, [optimizer], schedule, batches_of, partial(accuracy, student, vectors_of, tests, pieces))
    return student


@torch.no_grad()
def _pruned(teacher: Encoder, sample: Packed) -> Encoder:
    """The first layers, each with those of its heads and inner units whose output varies most."""
    state = {name: value for name, value in teacher.state_dict().items() if not name.startswith("stack.")}
    states = teacher.embed(sample)
    for number, (layer, sizes) in enumerate(zip(teacher.layers, _LAYERS, strict=False)):
        heard = layer.attend(states, sample)
        state |= {f"stack.{number}.{name}": value for name, value in _slimmed(layer, states, heard, *sizes).items()}
        states = layer.digest(states, heard)
    return Encoder.from_state(state)


def _slimmed(layer: Layer, states: Tensor, heard: Tensor, heads: int, inner: int) -> dict[str, Tensor]:
    state = layer.state_dict()
    units = torch.nn.functional.gelu(layer.up(layer.mix_norm(states + layer.mix(heard))))
    for source, reader, outputs, group, count in (
        ("qkv", "mix", heard, HEAD_SIZE, heads),
        ("up", "down", units, 1, inner),
    ):
        weight = state[f"{reader}.weight"]
        effect = (outputs.var(0) * weight.square().sum(0)).view(-1, group).sum(1)
        kept = torch.isin(torch.arange(len(effect)), effect.argsort(descending=True)[:count]).repeat_interleave(group)
        state[f"{reader}.weight"] = weight[:, kept]
        state[f"{reader}.bias"] = state[f"{reader}.bias"] + weight[:, ~kept] @ outputs.mean(0)[~kept]
        for name in (f"{source}.weight", f"{source}.bias"):
            state[name] = state[name][kept.repeat(len(state[name]) // len(kept))]
    return state
