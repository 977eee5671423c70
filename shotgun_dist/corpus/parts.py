"""A shard's three Parquet parts: built aside, then published whole."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shotgun_dist.corpus.output import ANNOTATIONS, DOCUMENTS, ERRORS, FORMAT_VERSION, TABLES, Output
from shotgun_dist.corpus.records import Document, PassedOver, Rejection
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError

_ORIGIN = [("source", pa.string()), ("position", pa.int64())]
_IDENTITY = [("doc_id", pa.string()), *_ORIGIN]
_COUNTS = [("words", pa.int64()), ("annotations", pa.int64()), ("status", pa.string())]
_RISING = ("sentence", "token", "start_char", "end_char", "sentence_start", "sentence_end")
_ROW_GROUP = 2**17
_IN_MEMORY_BYTES = 2**26  # A larger part grows in a temporary file.
_STATUS, _PASSED_OVER = "status:", "passed_over:"  # These begin keys of a shard's counts.


def table_schemas(annotations: pa.Schema, keep_columns: Sequence[str], about: dict[str, Any]) -> dict[str, pa.Schema]:
    """The schema of each table, from the annotator's schema and its description of itself."""
    described = {"format_version": FORMAT_VERSION, **about}
    metadata = {key: value if isinstance(value, str) else json.dumps(value) for key, value in described.items()}
    documents = _IDENTITY + _COUNTS
    documents += [(name, pa.string()) for name in free_names(keep_columns, [name for name, _ in documents])]
    return {
        ANNOTATIONS: pa.schema([*_IDENTITY, *(field for field in annotations if field.name != "document")], metadata),
        DOCUMENTS: pa.schema(documents, metadata),
        ERRORS: pa.schema([*_ORIGIN, ("cause", pa.string()), ("rest_lost", pa.bool_())], metadata),
    }


def free_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """The user's columns beside ours. One whose name is taken, in any case, gets the prefix `input_`."""
    used, freed = {name.lower() for name in taken}, []  # DuckDB and Spark compare names so.
    for name in names:
        while name.lower() in used:
            name = f"input_{name}"
        used.add(name.lower())
        freed.append(name)
    return freed


class Parts:
    """Collects a shard's results as compressed Parquet, so that memory holds one batch of rows at a time."""

    def __init__(self, schemas: dict[str, pa.Schema]) -> None:
        self.counts: Counter[str] = Counter()
        self._schemas = schemas
        with ExitStack() as stack:
            self._files = {table: stack.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES)) for table in TABLES}
            self._writers = {
                table: stack.enter_context(_writer(self._files[table], schemas[table])) for table in TABLES
            }
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, documents: Sequence[Document], annotations: pa.Table, outcomes: pa.Table) -> None:
        """Add documents with the annotator's two tables for them. Annotations may come ahead of their outcome."""
        identities = zip(*((each.doc_id, each.source, each.position) for each in documents), strict=True)
        identity = [pa.array(values, kind) for values, (_, kind) in zip(identities, _IDENTITY, strict=True)]
        identity[:-1] = (column.dictionary_encode() for column in identity[:-1])
        for batch in annotations.to_batches(_ROW_GROUP):
            repeated = [column.take(batch["document"]) for column in identity]
            self._write(ANNOTATIONS, repeated + batch.drop_columns("document").columns)
        self.counts.update(annotations=len(annotations))
        if not len(outcomes):
            return
        kept = zip(*(document.kept for document in documents), strict=True)
        self._write(DOCUMENTS, [*identity, *(outcomes[name] for name, _ in _COUNTS), *map(list, kept)])
        self.counts.update(documents=len(documents), words=pc.sum(outcomes["words"]).as_py())
        self.counts.update(_STATUS + status for status in outcomes["status"].to_pylist())

    def reject(self, rejections: Sequence[Rejection]) -> None:
        if rejections:
            self._write(ERRORS, [[getattr(each, name) for each in rejections] for name in self._schemas[ERRORS].names])
            self.counts.update(rejected=len(rejections), rest_lost=sum(each.rest_lost for each in rejections))

    def pass_over(self, files: Sequence[PassedOver]) -> None:
        self.counts.update(_PASSED_OVER + json.dumps(file) for file in files)

    def finish(self) -> dict[str, IO[bytes]]:
        """Each table's file, standing at its end."""
        self._writers[DOCUMENTS].add_key_value_metadata({"counts": json.dumps(self.counts)})
        for writer in self._writers.values():
            writer.close()
        return dict(self._files)

    def _write(self, table: str, columns: list[Any]) -> None:
        writer = self._writers[table]
        writer.write_table(pa.table(columns, schema=writer.schema))


def statuses_in(counts: Counter[str]) -> dict[str, int]:
    return {key.removeprefix(_STATUS): counts[key] for key in sorted(counts) if key.startswith(_STATUS)}


def passed_over_in(counts: Counter[str]) -> dict[str, str]:
    """The reason for each file."""
    return dict(json.loads(key.removeprefix(_PASSED_OVER)) for key in sorted(counts) if key.startswith(_PASSED_OVER))


def _writer(sink: IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    """It takes ids and paths as dictionaries, so that a long one is not copied for every row. Readers get strings."""
    if "doc_id" in schema.names:
        for at, (name, kind) in enumerate(_IDENTITY[:-1]):
            schema = schema.set(at, pa.field(name, pa.dictionary(pa.int32(), kind)))
    rising = [name for name in _RISING if name in schema.names and pa.types.is_integer(schema.field(name).type)]
    writer = pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name not in (*rising, "confidence")],
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
        write_statistics=["doc_id", "source", "position"],  # Other columns span their whole range in every part.
        store_schema=False,
    )
    writer.add_key_value_metadata(schema.metadata)
    return writer


def _copy(file: IO[bytes], part: Location, staging: Location) -> None:
    size = file.tell()
    file.seek(0)
    if size <= _IN_MEMORY_BYTES:
        part.write(file.read(), staging)
        return
    with part.writing(staging) as target, part.guard("write"):
        shutil.copyfileobj(file, target)


@dataclass(frozen=True)
class Publisher:
    """Writes the parts of one job, for as long as the output folder belongs to that job."""

    output: Output
    job: str
    schemas: dict[str, pa.Schema]

    def publish(self, shard: str, parts: Parts, always_errors: bool = False) -> None:
        """The annotations go last: they mark the shard as done. Publishing a shard again changes nothing."""
        files = parts.finish()
        self.require_ownership()
        for table in (ERRORS, DOCUMENTS, ANNOTATIONS):
            part = self.output.part(table, self.job, shard)
            if table != ERRORS or parts.counts["rejected"] or always_errors:
                _copy(files[table], part, self.output.state)
            else:
                part.remove()  # An attempt that was cut short may have rejected a document that now went through.
        if not self.output.belongs_to(self.job):
            for table in TABLES:
                self.output.part(table, self.job, shard).remove()
            self.require_ownership()

    def require_ownership(self) -> None:
        if not self.output.belongs_to(self.job):
            raise ShotgunError(
                f"{self.output.root.name} was overwritten by another job, or a machine of the cluster does not see it. "
                "Give each job an output of its own, in a bucket or on a shared disk."
            )
