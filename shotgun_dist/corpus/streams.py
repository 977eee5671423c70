"""Streams of bytes: a file whose storage may fail, what a compressed one unpacks to, and its text as UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, Generic, Self, TypeVar

import webencodings

from shotgun_dist.errors import ShotgunError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 2**16
_GZIP_MAGIC, _PARQUET_MAGIC = b"\x1f\x8b\x08", b"PAR1"
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    # Public dumps are often made with `zstd --long=31`.
    "zstd": partial(zstd.ZstdDecompressor, options={zstd.DecompressionParameter.window_log_max: 31}),
}
# What cannot be decoded becomes a byte that UTF-8 never has, so that only its record is rejected.
_MARK_ERRORS = "shotgun_dist.mark"
codecs.register_error(_MARK_ERRORS, lambda error: ("\udcff", error.end))

Stream = io.BufferedReader
Guard = Callable[[], AbstractContextManager[None]]
Item = TypeVar("Item")


def guarded(file: Any, guard: Guard) -> Stream:
    """The file, with each read made inside `guard()`."""
    return io.BufferedReader(_GuardedFile(file, guard), CHUNK_BYTES)


def chunks(stream: Any) -> Iterator[bytes]:
    """The bytes as they arrive: a pipe is not waited on for more."""
    return iter(partial(stream.read1, CHUNK_BYTES), b"")


def from_chunks(pieces: Iterable[bytes]) -> Stream:
    return io.BufferedReader(_ChunkedFile(iter(pieces)), CHUNK_BYTES)


def decompressed(stream: Stream, compression: str | None) -> Stream:
    """The stream itself unless it is compressed.

    Two kinds of file belie their names: an object that is stored with `Content-Encoding: gzip`, and `x.parquet.gzip`,
    which is compressed only inside.
    """
    start = stream.peek(len(_PARQUET_MAGIC))
    if start.startswith(_PARQUET_MAGIC):
        return stream
    if compression == "gzip" or start.startswith(_GZIP_MAGIC):
        return from_chunks(chunks(gzip.open(stream)))
    return from_chunks(_unpack(stream, _DECOMPRESSORS[compression])) if compression else stream


def _unpack(stream: Stream, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """`lzma.open` and `bz2.open` take padding or damage after the first member for the end of the file."""
    decompressor = None
    for data in chunks(stream):
        while data := data if decompressor else data.lstrip(b"\0"):
            decompressor = decompressor or new_decompressor()
            yield decompressor.decompress(data, CHUNK_BYTES)
            while not (decompressor.eof or decompressor.needs_input):
                yield decompressor.decompress(b"", CHUNK_BYTES)
            if not decompressor.eof:
                break
            data, decompressor = decompressor.unused_data, None
    if decompressor:
        raise EOFError("the compressed data ends too soon")


def is_utf8_name(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def as_utf8(stream: Stream, encoding: str) -> Stream:
    """The stream itself if it is UTF-8 already. A byte-order mark overrules `encoding`."""
    codec = codecs.lookup(encoding)
    if not codec.name.startswith("utf-32"):  # Its mark begins like that of UTF-16.
        fallback = webencodings.Encoding(codec.name, codec)
        _, marked = webencodings.decode(stream.peek(3)[:3], fallback, "replace")
        if is_utf8_name(marked.name):
            return stream
        if marked is not fallback:
            codec = codecs.lookup("utf-16")
    texts = codecs.iterdecode(chunks(stream), codec.name, _MARK_ERRORS)
    return from_chunks(text.encode(errors="surrogateescape") for text in texts)


@contextmanager
def seekable(stream: Stream) -> Iterator[Stream]:
    """The stream itself, or a temporary copy on the disk if it can be read only once."""
    if stream.seekable():
        yield stream
        return
    with _temporary_space():
        copy = tempfile.TemporaryFile()  # noqa: SIM115
    with copy:
        for chunk in chunks(stream):
            with _temporary_space():
                copy.write(chunk)
                copy.flush()
        copy.seek(0)
        yield guarded(copy, _temporary_space)


@contextmanager
def _temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ShotgunError(f"cannot unpack into a temporary file ({error}). Free some space, or set TMPDIR.") from None


class UpToDamage(Generic[Item]):
    """Ends quietly at damage, so that a reader that looks ahead can first hand out the records that it holds.

    As a context, it raises the damage at the end, in place of any error that the missing items caused.
    """

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = items
        self._damage: Exception | None = None

    def __iter__(self) -> Iterator[Item]:
        try:
            yield from self._items
        except (ShotgunError, MemoryError):
            raise
        except Exception as error:
            self._damage = error

    @property
    def damaged(self) -> bool:
        return self._damage is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._damage and isinstance(error, Exception | None):  # Not for a generator that is closed early.
            raise self._damage


class _GuardedFile(io.RawIOBase):
    """Lets readers tell a failing store from a damaged file, though decompressors raise OSError for both."""

    def __init__(self, file: Any, guard: Guard) -> None:
        self._file, self._guard = file, guard

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._guard():
            return self._file.readinto(buffer)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()


class _ChunkedFile(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
