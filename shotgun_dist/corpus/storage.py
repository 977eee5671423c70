"""Paths on a disk or in a bucket. Every fault of the storage leaves here as a StorageError, free of credentials."""

import errno
import glob
import io
import os
import posixpath
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, BinaryIO

import fsspec
from fsspec.implementations.local import LocalFileSystem

from shotgun_dist.corpus.redaction import redact, shown_url
from shotgun_dist.corpus.stores import EXTRAS, WEB, file_system
from shotgun_dist.corpus.streams import guarded
from shotgun_dist.errors import ShotgunError, UsageError

TEMPORARY_SUFFIX = ".tmp"
_DISK = LocalFileSystem()
_REMOTE_BLOCK_BYTES = 2**20  # The libraries read up to 50 MB ahead, many times a shard.
_TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# Listings of hf:// are costly and rationed, and a file's details come from its folder's listing.
_KEEP_LISTINGS = ("hf",)

Info = dict[str, Any]


class StorageError(ShotgunError):
    """The disk or bucket failed, as opposed to a file's content being bad."""


class PassingFault(StorageError):
    """A fault of the network, which a later attempt may not meet."""


@dataclass(frozen=True, slots=True)
class Location:
    fs: fsspec.AbstractFileSystem
    path: str
    scheme: str = ""

    @classmethod
    def parse(cls, url: str | os.PathLike[str], options: Mapping[str, Any] | None = None) -> "Location":
        url = os.fspath(url)
        scheme = url.partition("://")[0] if "://" in url else "file"
        if not url:
            raise UsageError("a path is empty. Name a file, a folder or a bucket.")
        if scheme == "file":
            return cls(_DISK, os.path.normpath(_DISK._strip_protocol(url)))
        shown = shown_url(url)
        if scheme in EXTRAS and re.match(r"\w+://[^/]*:", url):
            raise UsageError("a bucket's URL holds a password or a port. Give it with --storage-option.")
        try:
            fs, path = file_system(scheme, url, options or {})
            fs.invalidate_cache()  # fsspec hands out the instance that an earlier job used.
            return cls(fs, path, scheme)
        except ImportError as error:
            remedy = f"Install shotgun-dist with its [{EXTRAS[scheme]}] extra" if scheme in EXTRAS else error
            raise UsageError(f"{shown} needs a library that is not installed. {remedy}.") from None
        except (ValueError, TypeError) as error:
            cause = redact(str(error), options or {})
            raise UsageError(f"cannot open {shown}: {cause}. Check the URL and --storage-option.") from None

    @property
    def is_local(self) -> bool:
        return not self.scheme

    @property
    def name(self) -> str:
        """The path or URL as messages and the output show it."""
        if self.is_local:
            return self.path.encode(errors="backslashreplace").decode()
        return shown_url(self.path) if "://" in self.path else f"{self.scheme}://{self.path}"

    @property
    def identity(self) -> str:
        """Equal for two paths that lead to one file."""
        return os.path.realpath(self.path) if self.is_local else self.name

    @property
    def parent(self) -> "Location":
        return self.at(posixpath.dirname(self.path))

    def at(self, path: str) -> "Location":
        return Location(self.fs, path, self.scheme)

    def __truediv__(self, name: str) -> "Location":
        return self.at(f"{self.path.rstrip('/')}/{name}")

    def __repr__(self) -> str:
        return self.name

    def info(self) -> Info | None:
        with self._afresh("read"), suppress(FileNotFoundError, NotADirectoryError):
            return self.fs.info(self.path)
        return None

    def find(self) -> dict[str, Info]:
        """Every file below this folder, by its path."""
        with self._afresh("list"), suppress(FileNotFoundError):
            if self.is_local:
                return {path: _local_info(path) for path in _walk(self.path)}
            return self.fs.find(self.path, detail=True)
        return {}

    def glob(self, pattern: str) -> dict[str, Info]:
        with self._afresh("list"), suppress(FileNotFoundError):
            found = self.fs.glob(f"{glob.escape(self.path.rstrip('/'))}/{pattern}", detail=True)
            return {path: _local_info(path) for path in found} if self.is_local else found
        return {}

    def children(self) -> list[str]:
        with self._afresh("list"), suppress(FileNotFoundError):
            paths = (path.rstrip("/") for path in self.fs.ls(self.path, detail=False))
            return sorted({path.rpartition("/")[2] for path in paths if path != self.path.rstrip("/")})
        return []

    def read(self) -> bytes | None:
        with self._afresh("read"), suppress(FileNotFoundError):
            return self.fs.cat_file(self.path)
        return None

    def open(self, read_ahead: bool = True) -> io.BufferedReader:
        """The bytes as they are stored, whatever the Content-Encoding."""
        block = _REMOTE_BLOCK_BYTES if read_ahead else 1  # 0 would ask some stores for a stream that cannot seek.
        with self._afresh("read"):
            file = io.FileIO(self.path) if self.is_local else self.fs.open(self.path, block_size=block)
        return guarded(file, lambda: self.guard("read"))

    def write(self, data: bytes, staging: "Location") -> None:
        """Publish a file whole or not at all. On a disk it grows in the folder `staging`."""
        with self.guard("write"):
            if not self.is_local:
                # One call: a file object would publish what it holds even when an exception closes it.
                self.fs.pipe_file(self.path, data)
                return
            with self._staged(data, staging) as temporary:
                temporary.replace(self.path)

    @contextmanager
    def writing(self, staging: "Location | None" = None) -> Iterator[BinaryIO]:
        """A file to write as a stream. It is published when the block ends, unless by an error."""
        folder = Path(staging.path) if staging else Path(self.path).parent
        folder = folder if self.is_local else Path(tempfile.gettempdir())
        temporary = folder / f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}"
        with self.guard("write"):
            folder.mkdir(parents=True, exist_ok=True)
            temporary.touch(0o666 if self.is_local else 0o600, exist_ok=False)
        try:
            with temporary.open("wb") as file:
                if self.is_local:
                    with suppress(OSError):  # There may be no such file yet, or the disk may have no modes.
                        shutil.copymode(self.path, temporary)  # What replaces a private file stays private.
                yield file
                with self.guard("write"):
                    file.flush()
                    os.fsync(file.fileno())
            with self.guard("write"):
                if self.is_local:
                    temporary.replace(self.path)
                else:
                    self.fs.put_file(str(temporary), self.path)
        finally:
            temporary.unlink(missing_ok=True)

    def create(self, data: bytes, staging: "Location") -> bytes:
        """Publish a file unless it exists, and return the content of whichever writer came first."""
        try:
            with self.guard("write"):
                if self.is_local:
                    self._link(data, staging)
                else:
                    self.fs.pipe_file(self.path, data, mode="create")
        except StorageError:  # Each store has its own way to say that the file exists.
            if (first := self.read()) is None:
                raise
            return first
        return data

    def remove(self) -> None:
        with self.guard("delete"), suppress(FileNotFoundError):
            self.fs.rm_file(self.path)

    def _link(self, data: bytes, staging: "Location") -> None:
        with self._staged(data, staging) as temporary:
            try:
                os.link(temporary, self.path)
            except FileNotFoundError:
                raise
            except OSError:  # exFAT and some network disks have no hard links.
                Path(self.path).touch(exist_ok=False)
                temporary.replace(self.path)

    @contextmanager
    def _staged(self, data: bytes, staging: "Location") -> Iterator[Path]:
        target, temporary = Path(self.path), Path(staging.path, uuid.uuid4().hex + TEMPORARY_SUFFIX)
        for folder in (target.parent, temporary.parent):
            folder.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())  # Or a power cut could leave an empty file under the final name.
            yield temporary
        except FileNotFoundError:  # A twin job published the same file, finished, and swept the staging folder.
            if not target.exists():
                raise
        finally:
            temporary.unlink(missing_ok=True)

    def _afresh(self, action: str) -> AbstractContextManager[None]:
        """`guard`, for a call that a cached listing could answer. That would miss what other processes wrote."""
        if action == "list" or self.scheme not in _KEEP_LISTINGS:
            self.fs.invalidate_cache()
        return self.guard(action)

    @contextmanager
    def guard(self, action: str) -> Iterator[None]:
        """Run a call to the storage, and put its failure in the user's terms."""
        try:
            yield
        except Exception as error:
            kind, remedy = self._diagnose(error)
            cause = redact(getattr(error, "strerror", None) or str(error) or repr(error), self.fs.storage_options)
            raise kind(f"cannot {action} {self.name}: {' '.join(cause.split()).rstrip('.')}. {remedy}") from None

    def _diagnose(self, error: Exception) -> tuple[type[StorageError], str]:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return StorageError, "Free some space, then run the same command to resume."
        if self.is_local:
            return StorageError, "Check the path and its permissions."
        if _is_lasting(error):
            place = "the URL" if self.scheme in WEB else "the bucket's name"
            return StorageError, f"Check {place}, your credentials and --storage-option."
        return PassingFault, "Check the connection, then run the same command to resume."


def _is_lasting(error: Exception) -> bool:
    """Whether the store refused, rather than failed. Each library has its own errors, and place for HTTP's status."""
    for holder in (error, getattr(error, "response", None)):
        for name in ("status", "status_code", "code"):
            if isinstance(status := getattr(holder, name, None), int) and status >= HTTPStatus.BAD_REQUEST:
                return status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _TRY_LATER
    return (
        isinstance(error, FileNotFoundError | PermissionError | ValueError | TypeError)
        or bool(re.search("Credential|Authentication|Refresh|Profile|Validation", type(error).__name__))
        or str(error).startswith("Forbidden")  # gcsfs's 403 is a plain OSError.
    )


def _walk(folder: str, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """fsspec's walk skips links and unreadable folders without a word, and would list all of a `.git` or `.venv`."""
    if (real := os.path.realpath(folder)) not in above:
        with os.scandir(folder) as entries:
            visible = [entry for entry in entries if not entry.name.startswith(".")]
        for entry in visible:
            yield from _walk(entry.path, above | {real}) if entry.is_dir() else [entry.path]


def _local_info(path: str) -> Info:
    try:
        return _DISK.info(path)
    except FileNotFoundError:  # A broken link.
        return {"type": "other"}
