"""Annotate a corpus into a folder of Parquet files. Run it again to resume."""

import re
import sys
from argparse import ArgumentParser, Namespace
from glob import iglob
from itertools import islice
from pathlib import Path
from textwrap import shorten
from typing import Any

from shotgun_dist.cli import pipe
from shotgun_dist.cli.options import add_options, parsed_options
from shotgun_dist.cli.terminal import printable
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.engine.options import JobArguments, RunOptions
from shotgun_dist.errors import UsageError
from shotgun_dist.settings import Settings

EXAMPLES = """examples:
  shotgun-dist annotate news/ -o senses/
  shotgun-dist annotate reviews.csv -o senses/ --text-field review --keep-columns stars,date
  shotgun-dist annotate 's3://bucket/news/*.json.gz' -o s3://bucket/senses/ --address auto
  shotgun-dist annotate - -o - < sentences.txt > senses.jsonl

exit status: 0 done; 1 failed; 2 wrong usage; 3 finished, but records were rejected or a file cut short"""
_FILES_SHOWN = _MOVES_SHOWN = 5
_MEANING_CHARS = 45


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="files, folders or globs, local or in a bucket; - is standard input"
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="a folder, local or in a bucket; - prints JSON Lines"
    )
    parser.add_argument(
        "--max-errors", type=int, default=0, metavar="N", help="exit with 0 if at most N records are rejected"
    )
    add_options(parser, "input", InputOptions)
    add_options(parser, "method", Settings)
    add_options(parser, "job", RunOptions)


def run(args: Namespace) -> int:
    _check(args)
    if pipe.STANDARD in (*args.inputs, args.output):
        return pipe.run(args)
    arguments = JobArguments(args.inputs, args.output, **parsed_options(args, JobArguments))
    try:
        from shotgun_dist.engine.job import run_job

        result = run_job(arguments)
    except KeyboardInterrupt:
        again = "Run the command again without --overwrite" if args.overwrite else "Run the same command again"
        raise KeyboardInterrupt(f"{again} to resume.") from None
    if args.dry_run:
        _print_plan(result)
        return 0
    _print_summary(result)
    return pipe.SOME_LOST if result["rejected"] > args.max_errors or result["files_cut_short"] else 0


def _check(args: Namespace) -> None:
    if args.max_errors < 0:
        raise UsageError(f"--max-errors is {args.max_errors}. Give a whole number of at least 0.")
    if args.storage_options or args.output_storage_options:
        for name in args.inputs:  # Hive's folders have such names too, but they exist.
            pair = re.match(r"(\w+)=", name)
            # `Path.glob` would raise for a ** within a name, as a secret may have.
            if pair and not Path(name).exists() and not any(iglob(name, recursive=True)):  # noqa: PTH207
                raise UsageError(f"there is no input {pair[1]}=... If it is an option, repeat --storage-option for it.")


def _print_plan(plan: dict[str, Any]) -> None:
    from tqdm import tqdm

    size, duration = tqdm.format_sizeof, tqdm.format_interval(plan["estimated_seconds"] + 1)
    print(f"Files:   {plan['files']:,} ({size(plan['input_bytes'], 'B')}), {len(plan['passed_over']):,} passed over")
    print(f"Shards:  about {plan['shard_words']:,} words each, {plan['shards_done']:,} already done")
    print(f"Workers: {plan['workers']:,}")
    print(f"Estimated words left:  {plan['estimated_words']:,}")
    print(f"Estimated time:        {duration}")
    print(f"Estimated output size: {size(plan['estimated_output_bytes'], 'B')}")


def _print_moves(frequencies: dict[str, Any]) -> None:
    from shotgun_dist.lexicon import load_lexicon
    from shotgun_dist.lexicon.meanings import Meanings

    moves = frequencies["moved"][:_MOVES_SHOWN]
    print(
        f"Frequencies: learned from {frequencies['sampled_words']:,} words" + ", where these moved most:" * bool(moves)
    )
    keys = [move[end] for move in moves for end in ("from", "to")]
    meanings = Meanings.installed(load_lexicon()).of_keys(keys) if keys else {}
    for move in moves:
        old, new = (shorten(meanings[move[end]], _MEANING_CHARS, placeholder="...") for end in ("from", "to"))
        print(printable(f"  {move['lemma']}, {move['changed']:,} of {move['uses']:,}: {old} -> {new}"))


def _print_summary(summary: dict[str, Any]) -> None:
    statuses = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in summary["statuses"].items())
    statuses = statuses.replace("english", "English")
    print(f"Documents:   {summary['documents']:,}" + (f" ({statuses})" if statuses else ""))
    print(f"Words:       {summary['words']:,}")
    print(f"Annotations: {summary['annotations']:,}")
    if "frequencies" in summary:
        _print_moves(summary["frequencies"])
    sys.stdout.flush()
    if summary["rejected"]:
        print(f"Rejected:    {summary['rejected']:,}, listed in the output's _errors folder", file=sys.stderr)
        for rejection in summary["first_rejections"]:
            print(f"  {printable(rejection)}", file=sys.stderr)
    if cut_short := summary["files_cut_short"]:
        files = "1 file" if len(cut_short) == 1 else f"{len(cut_short):,} files"
        print(f"Cut short:   a part or the rest of {files} is lost, with an unknown number of records", file=sys.stderr)
        for source, cause in islice(cut_short.items(), _FILES_SHOWN):
            print(printable(f"  {source}: {cause}."), file=sys.stderr)
