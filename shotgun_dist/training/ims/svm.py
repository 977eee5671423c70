"""Fits the classifiers of a run of word types."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged, offsets_of
from shotgun_dist.scoring.ims.classifiers import Classifiers

_TOLERANCE = 0.1  # LIBLINEAR's own default for the dual problem
_NEGLIGIBLE = 1e-3


class Instances(NamedTuple):
    """The training data of one word type."""

    senses: np.ndarray  # [instances]: the right one
    features: Ragged  # each instance's hashes
    context: np.ndarray  # [instances, dimensions]


def fit_all(lexicon: Lexicon, word_types: Sequence[Instances], cost: float, context_scale: float) -> Classifiers:
    return join([_fit(lexicon, instances, cost, context_scale) for instances in word_types])


def join(parts: Sequence[Classifiers]) -> Classifiers:
    """The parts are in the order of their entries."""
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in Classifiers._fields}
    columns["offsets"] = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
    return Classifiers(**columns)


def _fit(lexicon: Lexicon, instances: Instances, cost: float, context_scale: float) -> Classifiers:
    senses = np.unique(instances.senses).astype(np.int64)
    features, columns = np.unique(instances.features.values, return_inverse=True)
    # A word type's contexts are much alike, and the solver is quicker on what is left without their mean.
    centre = instances.context.mean(axis=0, dtype=np.float64)
    coefficients, bias = np.zeros((len(senses), len(features) + len(centre))), np.zeros(len(senses))
    if len(senses) > 1:
        context = (instances.context - centre) * context_scale
        coefficients, bias = _solve(Ragged(instances.features.offsets, columns), context, instances.senses, cost)
    weights, vectors = coefficients[:, : len(features)].T, coefficients[:, len(features) :] * context_scale
    kept = np.abs(weights) > _NEGLIGIBLE
    used = kept.any(axis=1)
    return Classifiers(
        features=np.int64(lexicon.sense_entry[senses[0]]) << 32 | features[used].astype(np.int64),
        offsets=offsets_of(kept.sum(axis=1)[used]),
        ranks=lexicon.sense_rank(senses)[kept.nonzero()[1]].astype(np.uint8),
        weights=weights[kept].astype(np.float16),
        senses=senses,
        bias=(bias - vectors @ centre).astype(np.float32),
        vectors=vectors.astype(np.float16),
    )


def _solve(binary: Ragged, dense: np.ndarray, labels: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
    """One sense against the rest: coefficients [senses, binary and dense columns], and intercepts [senses]."""
    from scipy import sparse
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    ones = sparse.csr_matrix((np.ones(len(binary.values)), binary.values, binary.offsets))
    inputs = sparse.hstack([ones, sparse.csr_matrix(dense)], "csr") if dense.shape[1] else ones
    with warnings.catch_warnings():
        # Contradictory instances slow the last digits only, and many senses of few instances are normal here.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        svm = LinearSVC(C=cost, dual=True, tol=_TOLERANCE, random_state=0).fit(inputs, labels)
    if len(svm.classes_) == 2:
        return np.concatenate([-svm.coef_, svm.coef_]), np.concatenate([-svm.intercept_, svm.intercept_])
    return svm.coef_, svm.intercept_
