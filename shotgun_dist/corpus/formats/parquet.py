"""Parquet, through Arrow. A record's position is its row."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shotgun_dist.corpus.fields import Names, no_text_field
from shotgun_dist.corpus.formats.base import Fields, Rows, Span
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import BadRecord, LostRecords
from shotgun_dist.corpus.streams import Stream, seekable

_BATCH_BYTES = 2**20
_BATCH_ROWS = 256


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    with seekable(stream) as source:
        file = pq.ParquetFile(
            source,
            buffer_size=_BATCH_BYTES,  # Pages are then read as needed, so a row group may be larger than memory.
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",  # Spark's old timestamps would overflow as nanoseconds.
            page_checksum_verification=True,
        )
        columns = _columns(file.schema_arrow.names, options)
        end = 0
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            position, end = end, end + group.num_rows
            if end <= span.start:
                continue
            size = min(max(_BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1), 1), _BATCH_ROWS)
            try:
                for batch in file.iter_batches(size, [index], columns, use_threads=False):
                    if position + len(batch) > span.start:
                        yield from enumerate(_rows(batch), position)
                    position += len(batch)
                    if end <= span.start:
                        break
            except (pa.ArrowInvalid, OSError) as error:
                yield position, LostRecords(f"rows {position} to {end - 1} are damaged ({error})")


def _columns(present: list[str], options: InputOptions) -> list[str]:
    names = Names(present)
    if not names.find_start(options.text_field):
        raise no_text_field(present, options)
    starts = (names.find_start(path) for path in (options.text_field, options.id_field or "id", *options.keep_columns))
    return list(dict.fromkeys(start[0] for start in starts if start))


def _rows(batch: pa.RecordBatch) -> list[Fields]:
    names = batch.schema.names
    columns = [_values(column, name) for column, name in zip(batch.columns, names, strict=True)]
    rows: list[Fields] = list(map(dict, map(zip, repeat(names), zip(*columns, strict=True))))
    for values in columns:
        if BadRecord in set(map(type, values)):
            rows = [value if isinstance(value, BadRecord) else row for value, row in zip(values, rows, strict=True)]
    return rows


def _values(column: pa.Array, name: str) -> list[Any]:
    """Python's values. A time that Python cannot hold, such as one with nanoseconds, is written out by Arrow."""
    try:
        return _cast(column, _in_microseconds).to_pylist()
    except (ValueError, OverflowError, LookupError, pa.ArrowException):
        if pa.types.is_timestamp(column.type) and column.type.unit == "ns":  # Too common to take one by one.
            rounded = column.cast(_in_microseconds(column.type), safe=False)
            exact = pc.equal(rounded.cast(column.type), column).to_pylist()
            both = zip(exact, _values(rounded, name), column.cast(pa.string()).to_pylist(), strict=True)
            return [time if is_exact else written for is_exact, time, written in both]
        if len(column) > 1:
            return [_values(column.take([row]), name)[0] for row in range(len(column))]
    try:
        return _cast(column, lambda time: pa.string()).to_pylist()
    except UnicodeDecodeError:
        return [BadRecord(f"the column {name!r} is not UTF-8")]
    except (ValueError, pa.ArrowException) as error:
        return [BadRecord(f"the column {name!r} cannot be read ({error})")]


def _in_microseconds(time: pa.DataType) -> pa.DataType:
    """Nanoseconds would need pandas, and read differently where it is installed."""
    if getattr(time, "unit", None) != "ns":
        return time
    if pa.types.is_timestamp(time):
        return pa.timestamp("us", time.tz)
    return pa.time64("us") if pa.types.is_time(time) else pa.duration("us")


def _cast(column: pa.Array, change: Callable[[pa.DataType], pa.DataType]) -> pa.Array:
    """The column with every time in it, however deep, changed to another type."""

    def changed(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_struct(kind):
            return pa.struct([field.with_type(changed(field.type)) for field in kind])
        if pa.types.is_map(kind):
            return pa.map_(changed(kind.key_type), changed(kind.item_type))
        if hasattr(kind, "value_field") and (inner := changed(kind.value_type)) != kind.value_type:
            return pa.large_list(inner)
        return change(kind) if pa.types.is_temporal(kind) else kind

    kind = changed(column.type)
    return column if kind == column.type else column.cast(kind)
