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
from shotgun_dist.ragged import offsets_of

_WORDS = 2**17


class Batch(NamedTuple):
    first: int  # how many documents came before
    documents: pa.RecordBatch  # as in `_documents`
    rows: pa.RecordBatch  # their annotations
    offsets: np.ndarray  # each document's first row, then the total
    input: Sequence[Document] = ()


def read_batches(job: Job) -> Iterator[Batch]:
    first, empty = 0, job.schema(ANNOTATIONS).empty_table()
    for shard in job.shards:
        stored, held = job.output.batches(ANNOTATIONS, job.id, shard), empty
        for documents in _cut(job.output.batches(DOCUMENTS, job.id, shard)):
            offsets = offsets_of(documents["annotations"].to_numpy())
            while len(held) < offsets[-1]:
                if (more := next(stored, None)) is None:
                    raise ShotgunError(f"{job.output.part(ANNOTATIONS, job.id, shard)} lacks rows. Annotate again.")
                held = pa.concat_tables([held, pa.Table.from_batches([more])])
            rows = [column.combine_chunks() for column in held[: offsets[-1]].columns]
            yield Batch(first, documents, pa.record_batch(rows, held.column_names), offsets)
            first, held = first + len(documents), held[offsets[-1] :]


def _cut(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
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
            spans = list(map(slice, *(batch.rows[name].to_numpy().tolist() for name in ("start_char", "end_char"))))
            words = batch.rows["text"].to_numpy(zero_copy_only=False).tolist()
            for (source, _), document, (start, stop) in zip(origins, found, pairwise(batch.offsets), strict=True):
                if [document.text[span] for span in spans[start:stop]] != words[start:stop]:
                    raise sources.changed(source)
            yield batch._replace(input=found)
