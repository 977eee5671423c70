"""What a user can ask of a job. Light to import: the command line's help uses it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.errors import UsageError
from shotgun_dist.options import check_values, option
from shotgun_dist.settings import Settings


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How and where the work is done. None of these changes a row, so each run of a job may have its own."""

    workers: int | None = option(
        "integer", "1 runs in this process (default: every core, if that pays)", metavar="N", least=1
    )
    address: str | None = option("text", "a running Ray cluster: auto, or HOST:PORT", metavar="ADDR")
    fan_out_words: int | None = option(
        "integer", "share out documents this long (default: 20 s of work)", metavar="N", least=1
    )
    shard_words: int | None = option(
        "integer", "rough size of a shard (default: 1 to 60 s of work)", metavar="N", least=1
    )
    overwrite: bool = option("switch", "delete an earlier job's output and start afresh", default=False)
    dry_run: bool = option("switch", "show the plan, with estimates of time and size, and write nothing", default=False)
    progress: bool | None = option("switch", None)  # None shows the bar on a terminal.
    storage_options: Mapping[str, Any] | None = option(
        "pairs", "an fsspec option for buckets, such as anon=true; may be repeated", spelling="--storage-option"
    )
    output_storage_options: Mapping[str, Any] | None = option(
        "pairs", "the same for OUT, if it needs others than the input", spelling="--output-storage-option"
    )


@dataclass(frozen=True)
class _Places:
    inputs: str | PathLike[str] | Sequence[str | PathLike[str]]
    output: str | PathLike[str]


@dataclass(frozen=True)
class JobArguments(RunOptions, InputOptions, Settings, _Places):
    """The arguments of `annotate_corpus` and of the `annotate` command."""

    def __post_init__(self) -> None:
        check_values(self)
        is_many = hasattr(self.inputs, "__iter__") and not isinstance(self.inputs, str | bytes)
        object.__setattr__(self, "inputs", list(self.inputs) if is_many else [self.inputs])  # type: ignore[arg-type]
        for name, paths in (("an input", self.input_paths), ("the output", [self.output])):
            for path in paths:
                if not isinstance(path, str | PathLike):
                    raise UsageError(f"{name} is of type {type(path).__name__}. Give a path or a URL.")

    @property
    def input_paths(self) -> Sequence[str | PathLike[str]]:
        return [self.inputs] if isinstance(self.inputs, str | PathLike) else self.inputs
