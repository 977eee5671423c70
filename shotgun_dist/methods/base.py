"""The parts in which methods differ."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.frequencies import Frequencies
from shotgun_dist.settings import Settings
from shotgun_dist.shotgun import Relatedness, Search
from shotgun_dist.text import Words

SEARCH_OPTIONS = ("window", "configurations", "votes", "keep_rule")
_COMMON_OPTIONS = ("method", "model", "check_language")


class Method(ABC):
    """A method is safe to share between threads, and treats each document as if it were alone in its batch.

    It reads all its files when it is made. The pipeline then calls `weigh`, `choose_words` and `relate`, in that order.
    """

    options: ClassVar[tuple[str, ...]] = ()  # the settings that apply beside the common ones; any other is refused
    search: Search | None = None  # without one, each word takes the sense with the most evidence
    words_per_second: float = 2_000  # of running text on one core, roughly: for planning only
    section_chars: int = 300_000  # a longer document is annotated in sections, each as a document of its own
    chooses_words: bool = False  # if so, raw text gives it overlapping proposals, such as a multiword and its parts

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        self.settings, self.lexicon = settings, lexicon

    @classmethod
    def takes(cls, option: str) -> bool:
        return option in _COMMON_OPTIONS or option in cls.options

    def searching(self, default: Search) -> Search:
        """A method's usual search, with the user's changes."""
        chosen = {name: getattr(self.settings, name) for name in SEARCH_OPTIONS}
        return replace(default, **{name: value for name, value in chosen.items() if value is not None})

    def with_frequencies(self, frequencies: Frequencies) -> Self:
        """A copy that shares this one's model. For methods that take that option."""
        raise NotImplementedError

    @abstractmethod
    def weigh(self, words: Words, start: int, stop: int) -> Candidates:
        """The evidence for words[start:stop]: the same however the words are split between calls.

        `words.senses(start, stop)` gives the senses that they may have.
        """

    def choose_words(self, words: Words, candidates: Candidates) -> tuple[Words, Candidates]:
        """Of the words that were weighed, those that get a row, with their candidates. They must not overlap."""
        return words, candidates

    def relate(self, words: Words, candidates: Candidates) -> tuple[Candidates, Relatedness | None]:
        """What takes whole documents: the final evidence and, for a method with a search, the sense space."""
        return candidates, None

    def senses_of(self, entries: np.ndarray) -> list[int]:
        """All that it may give to a word with these entries."""
        return self.lexicon.senses_of(entries).values.tolist()

    def describe(self) -> dict[str, Any]:
        """What decides the result beyond `search`, as JSON: defaults filled in, files by their content's digest."""
        return {}
