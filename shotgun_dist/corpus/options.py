"""How the input is to be read. Light to import: the command line's help uses it."""

from collections.abc import Sequence
from dataclasses import dataclass

from shotgun_dist.errors import UsageError

FORMATS = ("jsonl", "json", "parquet", "csv", "tsv", "text", "lines")
QUOTINGS = ("standard", "backslash", "none")


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """Everything besides the files that decides which documents a job has."""

    format: str | None = None  # None goes by each file's extension.
    encoding: str = "utf-8"
    text_field: str = "text"
    id_field: str | None = None  # None takes `id` where there is one.
    keep_columns: Sequence[str] = ()
    limit: int | None = None
    no_header: bool = False  # A table's columns are then named by number, from 1.
    quoting: str | None = None  # None reads a table in the one way that fits it.
    records: str | None = None  # The dotted path to the array of records in a JSON file.

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise UsageError(f"unknown --format {self.format!r}. Choose one of {', '.join(FORMATS)}.")
        if self.quoting not in (None, *QUOTINGS):
            raise UsageError(f"unknown --quoting {self.quoting!r}. Choose one of {', '.join(QUOTINGS)}.")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise UsageError(f"unknown --encoding {self.encoding!r}. Give a name such as cp1252 or utf-16.") from None
        require_count("--limit", self.limit)
        names = self.keep_columns.split(",") if isinstance(self.keep_columns, str) else self.keep_columns
        object.__setattr__(self, "keep_columns", tuple(dict.fromkeys(name.strip() for name in names if name.strip())))


def require_count(option: str, value: int | None, least: int = 1) -> None:
    if value is not None and not (isinstance(value, int) and value >= least):
        raise UsageError(f"{option} is {value!r}. Give a whole number of at least {least}.")
