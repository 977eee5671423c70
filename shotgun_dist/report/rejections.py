"""Rejected records, counted by cause and by file."""

import re
from collections import Counter
from typing import NamedTuple

from shotgun_dist.corpus.records import Rejection
from shotgun_dist.explore.job import Job

_CAUSES = 20
_FILES = 10
_REMEMBERED = 10_000  # causes, and files of one cause; any beyond these are only counted as others
_PARTICULARS = re.compile(r" \(.*\)|\b\d[\d,]*\b(?<!UTF-8)(?<!utf-16)", re.DOTALL)


class Cause(NamedTuple):
    kind: str
    first: Rejection
    files: Counter[str | None]  # None stands for other files


class Rejections(NamedTuple):
    causes: list[Cause]  # the commonest, each with its commonest files
    others: int  # records with other causes


def count_rejections(job: Job) -> Rejections:
    """Causes that differ only in a number, or in what they add in brackets, are one."""
    causes: dict[str, Cause] = {}
    total = 0
    for rejection in job.output.rejections(job.id):
        total += 1
        kind = _PARTICULARS.sub(lambda found: "N" if found[0][0].isdigit() else "", rejection.cause)
        if kind not in causes and len(causes) < _REMEMBERED:
            causes[kind] = Cause(kind, rejection, Counter())
        if kind in causes:
            files = causes[kind].files
            files[rejection.source if rejection.source in files or len(files) < _REMEMBERED else None] += 1
    commonest = sorted(causes.values(), key=lambda cause: -cause.files.total())[:_CAUSES]
    return Rejections(list(map(_shortened, commonest)), total - sum(cause.files.total() for cause in commonest))


def _shortened(cause: Cause) -> Cause:
    files: Counter[str | None] = Counter({name: count for name, count in cause.files.most_common(_FILES) if name})
    files[None] = cause.files.total() - files.total()
    return cause._replace(files=+files)
