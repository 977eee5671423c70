"""Writes an encoder as an int8 ONNX graph.

The scales are fixed here, from sample text. ONNX Runtime's dynamic quantisation would take them from each batch,
and so let a document's neighbours change its senses.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from shotgun_dist.ragged import Ragged
from shotgun_dist.training.context.network import EPSILON, Encoder, Layer

_MICROSOFT = "com.microsoft"
_WEIGHT_LEVELS = 63  # With 127, the sums of AVX2's byte multiplication would saturate.
_SMOOTHING = 0.8  # the share of an input channel's range that is moved into the weights (Xiao et al. 2023)
_DAMPING = 0.01


class _Inputs:
    """What a linear layer was given."""

    def __init__(self, width: int) -> None:
        self.low, self.high, self.products = torch.zeros(width), torch.zeros(width), torch.zeros(width, width)

    def add(self, _layer: nn.Module, inputs: tuple[Tensor]) -> None:
        self.low, self.high = torch.minimum(self.low, inputs[0].amin(0)), torch.maximum(self.high, inputs[0].amax(0))
        self.products += inputs[0].T @ inputs[0]


@torch.inference_mode()
def export_encoder(encoder: Encoder, samples: Iterable[tuple[Ragged, np.ndarray]], path: Path) -> None:
    """The graph takes passages of one length, and its words' spans; it gives a vector per word."""
    seen = {module: _Inputs(module.in_features) for module in encoder.modules() if isinstance(module, nn.Linear)}
    hooks = [module.register_forward_pre_hook(inputs.add) for module, inputs in seen.items()]
    for sample in samples:
        encoder(*sample)
    for hook in hooks:
        hook.remove()

    graph = _Graph(seen)
    positions = graph.add("Min", "positions", np.array(len(encoder.positions) - 1))
    states = graph.norm(encoder.norm, "pieces", graph.add("Gather", encoder.positions.numpy(), positions))
    for layer in encoder.layers:
        heard = graph.attend(layer, states)
        if layer is encoder.layers[-1]:
            states, heard = graph.pool(states, layer.qkv.in_features), graph.pool(heard, layer.mix.in_features)
        states = graph.norm(layer.mix_norm, states, graph.linear(layer.mix, heard))
        inner = graph.add("Gelu", graph.linear(layer.up, states), domain=_MICROSOFT)
        states = graph.norm(layer.norm, states, graph.linear(layer.down, inner))
    inputs = [
        helper.make_tensor_value_info("pieces", TensorProto.FLOAT, ["passages", "length", encoder.project.in_features]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["length"]),
        helper.make_tensor_value_info("spans", TensorProto.INT64, [2, "words"]),
    ]
    words = graph.linear(encoder.project, states)
    output = helper.make_tensor_value_info(words, TensorProto.FLOAT, ["words", encoder.project.out_features])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
    body = helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants)
    onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=8), path)


class _Graph:
    def __init__(self, seen: dict[nn.Linear, _Inputs]) -> None:
        self._seen = seen
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def norm(self, norm: nn.LayerNorm, one: str, other: str) -> str:
        total = self.add("Add", one, other)
        return self.add("LayerNormalization", total, norm.weight.numpy(), norm.bias.numpy(), epsilon=EPSILON)

    def pool(self, states: str, width: int) -> str:
        ends = self.add("Gather", self.add("Reshape", states, np.array([-1, width])), "spans")
        return self.add("ReduceMean", ends, axes=[0], keepdims=0)

    def attend(self, layer: Layer, states: str) -> str:
        heads = layer.mix.in_features // layer.head_size
        return self.add("MultiHeadAttention", *self._products(layer.qkv, states, 3), num_heads=heads, domain=_MICROSOFT)

    def linear(self, linear: nn.Linear, inputs: str) -> str:
        return self._products(linear, inputs, 1)[0]

    def _products(self, linear: nn.Linear, inputs: str, parts: int) -> list[str]:
        """The layer's output, in equal parts."""
        seen = self._seen[linear]
        reach = torch.maximum(seen.high, -seen.low).clamp(min=1e-3)
        smoothing = reach**_SMOOTHING / linear.weight.abs().amax(0).clamp(min=1e-5) ** (1 - _SMOOTHING)
        low, high = (seen.low / smoothing).min(), (seen.high / smoothing).max()
        steps = smoothing * (high - low) / 255
        zero, one = np.array(round(float(-low / (high - low) * 255)), np.uint8), np.array(1, np.float32)
        quantized = self.add("QuantizeLinear", self.add("Mul", inputs, (1 / steps).numpy()), one, zero)
        weights, scales = _round_weights(linear.weight * steps, seen.products / torch.outer(steps, steps))
        return [
            self.add(
                "MatMulIntegerToFloat",
                quantized,
                weight.T.numpy(),
                one,
                scale.numpy(),
                zero,
                "",
                bias.numpy(),
                domain=_MICROSOFT,
            )
            for weight, scale, bias in zip(
                weights.chunk(parts), scales.chunk(parts), linear.bias.chunk(parts), strict=True
            )
        ]


def _round_weights(weights: Tensor, products: Tensor) -> tuple[Tensor, Tensor]:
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
