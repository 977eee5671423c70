"""A job's annotations in the formats of other tools: the work of `export`."""

import gzip
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any, BinaryIO, cast

from tqdm import tqdm

from shotgun_dist.errors import UsageError
from shotgun_dist.explore.export.batches import Batch, read_batches, with_input
from shotgun_dist.explore.export.conllu import write_conllu
from shotgun_dist.explore.export.records import write_csv, write_json_lines
from shotgun_dist.explore.export.vertical import write_vertical
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.sources import Sources
from shotgun_dist.explore.targets import find_target

_WRITERS: dict[str, Callable[[Job, Iterable[Batch], BinaryIO], None]] = {
    "conllu": write_conllu,
    "vert": write_vertical,
    "jsonl": write_json_lines,
    "csv": write_csv,
}


def export(
    job: Job,
    sources: Sources,
    file: str | os.PathLike[str],
    format: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> None:
    """Write the file whole or not at all. `-` is standard output, and a name that ends in .gz is compressed."""
    name = os.fspath(file).lower()
    format = format or name.removesuffix(".gz").rpartition(".")[2]
    if format not in _WRITERS:
        raise UsageError(f"the output's name tells no format. End it in .{', .'.join(_WRITERS)}, or give --format.")
    with ExitStack() as stack:
        stream = sys.stdout.buffer
        if name != "-":
            stream = stack.enter_context(find_target(job, file, storage_options, sources.files_now()).writing())
        if name.endswith(".gz"):
            stream = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 4, stream, mtime=0)))
        batches = read_batches(job) if format == "csv" else with_input(read_batches(job), sources)
        _WRITERS[format](job, _with_progress(job, batches, hidden=name == "-"), stream)
        stream.flush()
    sources.warn_of_changes()


def _with_progress(job: Job, batches: Iterable[Batch], hidden: bool) -> Iterator[Batch]:
    total = job.summary["annotations"] if job.summary else None
    with tqdm(total=total, unit=" rows", unit_scale=True, delay=2, leave=False, disable=hidden or None) as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch.rows))
