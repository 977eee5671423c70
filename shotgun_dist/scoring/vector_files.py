"""Reads word2vec (text or binary) and GloVe files as a stream, so that unwanted words cost no memory."""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from contextlib import redirect_stdout
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.settings import expanded

MAX_DIMENSIONS = 1024
MAX_WORDS = 200_000  # The files list words by frequency, and WordNet's glosses use half as many.
_GENSIM_NAME = re.compile(r"(word2vec|glove|fasttext|conceptnet)(-[a-z0-9]+)+")
_REMEDY = "Give a word2vec or GloVe file in UTF-8, with a word and its numbers on each line."
_ZIP = b"PK\x03\x04"  # GloVe and fastText are published so.
_LONGEST_LINE = 64 * MAX_DIMENSIONS

_Records = Iterator[tuple[int, bytes, bytes]]  # the line or record number, the word, and its numbers unparsed


def read_vectors(source: str, wanted: Container[str] | None = None) -> dict[str, np.ndarray]:
    """Vectors by lower-case word, from a file or a gensim model name. A word spelt in lower case beats the others."""
    import smart_open

    path = locate_vectors(source)
    try:
        with smart_open.open(path.absolute(), "rb") as file:
            return _collect(*_records(file), wanted)
    except Exception as error:  # Each kind of compression has errors of its own.
        raise ShotgunError(f"cannot read the vectors in {source}: {error}. {_REMEDY}") from None


def locate_vectors(source: str) -> Path:
    path = expanded(source)
    if path.is_file():
        return path
    if not _GENSIM_NAME.fullmatch(source):
        raise UsageError(f"--vectors {source} is not a file. Give one, or a name such as word2vec-google-news-300.")
    try:
        import gensim.downloader
    except ModuleNotFoundError:
        raise ShotgunError(f"fetching {source} needs gensim. Install shotgun-dist[gensim], or give a file.") from None

    try:
        with redirect_stdout(sys.stderr):  # Its progress bar would land among a pipe's rows.
            return Path(gensim.downloader.load(source, return_path=True))
    except Exception as error:  # For a wrong checksum, it raises just that.
        raise ShotgunError(f"gensim cannot fetch {source}: {error}. Check the name, or give a file.") from None


def _collect(records: _Records, binary: bool, width: int, wanted: Container[str] | None) -> dict[str, np.ndarray]:
    vectors: dict[str, np.ndarray] = {}
    for number, spelling, numbers in records:
        word = spelling.decode(errors="replace")
        lower = word.lower()
        if lower in vectors:
            if word != lower:
                continue
        elif len(vectors) == MAX_WORDS or (wanted is not None and lower not in wanted):
            continue
        values = np.frombuffer(numbers, "<f4") if binary else numbers.split()
        if len(values) > width and not _is_number(values[0]):
            continue  # GloVe's largest file has a few phrases with spaces in them.
        try:
            vector = np.array(values, np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if len(vector) != width or not np.isfinite(vector).all():
            raise ValueError(f"{'record' if binary else 'line'} {number} ({word[:40]!r}) lacks {width} finite numbers")
        vectors[lower] = vector
    if not vectors:
        raise ValueError("it has no English words")
    return vectors


def _records(file: IO[bytes]) -> tuple[_Records, bool, int]:
    """The records, whether they are binary, and the numbers in each."""
    first = file.readline(_LONGEST_LINE).removeprefix(BOM_UTF8)
    if first.startswith(_ZIP):
        raise ValueError("it is a ZIP archive, which must be unpacked first")
    while first.isspace():
        first = file.readline(_LONGEST_LINE)
    fields = first.split()
    has_header = len(fields) == 2 and all(map(bytes.isdigit, fields))
    width = int(fields[1]) if has_header else len(fields) - 1
    if not has_header and (width < 1 or not _is_number(fields[-1])):
        raise ValueError("it starts with neither a word2vec header nor a word and numbers")
    if not 0 < width <= MAX_DIMENSIONS:
        raise ValueError(f"it has {width} dimensions, and from 1 to {MAX_DIMENSIONS} are supported")
    if not has_header:
        return _text_records(chain([first], file), 1), False, width
    start = file.read(_LONGEST_LINE)
    if re.search(rb"[\x00-\x08\x0e-\x1f]", start):  # Floats are full of control characters, and text has none.
        return _counted(_binary_records(file, start, width), int(fields[0])), True, width
    lines = chain(BytesIO(start + file.readline()), file)
    return _counted(_text_records(lines, 2), int(fields[0])), False, width


def _text_records(lines: Iterator[bytes], first_number: int) -> _Records:
    for number, line in enumerate(lines, first_number):
        if parts := line.split(maxsplit=1):
            yield number, parts[0], b"".join(parts[1:])


def _binary_records(file: IO[bytes], data: bytes, width: int) -> _Records:
    record, number = re.compile(rb"\n?([^ ]{0,1000}) (.{%d})" % (4 * width), re.DOTALL), 0
    while True:
        at = 0
        while match := record.match(data, at):
            number, at = number + 1, match.end()
            yield number, match[1], match[2]
        more = file.read(1 << 20)
        if not at and (not more or len(data) > _LONGEST_LINE):
            return
        data = data[at:] + more


def _counted(records: _Records, promised: int) -> _Records:
    count = 0
    for record in records:
        count += 1
        yield record
    if count < promised:
        raise ValueError(f"it ends after {count} of the {promised} words in its header")


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
