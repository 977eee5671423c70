"""Fits the weights of features by maximum likelihood."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from shotgun_dist.ragged import owners
from shotgun_dist.scoring.evidence import Features, Weights, log_softmax

_SHRINKAGE = 1.0  # keeps a weight near where it starts when a small set says little of it


def fit_choice(
    features: Features, offsets: np.ndarray, right: np.ndarray, weight: np.ndarray, start: Weights | None = None
) -> Weights:
    """The weights under which a softmax over each word's candidates makes the right ones likeliest.

    `weight` is per word. Any weight may come out as 0, or below it. Those not named in `start` start at 0.
    """
    kept = np.repeat(weight > 0, np.diff(offsets))
    word = np.unique(owners(offsets)[kept], return_inverse=True)[1]
    offsets, right, weight = np.searchsorted(word, np.arange(word.max(initial=-1) + 2)), right[kept], weight[weight > 0]
    matrix = np.column_stack([values[kept] for values in features.values()]).astype(np.float64)
    best = origin = np.array([(start or {}).get(name, 0.0) for name in features])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances, moved = np.exp(log_softmax(matrix @ weights, offsets)), weights - origin
        of_right = np.bincount(word, chances * right) + 1e-30
        slopes = weight[word] * chances * (1 - right / of_right[word])
        return -weight @ np.log(of_right) + _SHRINKAGE * moved @ moved / 2, slopes @ matrix + _SHRINKAGE * moved

    if len(weight):
        best = minimize(loss, origin, jac=True, method="L-BFGS-B").x
    return dict(zip(features, best.round(4).tolist(), strict=True))


def fit_logistic(features: Features, outcome: np.ndarray, weight: np.ndarray, start: Weights | None = None) -> Weights:
    """A choice between yes, which has the features, and no."""
    paired = {name: np.column_stack([values, np.zeros(len(values))]).ravel() for name, values in features.items()}
    right = np.column_stack([outcome, ~outcome]).ravel()
    return fit_choice(paired, np.arange(len(outcome) + 1) * 2, right, weight, start)


def fit_trust(
    features: Features, share: np.ndarray, right: np.ndarray, weight: np.ndarray, start: Weights
) -> tuple[float, Weights]:
    """An answer is right with the chance of its share times the logistic of the features. Gives the loss too."""
    matrix = np.column_stack(list(features.values())).astype(np.float64)
    origin = np.array([start.get(name, 0.0) for name in features])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        trust, moved = expit(matrix @ weights), weights - origin
        chance = np.clip(share * trust, 1e-6, 1 - 1e-6)
        slopes = weight * (1 - trust) * np.where(right, -1, chance / (1 - chance))
        misfit = -weight @ np.log(np.where(right, chance, 1 - chance))
        return misfit + _SHRINKAGE * moved @ moved / 2, slopes @ matrix + _SHRINKAGE * moved

    best = minimize(loss, origin, jac=True, method="L-BFGS-B")
    return best.fun, dict(zip(features, best.x.round(4).tolist(), strict=True))
