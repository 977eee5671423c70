"""Outlier removal by k-means over a document's words (Butnaru and Ionescu 2019, section III-A3)."""

import numpy as np

from shotgun_dist.scoring.clusters import k_means
from shotgun_dist.scoring.word_vectors import GlossVectors, LazyTable, evenly

AXES = 32
_LENGTH = 256  # of a typical point, whose coordinates are rounded to whole numbers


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
        """bool[gloss words]: which of these have a vector and are not outliers among them."""
        usable = np.zeros(len(self._known), bool)
        usable[words] = self._known[words]
        distinct = np.flatnonzero(usable)
        # With no more words than clusters, all clusters are of one size.
        if self._dropped and len(distinct) > self._clusters:
            labels = k_means(self._points.take(distinct), self._clusters)
            places = np.argsort(np.argsort(np.bincount(labels, minlength=self._clusters), kind="stable"))
            usable[distinct] = places[labels] >= self._dropped
        return usable
