"""Which annotations a command is about: those of some words, and among them those that pass the user's filters."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.errors import UsageError
from shotgun_dist.explore.job import Chunk, Job
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.text import Reader
from shotgun_dist.text.lemmas import lemmas_of

# For words that the user taught, which WordNet lacks.
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e"))


def possible_lemmas(word: str, lexicon: Lexicon) -> list[str]:
    """What a typed word may stand for: itself, spelled as lemmas are, and then whatever it is a form of."""
    spelled = "_".join(word.encode(errors="replace").decode().lower().replace("’", "'").split())
    if not spelled:
        raise UsageError("the word is empty. Give one such as bank.")
    known = lemmas_of(spelled, Reader.load(lexicon))
    stems = [spelled.removesuffix(ending) + instead for ending, instead in _ENDINGS if spelled.endswith(ending)]
    undoubled = re.findall(r"^(.+(.))\2(?:ed|ing)$", spelled)
    return list(dict.fromkeys([spelled, *(known or filter(None, [*stems, *(stem for stem, _ in undoubled)]))]))


def holding(lemmas: Iterable[str]) -> str:
    """A pattern that finds these lemmas and the multiwords that hold one of them, also within sense keys."""
    return f"(^|[_-])({'|'.join(map(re.escape, lemmas))})($|[%_-])"


def rows_where(chunk: Chunk, column: str, test: Callable[[pa.Array], pa.Array]) -> np.ndarray:
    """The chunk's rows whose string passes the test, which sees each distinct string once."""
    coded = chunk.column(column)
    return np.flatnonzero(test(coded.dictionary).to_numpy(zero_copy_only=False).take(coded.indices.to_numpy()))


def among(values: Sequence[str]) -> Callable[[pa.Array], pa.Array]:
    value_set = pa.array(values, pa.string())
    return lambda strings: pc.is_in(strings, value_set)


@dataclass(frozen=True, kw_only=True)
class Filters:
    pos: str | None = None
    min_confidence: float | None = None
    max_confidence: float | None = None
    where: Sequence[tuple[str, str]] = ()  # a column of `_documents`, and its value

    def __post_init__(self) -> None:
        for option, bound in (("--min-confidence", self.min_confidence), ("--max-confidence", self.max_confidence)):
            if bound is not None and not 0 <= bound <= 1:
                raise UsageError(f"{option} is {bound}. Give a number from 0 to 1.")

    def passed(self, job: Job, chunk: Chunk, rows: np.ndarray) -> np.ndarray:
        """For each of these rows of the chunk, whether it passes."""
        passed = np.ones(len(rows), np.bool_)
        if not len(rows):
            return passed
        if self.pos:
            passed &= np.isin(rows, rows_where(chunk, "pos", among([self.pos])))
        if self.min_confidence or self.max_confidence is not None:
            confidence = chunk.column("confidence")
            if confidence.null_count == len(confidence):
                raise UsageError(
                    f"the method {job.manifest['annotator']['method']} gives no confidence to filter on. "
                    "Leave the option out, or annotate with context or fast."
                )
            values = confidence.to_numpy(zero_copy_only=False)[rows]
            passed &= values >= (self.min_confidence or 0)
            passed &= values <= (np.inf if self.max_confidence is None else self.max_confidence)
        for column, value in self.where:
            passed &= chunk.of_documents(column, rows).fill_null("").to_numpy(False) == value
        return passed
