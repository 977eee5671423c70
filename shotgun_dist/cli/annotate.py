"""Annotate a corpus into a folder of Parquet files. Run it again to resume."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from typing import Any

from shotgun_dist.cli.options import add_method_options, method_options
from shotgun_dist.corpus.options import FORMATS, require_count

EXAMPLES = """examples:
  shotgun-dist annotate news/ -o senses/
  shotgun-dist annotate reviews.csv -o senses/ --text-field review --keep-columns stars,date
  shotgun-dist annotate 's3://bucket/news/*.json.gz' -o s3://bucket/senses/ --address auto

exit status: 0 done; 1 failed; 2 wrong usage; 3 finished, but some records were rejected"""
SOME_REJECTED = 3
_PASSED_ON = (
    *("format", "encoding", "text_field", "id_field", "keep_columns", "limit"),
    *("workers", "address", "fan_out_words", "shard_words", "overwrite", "dry_run"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, folders or globs, local or in a bucket")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="a folder, local or in a bucket")

    add = parser.add_argument_group("input").add_argument
    add("--text-field", default="text", metavar="F", help="the field or column with the text (default: text)")
    add("--id-field", metavar="F", help="the field or column with the id (default: id, if present)")
    add("--keep-columns", type=_names, action="extend", default=[], metavar="A,B", help="copy these into _documents")
    add("--format", choices=FORMATS, help="ignore extensions; `text` is a document per file, `lines` one per line")
    add("--encoding", default="utf-8", metavar="E", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--limit", type=int, metavar="N", help="annotate only the first N documents")

    add_method_options(parser)

    add = parser.add_argument_group("job").add_argument
    add("--workers", type=int, metavar="N", help="1 runs in this process (default: every core, if that pays)")
    add("--address", metavar="ADDR", help="a running Ray cluster: auto, or HOST:PORT")
    add("--fan-out-words", type=int, metavar="N", help="share out documents this long (default: 20 s of work)")
    add("--shard-words", type=int, metavar="N", help="rough size of a shard (default: 2 to 60 s of work)")
    add("--max-errors", type=int, default=0, metavar="N", help="exit with 0 if at most N records are rejected")
    add("--overwrite", action="store_true", help="delete an earlier job's output and start afresh")
    add("--dry-run", action="store_true", help="show the plan, with estimates of time and size, and write nothing")
    add("--storage-option", **STORAGE_OPTION, help="an fsspec option for buckets, such as anon=true; may be repeated")
    add("--output-storage-option", **STORAGE_OPTION, help="the same for OUT, if it needs others than the input")


def run(args: Namespace) -> int:
    require_count("--max-errors", args.max_errors, least=0)
    try:
        from shotgun_dist.engine import annotate_corpus

        result = annotate_corpus(
            args.inputs,
            args.output,
            storage_options=dict(args.storage_option or ()),
            output_storage_options=args.output_storage_option and dict(args.output_storage_option),
            **{name: getattr(args, name) for name in _PASSED_ON},
            **method_options(args),
        )
    except KeyboardInterrupt:
        again = "Run the command again without --overwrite" if args.overwrite else "Run the same command again"
        raise KeyboardInterrupt(f"{again} to resume.") from None
    if args.dry_run:
        _print_plan(result)
        return 0
    _print_summary(result)
    return SOME_REJECTED if result["rejected"] > args.max_errors else 0


def _names(text: str) -> list[str]:
    return text.split(",")


def _pair(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError("give it as KEY=VALUE")  # Not quoted, as it may be a secret.
    with suppress(ValueError):
        if value.lower() in ("true", "false"):
            return key, value.lower() == "true"
        if value.startswith("{"):
            return key, json.loads(value)
    return key, value


STORAGE_OPTION: dict[str, Any] = {"type": _pair, "action": "append", "metavar": "KEY=VALUE"}


def _print_plan(plan: dict[str, Any]) -> None:
    from tqdm import tqdm

    size, duration = tqdm.format_sizeof, tqdm.format_interval(plan["estimated_seconds"] + 1)
    print(f"Files:   {plan['files']:,} ({size(plan['input_bytes'], 'B')}), {len(plan['passed_over']):,} passed over")
    print(f"Shards:  about {plan['shard_words']:,} words each, {plan['shards_done']:,} already done")
    print(f"Workers: {plan['workers']:,}")
    print(f"Estimated words left:  {plan['estimated_words']:,}")
    print(f"Estimated time:        {duration}")
    print(f"Estimated output size: {size(plan['estimated_output_bytes'], 'B')}")


def _print_summary(summary: dict[str, Any]) -> None:
    statuses = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in summary["statuses"].items())
    statuses = statuses.replace("english", "English")
    print(f"Documents:   {summary['documents']:,}" + (f" ({statuses})" if statuses else ""))
    print(f"Words:       {summary['words']:,}")
    print(f"Annotations: {summary['annotations']:,}", flush=True)
    if summary["rejected"]:
        print(f"Rejected:    {summary['rejected']:,}, listed in the output's _errors folder", file=sys.stderr)
        for rejection in summary["first_rejections"]:
            print(f"  {rejection}", file=sys.stderr)
