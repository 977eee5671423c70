"""A job as batches of whole documents, each with its annotations and, if need be, its text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shotgun_dist.corpus.output import ANNOTATIONS, DOCUMENTS
from shotgun_dist.corpus.records import Document
from shotgun_dist.errors import ShotgunError
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.sources import Rereader, Sources
from shotgun_dist.ragged import offsets_of, owners

_WORDS = 2**17


class Batch(NamedTuple):
    first: int  # how many documents came before
    documents: pa.RecordBatch  # as in `_documents`
    rows: pa.RecordBatch  # their annotations
    offsets: np.ndarray  # each document's first row, then the total
    input: Sequence[Document] = ()

    def cut(self, start: int, stop: int) -> "Batch":
        """Some of the documents."""
        offsets = self.offsets[start : stop + 1]
        rows = self.rows[offsets[0] : offsets[-1]]
        return Batch(self.first + start, self.documents[start:stop], rows, offsets - offsets[0], self.input[start:stop])


def read_batches(job: Job) -> Iterator[Batch]:
    first, empty = 0, job.schema(ANNOTATIONS).empty_table()
    for shard in job.shards:
        stored, held = job.output.batches(ANNOTATIONS, job.id, shard), empty
        for documents in _in_stretches(job.output.batches(DOCUMENTS, job.id, shard)):
            offsets = offsets_of(documents["annotations"].to_numpy())
            while len(held) < offsets[-1]:
                if (more := next(stored, None)) is None:
                    raise ShotgunError(f"{job.output.part(ANNOTATIONS, job.id, shard)} lacks rows. Annotate again.")
                held = pa.concat_tables([held, pa.Table.from_batches([more])])
            rows = [column.combine_chunks() for column in held[: offsets[-1]].columns]
            held = held[offsets[-1] :]
            yield Batch(first, documents, pa.record_batch(rows, held.column_names), offsets)
            first += len(documents)


def _in_stretches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for documents in batches:
        stretch = np.cumsum(documents["words"].to_numpy()) // _WORDS
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(stretch)) + 1, len(documents)]):
            yield documents[start:stop]


def with_input(batches: Iterable[Batch], sources: Sources) -> Iterator[Batch]:
    """Reads each document again, and makes sure that every annotated word is still in its place."""
    with Rereader(sources) as reader:
        for batch in batches:
            origins = list(zip(*batch.documents.select(["source", "position"]).to_pydict().values(), strict=True))
            found = [
                document
                for source, group in groupby(origins, itemgetter(0))
                for document in reader.documents(source, [position for _, position in group])
            ]
            if (moved := _first_changed(batch, [document.text for document in found])) is not None:
                raise sources.changed(origins[moved][0])
            yield batch._replace(input=found)


def _first_changed(batch: Batch, texts: list[str]) -> int | None:
    document = owners(batch.offsets)
    for first in range(0, len(document), _WORDS):
        rows = batch.rows[first : first + _WORDS]
        columns = (rows[name].to_numpy(zero_copy_only=False).tolist() for name in ("start_char", "end_char", "text"))
        for at, start, end, word in zip(document[first : first + _WORDS].tolist(), *columns, strict=True):
            if texts[at][start:end] != word:
                return at
    return None
