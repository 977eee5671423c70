"""A few passages of the corpus, cut into annotated words and the text between them."""

from contextlib import suppress
from itertools import groupby, islice
from typing import NamedTuple

from shotgun_dist.explore.job import Chunk, Job, Row, plain
from shotgun_dist.explore.sources import InputLost, Rereader, Sources
from shotgun_dist.lexicon.meanings import Meanings

_PASSAGES = 6
_WORDS = 50
_GAP_CHARS = 200
_ROWS_SEARCHED = 5000
_SHARDS_SEARCHED = 12  # Some may have no annotations.
_COLUMNS = ["doc_id", "source", "position", "start_char", "end_char", "text", "sense_key", "confidence"]


class Passage(NamedTuple):
    doc_id: str
    words: list[Row]  # Annotations, each with its `meaning` and the text `before` it.
    ending: str
    whole: bool  # False if the input could not be read, so that only annotated words are known.


def sample_passages(job: Job, meanings: Meanings, sources: Sources) -> list[Passage]:
    """The openings of documents from shards all through the job."""
    openings = list(filter(None, job.scan(_openings, job.spread(_SHARDS_SEARCHED))))
    openings = openings[:: max(len(openings) // _PASSAGES, 1)]
    turns = [(turn, at) for turn in range(_PASSAGES) for at, shard in enumerate(openings) if turn < len(shard)]
    chosen = [openings[at][turn] for turn, at in sorted(turns[:_PASSAGES], key=lambda place: place[::-1])]
    meaning = meanings.of_keys(row["sense_key"] for rows in chosen for row in rows)
    with Rereader(sources) as reader:
        return [_passage(rows, _text(reader, rows), meaning) for rows in chosen]


def _openings(chunk: Chunk) -> list[list[Row]]:
    if chunk.rows.start:
        return []
    rows = plain(chunk.read(_COLUMNS)[:_ROWS_SEARCHED]).to_pylist()
    documents = groupby(rows, lambda row: (row["source"], row["position"]))
    return [list(islice(own, _WORDS)) for _, own in islice(documents, _PASSAGES)]


def _text(reader: Rereader, rows: list[Row]) -> str | None:
    with suppress(InputLost):
        [document] = reader.documents(rows[0]["source"], [rows[0]["position"]])
        reader.require_in_place(rows[0]["source"], document, rows)
        return document.text
    return None


def _passage(rows: list[Row], text: str | None, meanings: dict[str, str]) -> Passage:
    end = 0
    for row in rows:
        gap = text[end : row["start_char"]] if text else " " if row["start_char"] - end < 2 else " … "
        row.update(before=gap if len(gap) <= _GAP_CHARS else " … ", meaning=meanings[row["sense_key"]])
        end = row["end_char"]
    ending = text[end:] if text and len(rows) < _WORDS and len(text) - end <= _GAP_CHARS else " …"
    return Passage(rows[0]["doc_id"], rows, ending, bool(text))
