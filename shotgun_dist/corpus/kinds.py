"""What a file's name says: its format, and whether it belongs to the corpus around it."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from shotgun_dist.corpus.options import InputOptions

ARCHIVES = ("zip", "tar")
MEMBER_MARK = "::"  # A file in an archive is named ARCHIVE::PATH.
UNKNOWN = "its extension names no format (--format gives one)"

_MAIN_FORMATS = {name: name for name in ("jsonl", "json", "parquet", "csv", "tsv", "text")} | {
    "ndjson": "jsonl",
    "jsonlines": "jsonl",
    "pq": "parquet",
    "tab": "tsv",
    "txt": "text",
}
_OTHER_FORMATS = {name: name for name in ("html", "wet", "conllu")} | {
    "htm": "html",
    "xhtml": "html",
    "md": "text",
    "markdown": "text",
}
_COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd", "bz2": "bz2", "xz": "xz"}
_SHORT_FOR = {"tgz": "tar.gz", "tbz": "tar.bz2", "tbz2": "tar.bz2", "txz": "tar.xz", "tzst": "tar.zst"}
_INNER_CODEC = re.compile(r"(?<=\.parquet)\.(snappy|lz4|br|brotli)$")
_ABOUT_A_CORPUS = re.compile(
    r"(readme([._-].*)?|licen[cs]e|copying|changelog|contributing|citation|notice)\.(md|markdown|txt|html?)"
)
_SCRATCH = re.compile(
    r"(^|/)(_temporary|_tmp\.[^/]*|_scratchdir[^/]*|_impala_insert_staging|_spark_metadata|__magic[^/]*|__macosx"
    r"|_logs|_success|_(common_)?metadata|_(committed|started)_[^/]*|[^/]*(_\$folder\$|\._copying_))(/|$)",
    re.IGNORECASE,
)


class Rank(IntEnum):
    """Of the files in a folder or an archive, only those of the best rank are the corpus."""

    MAIN = 0  # Text, JSON and tables.
    OTHER = 1  # Formats that also lie beside a corpus without being part of it.
    ASIDE = 2  # Files whose very names say that they do.


class Kind(NamedTuple):
    format: str  # One of FORMATS or ARCHIVES.
    compression: str | None
    rank: Rank


def kind_of(path: str, options: InputOptions) -> Kind | None:
    """None if nothing tells the file's format."""
    name = path.rpartition("/")[2].lower()
    if "://" in path:
        name = re.sub(r"#[0-9a-f]+$", "", name)  # Stands for the URL's query.
    stem, dot, last = _INNER_CODEC.sub("", name).rpartition(".")
    extensions = ["", "", *f"{stem}{dot}{_SHORT_FOR.get(last, last)}".split(".")[1:]]
    compression = _COMPRESSIONS.get(extensions[-1])
    extension = extensions[-2 if compression else -1]
    if extension in ARCHIVES:
        return Kind(extension, compression, Rank.ASIDE if "backup" in name else Rank.OTHER)
    if not (form := options.format or _MAIN_FORMATS.get(extension) or _OTHER_FORMATS.get(extension)):
        return None
    rank = Rank.MAIN if options.format or extension in _MAIN_FORMATS else Rank.OTHER
    return Kind(form, compression, Rank.ASIDE if _ABOUT_A_CORPUS.fullmatch(name) else rank)


def best_rank(paths: Iterable[str], options: InputOptions) -> Rank:
    """Stops at the first file of the main rank."""
    best = Rank.ASIDE
    for path in paths:
        if not _SCRATCH.search(path) and (kind := kind_of(path, options)):
            best = min(best, kind.rank)
        if best == Rank.MAIN:
            break
    return best


def reason_to_pass_over(path: str, best: Rank, options: InputOptions) -> str | None:
    """`path` is relative to a folder or an archive, among whose files `best` is the best rank."""
    if _SCRATCH.search(path):
        return "it is a working file of Spark, Hive or the like"
    if (kind := kind_of(path, options)) is None:
        return UNKNOWN
    if kind.rank <= best or (options.format and kind.format not in ARCHIVES):
        return None
    if best == Rank.MAIN and path.lower().endswith(".txt"):  # Even a README.txt may be one of the documents.
        return None
    return "it lies beside a corpus in another format (to read it too, name it as an input of its own)"


def partitions(source: str) -> dict[str, str | None]:
    """The columns that Hive keeps in the names of folders, such as `year=2024`."""
    folders = (folder.partition("=") for folder in source.replace(MEMBER_MARK, "/").split("/")[:-1])
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in folders
        if name and equals
    }
