"""Running until the output itself shows every shard: after a passing fault, a job resumes as a rerun would."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

from shotgun_dist.corpus.manifest import Claim
from shotgun_dist.corpus.parts import Publisher
from shotgun_dist.corpus.plan import Work
from shotgun_dist.corpus.storage import PassingFault
from shotgun_dist.engine.shard import Finished
from shotgun_dist.errors import ShotgunError

log = logging.getLogger(__name__)

PAUSES = (1, 4, 15, 30)  # Seconds before each further round, for as long as rounds finish no shard.

Result = TypeVar("Result")
Runner = Callable[[Sequence[Work], Collection[str]], Iterator[Finished]]


class ClusterFault(ShotgunError):
    """Ray lost a machine or an object, through no fault of a document."""


class WorkerDied(ShotgunError):
    """An item of a parallel map killed its worker each time that it was tried."""


def run_to_end(
    runner: Runner,
    claim: Claim,
    publisher: Publisher,
    counts: dict[str, Counter[str]],
    words: int,
    progress: bool | None,
) -> None:
    """Add every shard to `counts`. `words` is an estimate of what is left, for the progress bar."""
    output, pauses = publisher.output, iter(PAUSES)
    listed_before: set[str] | None = None  # At the start of the last round, if that ran to its end.
    hidden = None if progress is None else not progress
    with tqdm(total=words, unit=" words", unit_scale=True, smoothing=0.02, leave=False, disable=hidden) as bar:
        while True:
            try:
                done = output.done(claim.job)
                if not (work := [item for item in claim.work if not item.is_done(done)]):
                    counts.update(output.counts(claim.job, done - counts.keys()))  # A twin job may have done some.
                    return
                stalled, listed_before = done == listed_before, None
                if stalled:
                    raise PassingFault(f"{output.root.name} does not list what was written to it. Check the storage.")
                for shard, shard_counts in runner(work, done):
                    if shard not in counts:
                        pauses = iter(PAUSES)
                    counts[shard] = shard_counts
                    bar.total = max(bar.total, bar.n + shard_counts["words"])
                    bar.update(shard_counts["words"])
                listed_before = done
            except (PassingFault, ClusterFault) as fault:
                if (pause := next(pauses, None)) is None:
                    raise
                _wait(pause, fault)


def persistently(action: Callable[[], Result]) -> Result:
    """Do something that can be repeated, and again after each passing fault."""
    for pause in PAUSES:
        try:
            return action()
        except (PassingFault, ClusterFault) as fault:
            _wait(pause, fault)
    return action()


def _wait(seconds: float, fault: Exception) -> None:
    log.warning("Trying again in %s s after a fault: %s.", seconds, str(fault).rpartition(". ")[0])
    time.sleep(seconds)
