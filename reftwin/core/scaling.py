"""A change of each column's origin and unit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from .inputs import Columns, by_name, check_rows, column_names

#: A pass copies this many rows at a time.
_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Scaling:
    """The map ``(x - centre) / half_range``; a column that was constant goes to 0.

    Where it standardises, ``centre`` is the mean and ``half_range`` the standard deviation. If it
    was fitted on a DataFrame, ``columns`` has the names by which it picks another's columns.

    Examples
    --------
    >>> import reftwin as rt
    >>> scale = rt.fit_scaling([[0], [10]])
    >>> scale.centre, scale.half_range, scale([[15]])
    (array([5.]), array([5.]), array([[2.]]))
    """

    centre: Array
    half_range: Array
    columns: Columns = None

    @property
    def divisors(self) -> Array:
        """``half_range``, with infinity for a column that was constant."""
        return np.where(self.half_range > 0, self.half_range, np.inf)

    def __call__(self, X: ArrayLike) -> Array:
        return self.of_checked(check_rows(by_name(X, self.columns), len(self.centre)))

    def of_checked(self, rows: Array) -> Array:
        """Map rows that are known to be finite floats, in the order of the training columns."""
        scaled = rows - self.centre
        scaled /= self.divisors
        scaled += 0.0  # which turns -0.0 into 0.0
        return scaled


def column_ranges(blocks: Iterable[Array]) -> tuple[Array, Array]:
    """Return the least and the largest entry of each column, over these blocks of rows."""
    turned = map(np.asfortranarray, blocks)  # whose columns are read far quicker
    first = next(turned)
    low, high = first.min(axis=0), first.max(axis=0)
    for rows in turned:
        low = np.minimum(low, rows.min(axis=0))
        high = np.maximum(high, rows.max(axis=0))
    return low, high


def fit_scaling(X: ArrayLike) -> Scaling:
    """Find the map that takes each column of these rows to [-1, 1].

    Returns
    -------
    Scaling
        Call it on any rows with the same columns.

    Raises
    ------
    ValueError
        If ``X`` is empty, or is not a table of finite numbers.

    Examples
    --------
    >>> import reftwin as rt
    >>> scale = rt.fit_scaling([[0, 7], [10, 7]])
    >>> scale([[0, 7], [15, 3]])
    array([[-1.,  0.],
           [ 2.,  0.]])
    """
    rows = check_rows(X)
    if not len(rows):
        raise ValueError("X has no rows: pass the training rows.")
    low, high = column_ranges(rows[start : start + _ROWS] for start in range(0, len(rows), _ROWS))
    return Scaling((low + high) / 2, (high - low) / 2, column_names(X))
