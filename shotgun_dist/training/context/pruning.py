"""Cuts an encoder down, keeping as much as it can of what the encoder computes."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.ragged import Ragged
from shotgun_dist.training.context.device import tensor
from shotgun_dist.training.context.network import Encoder, Layer, linear_of
from shotgun_dist.training.context.student import Queries, Student

_RIDGE = 1e-3


@torch.no_grad()
def pruned(encoder: Encoder, shape: Sequence[tuple[int, int]], sample: Ragged) -> Encoder:
    """Its first layers, each with so many attention heads and inner units, or all that it has."""
    small, packed = deepcopy(encoder), encoder.pack(sample)
    del small.layers[len(shape) :], small.stack[len(shape) :]
    theirs = ours = encoder.embed(packed)
    for whole, layer, (heads, inner) in zip(encoder.layers, small.layers, shape, strict=False):
        attended = whole.attend(theirs, packed.mask)
        _keep_heads(layer, _most_telling(attended, whole.mix, whole.head_size, heads))
        mixed = whole.mix_norm(theirs + whole.mix(attended))
        layer.up = _rows(whole.up, _most_telling(_units(whole, mixed), whole.down, 1, inner))
        ours = _imitate(layer, ours, layer.attend(ours, packed.mask), whole, theirs, attended)
        theirs = whole.feed_forward(theirs, attended)
    return small


@torch.no_grad()
def with_exit(encoder: Encoder, shallow: int, deep: Sequence[int], sample: Ragged, spans: np.ndarray) -> Student:
    """A student of the encoder's first `shallow` layers, and of its layers numbered in `deep`. Its exits are not set.

    A deep layer's keys and values must come from the last shallow states, so they are fitted to those that it had.
    """
    copy = deepcopy(encoder)
    student = Student(copy.positions, copy.norm, copy.layers[:shallow], [copy.layers[at] for at in deep])
    cases, kinds = np.zeros(len(sample.values), np.int64), tensor(np.zeros(spans.shape[1], np.int64))
    packed, states, ours, ends = student.read(encoder.pieces.weight, sample, cases, spans, kinds)
    theirs, queries = states, Queries.of(packed, ends[0])
    for at, (whole, layer) in enumerate(zip(encoder.layers[shallow:], copy.layers[shallow:], strict=True), shallow):
        attended = whole.attend(theirs, packed.mask)
        if at in deep:
            their_words, their_attended = (part[ends].mean(0) for part in (theirs, attended))
            if at > shallow:
                layer.key, layer.value = fitted(states, whole.key(theirs)), fitted(states, whole.value(theirs))
                layer.query = fitted(ours, whole.query(their_words))
            ours = _imitate(layer, ours, queries.attend(layer, ours, states), whole, their_words, their_attended)
        theirs = whole.feed_forward(theirs, attended)
    return student


def _imitate(
    layer: Layer, ours: Tensor, attended: Tensor, whole: Layer, theirs: Tensor, their_attended: Tensor
) -> Tensor:
    """Fit each half of a cut layer to give the whole one's states, and so to make up for all the cuts before it."""
    mixed = theirs + whole.mix(their_attended)
    layer.mix = fitted(attended, mixed - ours)
    theirs, ours = whole.mix_norm(mixed), layer.mix_norm(ours + layer.mix(attended))
    units = _units(layer, ours)
    layer.down = fitted(units, theirs + whole.down(_units(whole, theirs)) - ours)
    return layer.norm(ours + layer.down(units))


def _keep_heads(layer: Layer, kept: Tensor) -> None:
    layer.query, layer.key, layer.value = (_rows(linear, kept) for linear in (layer.query, layer.key, layer.value))
    layer.mix = linear_of(layer.mix.weight[:, kept], layer.mix.bias)


@torch.no_grad()
def fitted(inputs: Tensor, outputs: Tensor) -> nn.Linear:
    """By ridge regression."""
    centred = (inputs - inputs.mean(0)).double()
    products = centred.T @ centred
    products.diagonal().add_(_RIDGE * products.diagonal().mean() + 1e-9)
    weight = torch.linalg.solve(products, centred.T @ outputs.double()).T.float()
    return linear_of(weight, outputs.mean(0) - weight @ inputs.mean(0))


def _units(layer: Layer, states: Tensor) -> Tensor:
    return functional.gelu(layer.up(states))


def _most_telling(outputs: Tensor, reader: nn.Linear, group: int, count: int) -> Tensor:
    """Marks the groups of outputs whose variance moves their reader most."""
    effect = (outputs.var(0) * reader.weight.square().sum(0)).view(-1, group).sum(1)
    return (effect.argsort(descending=True).argsort() < count).repeat_interleave(group)


def _rows(linear: nn.Linear, kept: Tensor) -> nn.Linear:
    return linear_of(linear.weight[kept], linear.bias[kept])
