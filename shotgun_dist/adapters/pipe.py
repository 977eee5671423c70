"""Records in, a line of JSON out for each: at once if it came alone, and in one batch with any that are waiting."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from shotgun_dist.annotator import Pipeline
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.parts import free_names
from shotgun_dist.corpus.plan import first_documents
from shotgun_dist.corpus.records import Document, Rejection
from shotgun_dist.explore.export.strings import join, to_json, write_all

_WAITING_CHARS = 2**18  # Beyond this, reading pauses.
_RECORD_CHARS = 50  # what a record counts for beside its text
_IDENTITY = {"doc_id": pa.string(), "source": pa.string(), "position": pa.int64()}
_TAKEN = [*_IDENTITY, "words", "annotations", "status", "text"]  # the columns of `_documents`, and `export`'s text

Record = Document | Rejection


def answer(
    records: Iterable[Record], pipeline: Pipeline, options: InputOptions, output: BinaryIO
) -> Iterator[Rejection]:
    """Write the lines in order, in the shape of `export`'s, and yield the rejections among them."""
    kept = free_names(options.keep_columns, _TAKEN)
    for batch in _Waiting(first_documents(records, options.limit)):
        documents = [record for record in batch if isinstance(record, Document)]
        lines, done = _document_lines(documents, pipeline, kept), 0
        for is_document, group in groupby(batch, lambda record: isinstance(record, Document)):
            run = list(group)
            write_all(lines[done : done + len(run)] if is_document else _rejection_lines(run), output)
            done += len(run) * is_document
        output.flush()
        yield from (record for record in batch if isinstance(record, Rejection))


def _document_lines(documents: Sequence[Document], pipeline: Pipeline, kept: Sequence[str]) -> pa.Array:
    texts = [document.text for document in documents]
    rows, outcomes = pipeline.annotate_documents(texts, [document.segmentation for document in documents])
    offsets = np.searchsorted(rows["document"].to_numpy(), np.arange(len(documents) + 1)).astype(np.int32)
    fields = {name: pa.array([getattr(each, name) for each in documents], kind) for name, kind in _IDENTITY.items()}
    fields["status"] = outcomes["status"].combine_chunks()
    fields |= {name: pa.array([each.kept[at] for each in documents], pa.string()) for at, name in enumerate(kept)}
    fields["text"] = pa.array(texts, pa.string())
    annotations = rows.drop_columns("document").to_struct_array().combine_chunks()
    fields["annotations"] = pa.ListArray.from_arrays(offsets, annotations)
    return _lines(pa.StructArray.from_arrays(list(fields.values()), list(fields)))


def _rejection_lines(rejections: Sequence[Record]) -> pa.Array:
    objects: list[dict[str, object]] = [
        {"doc_id": None, "source": each.source, "position": each.position, "status": "rejected"}
        | {"cause": each.cause, "text": None, "annotations": []}
        for each in rejections
        if isinstance(each, Rejection)
    ]
    return _lines(pa.array(objects))


def _lines(objects: pa.StructArray) -> pa.Array:
    return join(to_json(objects), "\n")


class _Waiting:
    """Reads records on a thread of its own. Iterating gives all that have arrived, and waits only if none has."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._changed = threading.Condition()
        self._records: list[Record] = []
        self._chars = 0
        self._ended = False
        self._error: BaseException | None = None
        threading.Thread(target=self._read, args=[records], daemon=True).start()  # The input may never end.

    def __iter__(self) -> Iterator[list[Record]]:
        while batch := self._take():
            yield batch
        if self._error:
            raise self._error

    def _take(self) -> list[Record]:
        with self._changed:
            self._changed.wait_for(lambda: self._records or self._ended)
            batch, self._records, self._chars = self._records, [], 0
            self._changed.notify()
        return batch

    def _read(self, records: Iterable[Record]) -> None:
        try:
            for record in records:
                with self._changed:
                    self._records.append(record)
                    self._chars += _RECORD_CHARS
                    if isinstance(record, Document):
                        self._chars += len(record.text) + sum(map(len, filter(None, record.kept)))
                    self._changed.notify()
                    while self._chars >= _WAITING_CHARS:
                        self._changed.wait()
        except BaseException as error:
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify()
