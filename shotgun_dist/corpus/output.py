"""The output folder: the names in it, and what it says about the job's progress."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shotgun_dist.corpus.records import Rejection
from shotgun_dist.corpus.storage import TEMPORARY_SUFFIX, Location
from shotgun_dist.errors import ShotgunError

FORMAT_VERSION = 2
READABLE_VERSIONS = (1, 2)  # Version 1 has no sentence_start, sentence_end, rest_lost or digests.
STATE_FOLDER = "_shotgun"
SUMMARY = "_summary.json"
ANNOTATIONS, DOCUMENTS, ERRORS = TABLES = ("", "_documents", "_errors")
EMPTY_PART = "schema"  # Written first, so that each table can be read before any shard is done.
PART_NAME = re.compile(r"part-([0-9a-f]{12})-(schema|\d{6,}(?:-\d{6,}(?:-end)?)?)\.parquet")
_FREQUENCIES = re.compile(r"frequencies-([0-9a-f]{12})\.json")
_MANIFEST = "manifest.json"
_THREADS = 16


@dataclass(frozen=True)
class Output:
    root: Location

    @property
    def state(self) -> Location:
        return self.root / STATE_FOLDER

    @property
    def manifest(self) -> Location:
        return self.state / _MANIFEST

    @property
    def summary(self) -> Location:
        return self.root / SUMMARY

    def frequencies(self, job: str) -> Location:
        return self.state / f"frequencies-{job}.json"

    def folder(self, table: str) -> Location:
        return self.root / table if table else self.root

    def part(self, table: str, job: str, shard: str) -> Location:
        return self.folder(table) / f"part-{job}-{shard}.parquet"

    def parts(self, table: str) -> list[tuple[str, str]]:
        """The job and the shard of each part, in order."""
        return [(match[1], match[2]) for name in self.folder(table).children() if (match := PART_NAME.fullmatch(name))]

    def shards(self, table: str, job: str) -> list[str]:
        return [shard for owner, shard in self.parts(table) if owner == job and shard != EMPTY_PART]

    def done(self, job: str) -> set[str]:
        return set(self.shards(ANNOTATIONS, job)).intersection(self.shards(DOCUMENTS, job))

    def foreign_names(self) -> list[str]:
        """What readers of the folder would take for annotations, though no job wrote it."""
        return [
            name for name in self.root.children() if not name.startswith(("_", ".")) and not PART_NAME.fullmatch(name)
        ]

    def read_json(self, location: Location) -> dict[str, Any] | None:
        return None if (data := location.read()) is None else parse_json(data, location)

    def counts(self, job: str, shards: Iterable[str]) -> Iterator[tuple[str, Counter[str]]]:
        """What finished shards hold, from the footers of their parts."""

        def read(shard: str) -> tuple[str, Counter[str]]:
            with self.open_part(DOCUMENTS, job, shard) as part:
                if (stored := (part.metadata.metadata or {}).get(b"counts")) is None:
                    raise pa.ArrowInvalid("it has no counts")
                return shard, Counter(json.loads(stored))

        with ThreadPoolExecutor(_THREADS) as pool:
            yield from pool.map(read, shards)

    @contextmanager
    def open_part(self, table: str, job: str, shard: str, **options: Any) -> Iterator[pq.ParquetFile]:
        """`options` are those of Arrow's `ParquetFile`."""
        location = self.part(table, job, shard)
        with location.open() as file:
            try:
                yield pq.ParquetFile(file, pre_buffer=False, **options)
            except (pa.ArrowInvalid, OSError) as error:
                # A shard without errors has no such part, so the lack of one would not bring the shard back.
                marker = self.part(ANNOTATIONS, job, shard).name if table == ERRORS else "it"
                raise ShotgunError(
                    f"{location.name} is damaged ({error}). Delete {marker}, and run `annotate` again to remake it."
                ) from None

    def batches(self, table: str, job: str, shard: str, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        with self.open_part(table, job, shard) as part:
            yield from part.iter_batches(columns=columns, use_threads=False)

    def rejections(self, job: str, shards: Iterable[str] | None = None) -> Iterator[Rejection]:
        for shard in self.shards(ERRORS, job) if shards is None else shards:
            for batch in self.batches(ERRORS, job, shard):
                yield from (Rejection(**row) for row in batch.to_pylist())

    def leftovers(self, job: str | None) -> list[Location]:
        """The parts and frequencies of every other job, and what killed writers left half written."""
        parts = [self.part(table, *part) for table in TABLES for part in self.parts(table) if part[0] != job]
        names = [
            name
            for name in self.state.children()
            if name.endswith(TEMPORARY_SUFFIX) or ((match := _FREQUENCIES.fullmatch(name)) and match[1] != job)
        ]
        return parts + [self.state / name for name in names]

    def belongs_to(self, job: str) -> bool:
        return (self.read_json(self.manifest) or {}).get("job") == job


def remove_all(locations: Iterable[Location]) -> None:
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(Location.remove, locations))


def dump_json(content: dict[str, Any]) -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1).encode() + b"\n"


def parse_json(data: bytes, location: Location) -> dict[str, Any]:
    damaged = ShotgunError(f"{location.name} is damaged. Start afresh with --overwrite.")
    try:
        content = json.loads(data)
        version = content["format_version"]
    except (ValueError, TypeError, KeyError):
        raise damaged from None
    if version not in READABLE_VERSIONS:
        raise ShotgunError(
            f"{location.name} has format version {version}, and this release knows up to {FORMAT_VERSION}. "
            "Use the release of shotgun-dist that wrote it, or start afresh with --overwrite."
        )
    if location.name.endswith(_MANIFEST) and not {"job", "annotator", "input"} <= content.keys():
        raise damaged
    return content
