"""From a file, or a byte range of one, to records."""

import codecs
import io
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pyarrow as pa

from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import BadRecord, Record, Unclear, reject, to_record
from shotgun_dist.corpus.streams import decompressed
from shotgun_dist.corpus.table_formats import parse_delimited, parse_parquet
from shotgun_dist.corpus.text_formats import Rows, parse_json, parse_json_lines, parse_lines, parse_text
from shotgun_dist.errors import ShotgunError

_PARSERS: dict[str, Callable[..., Rows]] = {
    "jsonl": parse_json_lines,
    "json": parse_json,
    "parquet": parse_parquet,
    "csv": parse_delimited,
    "tsv": parse_delimited,
    "text": parse_text,
    "lines": parse_lines,
}


class Piece(NamedTuple):
    """A whole file, or the lines that begin in a range of its bytes."""

    file: InputFile
    span: tuple[int, int] | tuple[()] = ()


def is_splittable(file: InputFile, options: InputOptions) -> bool:
    return file.format in ("jsonl", "lines") and is_plain(file, options)


def is_plain(file: InputFile, options: InputOptions) -> bool:
    """Whether the parser sees the file's own bytes."""
    return not file.compression and not _needs_transcoding(file, options)


def read_piece(piece: Piece, options: InputOptions) -> Iterator[Record]:
    with piece.file.location.open() as raw:
        if raw.seek(0, os.SEEK_END) != piece.file.size:
            raise ShotgunError(f"{piece.file.source} changed while the job ran. Start afresh with --overwrite.")
        raw.seek(0)
        yield from read_records(raw, piece, options)


def read_records(raw: io.BufferedReader, piece: Piece, options: InputOptions) -> Iterator[Record]:
    """Damage ends the file with a rejection, and keeps the records before it. A fault of the storage is raised."""
    file, source, position = piece.file, piece.file.source, None
    try:
        stream = decompressed(raw, file.compression)
        if _needs_transcoding(file, options):
            recoded = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), options.encoding, "utf-8")
            stream = io.BufferedReader(recoded)
        for position, fields in _PARSERS[file.format](stream, options, *piece.span):
            yield to_record(source, position, fields, options)
        return
    except (ShotgunError, MemoryError):
        raise
    except BadRecord as error:
        problem = error
    except UnicodeError as error:
        problem = Unclear(f"the text is not {options.encoding} ({error}). Give another --encoding")
    except Exception as error:  # Each decompressor and parser has exceptions of its own.
        lost = "the file" if position is None else f"the file after the record at position {position}"
        problem = BadRecord(f"{lost} is cut short or damaged ({' '.join(str(error).split())})")
    yield reject(source, 0 if position is None else position + 1, problem)._replace(rest_lost=True)


def _needs_transcoding(file: InputFile, options: InputOptions) -> bool:
    return file.format != "parquet" and codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig")
