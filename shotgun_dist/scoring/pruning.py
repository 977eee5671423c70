"""Outlier removal by k-means over a document's words (Butnaru and Ionescu 2019, section III-A3).

scikit-learn's KMeans would be nearly all of the method's cost, and takes tens of milliseconds even on a sentence.
"""

import numpy as np
from numba import njit

from shotgun_dist.scoring.word_vectors import GlossVectors, LazyTable, evenly

AXES = 64
MAX_ROUNDS = 10
SETTLED = 0.01  # the share of points that may still change cluster in the last round
# Points have whole coordinates and about this length. float32 then multiplies them without rounding, so the
# clusters do not depend on how BLAS divides the work between threads.
_LENGTH = 256
_BLOCK_CELLS = 1 << 18


class Pruner:
    """Clusters words by their vectors' principal components, and drops the smallest clusters."""

    def __init__(self, vectors: GlossVectors, clusters: int, drop_share: float) -> None:
        self._known, self._clusters, self._dropped = vectors.known, clusters, int(clusters * drop_share + 1e-9)
        sample = vectors.table.take(evenly(np.flatnonzero(vectors.known))).astype(np.float64)
        centre = sample.mean(axis=0)
        sample -= centre
        variances, axes = (part[..., -AXES:] for part in np.linalg.eigh(sample.T @ sample / len(sample)))
        axes = axes * _LENGTH / np.sqrt(max(variances.sum(), 1e-30))
        self._points = LazyTable(
            len(vectors.known), axes.shape[1], lambda words: np.rint((vectors.table.take(words) - centre) @ axes)
        )

    def survivors(self, words: np.ndarray) -> np.ndarray:
        """A mask over all gloss words: which of these have a vector and are not outliers among them."""
        usable = np.zeros(len(self._known), bool)
        usable[words] = self._known[words]
        distinct = np.flatnonzero(usable)
        # With no more words than clusters, all clusters are of one size.
        if self._dropped and len(distinct) > self._clusters:
            labels = k_means(self._points.take(distinct), self._clusters)
            places = np.argsort(np.argsort(np.bincount(labels, minlength=self._clusters), kind="stable"))
            usable[distinct] = places[labels] >= self._dropped
        return usable


def k_means(points: np.ndarray, clusters: int) -> np.ndarray:
    """Each point's cluster: Lloyd's rounds from seeded k-means++ centres (Arthur and Vassilvitskii 2007)."""
    labels = np.zeros(len(points), np.int64)
    _seed(points, np.random.default_rng(0).random(clusters), labels, np.ones(len(points), np.float32))
    step = max(1, _BLOCK_CELLS // clusters)
    for _ in range(MAX_ROUNDS):
        sums, sizes = np.zeros((clusters, points.shape[1])), np.bincount(labels, minlength=clusters)
        _add_up(points, labels, sums)
        centres = np.rint(sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)
        # The nearest centre c has the largest p.c - c.c / 2.
        handicap = np.where(sizes > 0, np.einsum("ij,ij->i", centres, centres) / 2, np.inf)
        before = labels.copy()
        for at in range(0, len(points), step):
            closeness = points[at : at + step] @ centres.T
            closeness -= handicap
            labels[at : at + step] = closeness.argmax(axis=1)
        if np.count_nonzero(labels != before) <= SETTLED * len(points):
            break
    return labels


@njit(cache=True, nogil=True, fastmath=True)
def _seed(points: np.ndarray, draws: np.ndarray, labels: np.ndarray, nearest: np.ndarray) -> None:
    """Draw each centre with chance in proportion to its squared distance from the nearest one so far."""
    total = float(len(points))
    for cluster in range(len(draws)):
        centre, left = 0, draws[cluster] * total
        while centre < len(points) - 1 and left >= nearest[centre]:
            left -= nearest[centre]
            centre += 1
        total = 0.0
        for point in range(len(points)):
            squared = np.float32(0)
            for d in range(points.shape[1]):
                gap = points[point, d] - points[centre, d]
                squared += gap * gap
            if cluster == 0 or squared < nearest[point]:
                nearest[point], labels[point] = squared, cluster
            total += nearest[point]


@njit(cache=True, nogil=True)
def _add_up(points: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for point in range(len(points)):
        label = labels[point]
        for d in range(points.shape[1]):
            sums[label, d] += points[point, d]
