"""Cuts an encoder down, keeping as much as it can of what the encoder computes."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from shotgun_dist.ragged import Ragged
from shotgun_dist.training.context.network import Encoder, Layer, linear_of

_RIDGE = 1e-3


@torch.no_grad()
def pruned(encoder: Encoder, shape: Sequence[tuple[int, int]], sample: Ragged) -> Encoder:
    """Its first layers, each with so many attention heads and inner units, or all that it has."""
    small, packed = deepcopy(encoder), encoder.pack(sample)
    del small.layers[len(shape) :], small.stack[len(shape) :]
    theirs = ours = encoder.embed(packed)
    for whole, layer, (heads, inner) in zip(encoder.layers, small.layers, shape, strict=False):
        # Each cut half is fitted to give the whole encoder's states, and so makes up for the cuts before it.
        heard = whole.attend(theirs, packed.mask)
        mixed = theirs + whole.mix(heard)
        layer.qkv = _rows(whole.qkv, _most_telling(heard, whole.mix, whole.head_size, heads).repeat(3))
        heard = layer.attend(ours, packed.mask)
        layer.mix = fitted(heard, mixed - ours)
        theirs, ours = whole.mix_norm(mixed), layer.mix_norm(ours + layer.mix(heard))

        units = _units(whole, theirs)
        digested = theirs + whole.down(units)
        layer.up = _rows(whole.up, _most_telling(units, whole.down, 1, inner))
        units = _units(layer, ours)
        layer.down = fitted(units, digested - ours)
        theirs, ours = whole.norm(digested), layer.norm(ours + layer.down(units))
    return small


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
