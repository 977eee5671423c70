"""NLTK's data, which training needs and the display of definitions can use."""

from typing import Any

from shotgun_dist.errors import ShotgunError


def nltk_corpus(name: str) -> Any:
    """NLTK's reader of a corpus, loaded."""
    import nltk.corpus

    corpus = getattr(nltk.corpus, name)
    try:
        corpus.ensure_loaded()
    except LookupError:
        raise ShotgunError(f"NLTK's {name} is not installed. Run: python -m nltk.downloader {name}") from None
    return corpus
