"""Reads the weights back out of the int8 graphs that `export` wrote."""

from collections.abc import Iterator
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from shotgun_dist.training.context.network import EPSILON, Encoder, Layer, linear_of
from shotgun_dist.training.context.student import Student


class _Weights:
    """A graph's weights of each kind, in the order in which it uses them."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph
        self._constants = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
        self._makers = {node.output[0]: node for node in graph.node}
        self._nodes = graph.node
        self.linears = map(self._linear, self._each("MatMulIntegerToFloat"))
        self.norms = map(self._norm, self._each("LayerNormalization"))
        self.tables = (
            self._constants[node.input[0]] for node in self._each("Gather") if node.input[0] in self._constants
        )

    def _each(self, operator: str) -> Iterator[onnx.NodeProto]:
        return (node for node in self._nodes if node.op_type == operator)

    def _linear(self, node: onnx.NodeProto) -> nn.Linear:
        levels, scales, bias = (self._constants[node.input[at]] for at in (1, 3, 6))
        quantizer = self._makers[node.input[0]]
        steps_per_unit = self._constants[self._makers[quantizer.input[0]].input[1]]
        return linear_of((levels * scales).T * steps_per_unit, bias)

    def _norm(self, node: onnx.NodeProto) -> nn.LayerNorm:
        weight, bias = (self._constants[name] for name in node.input[1:])
        norm = nn.LayerNorm(len(weight), EPSILON)
        norm.load_state_dict({"weight": weight, "bias": bias})
        return norm

    def layers(self) -> list[Layer]:
        layers = []
        for node in self._each("MultiHeadAttention"):
            layer = Layer(1, 1, 1, 1)
            layer.query, layer.key, layer.value, layer.mix, layer.up, layer.down = (
                next(self.linears) for _ in range(6)
            )
            layer.mix_norm, layer.norm = next(self.norms), next(self.norms)
            layer.head_size = layer.mix.in_features // node.attribute[0].i
            layers.append(layer)
        return layers


def import_encoder(path: Path, pieces: Tensor) -> Encoder:
    weights = _Weights(path)
    encoder = Encoder(pieces, 1, 1, [], 1)
    encoder.positions, encoder.norm = nn.Parameter(next(weights.tables)), next(weights.norms)
    encoder.layers += weights.layers()
    encoder.stack.extend(encoder.layers)
    encoder.project = next(weights.linears)
    return encoder.eval()


def import_student(shallow: Path, deep: Path) -> Student:
    first, second = _Weights(shallow), _Weights(deep)
    cases, positions, kinds = first.tables
    student = Student(positions, next(first.norms), first.layers(), second.layers())
    student.cases, student.kinds = nn.Parameter(cases), nn.Parameter(kinds)
    student.early, student.late = next(first.linears), next(second.linears)
    return student.eval()
