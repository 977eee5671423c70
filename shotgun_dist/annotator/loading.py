"""Sharing loaded pipelines, since Ray Data and its like unpickle a new annotator for every batch."""

import threading
from functools import lru_cache
from pathlib import Path

from shotgun_dist.annotator.pipeline import Pipeline
from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.settings import Settings

_Stamps = tuple[tuple[Path, int, int, int], ...]  # each file, its size, and when it was written and last touched
_loading = threading.Lock()


def load_pipeline(settings: Settings) -> Pipeline:
    """The pipeline on the packaged lexicon, with the user's files as they are now."""
    with _loading:
        return _load(settings, _stamps(settings))


@lru_cache(maxsize=4)
def _load(settings: Settings, stamps: _Stamps) -> Pipeline:
    pipeline = Pipeline.load(settings, load_lexicon())
    if _stamps(settings) != stamps:
        names = " or ".join(map(str, settings.paths.values()))
        raise ShotgunError(f"{names} changed while it was being read. Try again once it has been written.")
    return pipeline


def _stamps(settings: Settings) -> _Stamps:
    named = settings.paths.values()
    files = [file for path in named for file in (path, *sorted(path.glob("[!.]*"))) if file.is_file()]
    stats = {file: file.stat() for file in files}
    return tuple((file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items())
