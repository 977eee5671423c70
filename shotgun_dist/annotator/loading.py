"""Sharing loaded pipelines, since Ray Data and its like unpickle a new annotator for every batch."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from shotgun_dist.annotator.pipeline import Pipeline
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.methods import find_method
from shotgun_dist.settings import LEARN, Settings

_Stamps = tuple[tuple[Path, int, int, int], ...]  # each file, its size, and when it was written and last touched
_loading = threading.Lock()


def load_pipeline(settings: Settings, storage_options: Mapping[str, Any] | None = None) -> Pipeline:
    """The pipeline on the packaged lexicon, with the user's files as they are now.

    `storage_options` reach the earlier job that `settings.frequencies` names, if that is in a bucket.
    """
    if settings.frequencies is not None:
        find_method(settings)  # Refuses them for a method that has none.
    refuse_learning(settings)
    plain = replace(settings, frequencies=None)
    with _loading:
        stamps = _stamps(plain.paths.values())
        if (job := settings.earlier_job) is None:
            return _load(plain, stamps)
        if storage_options:  # They cannot be a cache's key.
            return _with_frequencies(_load(plain, stamps), job, storage_options)
        return _load_with_frequencies(plain, stamps, job, _stamps(Path(job).glob("_shotgun")))


def refuse_learning(settings: Settings) -> None:
    if settings.frequencies == LEARN:
        raise UsageError(
            "--frequencies can be learned only from a whole corpus. Annotate one into a folder, and give that folder."
        )


@lru_cache(maxsize=4)
def _load_with_frequencies(settings: Settings, stamps: _Stamps, job: str, job_stamps: _Stamps) -> Pipeline:
    return _with_frequencies(_load(settings, stamps), job, None)


def _with_frequencies(pipeline: Pipeline, job: str, storage_options: Mapping[str, Any] | None) -> Pipeline:
    from shotgun_dist.annotator.stored_frequencies import frequencies_of_job  # It brings fsspec with it.

    return pipeline.with_frequencies(frequencies_of_job(job, storage_options, pipeline.lexicon))


@lru_cache(maxsize=4)
def _load(settings: Settings, stamps: _Stamps) -> Pipeline:
    pipeline = Pipeline.load(settings, load_lexicon())
    if _stamps(settings.paths.values()) != stamps:
        names = " or ".join(map(str, settings.paths.values()))
        raise ShotgunError(f"{names} changed while it was being read. Try again once it has been written.")
    return pipeline


def _stamps(named: Iterable[Path]) -> _Stamps:
    files = [file for path in named for file in (path, *sorted(path.glob("[!.]*"))) if file.is_file()]
    stats = {file: file.stat() for file in files}
    return tuple((file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items())
