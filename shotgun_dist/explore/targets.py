"""The files that these commands write: where they may go, and tables for spreadsheets."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from shotgun_dist.corpus.manifest import planned_files
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import UsageError
from shotgun_dist.explore.job import Job
from shotgun_dist.marked import guard_cell
from shotgun_dist.teaching.examples import Examples


def find_target(
    job: Job,
    file: str | os.PathLike[str],
    storage_options: Mapping[str, Any] | None,
    inputs: Iterable[str] | None = None,
) -> Location:
    """Where `-o` points, unless a file there would harm the job or its input. `inputs` are those files, if moved."""
    target, root = Location.parse(file, storage_options), job.output.root
    identity = target.identity
    if (inside := identity.removeprefix(root.identity + "/")) != identity and (inside[0] != "_" or "/" in inside):
        name = inside.rpartition("/")[2].lstrip("_")
        raise UsageError(f"readers of {root.name} would take {inside} for Parquet. Name it _{name}.")
    if identity == job.output.summary.identity:
        raise UsageError(f"{target.name} is the job's summary. Give another name.")
    if info := target.info():
        if info["type"] != "file":  # Publishing a file would put it in the place of a pipe, or of /dev/null.
            kind = "a folder" if info["type"] == "directory" else "a device or a pipe"
            raise UsageError(f"{target.name} is {kind}. Give the name of a file.")
        for source in inputs or (source for source, _, _ in planned_files(job.output)):
            if source == target.name or (target.is_local and os.path.realpath(source) == identity):
                raise UsageError(f"{target.name} is an input file of the job. Give another name.")
        if target.is_local and _holds_examples(Path(target.path), job):
            raise UsageError(f"{target.name} holds the examples that the job learned from. Give another name.")
    return target.at(identity) if target.is_local and Path(target.path).is_symlink() else target


def _holds_examples(file: Path, job: Job) -> bool:
    """They may be someone's corrections to what `concordance -o` wrote, under the same name."""
    if not (digest := job.manifest["annotator"]["settings"].get("examples")):
        return False
    try:
        return Examples.read(file).digest == digest
    except UsageError:
        return False


def write_spreadsheet(target: Location, rows: Iterable[Sequence[Any]]) -> None:
    """CSV with the byte-order mark by which Excel knows UTF-8, and with no cell that it would take for a formula."""
    with target.writing() as file:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        csv.writer(text).writerows(
            [guard_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
        text.detach()
