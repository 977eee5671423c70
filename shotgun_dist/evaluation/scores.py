"""The official scores, McNemar's paired test, and calibration."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shotgun_dist.evaluation.benchmark import Instance, Keys
from shotgun_dist.lexicon import POS_NAMES

OVERALL = "all"


class Score(NamedTuple):
    """Precision is over the answered instances, recall over all. The three figures are percentages."""

    instances: int
    answered: int
    precision: float
    recall: float
    f1: float


class Paired(NamedTuple):
    """How many instances only the first system got right, how many only the second, and the two-sided p-value."""

    only_first: int
    only_second: int
    p_value: float


def credits(instances: Sequence[Instance], answers: Keys) -> np.ndarray:
    """What each instance earns: the share of its answers that are gold, or NaN if it has none."""
    given = (set(answers.get(instance.id, ())) for instance in instances)
    return np.array(
        [
            len(keys & set(gold.keys)) / len(keys) if keys else np.nan
            for gold, keys in zip(instances, given, strict=True)
        ]
    )


def score(instances: Sequence[Instance], answers: Keys) -> Score:
    earned = credits(instances, answers)
    total, answered = 100 * float(np.nansum(earned)), int(np.isfinite(earned).sum())
    gold = len(instances)
    return Score(gold, answered, total / max(answered, 1), total / gold, 2 * total / (answered + gold))


def breakdown(instances: Sequence[Instance], answers: Keys) -> dict[str, Score]:
    """The score of each set, of each part of speech, and overall."""
    names = dict.fromkeys(filter(None, (instance.set_name for instance in instances)))
    groups = {name: [instance for instance in instances if instance.set_name == name] for name in names}
    groups |= {pos: [instance for instance in instances if instance.pos == pos] for pos in POS_NAMES}
    return {name: score(group, answers) for name, group in {**groups, OVERALL: instances}.items() if group}


def mcnemar(instances: Sequence[Instance], first: Keys, second: Keys) -> Paired:
    """The exact test: if the systems are equally good, each instance that just one gets right is a coin toss."""
    from scipy.special import bdtr

    first_right, second_right = (credits(instances, answers) == 1 for answers in (first, second))
    wins, losses = int((first_right & ~second_right).sum()), int((second_right & ~first_right).sum())
    return Paired(wins, losses, min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))))


def calibration_error(instances: Sequence[Instance], answers: Keys, confidence: Mapping[str, float]) -> float | None:
    """The expected gap between confidence and accuracy, over ten bins of equal width."""
    rated = [instance for instance in instances if instance.id in confidence]
    if not rated:
        return None
    stated = np.array([confidence[instance.id] for instance in rated])
    return binned_error(stated, credits(rated, answers))


def binned_error(confidence: np.ndarray, right: np.ndarray) -> float:
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
    return float(np.abs(gaps).sum() / len(right))
