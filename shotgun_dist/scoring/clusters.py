"""k-means for a few thousand points at a time, once for each document.

scikit-learn's KMeans takes tens of milliseconds even on a sentence's words. This compares every point with every centre
only once. Points have whole coordinates, which float32 multiplies without rounding, so the clusters do not depend on
how BLAS divides the work between threads.
"""

import numpy as np
from numba import njit

MAX_ROUNDS = 10
SETTLED = 0.01  # the share of points that may still change cluster in the last round
NEARBY = 8  # the clusters that a point may move between
_BLOCK_POINTS = 256  # Their products with the centres then stay in the processor's cache.


def k_means(points: np.ndarray, clusters: int) -> np.ndarray:
    """Each point's cluster: Lloyd's rounds from seeded k-means++ centres (Arthur and Vassilvitskii 2007).

    `points` is float32[points, axes], and the centres are float32[clusters, axes].
    """
    centres = np.zeros((clusters, points.shape[1]), np.float32)
    nearest, checked = np.full(len(points), np.inf, np.float32), np.zeros(len(points), np.int64)
    centres = centres[: _draw_centres(points, np.random.default_rng(0), centres, nearest, checked)]
    nearby, labels = _nearby_centres(points, centres), np.full(len(points), -1)
    for _ in range(1 + MAX_ROUNDS):
        sums, sizes = np.zeros_like(centres, np.int32), np.zeros(len(centres))
        if _lloyd_round(points, nearby, centres, labels, sums, sizes) <= SETTLED * len(points):
            break
    return labels


def _nearby_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """int32[NEARBY, points]: the centres are dealt into groups, and this is each point's nearest of each group."""
    shape = min(NEARBY, len(centres)), len(points)
    nearby, closeness = np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32)
    handicaps = np.einsum("ij,ij->i", centres, centres) / 2  # The nearest centre c has the largest p.c - c.c / 2.
    for first in range(0, len(points), _BLOCK_POINTS):
        _take_nearest(centres @ points[first : first + _BLOCK_POINTS].T, handicaps, first, closeness, nearby)
    return nearby


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, forceinline=True)
def _squared_distance(points: np.ndarray, point: int, centres: np.ndarray, centre: int) -> np.float32:
    squared = np.float32(0)
    for axis in range(points.shape[1]):
        gap = points[point, axis] - centres[centre, axis]
        squared += gap * gap
    return squared


@njit(cache=True, nogil=True)
def _draw_centres(
    points: np.ndarray, rng: np.random.Generator, centres: np.ndarray, nearest: np.ndarray, checked: np.ndarray
) -> int:
    """Draw each centre with chance in proportion to its squared distance from the nearest one so far.

    This is done by rejection, so that few distances are needed: a point drawn evenly must be further from every centre
    than a bar drawn evenly up to the greatest such distance. nearest[p] is p's squared distance from the first
    checked[p] centres. Returns the number of centres, which falls short if there are no more distinct points.
    """
    count, refused, greatest = 0, 0, 0.0
    while count < len(centres):
        point, bar = int(rng.random() * len(points)), rng.random() * greatest
        if nearest[point] > bar and _is_beyond(points, point, centres, count, bar, nearest, checked):
            for axis in range(points.shape[1]):
                centres[count, axis] = points[point, axis]
            count, refused = count + 1, 0
        else:
            refused += 1
        if greatest == 0 or refused == len(points):  # It is not known yet, or has become far too high.
            greatest, refused = 0.0, 0
            for point in range(len(points)):
                if _is_beyond(points, point, centres, count, greatest, nearest, checked):
                    greatest = nearest[point]
            if greatest == 0:
                break
    return count


@njit(cache=True, nogil=True, forceinline=True)
def _is_beyond(
    points: np.ndarray,
    point: int,
    centres: np.ndarray,
    count: int,
    bar: float,
    nearest: np.ndarray,
    checked: np.ndarray,
) -> bool:
    """Whether a point is beyond the bar from the first `count` centres. No pair is ever measured twice."""
    centre, least = checked[point], nearest[point]
    while centre < count and least > bar:
        centre, least = centre + 1, min(least, _squared_distance(points, point, centres, centre))
    checked[point], nearest[point] = centre, least
    return least > bar


@njit(cache=True, nogil=True)
def _take_nearest(
    products: np.ndarray, handicaps: np.ndarray, first: int, closeness: np.ndarray, nearby: np.ndarray
) -> None:
    """`products` is [centres, points from `first` on]. The inner loop has no branch, so that it is vectorised."""
    for centre in range(len(handicaps)):
        group, handicap = centre % NEARBY, handicaps[centre]
        best, chosen = closeness[group, first:], nearby[group, first:]
        for point in range(products.shape[1]):
            own, so_far = products[centre, point] - handicap, best[point]
            chosen[point] = max(chosen[point], np.int32(centre * (own > so_far)))
            best[point] = max(so_far, own)


@njit(cache=True, nogil=True, error_model="numpy")
def _lloyd_round(
    points: np.ndarray, nearby: np.ndarray, centres: np.ndarray, labels: np.ndarray, sums: np.ndarray, sizes: np.ndarray
) -> int:
    """Move each point to its nearest centre, then each centre to its points' rounded mean. Returns how many moved."""
    moved = 0
    for point in range(len(points)):
        best = np.iinfo(np.int64).max  # a distance in the high half and its centre in the low, to need no branch
        for group in range(len(nearby)):
            centre = nearby[group, point]
            best = min(best, np.int64(_squared_distance(points, point, centres, centre)) << 32 | centre)
        label = best & 0xFFFFFFFF
        moved += label != labels[point]
        labels[point] = label
        sizes[label] += 1
        for axis in range(points.shape[1]):
            sums[label, axis] += np.int32(points[point, axis])
    for label in range(len(centres)):
        if sizes[label]:
            for axis in range(points.shape[1]):
                centres[label, axis] = np.rint(sums[label, axis] / sizes[label])
    return moved
