"""`annotate` with `-` for its output: no job, only JSON Lines on standard output."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from shotgun_dist.cli.options import parsed_options, parsed_settings
from shotgun_dist.cli.terminal import printable
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.engine.options import RunOptions
from shotgun_dist.errors import UsageError
from shotgun_dist.options import changed_options

if TYPE_CHECKING:
    from shotgun_dist.adapters.pipe import Record

STANDARD = "-"
SOME_LOST = 3
_REJECTIONS_SHOWN = 10


def run(args: Namespace) -> int:
    settings, options = parsed_settings(args), InputOptions(**parsed_options(args, InputOptions))
    job = RunOptions(**parsed_options(args, RunOptions))
    _check(args, options, job)
    from shotgun_dist.adapters.pipe import answer
    from shotgun_dist.annotator import load_pipeline

    records = _standard_input(options) if STANDARD in args.inputs else _files(args.inputs, options, job)
    pipeline, rejected, rest_lost = load_pipeline(settings, job.storage_options), 0, False
    for rejection in answer(records, pipeline, options, sys.stdout.buffer):
        rejected, rest_lost = rejected + 1, rest_lost or rejection.rest_lost
        if rejected <= _REJECTIONS_SHOWN or rejection.rest_lost:
            print(f"Rejected: {printable(str(rejection))}", file=sys.stderr)
    if rejected > _REJECTIONS_SHOWN:
        print(f'Rejected: {rejected:,} in all, each with the status "rejected" in the output.', file=sys.stderr)
    return SOME_LOST if rejected > args.max_errors or rest_lost else 0


def _check(args: Namespace, options: InputOptions, job: RunOptions) -> None:
    if args.output != STANDARD:
        raise UsageError("a job must be able to read its input again. Save standard input to a file, or give -o -.")
    if STANDARD in args.inputs and len(args.inputs) > 1:
        raise UsageError("both - and other input were given. Choose one.")
    for option in changed_options(job):
        if option.name != "storage_options" and (option.name, job.workers) != ("workers", 1):
            raise UsageError(f"{option.flag} does not apply to -o -, which runs in this process. Give -o a folder.")
    if STANDARD in args.inputs and options.format is None:
        for option in changed_options(options):
            if option.name not in ("encoding", "limit"):
                raise UsageError(
                    f"{option.flag} does not apply to plain lines, as which standard input is read. "
                    "Give --format, such as jsonl or csv."
                )


def _standard_input(options: InputOptions) -> Iterator["Record"]:
    from shotgun_dist.corpus.readers import read_pipe
    from shotgun_dist.corpus.streams import CHUNK_BYTES, from_chunks

    # Python aborts on leaving if a thread is still waiting inside sys.stdin's own buffer.
    unbuffered = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    return read_pipe(from_chunks(iter(partial(unbuffered.read, CHUNK_BYTES), b"")), STANDARD, options)


def _files(names: list[str], options: InputOptions, job: RunOptions) -> Iterator["Record"]:
    from shotgun_dist.corpus.inputs import find_inputs
    from shotgun_dist.corpus.readers import Piece, read_piece
    from shotgun_dist.corpus.records import PassedOver
    from shotgun_dist.corpus.sample import check_options
    from shotgun_dist.corpus.storage import Location

    places = [Location.parse(name, job.storage_options) for name in names]
    inputs = find_inputs(places, Location.parse(STANDARD, None), options)
    check_options(inputs.files, options)
    for source, reason in inputs.passed_over.items():
        _pass_over(source, reason)
    for file in inputs.files:
        for record in read_piece(Piece(file), options):
            if isinstance(record, PassedOver):
                _pass_over(*record)
            else:
                yield record


def _pass_over(source: str, reason: str) -> None:
    print(printable(f"Passed over {source}: {reason}."), file=sys.stderr)
