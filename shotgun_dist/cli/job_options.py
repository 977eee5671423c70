"""The options of the commands that read a job's output."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from shotgun_dist.cli.options import STORAGE_OPTION

if TYPE_CHECKING:
    from shotgun_dist.explore.job import Job
    from shotgun_dist.explore.selection import Filters
    from shotgun_dist.explore.sources import Sources


def add_job(parser: ArgumentParser, reads_input: bool) -> None:
    parser.add_argument("folder", metavar="OUT", help="the output of `annotate`, local or in a bucket")
    add = parser.add_argument_group("storage").add_argument
    add("--storage-option", **STORAGE_OPTION, help="an fsspec option for buckets, such as anon=true; may be repeated")
    if reads_input:
        add("--input-storage-option", **STORAGE_OPTION, help="the same for the job's input, if it needs others")
        add("--input", action="append", metavar="PATH", help="the file or folder that the input has moved to")


def add_filters(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("only some uses").add_argument
    add("--pos", type=str.upper, choices=("NOUN", "VERB", "ADJ", "ADV"), help="those of one part of speech")
    add("--min-confidence", type=float, metavar="X", help="those with at least this confidence, from 0 to 1")
    add("--max-confidence", type=float, metavar="X", help="those with at most this confidence")
    add("--where", type=_condition, action="append", metavar="COLUMN=VALUE", help="those with this kept value")


def storage_options(args: Namespace) -> dict[str, Any]:
    return dict(args.storage_option or ())


def input_storage_options(args: Namespace) -> dict[str, Any]:
    return dict(args.input_storage_option or args.storage_option or ())


def open_job(args: Namespace) -> "Job":
    from shotgun_dist.explore.job import Job

    job = Job.open(args.folder, storage_options(args))
    job.warn_if_unfinished()
    return job


def open_sources(args: Namespace, job: "Job") -> "Sources":
    from shotgun_dist.explore.sources import Sources

    return Sources(job, args.input or (), input_storage_options(args))


def parsed_filters(args: Namespace, job: "Job") -> "Filters":
    from shotgun_dist.explore.selection import Filters

    where = [(job.document_column(column), value) for column, value in args.where or ()]
    return Filters(pos=args.pos, min_confidence=args.min_confidence, max_confidence=args.max_confidence, where=where)


def csv_name(text: str) -> str:
    if not text.lower().endswith(".csv"):
        raise ArgumentTypeError("give a file that ends in .csv")
    return text


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"give a whole number, not {text}")
    return int(text)


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError("give it as COLUMN=VALUE")
    return column, value
