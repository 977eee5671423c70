"""Makes one document's rows of its sections' rows, here or from other machines, without ever holding them all."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from shotgun_dist.annotator.tables import Annotated, count_words, outcome_table, shifted
from shotgun_dist.ragged import offsets_of
from shotgun_dist.text import Reader, Segmentation
from shotgun_dist.text.language import is_english
from shotgun_dist.text.sections import Section
from shotgun_dist.text.tokenizer import tokenize

_PLACES = ("start_char", "end_char", "sentence_start", "sentence_end")


class Survey(NamedTuple):
    """What a section adds to its document. All sections are surveyed before any is annotated."""

    sentences: int
    tokens: int
    words: int
    votes: int  # for English
    opens_with_token: bool
    ends_with_token: bool

    @classmethod
    def of(cls, section: Section, reader: Reader) -> Self:
        tokens = tokenize([section.text], [section.segmentation])
        [words], [votes] = count_words(tokens).tolist(), reader.english_votes(tokens).tolist()
        edges = 0 in tokens.start[:1], len(section.text) in tokens.end[-1:]
        return cls(len(tokens.sentence_offsets) - 1, len(tokens), words, votes, *edges)


def join_sections(
    sections: Sequence[Section],
    segmentation: Segmentation | None,
    surveys: Sequence[Survey],
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    check_language: bool,
) -> Iterator[Annotated]:
    """Each section's annotations with no row for the document, and then that row with no annotations.

    `tables` has the sections' annotations as documents of their own. It is left alone unless the whole is English.
    """
    english = not check_language or is_english(np.sum([survey.votes for survey in surveys]))
    rows, row_to_come = 0, outcome_table(*np.zeros((3, 0), np.int64))
    if english:
        tables = iter(tables)
        for section, sentence, token in zip(sections, *_first_numbers(sections, segmentation, surveys), strict=True):
            table = shifted(next(tables), sentence=sentence, token=token, **dict.fromkeys(_PLACES, section.start))
            rows += len(table)
            yield Annotated(table, row_to_come)
            del table  # Or it would stay in memory while the next is made.
    split_words = sum(one.ends_with_token and other.opens_with_token for one, other in pairwise(surveys))
    words = sum(survey.words for survey in surveys) - split_words
    yield Annotated(schema.empty_table(), outcome_table(*np.array([[words], [rows], [english]], np.int64)))


def _first_numbers(
    sections: Sequence[Section], segmentation: Segmentation | None, surveys: Sequence[Survey]
) -> tuple[np.ndarray, np.ndarray]:
    """Of each section's first sentence and token. A sentence that the document brings keeps its number if it is cut."""
    if segmentation is None:
        return offsets_of([each.sentences for each in surveys])[:-1], offsets_of([each.tokens for each in surveys])[:-1]
    tokens = np.searchsorted(segmentation.starts, [section.start for section in sections])
    starts = np.append(segmentation.starts, 0)[tokens]
    return np.searchsorted(segmentation.sentence_starts, starts, side="right") - 1, tokens
