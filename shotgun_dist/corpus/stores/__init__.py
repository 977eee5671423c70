"""fsspec's file systems, corrected where a store differs from what `storage.py` relies on:

- A file reads as the bytes that are stored, as many as its listed size.
- What is absent raises FileNotFoundError, and nothing else does.
- A folder is never a file.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import fsspec

EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "az": "azure", "abfs": "azure", "abfss": "azure"}
WEB = ("http", "https")
_MODULES = EXTRAS | dict.fromkeys(WEB, "web")


def file_system(scheme: str, url: str, options: Mapping[str, Any]) -> tuple[fsspec.AbstractFileSystem, str]:
    """Like `fsspec.url_to_fs`. Only now is the store's library imported, which may raise ImportError."""
    if scheme not in _MODULES:
        return fsspec.url_to_fs(url, **options)
    kind = import_module(f"{__name__}.{_MODULES[scheme]}").FileSystem
    return kind(**{**kind._get_kwargs_from_urls(url), **options}), kind._strip_protocol(url)
