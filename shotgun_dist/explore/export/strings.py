"""Text built a column at a time, which is many times faster than a row at a time."""

import json
from collections.abc import Callable
from itertools import pairwise
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.ragged import offsets_of

_ITEMS_AT_ONCE = 2**15


def join(*parts: pa.Array | str) -> pa.Array:
    """Row by row. A null in any part makes the row null."""
    return pc.binary_join_element_wise(*parts, "")


def optional(*parts: pa.Array | str) -> pa.Array:
    """The same, with the empty string in place of null."""
    return join(*parts).fill_null("")


def gather(strings: pa.Array, offsets: np.ndarray, between: str = "") -> pa.Array:
    """One string for each stretch from an offset to the next."""
    return pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), strings), between)


def apply(function: Callable[[str], str], strings: pa.Array) -> pa.Array:
    """Calls the function once for each distinct string."""
    coded = strings.dictionary_encode()
    return pa.array(list(map(function, coded.dictionary.to_pylist())), pa.string()).take(coded.indices)


def figures(numbers: pa.Array | np.ndarray, digits: int | None = None) -> pa.Array:
    if digits is not None:
        numbers = pc.divide(pc.round(pc.multiply(pc.cast(numbers, pa.float64()), 10**digits)), 10**digits)
    return pc.cast(numbers, pa.string())


def to_json(values: pa.Array) -> pa.Array:
    if pa.types.is_struct(values.type):
        members = [
            (f"{json.dumps(field.name)}:", to_json(values.field(at)), ",") for at, field in enumerate(values.type)
        ]
        encoded = join("{", *[part for member in members for part in member][:-1], "}")
    elif pa.types.is_list(values.type):
        offsets = values.offsets.to_numpy()
        encoded = join("[", gather(to_json(values.flatten()), offsets - offsets[0], ","), "]")
    elif pa.types.is_string(values.type):
        encoded = apply(_json_string, values)
    else:
        encoded = figures(values)
    return encoded.fill_null("null")


def write_all(strings: pa.Array, stream: BinaryIO) -> None:
    stream.write(_as_bytes(strings))


def write_documents(
    heads: pa.Array, offsets: np.ndarray, items: Callable[[slice], pa.Array], tail: bytes, stream: BinaryIO
) -> None:
    """For each document its head, its items from one offset to the next, and the tail.

    Items are made a slice at a time, so that a long document never stands in memory as text.
    """
    first = stop = 0  # the items at hand
    for head, (start, end) in zip(heads.cast(pa.binary()).to_pylist(), pairwise(offsets.tolist()), strict=True):
        stream.write(head)
        while start < end:
            if start == stop:
                first, stop = start, min(start + _ITEMS_AT_ONCE, offsets[-1])
                made = items(slice(first, stop))
                data = _as_bytes(made)
                bounds = offsets_of(pc.binary_length(made).to_numpy())
            reached = min(end, stop)
            stream.write(data[bounds[start - first] : bounds[reached - first]])
            start = reached
        stream.write(tail)


def _as_bytes(strings: pa.Array) -> memoryview:
    return memoryview(gather(strings, np.array([0, len(strings)]))[0].as_buffer())


def _json_string(text: str) -> str:
    """Also escapes the line breaks that JSON allows in a string, at which some readers of JSON Lines split."""
    encoded = json.encoder.encode_basestring(text)
    if text.isascii():
        return encoded
    return encoded.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
