"""Options, each declared once as a field of a dataclass.

From that field come the keyword in Python, the flag on the command line, the check of its value, and its entry in
a job's manifest. Messages name options by their flags; `python_names` respells those for callers in Python.
"""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from shotgun_dist.errors import ShotgunError, UsageError

# `names` are column names, `pairs` a mapping, and a `switch` is True or False.
Kind = Literal["text", "path", "integer", "number", "switch", "names", "pairs"]

Keywords = ParamSpec("Keywords")
Group = TypeVar("Group")
Owner = TypeVar("Owner")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Option:
    name: str  # top_k
    default: Any
    kind: Kind
    help: str | None  # None keeps it off the command line.
    metavar: str | None = None
    choices: Sequence[str] = ()
    least: float | None = None
    most: float | None = None
    short: str | None = None  # -n
    spelling: str | None = None  # The flag, where it does not follow from the name.

    @property
    def flag(self) -> str:
        return self.spelling or "--" + self.name.replace("_", "-")

    def checked(self, value: Any) -> Any:
        """The value as a plain Python type, fit for JSON."""
        if value is None and self.default is None:
            return None
        if self.choices and not (isinstance(value, str) and value in self.choices):
            raise UsageError(f"unknown {self.flag} {value!r}. Choose one of {', '.join(self.choices)}.")
        match self.kind, value:
            case ("text", str()) | ("switch", bool()):
                return value
            case "path", str() | os.PathLike():
                return os.fspath(value)
            case "integer", Integral() if self._in_range(value):
                return int(value)
            case "number", Real() if self._in_range(value):
                return float(value)
            case "names", str():
                return self.checked(value.split(","))
            case "names", _ if hasattr(value, "__iter__"):
                names = list(value)
                if all(isinstance(name, str) for name in names):
                    return tuple(dict.fromkeys(name.strip() for name in names if name.strip()))
            case "pairs", Mapping():
                return dict(value)
        shown = f"of type {type(value).__name__}" if self.kind == "pairs" else repr(value)  # Pairs hold secrets.
        raise UsageError(f"{self.flag if self.kind != 'switch' else self.name} is {shown}. Give {self._wanted()}.")

    def _in_range(self, value: Any) -> bool:
        above, below = self.least is None or value >= self.least, self.most is None or value <= self.most
        return above and below and not isinstance(value, bool)

    def _wanted(self) -> str:
        span = f"of at least {self.least}" if self.most is None else f"from {self.least} to {self.most}"
        return {
            "text": "a string",
            "path": "a path",
            "integer": f"a whole number {span}",
            "number": f"a number {span}",
            "switch": "True or False",
            "names": "a list of names",
            "pairs": "a dict",
        }[self.kind]


def option(kind: Kind, help: str | None, *, default: Any = None, **details: Any) -> Any:
    """Declare a field of a dataclass as an option. `details` are the other fields of `Option`."""
    return field(default=default, repr=kind != "pairs", metadata={"kind": kind, "help": help, **details})


def options_of(group: Any) -> list[Option]:
    """The options that a dataclass declares."""
    return [Option(each.name, each.default, **each.metadata) for each in fields(group) if each.metadata]


def check_values(group: Any) -> None:
    """Check each value, and put it in its plain form. For the `__post_init__` of a frozen dataclass."""
    for each in options_of(group):
        object.__setattr__(group, each.name, each.checked(getattr(group, each.name)))


def values_of(group: Any, source: object) -> dict[str, Any]:
    """The keywords of a group of options, from any object that has them as attributes."""
    return {each.name: getattr(source, each.name, each.default) for each in options_of(group)}


def changed_options(group: Any) -> list[Option]:
    """Those that are not at their defaults."""
    return [each for each in options_of(group) if getattr(group, each.name) != each.default]


@contextmanager
def python_names(group: Any) -> Iterator[None]:
    """Errors that pass through here name the group's options as keywords: `top_k`, not `--top-k`."""
    try:
        yield
    except ShotgunError as error:
        message = str(error)
        for each in options_of(group):
            message = _respelled(message, each)
        error.args = (message,)
        raise


def _respelled(message: str, each: Option) -> str:
    flag = rf"(?<![^ (`]){each.flag}(?![\w-])"
    if each.choices:
        message = re.sub(rf"{flag} ({'|'.join(each.choices)})(?![\w-])", rf"{each.name}='\1'", message)
    return re.sub(flag, f"{each.name}={not each.default}" if each.kind == "switch" else each.name, message)


def function_taking(
    group: Callable[Keywords, Group],
) -> Callable[[Callable[[Group], Result]], Callable[Keywords, Result]]:
    """Give a function of one dataclass that dataclass's arguments, for callers, editors and type checkers alike."""
    return lambda function: _spread(function, group, leading=0)


def method_taking(
    group: Callable[Keywords, Group],
) -> Callable[[Callable[[Owner, Group], Result]], Callable[Concatenate[Owner, Keywords], Result]]:
    """The same for a method."""
    return lambda method: _spread(method, group, leading=1)


def _spread(function: Callable[..., Any], group: Callable[..., Any], leading: int) -> Any:
    own, signature = inspect.signature(function), inspect.signature(group)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        _check_call(signature, arguments[leading:], keywords)
        with python_names(group):
            return function(*arguments[:leading], group(*arguments[leading:], **keywords))

    shown = [*list(own.parameters.values())[:leading], *signature.parameters.values()]
    call.__signature__ = own.replace(parameters=shown)  # type: ignore[attr-defined]
    return call


def _check_call(signature: inspect.Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> None:
    known = signature.parameters
    for name in keywords:
        if name not in known:
            remedy = [f"Did you mean {close}?" for close in get_close_matches(name, known)]
            raise UsageError(f"there is no option {name}. {remedy[0] if remedy else 'Choose from ' + ', '.join(known)}")
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise UsageError(f"{error}. Give the options by name.") from None
