"""How the input is to be read. Light to import: the command line's help uses it."""

from collections.abc import Sequence
from dataclasses import dataclass

from shotgun_dist.errors import UsageError
from shotgun_dist.options import check_values, option

FORMATS = ("jsonl", "json", "parquet", "csv", "tsv", "text", "lines", "html", "wet", "conllu")
QUOTINGS = ("standard", "backslash", "none")


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """Everything besides the files that decides which documents a job has."""

    text_field: str = option(
        "text", "the field, column or dotted path with the text (default: text)", default="text", metavar="F"
    )
    id_field: str | None = option("text", "the same for the id (default: id, if present)", metavar="F")
    keep_columns: Sequence[str] = option("names", "copy these into _documents", default=(), metavar="A,B")
    format: str | None = option(
        "text", "ignore extensions; `text` is a document per file, `lines` one per line", choices=FORMATS
    )
    encoding: str = option(
        "text", "such as cp1252 (default: utf-8, or UTF-16 with its mark)", default="utf-8", metavar="E"
    )
    no_header: bool = option("switch", "the table has no header; columns are named 1, 2, ...", default=False)
    quoting: str | None = option(
        "text", "how a table's cells are quoted; needed only where a file can be read in two ways", choices=QUOTINGS
    )
    records: str | None = option("text", "dotted path to the array of records in a JSON file", metavar="PATH")
    limit: int | None = option("integer", "annotate only the first N documents", metavar="N", least=1)

    def __post_init__(self) -> None:
        check_values(self)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise UsageError(f"unknown --encoding {self.encoding!r}. Give a name such as cp1252 or utf-16.") from None
