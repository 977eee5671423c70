"""Builds ONNX graphs of int8 products."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from shotgun_dist.training.context.network import EPSILON, Layer
from shotgun_dist.training.context.quantizing import Inputs, round_weights

_MICROSOFT = "com.microsoft"


class Graph:
    """Methods add nodes, and give the name of the last one's output."""

    def __init__(self, seen: dict[nn.Linear, Inputs]) -> None:
        self._seen = seen
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._steps: dict[str, tuple[torch.Tensor, int]] = {}  # of each quantised tensor, with its zero

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"n{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, value: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def model(self, inputs: Sequence[onnx.ValueInfoProto], output: str, shape: Sequence[str | int]) -> onnx.ModelProto:
        """The last node's output, under that name."""
        self._nodes[-1].output[0] = output
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)]
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        body = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        return helper.make_model(body, opset_imports=opsets, ir_version=8)

    def norm(self, norm: nn.LayerNorm, one: str, other: str) -> str:
        total = self.add("Add", one, other)
        return self.add("LayerNormalization", total, norm.weight.numpy(), norm.bias.numpy(), epsilon=EPSILON)

    def pool(self, states: str, width: int) -> str:
        ends = self.add("Gather", self.add("Reshape", states, np.array([-1, width])), "spans")
        return self.add("ReduceMean", ends, axes=[0], keepdims=0)

    def attend(self, layer: Layer, quantized: str) -> str:
        parts = (self.product(linear, quantized) for linear in (layer.query, layer.key, layer.value))
        heads = layer.mix.in_features // layer.head_size
        return self.add("MultiHeadAttention", *parts, num_heads=heads, domain=_MICROSOFT)

    def feed_forward(self, layer: Layer, states: str, attended: str) -> str:
        states = self.norm(layer.mix_norm, states, self.linear(layer.mix, attended))
        inner = self.add("Gelu", self.linear(layer.up, states), domain=_MICROSOFT)
        return self.norm(layer.norm, states, self.linear(layer.down, inner))

    def linear(self, linear: nn.Linear, inputs: str) -> str:
        return self.product(linear, self.quantize(inputs, [linear]))

    def quantize(self, inputs: str, readers: Sequence[nn.Linear]) -> str:
        """Once for all the layers that read it."""
        steps, zero = self._seen[readers[0]].steps(readers)
        scaled = self.add("Mul", inputs, (1 / steps).numpy())
        quantized = self.add("QuantizeLinear", scaled, np.array(1, np.float32), np.array(zero, np.uint8))
        self._steps[quantized] = steps, zero
        return quantized

    def expect_bytes(self, name: str, readers: Sequence[nn.Linear]) -> np.ndarray:
        """Take an input as quantised already, and give the levels by which that must be done."""
        steps, zero = self._steps[name] = self._seen[readers[0]].steps(readers)
        return np.append((1 / steps).numpy(), np.float32(zero))

    def product(self, linear: nn.Linear, quantized: str) -> str:
        (steps, zero), one = self._steps[quantized], np.array(1, np.float32)
        weights, scales = round_weights(linear.weight * steps, self._seen[linear].products / torch.outer(steps, steps))
        arguments = (weights.T.numpy(), one, scales.numpy(), np.array(zero, np.uint8), "", linear.bias.numpy())
        return self.add("MatMulIntegerToFloat", quantized, *arguments, domain=_MICROSOFT)
