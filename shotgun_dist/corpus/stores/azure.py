"""Azure Blob Storage, where tools mark a folder by an empty blob of its name, with or without a slash."""

from typing import Any

from adlfs import AzureBlobFileSystem
from azure.core.exceptions import ResourceNotFoundError
from fsspec.spec import AbstractBufferedFile


class FileSystem(AzureBlobFileSystem):
    async def _info(self, path: str, *arguments: Any, **options: Any) -> dict[str, Any]:
        return await self._corrected(await super()._info(path, *arguments, **options))

    async def _isfile(self, path: str) -> bool:
        return await super()._isfile(path) and (await self._info(path))["type"] == "file"

    async def _find(self, path: str, withdirs: bool = False, detail: bool = False, **options: Any) -> Any:
        if await self._isfile(path):
            found = {path: await self._info(path)}
        else:
            listed = await super()._find(path, withdirs=withdirs, detail=True, **options)
            found = {name: await self._corrected(info) for name, info in listed.items()}
        found = {name: info for name, info in found.items() if withdirs or info["type"] == "file"}
        return found if detail else list(found)

    async def _ls(self, path: str, detail: bool = False, **options: Any) -> Any:
        """For a folder with a marker, adlfs lists only the marker."""
        container, name, _ = self.split_path(path)
        if detail or not name:
            return await super()._ls(path, detail, **options)
        async with self.service_client.get_container_client(container) as client:
            try:
                return [f"{container}/{blob.name}" async for blob in client.walk_blobs(f"{name.rstrip('/')}/")]
            except ResourceNotFoundError:
                raise FileNotFoundError(path) from None

    async def _corrected(self, info: dict[str, Any]) -> dict[str, Any]:
        if info["type"] == "file" and not info["size"]:
            container, name, _ = self.split_path(info["name"])
            async with self.service_client.get_container_client(container) as client:
                async for _ in client.list_blobs(name_starts_with=f"{name}/", results_per_page=1):
                    return {**info, "type": "directory"}
        return info

    async def _cat_file(self, path: str, start: int | None = None, end: int | None = None, **options: Any) -> bytes:
        """adlfs does not pass `decompress` on."""
        container, name, version = self.split_path(path)
        length = None if end is None else end - (start := start or 0)
        async with self.service_client.get_blob_client(container, name) as blob:
            try:
                download = await blob.download_blob(start, length, version_id=version, decompress=False)
            except ResourceNotFoundError:
                raise FileNotFoundError(path) from None
            return await download.readall()

    def _open(self, path: str, mode: str = "rb", block_size: int | None = None, **options: Any) -> Any:
        if mode == "rb":
            return AbstractBufferedFile(self, path, block_size=block_size)  # It reads through `cat_file`.
        return super()._open(path, mode, block_size, **options)
