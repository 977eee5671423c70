"""Writes encoders as int8 ONNX graphs. A graph takes passages of one length, and its words' spans."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from shotgun_dist.ragged import Ragged
from shotgun_dist.training.context.network import EPSILON, Encoder, Layer
from shotgun_dist.training.context.quantizing import Inputs, round_weights, watching
from shotgun_dist.training.context.student import Reading, Student

_MICROSOFT = "com.microsoft"
_INDICES = {
    "positions": ["length"],
    "cases": ["passages", "length"],
    "spans": [2, "words"],
    "kinds": ["words"],
    "grid": ["passages", "most"],
    "places": ["words"],
}

Shapes = dict[str, list[Any]]  # of float tensors, by name


@torch.no_grad()
def export_encoder(encoder: Encoder, samples: Iterable[tuple[Ragged, np.ndarray]], path: Path) -> None:
    """The graph gives a vector per word."""
    with watching(encoder) as seen:
        for sample in samples:
            encoder(*sample)
    graph, width = _Graph(seen), encoder.project.in_features
    states = graph.embed(encoder, "pieces")
    for layer in encoder.layers:
        attended = graph.attend(layer, states)
        if layer is encoder.layers[-1]:
            states, attended = graph.pool(states, width), graph.pool(attended, layer.mix.in_features)
        states = graph.feed_forward(layer, states, attended)
    vectors = {graph.linear(encoder.project, states): ["words", encoder.project.out_features]}
    graph.save(path, {"pieces": ["passages", "length", width]}, vectors)


@torch.no_grad()
def export_student(student: Student, samples: Iterable[Reading], shallow: Path, deep: Path) -> None:
    """`samples` must be read as they are asked for, since that is when the shallow layers are watched."""
    with watching(student) as seen:
        for reading in samples:
            student.early(reading.words)
            student.late(student.deepen(reading, torch.arange(len(reading.words))))
    student.cpu()
    width = student.early.in_features
    of_pieces, of_words, outputs = (
        ["passages", "length", width],
        ["words", width],
        ["words", student.early.out_features],
    )

    graph = _Graph(seen)
    states = graph.embed(student, graph.add("Add", "pieces", graph.add("Gather", student.cases.numpy(), "cases")))
    for layer in student.shallow:
        states = graph.feed_forward(layer, states, graph.attend(layer, states))
    words = graph.add("Add", graph.pool(states, width), graph.add("Gather", student.kinds.numpy(), "kinds"))
    early = graph.linear(student.early, words)
    graph.save(shallow, {"pieces": of_pieces}, {states: of_pieces, words: of_words, early: outputs})

    graph, words = _Graph(seen), "words"
    memory = graph.quantize("states", [linear for layer in student.deep for linear in (layer.key, layer.value)])
    for layer in student.deep:
        queries = graph.add("Gather", graph.linear(layer.query, words), "grid")
        attended = graph.attention(layer, queries, graph.product(layer.key, memory), graph.product(layer.value, memory))
        attended = graph.add("Gather", graph.add("Reshape", attended, np.array([-1, layer.mix.in_features])), "places")
        words = graph.feed_forward(layer, words, attended)
    graph.save(deep, {"states": of_pieces, "words": of_words}, {graph.linear(student.late, words): outputs})


class _Graph:
    """Methods add nodes, and give the name of the last one's output."""

    def __init__(self, seen: dict[nn.Linear, Inputs]) -> None:
        self._seen = seen
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._steps: dict[str, tuple[torch.Tensor, np.ndarray]] = {}  # of each quantised tensor, with its zero

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"n{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, value: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
        return self._constants[-1].name

    def save(self, path: Path, inputs: Shapes, outputs: Shapes) -> None:
        """The integer inputs are those of `_INDICES` that some node uses."""
        used = {name for node in self._nodes for name in node.input}
        floats = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
            for shapes in (inputs, outputs)
        ]
        indices = [
            helper.make_tensor_value_info(name, TensorProto.INT64, list(shape))
            for name, shape in _INDICES.items()
            if name in used
        ]
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        body = helper.make_graph(self._nodes, "encoder", floats[0] + indices, floats[1], self._constants)
        onnx.save(helper.make_model(body, opset_imports=opsets, ir_version=8), path)

    def embed(self, network: Encoder | Student, pieces: str) -> str:
        positions = self.add("Min", "positions", np.array(len(network.positions) - 1))
        return self.norm(network.norm, pieces, self.add("Gather", network.positions.numpy(), positions))

    def norm(self, norm: nn.LayerNorm, one: str, other: str) -> str:
        total = self.add("Add", one, other)
        return self.add("LayerNormalization", total, norm.weight.numpy(), norm.bias.numpy(), epsilon=EPSILON)

    def pool(self, states: str, width: int) -> str:
        ends = self.add("Gather", self.add("Reshape", states, np.array([-1, width])), "spans")
        return self.add("ReduceMean", ends, axes=[0], keepdims=0)

    def attend(self, layer: Layer, states: str) -> str:
        readers = (layer.query, layer.key, layer.value)
        quantized = self.quantize(states, readers)
        return self.attention(layer, *(self.product(linear, quantized) for linear in readers))

    def attention(self, layer: Layer, *query_key_value: str) -> str:
        heads = layer.mix.in_features // layer.head_size
        return self.add("MultiHeadAttention", *query_key_value, num_heads=heads, domain=_MICROSOFT)

    def feed_forward(self, layer: Layer, states: str, attended: str) -> str:
        states = self.norm(layer.mix_norm, states, self.linear(layer.mix, attended))
        inner = self.add("Gelu", self.linear(layer.up, states), domain=_MICROSOFT)
        return self.norm(layer.norm, states, self.linear(layer.down, inner))

    def linear(self, linear: nn.Linear, inputs: str) -> str:
        return self.product(linear, self.quantize(inputs, [linear]))

    def quantize(self, inputs: str, readers: Sequence[nn.Linear]) -> str:
        """Once for all the layers that read it."""
        steps, zero = self._seen[readers[0]].steps(readers)
        level, one = np.array(zero, np.uint8), np.array(1, np.float32)
        quantized = self.add("QuantizeLinear", self.add("Mul", inputs, (1 / steps).numpy()), one, level)
        self._steps[quantized] = steps, level
        return quantized

    def product(self, linear: nn.Linear, quantized: str) -> str:
        (steps, zero), one = self._steps[quantized], np.array(1, np.float32)
        weights, scales = round_weights(linear.weight * steps, self._seen[linear].products / torch.outer(steps, steps))
        arguments = (quantized, weights.T.numpy(), one, scales.numpy(), zero, "", linear.bias.numpy())
        return self.add("MatMulIntegerToFloat", *arguments, domain=_MICROSOFT)
