"""Text built a column at a time, which is many times faster than a row at a time."""

import json
from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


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
    stream.write(gather(strings, np.array([0, len(strings)]))[0].as_buffer())


def _json_string(text: str) -> str:
    """Also escapes the line breaks that JSON allows in a string, at which some readers of JSON Lines split."""
    encoded = json.encoder.encode_basestring(text)
    if text.isascii():
        return encoded
    return encoded.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
