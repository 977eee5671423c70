"""WordNet senses for every English content word of a corpus."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shotgun_dist.errors import ShotgunError, UsageError

if TYPE_CHECKING:
    from shotgun_dist.adapters.nltk_lesk import lesk
    from shotgun_dist.annotator import Annotator
    from shotgun_dist.annotator.ranking import Ranking
    from shotgun_dist.engine.job import annotate_corpus
    from shotgun_dist.lexicon.senses import Sense, sense

__version__ = "0.2.0"
__all__ = ["Annotator", "Ranking", "Sense", "ShotgunError", "UsageError", "annotate_corpus", "lesk", "sense"]

# Loaded on first use, so that `--help` does not wait for Numba and Arrow.
_HOMES = {
    "Annotator": "annotator",
    "Ranking": "annotator.ranking",
    "Sense": "lexicon.senses",
    "annotate_corpus": "engine.job",
    "lesk": "adapters.nltk_lesk",
    "sense": "lexicon.senses",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
