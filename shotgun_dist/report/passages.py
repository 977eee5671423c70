"""A few passages of the corpus, cut into annotated words and the text between them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from shotgun_dist.corpus.lookup import find_text
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import ANNOTATIONS, Output
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.report.tallies import synonyms

_PASSAGES = 6
_WORDS = 50
_GAP_CHARS = 200
_ROWS_SEARCHED = 5000

Row = dict[str, Any]


class Passage(NamedTuple):
    doc_id: str
    words: list[Row]  # Annotations, each with `synonyms` and the text `before` it.
    ending: str
    whole: bool  # False if the input could not be read, so that only annotated words are known.


def sample_passages(
    output: Output, job: str, shards: Sequence[str], options: InputOptions, storage: Mapping[str, Any] | None
) -> list[Passage]:
    """The openings of documents from shards all through the job."""
    chosen = shards[:: max(len(shards) // _PASSAGES, 1)][:_PASSAGES]
    openings = [list(islice(_openings(output, job, shard), _PASSAGES)) for shard in chosen]
    in_turn = [shard[turn] for turn in range(_PASSAGES) for shard in openings if turn < len(shard)]
    passages: list[Passage] = []
    for rows in in_turn:
        if sum(passage.whole for passage in passages) < _PASSAGES:
            passages.append(_passage(rows, find_text(rows[0]["source"], rows[0]["position"], options, storage)))
    return ([passage for passage in passages if passage.whole] or passages)[:_PASSAGES]


def _openings(output: Output, job: str, shard: str) -> Iterator[list[Row]]:
    for batch in islice(output.batches(ANNOTATIONS, job, shard), 1):
        for _, rows in groupby(batch[:_ROWS_SEARCHED].to_pylist(), lambda row: (row["source"], row["position"])):
            yield list(islice(rows, _WORDS))


def _passage(rows: list[Row], text: str | None) -> Passage:
    if text and any(text[row["start_char"] : row["end_char"]] != row["text"] for row in rows):
        text = None  # The file has changed since the job.
    lexicon, end = load_lexicon(), 0
    for row, sense in zip(rows, lexicon.find_senses([row["sense_key"] for row in rows]), strict=True):
        gap = text[end : row["start_char"]] if text else " " if row["start_char"] - end < 2 else " … "
        row.update(before=gap if len(gap) <= _GAP_CHARS else " … ", synonyms=synonyms(lexicon, sense))
        end = row["end_char"]
    ending = text[end:] if text and len(rows) < _WORDS and len(text) - end <= _GAP_CHARS else " …"
    return Passage(rows[0]["doc_id"], rows, ending, bool(text))
