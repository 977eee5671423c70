"""k-means against its definition and against scikit-learn."""

import numpy as np
import pytest
from sklearn.cluster import KMeans

from shotgun_dist.scoring.clusters import _draw_centres, k_means


def test_clusters_are_nearly_as_tight_as_scikit_learns():
    points = np.rint(np.random.default_rng(0).normal(size=(3000, 8)) * 80).astype(np.float32)
    labels = k_means(points, 50)
    spread = sum(((points[labels == label] - points[labels == label].mean(axis=0)) ** 2).sum() for label in range(50))
    assert spread < 1.06 * KMeans(50, n_init=1, random_state=0).fit(points).inertia_


def test_centres_are_drawn_in_proportion_to_squared_distance():
    places, rng, draws = np.array([0, 1, 3, 7]), np.random.default_rng(0), 20_000
    points, counts = places[:, None].astype(np.float32), np.zeros((4, 4, 4))
    for _ in range(draws):
        centres = np.zeros((3, 1), np.float32)
        _draw_centres(points, rng, centres, np.full(4, np.inf, np.float32), np.zeros(4, np.int64))
        counts[tuple(np.searchsorted(places, centres[:, 0]))] += 1
    from_one = (places[:, None] - places) ** 2
    from_two = np.minimum(from_one[:, None], from_one)
    second, third = (squares / squares.sum(axis=-1, keepdims=True) for squares in (from_one, from_two))
    assert counts / draws == pytest.approx(second[:, :, None] * third / 4, abs=0.008)


@pytest.mark.parametrize("seed", range(20))
def test_with_enough_clusters_each_distinct_point_has_its_own(seed):
    rng = np.random.default_rng(seed)
    distinct = np.unique(rng.integers(-200, 200, (1 + seed * 3, rng.integers(1, 40))), axis=0)
    which = rng.permutation(np.concatenate([np.arange(len(distinct)), rng.integers(0, len(distinct), 600)]))
    labels = k_means(distinct[which].astype(np.float32), len(distinct) + seed % 3)
    assert len(set(labels)) == len(set(zip(labels, which, strict=True))) == len(distinct)
