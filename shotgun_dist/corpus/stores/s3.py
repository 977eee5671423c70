"""S3, also under a policy that allows only a prefix. There S3 answers 403, not 404, for a key that is absent."""

from contextlib import suppress
from typing import Any

from s3fs import S3FileSystem


class FileSystem(S3FileSystem):
    async def _info(self, path: str, *arguments: Any, **options: Any) -> dict[str, Any]:
        try:
            return await super()._info(path, *arguments, **options)
        except PermissionError:
            bucket, key, _ = self.split_path(path)
            if not (key := key.rstrip("/")):
                raise
            if await self._first_key(bucket, f"{key}/"):
                return {"name": f"{bucket}/{key}", "type": "directory", "size": 0}
            first = None
            with suppress(PermissionError):  # The allowed prefix itself can be listed only with its slash.
                first = await self._first_key(bucket, key)
            if first != key:
                raise FileNotFoundError(path) from None
        return await super()._info(path, *arguments, **options)  # It is forbidden, or another job just wrote it.

    async def _cat_file(self, path: str, *arguments: Any, **options: Any) -> bytes:
        try:
            return await super()._cat_file(path, *arguments, **options)
        except PermissionError:
            await self._info(path)  # Raises FileNotFoundError if that is the cause.
        return await super()._cat_file(path, *arguments, **options)

    async def _first_key(self, bucket: str, prefix: str) -> str | None:
        listing = await self._call_s3("list_objects_v2", self.kwargs, Bucket=bucket, Prefix=prefix, MaxKeys=1)
        return next((entry["Key"] for entry in listing.get("Contents", [])), None)
