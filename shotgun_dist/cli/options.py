"""What the parsers of several commands share."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from dataclasses import fields
from types import ModuleType
from typing import Any

from shotgun_dist.settings import KEEP_RULES, METHODS, SIZES, Settings


def add_commands(parser: ArgumentParser, modules: dict[str, ModuleType]) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in modules.items():
        command = commands.add_parser(
            name,
            help=module.__doc__,
            description=module.__doc__,
            epilog=module.EXAMPLES,
            formatter_class=RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=getattr(module, "run", None))


def add_method_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("method").add_argument
    add("--method", choices=METHODS, metavar="M", help=f"one of {', '.join(METHODS)} (default: context)")
    add("--model", metavar="DIR", help="a folder made by `train`, in place of --method")
    add("--size", choices=SIZES, help="which encoder of a model from `train context` (default: context)")
    add("--top-k", type=int, metavar="K", help="also give the K likeliest senses of each word")
    add("-n", "--window", type=int, metavar="N", help="words in a Shotgun window")
    add("-c", "--configurations", type=int, metavar="C", help="sense configurations kept per window")
    add("-k", "--votes", type=int, metavar="K", help="configurations that vote on each word")
    add("--keep-rule", choices=KEEP_RULES, help="keep the exact best configurations, or the records")
    add("--vectors", metavar="FILE", help="word2vec or GloVe file, or gensim model name, for the paper's methods")
    add("--clusters", type=int, metavar="N", help="shotgun2: clusters of a document's words (default: 250)")
    add("--drop-share", type=float, metavar="X", help="shotgun2: share of smallest clusters dropped (default: 0.25)")


def method_options(args: Namespace) -> dict[str, Any]:
    """Keyword arguments for `Annotator`."""
    return {field.name: getattr(args, field.name) for field in fields(Settings)}
