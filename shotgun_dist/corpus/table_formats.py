"""CSV, TSV and Parquet. A record's position is its row, from 0."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice

import pyarrow as pa
import pyarrow.parquet as pq

from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord, Unclear, find_column, text_column
from shotgun_dist.corpus.text_formats import NOT_UTF8, Fields, Rows, as_text, is_utf8

_HEADER_WITHIN_LINES = 20
_DELIMITERS = ",;\t|"
_BATCH_BYTES = 2**20


def parse_parquet(stream: io.BufferedReader, options: InputOptions) -> Rows:
    # With a buffer, pages are read as needed, so a row group may be larger than memory.
    file = pq.ParquetFile(stream, buffer_size=_BATCH_BYTES, pre_buffer=False)
    names = file.schema_arrow.names
    text = text_column(names, options)
    others = (find_column(names, name) for name in (options.id_field or "id", *options.keep_columns))
    columns = list(dict.fromkeys([text, *filter(None, others)]))
    first = 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        size = min(max(_BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1), 1), 256)
        batches = file.iter_batches(size, [index], columns, use_threads=False)
        position = first
        try:
            for batch in batches:
                yield from enumerate(_parquet_rows(batch, text), position)
                position += len(batch)
        except (pa.ArrowInvalid, OSError) as error:
            yield position, BadRecord(f"rows {position} to {first + group.num_rows - 1} are damaged ({error})")
        first += group.num_rows


def _parquet_rows(batch: pa.RecordBatch, text: str) -> list[Fields]:
    if pa.types.is_binary(batch[text].type):  # Older writers do not mark their strings.
        batch = batch.set_column(batch.schema.get_field_index(text), text, batch[text].view(pa.string()))
    try:
        return batch.to_pylist()
    except UnicodeDecodeError:
        if len(batch) == 1:
            return [BadRecord("the text is not UTF-8")]
        return [row for index in range(len(batch)) for row in _parquet_rows(batch.slice(index, 1), text)]


def parse_delimited(stream: io.BufferedReader, options: InputOptions) -> Rows:
    """The header is the first line that names the text column. It also shows the delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = _bounded_lines(as_text(stream))
    filled = (line for line in lines if line.strip(_DELIMITERS + " \r\n"))
    seen: list[list[str]] = []
    for line in islice(filled, _HEADER_WITHIN_LINES):
        # A tab comes first for a lone column, whose commas then need no quotes.
        readings = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in "\t,;|"}
        for delimiter, header in readings.items():
            if column := find_column(header, options.text_field):
                if header.count(column) > 1:
                    raise Unclear(f"two columns are named {column!r}. Rename one, or give another --text-field")
                spaced = f"{delimiter} " in line
                return zip(count(), _delimited_rows(_cells(lines, delimiter, spaced), header))
        seen.append(max(readings.values(), key=len))
    if not is_utf8("".join(chain.from_iterable(seen[:1]))):
        raise Unclear(NOT_UTF8)
    if seen:
        widest = max(seen[:5], key=len)
        text_column(widest, options)  # Raises, and names the columns.
    return iter(())


def _bounded_lines(stream: io.TextIOWrapper) -> Iterator[str]:
    while line := stream.readline(MAX_RECORD_BYTES):
        if len(line) == MAX_RECORD_BYTES:
            raise ValueError(TOO_LONG)
        yield line


def _delimited_rows(rows: Iterator[list[str] | BadRecord], header: list[str]) -> Iterator[Fields]:
    for cells in rows:
        if isinstance(cells, BadRecord):
            yield cells
        elif not (joined := "".join(cells)).strip() or cells == header:  # Joined files repeat their header.
            continue
        elif not is_utf8(joined):
            yield Unclear(NOT_UTF8)
        elif any(cells[len(header) :]) or any(header[len(cells) :]):
            yield BadRecord(f"the row has {len(cells)} cells and the header {len(header)}. Check its quotes")
        else:
            yield dict(zip(header, cells, strict=False))


def _cells(lines: Iterator[str], delimiter: str, spaced: bool) -> Iterator[list[str] | BadRecord]:
    """Rows of cells. A stray quote swallows the lines after it, so those are read again."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        with suppress(StopIteration):
            while True:
                taken.append(again.popleft() if again else next(lines))
                yield taken[-1]

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True):
                taken.clear()
                yield cells
            return
        except csv.Error as error:
            # Most tab-separated files are written without quoting, and a quote in them is only a character.
            yield (
                taken[0].rstrip("\r\n").split("\t") if delimiter == "\t" else BadRecord(f"a quote is astray ({error})")
            )
            again.extendleft(reversed(taken[1:]))
            taken.clear()
