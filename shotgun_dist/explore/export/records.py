"""JSON Lines, a document to a line, and CSV, an annotation to a row."""

from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from shotgun_dist.corpus.output import ANNOTATIONS
from shotgun_dist.corpus.parts import free_names
from shotgun_dist.explore.export.batches import Batch
from shotgun_dist.explore.export.strings import join, to_json, write_documents
from shotgun_dist.explore.job import Job
from shotgun_dist.marked import GUARD, LIKE_FORMULA, NEGATIVE_NUMBER
from shotgun_dist.ragged import owners

_IDENTITY = ["doc_id", "source", "position"]
_SLICE_BYTES = 2**24


def write_json_lines(job: Job, batches: Iterable[Batch], stream: BinaryIO) -> None:
    ours = [*_IDENTITY, "status"]
    names = [*ours, *free_names(job.kept_columns, [*ours, "text", "annotations"]), "text"]
    for batch in batches:
        texts = pa.array([document.text for document in batch.input], pa.string())
        fields = [*batch.documents.select(ours + job.kept_columns).columns, texts]
        objects = to_json(pa.StructArray.from_arrays(fields, names))
        heads = join(pc.binary_slice(objects.cast(pa.binary()), 0, -1).cast(pa.string()), ',"annotations":[')
        write_documents(heads, batch.offsets, partial(_json_rows, batch), b"]}\n", stream)


def _json_rows(batch: Batch, part: slice) -> pa.Array:
    is_first = np.isin(np.arange(part.start, part.stop), batch.offsets)
    return join(pc.if_else(is_first, "", ","), to_json(batch.rows[part].drop_columns(_IDENTITY).to_struct_array()))


def write_csv(job: Job, batches: Iterable[Batch], stream: BinaryIO) -> None:
    ours = job.schema(ANNOTATIONS).names
    names = _guarded(pa.array(ours + free_names(job.kept_columns, ours))).to_pylist()
    pyarrow.csv.write_csv(pa.table([pa.array([], pa.string())] * len(names), names), stream)
    for batch in batches:
        kept = [_guarded(batch.documents[name]) for name in job.kept_columns]
        document = owners(batch.offsets)
        # In slices, because a long kept value is repeated on every row.
        step = _SLICE_BYTES // (256 + sum(pc.max(pc.binary_length(column)).as_py() or 0 for column in kept)) + 1
        for start in range(0, len(batch.rows), step):
            cells = [_cells(column) for column in batch.rows[start : start + step].columns]
            cells += [column.take(document[start : start + step]) for column in kept]
            pyarrow.csv.write_csv(pa.table(cells, names), stream, pyarrow.csv.WriteOptions(include_header=False))


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        return to_json(column)
    return _guarded(column) if pa.types.is_string(column.type) else column


def _guarded(cells: pa.Array) -> pa.Array:
    """`marked.guard_cell`, for a column."""
    distinct = pc.unique(cells)
    risky = distinct.filter(
        pc.and_not(*(pc.match_substring_regex(distinct, pattern) for pattern in (LIKE_FORMULA, NEGATIVE_NUMBER)))
    )
    return pc.if_else(pc.is_in(cells, risky), join(GUARD, cells), cells) if len(risky) else cells
