"""Writes networks in int8: an encoder as one ONNX graph, and a student as the parts that `exits` runs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
import pyarrow as pa
import torch
from onnx import TensorProto
from onnx.helper import make_tensor_value_info
from torch import nn

from shotgun_dist.ragged import Ragged
from shotgun_dist.stored import save_columns
from shotgun_dist.training.context.graph import Graph
from shotgun_dist.training.context.network import Encoder, Layer, linear_of
from shotgun_dist.training.context.quantizing import Inputs, watching
from shotgun_dist.training.context.student import Reading, Student

_Part = tuple[np.ndarray, bytes | None]  # see `exits.StoredNetwork`


@torch.no_grad()
def export_encoder(encoder: Encoder, samples: Iterable[tuple[Ragged, np.ndarray]], path: Path) -> None:
    """The graph takes passages of one length, and its words' spans; it gives a vector per word."""
    with watching(encoder) as seen:
        for sample in samples:
            encoder(*sample)
    graph, width = Graph(seen), encoder.project.in_features
    positions = graph.add("Min", "positions", np.array(len(encoder.positions) - 1))
    states = graph.norm(encoder.norm, "pieces", graph.add("Gather", encoder.positions.numpy(), positions))
    for layer in encoder.layers:
        attended = graph.attend(layer, graph.quantize(states, (layer.query, layer.key, layer.value)))
        if layer is encoder.layers[-1]:
            states, attended = graph.pool(states, width), graph.pool(attended, layer.mix.in_features)
        states = graph.feed_forward(layer, states, attended)
    graph.linear(encoder.project, states)
    inputs = [
        make_tensor_value_info("pieces", TensorProto.FLOAT, ["passages", "length", width]),
        make_tensor_value_info("positions", TensorProto.INT64, ["length"]),
        make_tensor_value_info("spans", TensorProto.INT64, [2, "words"]),
    ]
    onnx.save(graph.model(inputs, "vectors", ["words", encoder.project.out_features]), path)


@torch.no_grad()
def export_student(student: Student, samples: Iterable[Reading], path: Path) -> None:
    """`samples` must be read as they are asked for, since that is when the shallow layers are watched."""
    with watching(student) as seen:
        for reading in samples:
            student.early(reading.words)
            student.late(student.deepen(reading, torch.arange(len(reading.words))))
    student.cpu()
    layers = [*student.shallow, *student.deep]
    shape = (student.early.in_features, layers[0].head_size, len(student.shallow), len(layers))
    parts: dict[str, _Part] = {"shape": (np.array(shape), None), "norm": _norm(student.norm)}
    parts |= {name: (getattr(student, name).numpy(), None) for name in ("cases", "positions", "kinds")}
    parts |= {name: _product(seen, getattr(student, name)) for name in ("early", "late")}
    memories = [linear for layer in student.deep for linear in (layer.key, layer.value)]
    for number, layer in enumerate(layers):
        own = {"up": _product(seen, layer.up), "down": _product(seen, layer.down)}
        own |= {"mix_norm": _norm(layer.mix_norm), "norm": _norm(layer.norm)}
        if number < len(student.shallow):
            own["attend"] = _self_attention(seen, layer)
        else:
            both = linear_of(
                torch.cat([layer.key.weight, layer.value.weight]), torch.cat([layer.key.bias, layer.value.bias])
            )
            own["memory"] = _product(seen | {both: seen[layer.key]}, both, memories)
            own |= {"query": _product(seen, layer.query), "mix": _product(seen, layer.mix)}
        parts |= {f"{number}.{name}": part for name, part in own.items()}
    floats = pa.array([values.ravel().astype(np.float32) for values, _ in parts.values()])
    save_columns(path, {"name": list(parts), "floats": floats, "graph": [graph for _, graph in parts.values()]})


def _norm(norm: nn.LayerNorm) -> _Part:
    return torch.stack([norm.weight, norm.bias]).numpy(), None


def _product(seen: dict[nn.Linear, Inputs], linear: nn.Linear, readers: Sequence[nn.Linear] = ()) -> _Part:
    """`readers` are all the layers that read the same bytes, if it is not alone."""
    graph = Graph(seen)
    levels = graph.expect_bytes("bytes", readers or [linear])
    graph.product(linear, "bytes")
    return levels, _serialized(graph, ["rows"], linear.in_features, linear.out_features)


def _self_attention(seen: dict[nn.Linear, Inputs], layer: Layer) -> _Part:
    graph, width = Graph(seen), layer.query.in_features
    levels = graph.expect_bytes("bytes", (layer.query, layer.key, layer.value))
    graph.linear(layer.mix, graph.attend(layer, "bytes"))
    return levels, _serialized(graph, ["passages", "length"], width, width)


def _serialized(graph: Graph, rows: list[str], takes: int, gives: int) -> bytes:
    given = make_tensor_value_info("bytes", TensorProto.UINT8, [*rows, takes])
    return graph.model([given], "floats", [*rows, gives]).SerializeToString()
