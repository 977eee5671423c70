"""Sentences for the report's senses: a few sure and a few doubtful ones for each, drawn at random."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.explore import quotes
from shotgun_dist.explore.job import Chunk, Job, Row, plain
from shotgun_dist.explore.quotes import Excerpt, quote
from shotgun_dist.explore.sources import InputLost, Rereader, Sources

SURE = 0.7  # the least confidence of a sure annotation
_EACH = 3  # sure sentences for a sense, and as many doubtful ones
_MOST = 32_000
_REACH = 130  # characters on each side of the word
_THREADS = 8
# A draw's `slot` is twice its sense's number, plus 1 if it is doubtful. Those with the lowest `lot` win.
_DRAW = np.dtype([("slot", np.int32), ("lot", np.float32), ("shard", np.int32), ("row", np.int64)])


class Sentence(NamedTuple):
    sense: int  # its place among those asked for
    excerpt: Excerpt
    confidence: float | None
    doc_id: str


def sample_sentences(
    job: Job, shards: list[str], senses: Sequence[tuple[str, str]], sources: Sources
) -> list[Sentence]:
    """For senses, as lemma and key, from these shards. Both lists have the most needed first."""
    draws = _draw(job, shards, senses)
    # Every sense is to have one sentence before the rarer ones have a second.
    draws = draws[np.argsort((_rank_in_slot(draws["slot"]) * 3 + 1) * (draws["slot"] + 1000), stable=True)[:_MOST]]
    by_file = defaultdict(list)
    for row in _read(job, shards, draws):
        by_file[sources.file_of(row["source"])].append(row)
    with ThreadPoolExecutor(_THREADS) as pool:
        quoted = [each for found in pool.map(lambda rows: _quote(rows, sources), by_file.values()) for each in found]
    distinct: dict[tuple[int, Excerpt], Sentence] = {}
    for row, excerpt in sorted(quoted, key=lambda each: each[0]["draw"]):
        slot = int(draws["slot"][row["draw"]])
        # A document without an id goes by its file's whole path.
        doc_id = row["doc_id"].removeprefix(row["source"].rpartition("/")[0] + "/")
        distinct.setdefault((slot, excerpt), Sentence(slot // 2, excerpt, row["confidence"], doc_id))
    return list(distinct.values())


def _draw(job: Job, shards: list[str], senses: Sequence[tuple[str, str]]) -> np.ndarray:
    """In order of slot and lot."""
    if not senses:
        return np.zeros(0, _DRAW)
    lemmas, keys = (pa.array(column).dictionary_encode() for column in zip(*senses, strict=True))
    pairs = pa.array(lemmas.indices.to_numpy().astype(np.int64) << 32 | keys.indices.to_numpy())
    numbers = {shard: number for number, shard in enumerate(shards)}

    def draw(chunk: Chunk) -> np.ndarray:
        lemma, key = (
            pc.index_in(coded.dictionary, known.dictionary).fill_null(-1).to_numpy()[coded.indices.to_numpy()]
            for coded, known in ((chunk.column("lemma"), lemmas), (chunk.column("sense_key"), keys))
        )
        sense = pc.index_in(lemma.astype(np.int64) << 32 | key, pairs).fill_null(-1).to_numpy()
        rows = np.flatnonzero(sense >= 0)
        draws = np.zeros(len(rows), _DRAW)
        draws["slot"] = 2 * sense[rows] + (chunk.column("confidence").to_numpy(zero_copy_only=False)[rows] < SURE)
        draws["lot"] = np.random.default_rng([zlib.crc32(chunk.shard.encode()), chunk.group]).random(len(rows))
        draws["shard"], draws["row"] = numbers[chunk.shard], chunk.rows.start + rows
        return _winners(draws)

    held = [np.zeros(0, _DRAW)]
    for draws in job.scan(draw, shards):
        held.append(draws)
        if sum(map(len, held)) > 10 * _MOST:
            held = [_winners(np.concatenate(held))]
    return _winners(np.concatenate(held))


def _winners(draws: np.ndarray) -> np.ndarray:
    order = np.argsort(2.0 * draws["slot"] + draws["lot"])
    return draws[order[_rank_in_slot(draws["slot"][order]) < _EACH]]


def _rank_in_slot(slots: np.ndarray) -> np.ndarray:
    """For slots in rising order."""
    return np.arange(len(slots)) - np.searchsorted(slots, slots)


def _read(job: Job, shards: list[str], draws: np.ndarray) -> list[Row]:
    """The drawn annotations in the job's order, each with the number of its `draw`."""
    numbers = {shard: number for number, shard in enumerate(shards)}

    def read(chunk: Chunk) -> list[Row]:
        rows = draws["row"] - chunk.rows.start
        own = np.flatnonzero((draws["shard"] == numbers[chunk.shard]) & (rows >= 0) & (rows < len(chunk.rows)))
        if not len(own := own[np.argsort(rows[own])]):
            return []
        table = chunk.read(["doc_id", "confidence", *quotes.COLUMNS]).take(rows[own])
        return plain(table).append_column("draw", pa.array(own)).to_pylist()

    return [row for rows in job.scan(read, shards) for row in rows]


def _quote(rows: list[Row], sources: Sources) -> list[tuple[Row, Excerpt]]:
    """The sentences of one file's rows, or none if it is lost."""
    quoted: list[tuple[Row, Excerpt]] = []
    try:
        with Rereader(sources) as reader:
            for source, group in groupby(rows, lambda row: row["source"]):
                listed = list(group)
                quoted += zip(listed, (each.sentence() for each in quote(reader, source, listed, _REACH)), strict=True)
    except InputLost:
        return []
    return quoted
