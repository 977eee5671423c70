"""The command line. Each command is a module with `add_arguments` and `run`, and imports its work only to run."""

import argparse
import io
import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

from shotgun_dist import __version__
from shotgun_dist.cli.options import add_commands
from shotgun_dist.cli.terminal import PrintableLines, printable
from shotgun_dist.errors import ShotgunError, UsageError

COMMANDS = ("annotate", "senses", "concordance", "export", "evaluate", "explain", "report", "train", "build")
INTERRUPTED = 130
_UNKNOWN = "unrecognized arguments"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """What argparse did not understand may be a storage option's secret, so its value is not shown."""
        if message.startswith(_UNKNOWN):
            flags = re.findall(r"(?<= )--[a-z][a-z_-]*(?=[ =]|$)|(?<= )-[a-zA-Z](?= |$)", message)
            message = f"unknown option {flags[0]}" if flags else "an argument belongs to no option"
        elif message.startswith("ambiguous option"):
            message = re.sub(r"=.* (could match)", r" \1", message, flags=re.DOTALL)
        else:
            message = re.sub(r"(['\"])([^'\"=]*)=.*?\1(?= \(|$)", r"'\2=...'", message)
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
    log.handlers[0].setFormatter(PrintableLines())
    log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Its encoding may lack some of a corpus's characters.
    try:
        args = build_parser().parse_args(argv)
        with _sigterm_as_interrupt():
            status = args.run(args)
            sys.stdout.flush()  # Left to Python's exit, a failure would escape the handlers below.
            return status
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ShotgunError, OSError) as error:
        print(f"shotgun-dist: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt as interrupt:
        print("shotgun-dist: interrupted.", *interrupt.args, file=sys.stderr)
        return INTERRUPTED


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """A scheduler's SIGTERM ends a command as Ctrl-C does. Only the main thread can set a handler."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)
