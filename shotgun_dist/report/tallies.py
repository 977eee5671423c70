"""Figures over all annotations: what each threshold of confidence keeps, and the supersenses."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shotgun_dist.explore.job import Chunk, Job
from shotgun_dist.lexicon import Lexicon

_THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_OWN_SENSES = "your own senses"


class Threshold(NamedTuple):
    least: float
    kept: int
    share: float
    accuracy: float | None  # A confidence is the chance of being right, so this is their mean.


def try_thresholds(job: Job) -> list[Threshold]:
    """Empty for a method that gives no confidence."""

    def tally(chunk: Chunk) -> np.ndarray:
        confidence = chunk.column("confidence").drop_null().to_numpy()
        band = np.searchsorted(np.array(_THRESHOLDS[1:], np.float32), confidence, side="right")
        return np.array([np.bincount(band, weights, len(_THRESHOLDS)) for weights in (None, confidence)])

    in_bands = sum(job.scan(tally), np.zeros((2, len(_THRESHOLDS))))
    kept, sums = in_bands[:, ::-1].cumsum(axis=1)[:, ::-1].tolist()
    return [
        Threshold(least, int(count), count / kept[0], total / count if count else None)
        for least, count, total in zip(_THRESHOLDS, kept, sums, strict=True)
        if kept[0]
    ]


def count_supersenses(counts: pa.Table, lexicon: Lexicon) -> list[tuple[str, int]]:
    """Commonest first, from what `count_senses` gave."""
    senses, uses = lexicon.find_senses(counts["sense_key"].to_pylist()), counts["count"].to_numpy()
    names = [*lexicon.supersenses.to_pylist(), _OWN_SENSES]
    supersense = np.where(senses < 0, len(names) - 1, lexicon.synset_supersense[lexicon.sense_synset[senses]])
    totals = np.bincount(supersense, uses, len(names)).astype(int).tolist()
    return (+Counter(dict(zip(names, totals, strict=True)))).most_common()
