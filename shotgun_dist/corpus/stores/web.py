"""Files on a web server."""

from http import HTTPStatus
from typing import Any

from fsspec.implementations.http import HTTPFileSystem


class FileSystem(HTTPFileSystem):
    def __init__(self, headers: dict[str, str] | None = None, **options: Any) -> None:
        # Or a server may compress as it sends, and count a range in the compressed bytes.
        super().__init__(headers={"Accept-Encoding": "identity", **(headers or {})}, **options)

    async def _info(self, url: str, **options: Any) -> dict[str, Any]:
        try:
            info = await super()._info(url, **options)
        except FileNotFoundError as error:  # fsspec's word for every failure.
            if error.__cause__ and getattr(error.__cause__, "status", 0) not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
                raise error.__cause__ from None
            raise
        if info["size"] is None and info.get("mimetype") != "text/html":
            raise ValueError("the server does not tell its size, so it must be downloaded first")
        return info
