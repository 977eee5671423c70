"""A look at the start of a few files, to catch a wrong option and size the job before anything is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import pyarrow as pa
import pyarrow.parquet as pq

from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import Piece, read_piece, read_records
from shotgun_dist.corpus.records import Document, Record, Rejection
from shotgun_dist.corpus.streams import Stream
from shotgun_dist.errors import ShotgunError

_FILES = 8
_BYTES_PER_FILE = 2**19
_RECORDS_CHECKED = 10_000
_SLICE = 2**20
_OVERSHOOT = 1.8  # How far past enough the sample goes for a reader to use up its bytes.


@dataclass(frozen=True)
class Sample:
    documents: list[Document]  # Only the start of a long one, as the sample is kept while the job runs.
    words: int  # An estimate for all of the input.
    longest: int  # The characters of the longest document, in full.


def check_options(files: Sequence[InputFile], options: InputOptions) -> None:
    """Refuse a job whose first records all lack the text, or a field that an option names."""
    wanted = {("--keep-columns", name) for name in options.keep_columns}
    wanted |= {("--id-field", options.id_field)} if options.id_field else set()
    unclear, readable = None, False
    for record in islice(_opening_records(files, options), _RECORDS_CHECKED):
        if isinstance(record, Rejection) and record.needs_option:
            unclear = unclear or record
        if not isinstance(record, Document):
            continue
        readable = True
        named = zip(options.keep_columns, record.kept, strict=True)
        wanted -= {
            ("--keep-columns", name) for name, value in named if value is not None or name in record.null_columns
        }
        wanted -= {("--id-field", options.id_field)} if record.id is not None else set()
        if not wanted:
            return
    if readable:
        option, name = min(wanted)
        raise ShotgunError(f"none of the first records, from {files[0].source} on, has a {name!r}. Check {option}.")
    if unclear:
        raise ShotgunError(str(unclear))


def _opening_records(files: Sequence[InputFile], options: InputOptions) -> Iterator[Record]:
    each = _RECORDS_CHECKED // min(len(files), 10)
    return chain.from_iterable(islice(read_piece(Piece(file), options), each) for file in files)


def take_sample(files: Sequence[InputFile], options: InputOptions) -> Sample:
    """Sample files at even steps through the input's bytes, so that large files count for more."""
    total = sum(file.size for file in files)
    documents: list[Document] = []
    words, sampled_words, longest, passed, steps = 0.0, 0, 0, 0, 0
    for file in files:
        passed += file.size
        if weight := (2 * _FILES * passed + total) // max(2 * total, 1) - steps:
            found, share = _read_start(file, options)
            sampled_words += (own_words := _count_words(found))
            words += own_words / share / file.size * total * weight / _FILES
            longest = max([longest, *(len(each.text) for each in found)])
            documents += (each._replace(text=each.text[:_SLICE], segmentation=None) for each in found)
            steps += weight
    if options.limit is not None and documents:
        words = min(words, options.limit * sampled_words / len(documents))
    return Sample(documents, round(words), longest)


def _count_words(documents: list[Document]) -> int:
    """In slices, as the words of a long document would take many times its memory."""
    slices = (each.text[at : at + _SLICE] for each in documents for at in range(0, len(each.text), _SLICE))
    return sum(len(text.split()) for text in slices)


def _read_start(file: InputFile, options: InputOptions) -> tuple[list[Document], float]:
    """The first documents, and the share of the file that they take."""
    documents: list[Document] = []
    size = taken = 0
    with file.location.open() as raw:
        for number, record in enumerate(read_records(raw, Piece(file), options)):
            enough = max(size / _BYTES_PER_FILE, number / _RECORDS_CHECKED)
            if enough >= 1 and file.format == "parquet" and (rows := _parquet_rows(raw)):
                return documents, number / rows
            # Readers look ahead. When one asks for more bytes, it has used up those that it had taken.
            if enough >= 1 and (raw.tell() != taken or enough >= _OVERSHOOT):
                return documents, max(taken, 1) / file.size
            taken = raw.tell()
            if isinstance(record, Document):
                documents.append(record)
                size += len(record.text)
    return documents, 1.0


def _parquet_rows(raw: Stream) -> int | None:
    """None if the file is compressed as a whole."""
    try:
        return pq.read_metadata(raw).num_rows
    except pa.ArrowInvalid:
        return None
