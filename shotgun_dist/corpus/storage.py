"""Paths on a disk or in a bucket. Every fault of the storage leaves here as a StorageError, free of credentials."""

import errno
import glob
import io
import os
import posixpath
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from shotgun_dist.corpus.streams import guarded
from shotgun_dist.errors import ShotgunError, UsageError

EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "az": "azure", "abfs": "azure", "abfss": "azure"}
TEMPORARY_SUFFIX = ".tmp"
_DISK = LocalFileSystem()
_REMOTE_BLOCK_BYTES = 2**20  # The libraries read up to 50 MB ahead, many times a shard.
_SECRET_NAME = re.compile("key|secret|token|password|credential|connection_string", re.IGNORECASE)
_SECRET_IN_URL = re.compile(r"(?<=://)[^/@\s]*:[^@\s]*@|\?[^\s/=]+=\S*")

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
        shown = _SECRET_IN_URL.sub("", url)
        if scheme in EXTRAS and re.match(r"\w+://[^/]*:", url):
            raise UsageError("a bucket's URL holds a password or a port. Give it with --storage-option.")
        try:
            fs, path = fsspec.url_to_fs(url, **(options or {}))
            return cls(fs, path, scheme)
        except ImportError as error:
            remedy = f"Install shotgun-dist with its [{EXTRAS[scheme]}] extra" if scheme in EXTRAS else error
            raise UsageError(f"{shown} needs a library that is not installed. {remedy}.") from None
        except (ValueError, TypeError) as error:
            cause = _redact(str(error), options or {})
            raise UsageError(f"cannot open {shown}: {cause}. Check the URL and --storage-option.") from None

    @property
    def is_local(self) -> bool:
        return not self.scheme

    @property
    def name(self) -> str:
        """The path or URL as messages and the output show it."""
        if self.is_local:
            return self.path.encode(errors="backslashreplace").decode()
        return _SECRET_IN_URL.sub("", self.path) if "://" in self.path else f"{self.scheme}://{self.path}"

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
        with self.guard("read"), suppress(FileNotFoundError, NotADirectoryError):
            return self.fs.info(self.path)
        return None

    def find(self) -> dict[str, Info]:
        """Every file below this folder, by its path."""
        with self.guard("list"), suppress(FileNotFoundError):
            if self.is_local:
                return {path: _local_info(path) for path in _walk(self.path)}
            return self.fs.find(self.path, detail=True)
        return {}

    def glob(self, pattern: str) -> dict[str, Info]:
        with self.guard("list"), suppress(FileNotFoundError):
            found = self.fs.glob(f"{glob.escape(self.path.rstrip('/'))}/{pattern}", detail=True)
            return {path: _local_info(path) for path in found} if self.is_local else found
        return {}

    def children(self) -> list[str]:
        with self.guard("list"), suppress(FileNotFoundError):
            paths = (path.rstrip("/") for path in self.fs.ls(self.path, detail=False))
            return sorted(path.rpartition("/")[2] for path in paths if path != self.path.rstrip("/"))
        return []

    def read(self) -> bytes | None:
        with self.guard("read"), suppress(FileNotFoundError):
            return self.fs.cat_file(self.path)
        return None

    def open(self) -> io.BufferedReader:
        with self.guard("read"):
            file = io.FileIO(self.path) if self.is_local else self.fs.open(self.path, block_size=_REMOTE_BLOCK_BYTES)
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

    @contextmanager
    def guard(self, action: str) -> Iterator[None]:
        """Run a call to the storage, never on a cached listing, and put its failure in the user's terms."""
        self.fs.invalidate_cache()
        try:
            yield
        except Exception as error:
            kind, remedy = self._diagnose(error)
            cause = _redact(getattr(error, "strerror", None) or str(error) or repr(error), self.fs.storage_options)
            raise kind(f"cannot {action} {self.name}: {' '.join(cause.split()).rstrip('.')}. {remedy}") from None

    def _diagnose(self, error: Exception) -> tuple[type[StorageError], str]:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return StorageError, "Free some space, then run the same command to resume."
        if self.is_local:
            return StorageError, "Check the path and its permissions."
        lasting = isinstance(error, FileNotFoundError | PermissionError | ValueError | TypeError)
        if lasting or re.search("Credential|Authentication|Profile|Validation", type(error).__name__):
            return StorageError, "Check the bucket's name, your credentials and --storage-option."
        return PassingFault, "Check the connection, then run the same command to resume."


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


def _redact(message: str, options: Mapping[str, Any]) -> str:
    provided = {name: value for name, value in os.environ.items() if name.startswith(("AWS_", "AZURE_"))}
    for name, value in {**provided, **options}.items():
        if isinstance(value, Mapping):
            message = _redact(message, value)
        elif isinstance(value, str) and len(value) > 3 and _SECRET_NAME.search(name):
            message = message.replace(value, "***")
    return _SECRET_IN_URL.sub("", message)
