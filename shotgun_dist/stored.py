"""Versioned Arrow files: how the lexicon and the models are stored. Loading one runs no code."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shotgun_dist.errors import ShotgunError

PACKAGED = Path(__file__).parent / "data"
FORMAT_VERSION = 1
_OUTSIDE_JOBS = ("cli", "adapters", "report", "explore", "training", "evaluation")


def save_columns(path: Path, columns: Mapping[str, Any]) -> None:
    """Write columns of one length. A matrix is stored as one fixed-size list per row."""
    arrays = {
        name: pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1])
        if isinstance(column, np.ndarray) and column.ndim == 2
        else column
        for name, column in columns.items()
    }
    table = pa.table(arrays, metadata={"format_version": str(FORMAT_VERSION)}).combine_chunks()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")  # The old file may be mapped: replace it, never write over it.
    with pa.ipc.new_file(str(partial), table.schema) as writer:
        writer.write_batch(pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema))
    partial.replace(path)


def load_columns(path: Path) -> dict[str, Any]:
    """Numbers and matrices as read-only NumPy arrays, strings and lists as Arrow arrays.

    A packaged file is mapped into memory, which workers share. Any other is read, since a user may write over it.
    """
    open_file = pa.memory_map if path.is_relative_to(PACKAGED) else pa.OSFile
    try:
        with open_file(str(path)) as file:
            batch = pa.ipc.open_file(file).get_batch(0)
    except (OSError, pa.ArrowInvalid) as error:
        raise ShotgunError(f"cannot read {path}: {error}. Copy or train it again.") from error
    version = (batch.schema.metadata or {}).get(b"format_version", b"none").decode()
    require_version(path, version, str(FORMAT_VERSION))
    return {name: _view(column) for name, column in zip(batch.schema.names, batch.columns, strict=True)}


def require_version(path: Path, found: object, known: object) -> None:
    if found != known:
        raise ShotgunError(f"{path} has format version {found}, not {known}. Upgrade shotgun-dist.")


def digest_of(paths: Iterable[Path]) -> str:
    """Names the content of some files."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


@cache
def code_digest() -> str:
    """Names the code that can decide a job's rows. A release number would not tell two checkouts apart."""
    root, digest = PACKAGED.parent, hashlib.sha256()
    for path in sorted(root.rglob("[!.]*.py"), key=Path.as_posix):
        if path.relative_to(root).parts[0] not in _OUTSIDE_JOBS:
            digest.update(path.read_text("utf-8").encode())  # As text, since Git may change the line endings.
    return digest.hexdigest()


def _view(column: pa.Array) -> Any:
    if pa.types.is_fixed_size_list(column.type):
        return column.values.to_numpy().reshape(len(column), column.type.list_size)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.to_numpy()
    return column
