"""Reads the weights back out of what `export` wrote."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from shotgun_dist.scoring.exits import StoredNetwork
from shotgun_dist.training.context.network import EPSILON, Encoder, Layer, linear_of
from shotgun_dist.training.context.student import Student


class _Weights:
    """A graph's weights of each kind, in the order in which it uses them."""

    def __init__(self, model: onnx.ModelProto, levels: np.ndarray | None = None) -> None:
        """`levels` are those of its input, if it takes bytes."""
        self._constants = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in model.graph.initializer}
        self._nodes, self._levels = model.graph.node, levels
        self._makers = {node.output[0]: node for node in self._nodes}
        self.linears = map(self._linear, self.each("MatMulIntegerToFloat"))
        self.norms = (_norm(*self.inputs(node, 1, 2)) for node in self.each("LayerNormalization"))

    def each(self, operator: str) -> Iterator[onnx.NodeProto]:
        return (node for node in self._nodes if node.op_type == operator)

    def inputs(self, node: onnx.NodeProto, *places: int) -> list[Tensor]:
        return [self._constants[node.input[place]] for place in places]

    def _linear(self, node: onnx.NodeProto) -> nn.Linear:
        weights, scales, bias = self.inputs(node, 1, 3, 6)
        if quantizer := self._makers.get(node.input[0]):
            [multipliers] = self.inputs(self._makers[quantizer.input[0]], 1)
        else:
            assert self._levels is not None
            multipliers = torch.tensor(self._levels[:-1])
        return linear_of((weights * scales).T * multipliers, bias)


def import_encoder(path: Path, pieces: Tensor) -> Encoder:
    weights, encoder = _Weights(onnx.load(path)), Encoder(pieces, 1, 1, [], 1)
    [positions] = weights.inputs(next(weights.each("Gather")), 0)
    encoder.positions, encoder.norm = nn.Parameter(positions), next(weights.norms)
    for attention in weights.each("MultiHeadAttention"):
        linears = [next(weights.linears) for _ in range(6)]
        head_size = linears[0].out_features // attention.attribute[0].i
        encoder.layers.append(_layer(head_size, linears, [next(weights.norms), next(weights.norms)]))
    encoder.stack.extend(encoder.layers)
    encoder.project = next(weights.linears)
    return encoder.eval()


def import_student(path: Path) -> Student:
    stored = StoredNetwork(path)

    def linears(*names: str) -> list[nn.Linear]:
        graphs = (_Weights(onnx.load_from_string(stored.graphs[name]), stored.floats[name]) for name in names)
        return [linear for graph in graphs for linear in graph.linears]

    def matrix(name: str) -> Tensor:
        return torch.tensor(stored.matrix(name))

    def layer(at: int) -> Layer:
        if at < stored.shallow:
            attention = linears(f"{at}.attend")
        else:
            query, memory, mix = linears(f"{at}.query", f"{at}.memory", f"{at}.mix")
            attention = [query, *map(linear_of, memory.weight.chunk(2), memory.bias.chunk(2)), mix]
        norms = [_norm(*matrix(f"{at}.{name}")) for name in ("mix_norm", "norm")]
        return _layer(stored.head_size, [*attention, *linears(f"{at}.up", f"{at}.down")], norms)

    layers = list(map(layer, range(stored.depth)))
    student = Student(matrix("positions"), _norm(*matrix("norm")), layers[: stored.shallow], layers[stored.shallow :])
    student.cases, student.kinds = nn.Parameter(matrix("cases")), nn.Parameter(matrix("kinds"))
    student.early, student.late = linears("early", "late")
    return student.eval()


def _layer(head_size: int, linears: list[nn.Linear], norms: list[nn.LayerNorm]) -> Layer:
    layer = Layer(1, head_size, 1, 1)
    layer.query, layer.key, layer.value, layer.mix, layer.up, layer.down = linears
    layer.mix_norm, layer.norm = norms
    return layer


def _norm(gains: Tensor, biases: Tensor) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(gains), EPSILON)
    norm.load_state_dict({"weight": gains, "bias": biases})
    return norm
