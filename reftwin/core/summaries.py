"""What an untuned fit reads off the rows: two scalings, a kernel's width, and an order.

Each takes one pass, counts a weight as so many copies, and is the same in any order of the rows.
"""

import numpy as np

from ..arrays import EPS, Array, Integers
from ..kernels import Gaussian, Kernel
from .data import Data
from .scaling import Scaling, column_ranges


def range_scaling(data: Data) -> Scaling:
    """Return the map that takes each column to [-1, 1]."""
    low, high = column_ranges(map(data.rows, data.blocks()))
    return _scaling((low + high) / 2, (high - low) / 2, data)


def standard_scaling(data: Data) -> Scaling:
    """Return the map that gives each column the mean 0 and the standard deviation 1."""
    mean, variance = _column_moments(data)
    return _scaling(mean, np.sqrt(variance), data)


def _scaling(centre: Array, spread: Array, data: Data) -> Scaling:
    varies = spread > 16 * EPS * np.abs(centre)  # 0.3 beside 0.1 + 0.2 is one value
    return Scaling(centre, varies * spread, data.columns)


def _column_moments(data: Data) -> tuple[Array, Array]:
    """Return the mean and the variance of each column."""
    shares = data.weights / data.weights.sum()
    (origin,) = data.rows(shares.argmax(keepdims=True))  # sums about a row cancel few digits
    shift = np.zeros(len(origin))
    squares = np.zeros(len(origin))
    for block in data.blocks():
        moved = data.rows(block) - origin
        shift += shares[block] @ moved
        squares += shares[block] @ np.square(moved, out=moved)
    return origin + shift, np.maximum(squares - shift**2, 0.0)


def lacks_width(kernel: Kernel | None) -> bool:
    """Say whether the kernel is a `Gaussian` that leaves its width to the data."""
    return isinstance(kernel, Gaussian) and kernel.sigma is None


def with_width(kernel: Kernel, data: Data) -> Kernel:
    """Give a `Gaussian` with no width that of scikit-learn's ``SVC``: ``2σ² = n X.var()``."""
    if not lacks_width(kernel):
        return kernel
    mean, variance = _column_moments(data)
    return Gaussian(np.sqrt((variance.sum() + len(mean) * mean.var()) / 2) or 1.0)


def distinct_rows(data: Data, units: Array | float = 1.0) -> tuple[Integers, Array]:
    """Return the number of one copy of each distinct row of each class, and all its copies' weight.

    They come class by class, sorted along one fixed direction in which no two rows are likely to
    tie. Give each column's ``units``, and the order depends on no column's unit or origin.
    """
    numbers, weights = zip(*distinct_by_class(data, units), strict=True)
    return np.concatenate(numbers), np.concatenate(weights)


def distinct_by_class(data: Data, units: Array | float) -> list[tuple[Integers, Array]]:
    """Return what `distinct_rows` does, for each class apart. Rows of weight 0 are left out."""
    draws = np.random.default_rng(0).standard_normal(data.X.shape[1])
    direction = draws / np.where(units, units, np.inf)
    # Unlike a matrix product, einsum rounds a row alike wherever it stands.
    keys = np.concatenate([np.einsum("ij,j->i", data.rows(b), direction) for b in data.blocks()])
    weights = np.broadcast_to(1.0 if data.sample_weight is None else data.sample_weight, len(keys))

    def distinct(label: int) -> tuple[Integers, Array]:
        rows = np.flatnonzero((data.labels == label) & (weights > 0))
        rows = rows[keys[rows].argsort()]
        starts = np.flatnonzero(np.diff(keys[rows], prepend=-np.inf))
        return rows[starts], np.add.reduceat(weights[rows], starts)

    return [distinct(label) for label in range(len(data.classes))]
