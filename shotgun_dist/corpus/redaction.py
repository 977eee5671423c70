"""Keeping credentials out of messages and of the output."""

import hashlib
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

_SECRET_NAME = re.compile("key|secret|token|password|credential|connection_string|authorization", re.IGNORECASE)
_SECRET_IN_URL = re.compile(
    r"""
    (?<=://) [^/?\s:\[]* : (?!\d+[/?]) [^@\s]* @ ([^/?\s]*@)?  # A user and a password, but not a host and a port.
    | ((?<=http://) | (?<=https://)) [^/?\s]* @  # A token as the user. In Azure's URLs, a container stands there.
    | \? [^\s/=]+ = \S*  # A query.
    | \? [\w.%~-]{16,}  # A query that is only a token.
    """,
    re.VERBOSE,
)
# The parameters with which S3, CloudFront, Google Cloud Storage and Azure sign a URL.
_SIGNATURE = re.compile("x-amz-.*|x-goog-.*|signature|sig", re.IGNORECASE)
_BESIDE_A_SIGNATURE = re.compile(
    "awsaccesskeyid|googleaccessid|expires|policy|key-pair-id|s(v|s|r|rt|p|t|e|i|ip|pr|dd|k[a-z]+)", re.IGNORECASE
)


def shown_url(url: str) -> str:
    """The URL without its user, password or query, which may hold a token.

    A digest stands for the query, so that `?page=1` and `?page=2` differ. A URL that is signed anew keeps its name.
    """
    query = parse_qsl(url.partition("?")[2], keep_blank_values=True)
    if any(_SIGNATURE.fullmatch(name) for name, _ in query):
        query = [
            pair for pair in query if not (_SIGNATURE.fullmatch(pair[0]) or _BESIDE_A_SIGNATURE.fullmatch(pair[0]))
        ]
    bare = _SECRET_IN_URL.sub("", url.partition("?")[0])
    return f"{bare}#{hashlib.sha256(repr(query).encode()).hexdigest()[:12]}" if query else bare


def redact(message: str, options: Mapping[str, Any]) -> str:
    """A library's message, less the secrets among the storage options and the environment, and those in URLs."""
    provided = {name: value for name, value in os.environ.items() if name.startswith(("AWS_", "AZURE_"))}
    for name, value in {**provided, **options}.items():
        if isinstance(value, Mapping):
            message = redact(message, value)
        elif isinstance(value, str) and len(value) > 3 and _SECRET_NAME.search(name):
            message = message.replace(value, "***")
    return _SECRET_IN_URL.sub("", message)
