"""NLTK's data, which training needs."""

from typing import Any
from zipfile import BadZipFile

from shotgun_dist.errors import ShotgunError


def nltk_corpus(name: str) -> Any:
    """NLTK's reader of a corpus, loaded."""
    import nltk.corpus

    corpus = getattr(nltk.corpus, name)
    try:
        corpus.ensure_loaded()
    except (LookupError, BadZipFile):
        raise ShotgunError(f"NLTK's {name} is missing or damaged. Run: python -m nltk.downloader {name}") from None
    return corpus
