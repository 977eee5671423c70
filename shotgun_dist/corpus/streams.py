"""Streams of bytes: a file whose storage may fail, and what a compressed one unpacks to."""

import bz2
import gzip
import io
import lzma
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BUFFER_BYTES = 2**16
_DECOMPRESSORS: dict[str | None, Callable[[Any], Any]] = {
    None: lambda file: file,
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    # Public dumps are often made with `zstd --long=31`.
    "zstd": lambda file: zstd.open(file, options={zstd.DecompressionParameter.window_log_max: 31}),
}

Guard = Callable[[], AbstractContextManager[None]]


def guarded(file: Any, guard: Guard) -> io.BufferedReader:
    """The file, with each read made inside `guard()`."""
    return io.BufferedReader(_GuardedFile(file, guard), BUFFER_BYTES)


def decompressed(stream: io.BufferedReader, compression: str | None) -> io.BufferedReader:
    return _DECOMPRESSORS[compression](stream)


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
