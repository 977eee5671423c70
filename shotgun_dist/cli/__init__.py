"""The command line. Each command is a module with `add_arguments` and `run`, and imports its work only to run."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from shotgun_dist import __version__
from shotgun_dist.cli.options import add_commands
from shotgun_dist.errors import ShotgunError, UsageError

COMMANDS = ("annotate", "evaluate", "explain", "report", "train", "build")
INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> Parser:
    parser = Parser(
        prog="shotgun-dist",
        description="Give every English content word of a corpus its WordNet 3.0 sense.",
        epilog='examples:\n  shotgun-dist explain "The bank lends money."\n  shotgun-dist annotate news/ -o senses/',
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"shotgun-dist {__version__}")
    add_commands(parser, {name: import_module(f"{__name__}.{name}") for name in COMMANDS})
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    log = logging.getLogger("shotgun_dist")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    try:
        args = build_parser().parse_args(argv)
        return args.run(args)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ShotgunError, OSError) as error:
        print(f"shotgun-dist: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt as interrupt:
        print("shotgun-dist: interrupted.", *interrupt.args, file=sys.stderr)
        return INTERRUPTED
