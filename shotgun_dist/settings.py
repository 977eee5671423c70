"""Everything that decides which sense a word gets."""

import os
from dataclasses import dataclass

from shotgun_dist.errors import UsageError

METHODS = ("context", "fast", "shotgun2", "shotgun1-embeddings", "shotgun1-lesk", "first-sense")
SIZES = METHODS[:2]
KEEP_RULES = ("best", "records")

LIMITS = {
    "window": (2, 10),
    "configurations": (1, 100),
    "votes": (1, 100),
    "clusters": (1, 10_000),
    "drop_share": (0, 0.99),
    "top_k": (1, 100),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A method or a trained model, and its options. None stands for the method's own default."""

    method: str | None = None
    model: str | None = None
    size: str | None = None  # which encoder of a model from `train context`
    window: int | None = None  # the paper's n
    configurations: int | None = None  # c
    votes: int | None = None  # k
    keep_rule: str | None = None
    vectors: str | None = None
    clusters: int | None = None
    drop_share: float | None = None
    top_k: int | None = None

    def __post_init__(self) -> None:
        for name in ("model", "vectors"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, os.fspath(getattr(self, name)))
        if self.method is not None and self.model is not None:
            raise UsageError("both a method and a model were given. Choose one.")
        for name, accepted in (("method", METHODS), ("size", SIZES), ("keep_rule", KEEP_RULES)):
            if (value := getattr(self, name)) not in (None, *accepted):
                raise UsageError(f"unknown {flag(name)} {value!r}. Choose one of {', '.join(accepted)}.")
        for name, (low, high) in LIMITS.items():
            value, whole = getattr(self, name), isinstance(high, int)
            if value is not None and not (isinstance(value, int if whole else int | float) and low <= value <= high):
                kind = "whole number" if whole else "number"
                raise UsageError(f"{flag(name)} is {value!r}. Give a {kind} from {low} to {high}.")

    @property
    def name(self) -> str:
        return "model" if self.model is not None else self.method or METHODS[0]


def flag(name: str) -> str:
    """A setting as the command line spells it."""
    return "--" + name.replace("_", "-")
