"""Counts senses over a job. Memory grows with the number of distinct senses, never with the corpus."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.explore.job import Chunk, Job, plain
from shotgun_dist.explore.selection import Filters, rows_where
from shotgun_dist.lexicon.meanings import OWN_PREFIX

SENSE = ["lemma", "pos", "sense_key"]  # The key alone would not do: the user may give two words one label.
_SUMS = pa.schema(
    [("count", pa.int64()), ("left_out", pa.int64()), ("rated", pa.int64()), ("confidence_sum", pa.float64())]
)
_POS_OF_KIND = (None, "NOUN", "VERB", "ADJ", "ADV", "ADJ")  # by the digit after a key's %
_FEW_ROWS = 1000  # Summing has a fixed cost, which so few are not worth.
_ROWS_BEFORE_SUMMING = 2**18


def count_senses(
    job: Job, keys: Callable[[pa.Array], pa.Array] | None, filters: Filters, by: str | None = None
) -> pa.Table:
    """A row for each sense whose key passes the test and, as `value`, for each value of the column `by`.

    `count` annotations pass the filters and `left_out` do not. `rated` of the former have a confidence.
    """
    groups = [*SENSE, *(["value"] if by else [])]
    schema = pa.schema([*((name, pa.string()) for name in groups), *_SUMS])

    def count(chunk: Chunk) -> pa.Table | None:
        rows = rows_where(chunk, "sense_key", keys) if keys else np.arange(len(chunk.rows))
        if not len(rows):
            return None
        passed = filters.passed(job, chunk, rows)
        confidence = chunk.column("confidence").to_numpy(zero_copy_only=False)[rows]
        rated = passed & ~np.isnan(confidence)
        columns = _senses(chunk, rows) + ([chunk.of_documents(by, rows)] if by else [])
        sums = [*np.array([passed, ~passed, rated], np.int64), np.where(rated, confidence, 0).astype(np.float64)]
        table = pa.table([*columns, *sums], schema.names)
        return plain(sum_by(table, groups) if len(rows) > _FEW_ROWS else table)

    return sum_by(_with_lemmas(sum_all(filter(None, job.scan(count)), schema, groups)), groups)


def _senses(chunk: Chunk, rows: np.ndarray) -> list[pa.Array]:
    """WordNet's keys tell their lemma and part of speech, so those two columns are read only for the user's own."""
    keys = chunk.column("sense_key").take(rows)
    if pc.any(pc.starts_with(keys.dictionary.take(keys.indices.unique()), OWN_PREFIX)).as_py():
        return [chunk.column(name).take(rows) for name in SENSE]
    return [*[pa.nulls(len(rows), pa.string())] * 2, keys]


def _with_lemmas(counts: pa.Table) -> pa.Table:
    told = pc.extract_regex(counts["sense_key"], "^(?P<lemma>.*)%(?P<kind>[1-5]):")
    pos = pa.array(_POS_OF_KIND).take(pc.struct_field(told, "kind").cast(pa.int8()))
    counts = counts.set_column(0, "lemma", pc.coalesce(counts["lemma"], pc.struct_field(told, "lemma")))
    return counts.set_column(1, "pos", pc.coalesce(counts["pos"], pos))


def sum_by(table: pa.Table, keys: list[str]) -> pa.Table:
    """A row for each combination of the keys, with the sums of all other columns."""
    others = [name for name in table.column_names if name not in keys]
    summed = table.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in others])
    return summed.select([*keys, *(f"{name}_sum" for name in others)]).rename_columns(keys + others)


def sum_all(tables: Iterable[pa.Table], schema: pa.Schema, keys: list[str]) -> pa.Table:
    """`sum_by` over many tables, of which it holds only a few at a time."""
    held, rows = [schema.empty_table()], 0
    for table in tables:
        held.append(table)
        rows += len(table)
        if rows > max(_ROWS_BEFORE_SUMMING, len(held[0])):
            held, rows = [sum_by(pa.concat_tables(held), keys)], 0
    return sum_by(pa.concat_tables(held), keys)
