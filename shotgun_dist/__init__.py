"""WordNet senses for every English content word of a corpus."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shotgun_dist.errors import ShotgunError, UsageError

if TYPE_CHECKING:
    from shotgun_dist.annotator import Annotator
    from shotgun_dist.engine.job import annotate_corpus

__version__ = "0.1.0"
__all__ = ["Annotator", "ShotgunError", "UsageError", "annotate_corpus"]

# Loaded on first use, so that `--help` does not wait for Numba and Arrow.
_HOMES = {"Annotator": "annotator", "annotate_corpus": "engine.job"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
