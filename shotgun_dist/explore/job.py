"""A job's output, opened to be read a row group at a time, whichever release wrote it."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import ANNOTATIONS, DOCUMENTS, EMPTY_PART, Output
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.ragged import offsets_of

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Row = dict[str, Any]

# These are read as a row group's distinct strings and an index for each row, which is several times faster.
_CODED = ["lemma", "pos", "sense_key", "text", "doc_id", "source"]
_BUCKET_THREADS = 16
_DISK_THREADS = min(os.cpu_count() or 1, 8)
_SHARDS_AHEAD = 32


@dataclass(frozen=True)
class Job:
    output: Output
    manifest: dict[str, Any]
    summary: dict[str, Any] | None  # None if the job is not finished
    shards: list[str]  # those that are done, in order

    @classmethod
    def open(cls, folder: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None) -> Self:
        output = Output(Location.parse(folder, storage_options))
        is_file = output.root.is_local and Path(output.root.path).is_file()
        if is_file or not (manifest := output.read_json(output.manifest)):
            raise ShotgunError(f"{output.root.name} is not the output of a job. Give the folder that `annotate` wrote.")
        summary, shards = output.read_json(output.summary), sorted(output.done(manifest["job"]))
        return cls(output, manifest, summary if summary and summary["shards"] == len(shards) else None, shards)

    def warn_if_unfinished(self) -> None:
        if not self.summary:
            log.warning("The job is not finished, so this covers only its %s finished parts.", f"{len(self.shards):,}")

    @property
    def id(self) -> str:
        return self.manifest["job"]

    @property
    def input_options(self) -> InputOptions:
        return InputOptions(**self.manifest["input"])

    def schema(self, table: str) -> pa.Schema:
        with self.output.open_part(table, self.id, self.shards[0] if self.shards else EMPTY_PART) as part:
            return part.schema_arrow

    @cached_property
    def kept_columns(self) -> list[str]:
        """As `_documents` names them."""
        names = self.schema(DOCUMENTS).names
        return names[len(names) - len(self.input_options.keep_columns) :]

    def document_column(self, name: str) -> str:
        """The column of `_documents` that the user means. A kept column comes before one of ours."""
        columns = dict(zip(self.input_options.keep_columns, self.kept_columns, strict=True))
        columns |= {own: own for own in (*self.kept_columns, "doc_id", "source") if own not in columns}
        for known in sorted(columns, key=lambda known: known != name):
            if known.casefold() == name.casefold():
                return columns[known]
        raise UsageError(
            f"the job has no column {name!r}. Give one of {', '.join(columns)}, or annotate with --keep-columns {name}."
        )

    def spread(self, count: int) -> list[str]:
        """So many shards, or all, at even steps through the job."""
        count = min(count, len(self.shards))
        return [self.shards[step * len(self.shards) // count] for step in range(count)]

    def documents(self, shard: str, columns: list[str] | None = None) -> pa.Table:
        with self.output.open_part(DOCUMENTS, self.id, shard) as part:
            return part.read(columns, use_threads=False)

    @contextmanager
    def chunks(self, shard: str) -> Iterator[Iterator["Chunk"]]:
        """They can be read until the block ends."""
        with self.output.open_part(ANNOTATIONS, self.id, shard, read_dictionary=_CODED) as part:
            bounds = offsets_of([part.metadata.row_group(group).num_rows for group in range(part.num_row_groups)])
            documents = _Documents(self, shard)
            groups = enumerate(starmap(range, pairwise(bounds.tolist())))
            yield (Chunk(shard, part, group, rows, documents) for group, rows in groups if rows)

    def scan(self, look: Callable[["Chunk"], Result], shards: Sequence[str] | None = None) -> Iterator[Result]:
        """What `look` makes of each chunk, in order. It runs in several threads, and should return little."""

        def look_at(shard: str) -> list[Result]:
            with self.chunks(shard) as chunks:
                return list(map(look, chunks))

        shards = self.shards if shards is None else shards
        with ThreadPoolExecutor(_DISK_THREADS if self.output.root.is_local else _BUCKET_THREADS) as pool:
            for start in range(0, len(shards), _SHARDS_AHEAD):
                for results in pool.map(look_at, shards[start : start + _SHARDS_AHEAD]):
                    yield from results


class _Documents:
    """A shard's documents, each column read when it is first needed."""

    def __init__(self, job: Job, shard: str) -> None:
        self._job, self._shard = job, shard
        self._columns: dict[str, pa.Array] = {}

    def column(self, name: str) -> pa.Array:
        if name not in self._columns:
            self._columns[name] = self._job.documents(self._shard, [name])[name].combine_chunks()
        return self._columns[name]

    @cached_property
    def first_rows(self) -> np.ndarray:
        """Annotations are stored in the order of their documents, so their counts locate them."""
        return offsets_of(self.column("annotations").to_numpy())


@dataclass(frozen=True)
class Chunk:
    """A row group of annotations."""

    shard: str
    part: pq.ParquetFile
    group: int
    rows: range  # within the shard
    documents: _Documents
    _columns: dict[str, pa.Array] = field(default_factory=dict)

    def read(self, columns: Collection[str] | None = None) -> pa.Table:
        """Those of the columns that the job has. The commonest columns of strings are dictionary arrays."""
        return self.part.read_row_group(self.group, columns, use_threads=False).combine_chunks()

    def column(self, name: str) -> pa.Array:
        if name not in self._columns:
            self._columns[name] = self.read([name])[name].chunk(0)
        return self._columns[name]

    def of_documents(self, column: str, rows: np.ndarray) -> pa.Array:
        """The value in `_documents` for each of these rows, which count from the chunk's first."""
        documents = np.searchsorted(self.documents.first_rows, self.rows.start + rows, side="right") - 1
        return self.documents.column(column).take(documents)


def plain(table: pa.Table) -> pa.Table:
    """With strings in place of dictionary arrays."""
    columns = (column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column for column in table.columns)
    return pa.table(list(columns), table.column_names)
