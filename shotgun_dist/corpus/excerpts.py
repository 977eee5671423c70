"""A bounded sample of text from all through the input, to learn from.

Excerpts are chosen by a hash of their text, and the places that are read by the files' sizes. So the sample does not
depend on the files' names, places or order, nor on how the reading is shared out.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from math import ceil
from typing import NamedTuple

from shotgun_dist.corpus.inputs import InputFile
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.plan import first_documents, pack
from shotgun_dist.corpus.readers import Piece, is_plain, may_be_split, read_piece
from shotgun_dist.corpus.records import Document, Record

SAMPLE_CHARS = 1_800_000  # about 300,000 words
_EXCERPT_CHARS = 10_000
_READ_BYTES = 2**26  # Of a larger input, about this much is read, in blocks at even steps.
_BLOCK_BYTES = 2**18
_OPENING_BYTES = 2**12  # What opening a file costs, as bytes read.
_TASK_BYTES = 2**22
_MOST_CHARS_READ = 2**30  # of a file that can be read only from its start


class Excerpt(NamedTuple):
    rank: float  # The lowest are kept.
    document: float  # a hash of the whole text
    start: int
    text: str
    document_chars: int


class TextSample(NamedTuple):
    """Both are in the order of their documents' hashes."""

    documents: list[str]  # those that are in it whole
    excerpts: list[str]  # of the others


class Visit(NamedTuple):
    """The blocks of a file that are to be read. Without any, all of it is."""

    file: InputFile
    blocks: Sequence[int] = ()


def plan_visits(files: Sequence[InputFile], options: InputOptions) -> list[list[Visit]]:
    """In groups that can be read at the same time."""
    if options.limit is not None:
        return [[Visit(file) for file in files]]
    rate = _READ_BYTES / sum(file.size + _OPENING_BYTES for file in files)
    while rate < 1:
        visits = [Visit(file, blocks) for file in files if (blocks := _choose_blocks(file.size, rate))]
        if sum(map(_cost, visits)) >= _READ_BYTES / 2:  # Files of one size are chosen together, or not at all.
            break
        rate *= 2
    else:
        visits = [Visit(file) for file in files]
    return list(pack(((visit, _cost(visit)) for visit in visits), _TASK_BYTES))


def draw_excerpts(visits: Sequence[Visit], options: InputOptions) -> list[Excerpt]:
    """All that these visits could add to the sample."""
    if options.limit is not None:
        records = chain.from_iterable(read_piece(Piece(visit.file), options) for visit in visits)
        return _lowest(_excerpts(first_documents(records, options.limit)))
    return _lowest(chain.from_iterable(_visit(visit, options) for visit in visits))


def sample_texts(drawn: Iterable[Sequence[Excerpt]]) -> TextSample:
    sample = TextSample([], [])
    chosen = sorted(_lowest(chain.from_iterable(drawn)), key=lambda excerpt: excerpt[1:])
    for (_, chars), group in groupby(chosen, lambda excerpt: (excerpt.document, excerpt.document_chars)):
        parts = [excerpt.text for excerpt in group]
        if sum(map(len, parts)) == chars:
            sample.documents.append("".join(parts))
        else:
            sample.excerpts.extend(parts)
    return sample


def _hash(data: bytes) -> float:
    """From 0 up to 1."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()) / 2**64


def _block_count(size: int) -> int:
    return ceil(size / _BLOCK_BYTES)


def _choose_blocks(size: int, rate: float) -> list[int]:
    phase = _hash(size.to_bytes(8))
    return [int((step + phase) / rate) for step in range(ceil(_block_count(size) * rate - phase))]


def _cost(visit: Visit) -> int:
    return min(len(visit.blocks) * _BLOCK_BYTES or visit.file.size, visit.file.size) + _OPENING_BYTES


def _visit(visit: Visit, options: InputOptions) -> Iterator[Excerpt]:
    file, blocks = visit
    share = len(blocks) / _block_count(file.size) if blocks else 1
    if share < 1 and may_be_split(file, options) and is_plain(file, options):
        for start in (block * _BLOCK_BYTES for block in blocks):
            yield from _excerpts(read_piece(Piece(file, (start, min(start + _BLOCK_BYTES, file.size))), options))
        return
    read = 0
    for excerpt in _excerpts(read_piece(Piece(file), options)):
        if excerpt.rank < share:  # Thinned to what its blocks would have given.
            yield excerpt._replace(rank=excerpt.rank / share)
        if (read := read + len(excerpt.text)) > _MOST_CHARS_READ:
            return


def _excerpts(records: Iterable[Record]) -> Iterator[Excerpt]:
    for text in (record.text for record in records if isinstance(record, Document)):
        document, start = _hash(text.encode(errors="replace")), 0
        while start < len(text):
            stop = _cut(text, start)
            rank = _hash(f"{document} {start}".encode()) if start else document
            yield Excerpt(rank, document, start, text[start:stop], len(text))
            start = stop


def _cut(text: str, start: int) -> int:
    """Where the excerpt that starts there ends: after a sentence, if one ends in its second half."""
    if (stop := start + _EXCERPT_CHARS) >= len(text):
        return len(text)
    return next((at + 1 for end in (". ", "\n", " ") if (at := text.rfind(end, (start + stop) // 2, stop)) >= 0), stop)


def _lowest(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    """Those of lowest rank that fill the sample. A repeated document counts once."""
    kept: list[Excerpt] = []
    ceiling, size = 1.0, 0
    for excerpt in excerpts:
        if excerpt.rank <= ceiling:
            kept.append(excerpt)
            if (size := size + len(excerpt.text)) > 2 * SAMPLE_CHARS:
                kept, size = _trim(kept)
                ceiling = kept[-1].rank if size >= SAMPLE_CHARS else ceiling
    return _trim(kept)[0]


def _trim(excerpts: list[Excerpt]) -> tuple[list[Excerpt], int]:
    kept: dict[tuple[float, int], Excerpt] = {}
    size = 0
    for excerpt in sorted(excerpts):
        if size < SAMPLE_CHARS and kept.setdefault((excerpt.document, excerpt.start), excerpt) is excerpt:
            size += len(excerpt.text)
    return list(kept.values()), size
