"""Real texts of five kinds from NLTK's data, cut to a number of whitespace-separated words."""

import re
from collections.abc import Iterable
from itertools import cycle

from shotgun_dist.lexicon.nltk_data import nltk_corpus


def first_words(texts: Iterable[str], words: int) -> list[str]:
    """Whole texts until there are enough words, starting over if they run out."""
    taken = []
    for text in cycle(texts):
        if words <= 0:
            break
        taken.append(text)
        words -= len(text.split())
    return taken


def _files(name: str, words: int) -> list[str]:
    corpus = nltk_corpus(name)
    return first_words(map(corpus.raw, corpus.fileids()), words)


def reuters(words: int) -> list[str]:
    return _files("reuters", words)


def reviews(words: int) -> list[str]:
    return _files("movie_reviews", words)


def science(words: int) -> list[str]:
    """Articles of the Australian Broadcasting Corporation."""
    return first_words(re.split(r"(?:\r?\n){2,}", nltk_corpus("abc").raw("science.txt")), words)


def tweets(words: int) -> list[str]:
    return first_words(nltk_corpus("twitter_samples").strings(), words)


def novel(words: int) -> list[str]:
    """One document: Moby Dick, followed by other novels if it is too short."""
    corpus = nltk_corpus("gutenberg")
    names = ["melville-moby_dick.txt", *(name for name in corpus.fileids() if name.startswith(("austen", "chest")))]
    return ["\n".join(first_words((line for name in names for line in corpus.raw(name).splitlines()), words))]


def count_words(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)
