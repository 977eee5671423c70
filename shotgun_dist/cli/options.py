"""What the parsers of several commands share."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from contextlib import suppress
from types import ModuleType
from typing import Any

from shotgun_dist.options import Option, options_of, values_of
from shotgun_dist.settings import Settings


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
_PARSING: dict[str, dict[str, Any]] = {
    "integer": {"type": int},
    "number": {"type": float},
    "names": {"type": lambda text: text.split(","), "action": "extend", "default": []},
    "pairs": STORAGE_OPTION,
}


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


def add_options(parser: ArgumentParser, title: str, group: type) -> None:
    """Add a flag for each option that a dataclass declares."""
    section = parser.add_argument_group(title)
    for option in options_of(group):
        if option.help:
            flags = filter(None, [option.short, option.flag])
            section.add_argument(*flags, dest=option.name, help=option.help, **_parsing(option))


def _parsing(option: Option) -> dict[str, Any]:
    if option.kind == "switch":
        return {"action": "store_false" if option.default else "store_true"}
    common = {"default": option.default, "metavar": option.metavar, "choices": option.choices or None}
    return common | _PARSING.get(option.kind, {})


def parsed_options(args: Namespace, group: type) -> dict[str, Any]:
    """Keywords for that dataclass."""
    values = values_of(group, args)
    mappings = [option.name for option in options_of(group) if option.kind == "pairs" and values[option.name]]
    return values | {name: dict(values[name]) for name in mappings}


def parsed_settings(args: Namespace) -> Settings:
    return Settings(**parsed_options(args, Settings))
