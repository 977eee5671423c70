"""Google Cloud Storage, where gcsfs unpacks an object that has a Content-Encoding, and cuts it at its listed size."""

from typing import Any

from fsspec.spec import AbstractBufferedFile
from gcsfs import GCSFileSystem


class FileSystem(GCSFileSystem):
    def _open(self, path: str, mode: str = "rb", block_size: int | None = None, **options: Any) -> Any:
        # gcsfs's default reads ever further ahead, past the end of a shard.
        file = super()._open(path, mode, block_size, **{**options, "cache_type": "readahead"})
        if mode != "rb" or not file.details.get("contentEncoding"):
            return file
        with file:
            return AbstractBufferedFile(self._without_unpacking(), path, block_size=block_size, size=file.size)

    def _without_unpacking(self) -> "FileSystem":
        """A client that accepts gzip gets the stored bytes, in ranges too. It is aiohttp that would unpack them."""
        return FileSystem(
            **{**self.storage_options, "session_kwargs": {**self.session_kwargs, "auto_decompress": False}}
        )
