"""Chooses int8 scales and weights for linear layers, from what they were given on sample text.

ONNX Runtime's dynamic quantisation would take the scales from each batch, and so let a document's neighbours change
its senses.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn

_WEIGHT_LEVELS = 63  # With 127, the sums of AVX2's byte multiplication would saturate.
_SMOOTHING = 0.8  # the share of an input channel's range that is moved into the weights (Xiao et al. 2023)
_DAMPING = 0.01


class Inputs:
    """What a linear layer was given."""

    def __init__(self, width: int) -> None:
        self.low, self.high = torch.zeros(width), torch.zeros(width)  # each channel's range
        self.products = torch.zeros(width, width)  # of each pair of channels, summed

    def add(self, _layer: nn.Module, inputs: tuple[Tensor]) -> None:
        given = inputs[0].cpu()
        self.low, self.high = torch.minimum(self.low, given.amin(0)), torch.maximum(self.high, given.amax(0))
        self.products += given.T @ given

    def steps(self, readers: Sequence[nn.Linear]) -> tuple[Tensor, int]:
        """What one level of a byte is worth in each channel, and the level of zero."""
        reach = torch.maximum(self.high, -self.low).clamp(min=1e-3)
        heaviest = torch.cat([reader.weight for reader in readers]).abs().amax(0).clamp(min=1e-5)
        smoothing = reach**_SMOOTHING / heaviest ** (1 - _SMOOTHING)
        low, high = (self.low / smoothing).min(), (self.high / smoothing).max()
        return smoothing * (high - low) / 255, round(float(-low / (high - low) * 255))


@contextmanager
def watching(network: nn.Module) -> Iterator[dict[nn.Linear, Inputs]]:
    """Records what each linear layer is given meanwhile."""
    seen = {module: Inputs(module.in_features) for module in network.modules() if isinstance(module, nn.Linear)}
    hooks = [module.register_forward_pre_hook(inputs.add) for module, inputs in seen.items()]
    yield seen
    for hook in hooks:
        hook.remove()


def round_weights(weights: Tensor, products: Tensor) -> tuple[Tensor, Tensor]:
    """Round one input's weights at a time, and let the rest make up for the error (Frantar et al. 2023)."""
    scales = weights.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LEVELS
    damped = products.double() + torch.diag(_DAMPING * products.diag() + 1e-4 * products.diag().mean())
    spread = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True).float()
    levels = (weights / scales[:, None]).T.contiguous()
    for row in range(len(levels)):
        rounded = levels[row].round().clamp(-_WEIGHT_LEVELS, _WEIGHT_LEVELS)
        levels[row + 1 :].addr_(spread[row, row + 1 :], (rounded - levels[row]) / spread[row, row])
        levels[row] = rounded
    return levels.T.to(torch.int8), scales
