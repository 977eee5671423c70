"""Fits a model's confidence to whether its answers are right."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shotgun_dist.evaluation.scores import binned_error
from shotgun_dist.scoring import evidence as ev
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.mixing import Mix, find_hopeful
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.text import Words
from shotgun_dist.training.context.fitting import fit_trust

_SHARPNESS = (1.0, 1.1, 1.2, 1.3, 1.4, 1.6)
_START = {"bias": 3.0}
_FOLDS = 5
_SURE = 0.9


class Judged(NamedTuple):
    """Words with all their evidence, of which some are known to have the right sense as their best, or not."""

    words: Words
    weighed: Candidates
    rows: np.ndarray  # of those words; the rest are beside these
    right: np.ndarray
    weight: np.ndarray

    def inputs(self, mix: Mix, table: SenseTable) -> tuple[np.ndarray, ev.Features]:
        """The judged words' best shares, and their features of trust."""
        share, features = mix.shares(self.words, self.weighed, find_hopeful(self.words, self.weighed, 0), table)
        return share[self.weighed.best()[self.rows]], {name: values[self.rows] for name, values in features.items()}


def fit_confidence(mix: Mix, sets: Sequence[Judged], table: SenseTable) -> Mix:
    right, weight = np.concatenate([own.right for own in sets]), np.concatenate([own.weight for own in sets])

    def fitted(sharpness: float) -> tuple[float, Mix]:
        trial = replace(mix, sharpness=sharpness)
        shares, features = zip(*(own.inputs(trial, table) for own in sets), strict=True)
        joined = {name: np.concatenate([own[name] for own in features]) for name in features[0]}
        loss, trust = fit_trust(joined, np.concatenate(shares), right, weight, _START)
        return loss, replace(trial, trust=trust)

    return min(map(fitted, _SHARPNESS), key=lambda trial: trial[0])[1]


def cross_validate(mix: Mix, others: Judged, checked: Judged, table: SenseTable) -> str:
    """How good the confidence is on each fifth of the checked words, when it is fitted without them."""
    fold, confidence = np.arange(len(checked.rows)) % _FOLDS, np.zeros(len(checked.rows))
    for left_out in range(_FOLDS):
        fitted = fit_confidence(mix, [others, checked._replace(weight=checked.weight * (fold != left_out))], table)
        share, features = checked.inputs(fitted, table)
        confidence[fold == left_out] = (share * ev.logistic(ev.mix(fitted.trust, features)))[fold == left_out]
    sure = confidence >= _SURE
    return (
        f"calibration error {binned_error(confidence, checked.right):.3f}; "
        f"{checked.right[sure].sum()} right of the {sure.sum()} with a confidence of {_SURE} or more"
    )
