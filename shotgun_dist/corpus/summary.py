"""A job's totals, added up from the counts that each shard keeps in its part."""

import logging
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Any

from shotgun_dist.corpus.inputs import Inputs
from shotgun_dist.corpus.output import Output
from shotgun_dist.corpus.parts import passed_over_in, statuses_in

log = logging.getLogger(__name__)

_TOTALS = ("documents", "words", "annotations", "rejected", "fanned_out")
_EXAMPLES = 5


def summarise(output: Output, job: str, inputs: Inputs, counts: Mapping[str, Counter[str]]) -> dict[str, Any]:
    """`counts` is by shard. Also warns of the files in archives that were passed over, known only once read."""
    total: Counter[str] = Counter()
    for shard in counts.values():
        total.update(shard)
    losses = output.rejections(job, sorted(name for name, shard in counts.items() if shard["rest_lost"]))
    in_archives = passed_over_in(total)
    warn_of_passed_over(in_archives)
    return {
        **{name: total[name] for name in _TOTALS},
        "statuses": statuses_in(total),
        "files": len(inputs.files),
        "shards": len(counts),
        "first_rejections": [str(rejection) for rejection in islice(output.rejections(job), _EXAMPLES)],
        "files_cut_short": {loss.source: loss.cause for loss in losses if loss.rest_lost},
        "passed_over": inputs.passed_over | in_archives,
    }


def warn_of_passed_over(reasons: Mapping[str, str]) -> None:
    for name, reason in islice(reasons.items(), _EXAMPLES):
        log.warning("Passed over %s: %s.", name, reason)
    if len(reasons) > _EXAMPLES:
        log.warning("Passed over %s more files, which the summary lists.", len(reasons) - _EXAMPLES)
