"""What readers yield: a document, or the reason why a record or a file is not one."""

from typing import TYPE_CHECKING, NamedTuple

from shotgun_dist.settings import MAX_DOCUMENT_CHARS

if TYPE_CHECKING:
    from shotgun_dist.text import Segmentation

MAX_RECORD_BYTES = 2**27  # Room for the longest document in JSON, even with every character escaped.
TOO_LONG = f"the record is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters. Split it"


class Document(NamedTuple):
    source: str
    position: int
    id: str | None
    text: str
    kept: tuple[str | None, ...]
    segmentation: "Segmentation | None" = None  # For a document that brings its own tokens.
    original: str | None = None  # Such a document's lines in its file. Shards leave them out.
    null_columns: tuple[str, ...] = ()  # The kept columns that the record has as nulls, as opposed to lacking them.

    @property
    def doc_id(self) -> str:
        return f"{self.source}:{self.position}" if self.id is None else self.id


class Rejection(NamedTuple):
    source: str
    position: int
    cause: str
    needs_option: bool = False
    rest_lost: bool = False  # More than one record may be lost: the file from here on, or a part of it.

    def __str__(self) -> str:
        return f"{self.source}, position {self.position}: {self.cause}."


class PassedOver(NamedTuple):
    """A file in an archive that is not input."""

    source: str
    reason: str


Record = Document | Rejection | PassedOver


class BadRecord(Exception):
    """The record cannot become a document. The message is the cause.

    A format yields it in place of the record and goes on, or raises it if the rest of the file is lost too.
    """


class Unclear(BadRecord):
    """The record may be sound, but only an option can say how to read it."""


class LostRecords(BadRecord):
    """Several records are lost together, though the file goes on after them."""


def reject(source: str, position: int, error: BadRecord, rest_lost: bool = False) -> Rejection:
    cause = " ".join(str(error).encode(errors="replace").decode().splitlines())
    return Rejection(source, position, cause, isinstance(error, Unclear), rest_lost or isinstance(error, LostRecords))
