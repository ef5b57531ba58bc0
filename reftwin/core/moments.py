"""Each class's count, mean and covariance: all that the cone models see of the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr
from scipy.linalg.lapack import dpstrf

from ..arrays import Array, Integers, Labels
from .data import ClassWeight, Data, weighted
from .inputs import (
    Columns,
    as_table,
    by_name,
    check_labels,
    check_rows,
    check_weights,
    column_names,
    distinct_labels,
    two_classes,
)
from .low_rank import FeatureMap, kernel_trace

#: Rows are read this many at a time, so that a pass makes no copy of X and stays in the cache.
BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Moments:
    """The ``count``, ``mean`` and covariance ``SS'`` (over m) of some rows; ``a + b`` merges two.

    ``S`` has shape (n, k), with k at most the smaller of n and the number of rows. With weights,
    ``count`` is their sum.

    Examples
    --------
    >>> import reftwin as rt
    >>> a, b = rt.class_moments([[1.0], [3.0]], ["a", "b"]).moments
    >>> (a + b).mean, abs((a + b).S)
    (array([2.]), array([[1.]]))
    """

    count: float
    mean: Array
    S: Array

    def __add__(self, other: "Moments") -> "Moments":
        # The law of total covariance. Only the difference of the means is ever squared, so a
        # mean far larger than the spread cancels no digits.
        count = self.count + other.count
        p = self.count / count
        q = other.count / count
        shift = other.mean - self.mean
        S = np.column_stack([np.sqrt(p) * self.S, np.sqrt(q) * other.S, np.sqrt(p * q) * shift])
        mean = self.mean + q * shift
        return Moments(count, mean, S if S.shape[1] <= len(S) else square_root(S @ S.T))


def _moments(data: Data, rows: Integers, features: FeatureMap | None) -> Moments:
    """Return the moments of these rows, in one pass. No jitter is added to the covariance."""
    if features is None and (scaling := data.scaling):  # quicker than to scale every row
        raw = _moments(replace(data, scaling=None), rows, None)
        return Moments(raw.count, scaling.of_checked(raw.mean), raw.S / scaling.divisors[:, None])
    m = len(rows)
    n = data.X.shape[1] if features is None else len(features.basis)
    weights = data.sample_weight
    count = m if weights is None else float(weights[rows].sum())

    def read(part: Integers) -> Array:  # either way a copy, which may be overwritten
        return data.rows(part) if features is None else features(data.rows(part))

    # Sums are taken about the mean of the first block. However large the true mean is, that is
    # within √(m / step) standard deviations of it, and as a rule far nearer.
    step = max(BLOCK, n)
    block = read(rows[:step])
    roots = np.ones(len(block))  # of the weights
    origin = roots @ block / len(block)
    if m <= n:  # the centred rows are the narrowest factor
        shares = data.weights[rows] / count
        block -= origin
        shift = shares @ block
        block -= shift
        block *= np.sqrt(shares)[:, None]
        return Moments(count, origin + shift, block.T)
    if m > step and (np.abs(origin) <= 4 * block[::32].std(axis=0)).all():
        origin = np.zeros(n)  # this costs four bits, and saves subtracting it from every row
    moved = origin.any()
    total = np.zeros(n)
    scatter = np.zeros((n, n))
    for start in range(0, m, step):
        part = rows[start : start + step]
        if start:
            block = read(part)
        if moved:
            block -= origin
        if weights is not None:
            roots = np.sqrt(weights[part])
            block *= roots[:, None]
        total += roots[: len(block)] @ block
        scatter += block.T @ block
    shift = total / count
    return Moments(count, origin + shift, square_root(scatter / count - shift * shift[:, None]))


def square_root(covariance: Array) -> Array:
    """Return ``S`` with ``SS'`` the covariance, and as many columns as its rank.

    It is the pivoted Cholesky factor of the correlation matrix, so the rank that it finds does
    not depend on the units of the features.
    """
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0.0))
    unit = np.where(spread > 0, spread, 1.0)
    L, pivots, rank, _ = dpstrf(covariance / unit / unit[:, None], lower=True)
    order = pivots.argsort()
    return spread[:, None] * L[order, :rank] * (order[:, None] >= np.arange(rank))  # L's lower part


def in_span(classes: list[Moments]) -> tuple[list[Moments], Array | None]:
    """With more features than rows, return the moments in an orthonormal basis of their span.

    The models do not change under rotation, and a part of ``w`` outside that span only adds to
    the penalty. The basis, shape (n, k), takes ``w`` back; it is ``None`` if nothing is saved.
    """
    if len(classes[0].mean) <= sum(c.S.shape[1] + 1 for c in classes):
        return classes, None
    V, _ = qr(np.column_stack([x for c in classes for x in (c.S, c.mean)]), mode="economic")
    return [Moments(c.count, V.T @ c.mean, V.T @ c.S) for c in classes], V


@dataclass(frozen=True, eq=False)
class ClassMoments:
    """The `Moments` of each class, in the order of the sorted labels; ``a + b`` merges two.

    With ``features`` they are those of the mapped rows, and ``trace`` is the sum of ``k(x, x)``.
    ``columns`` has the names of a DataFrame's columns, which every chunk must have in one order.

    Examples
    --------
    >>> import reftwin as rt
    >>> total = rt.class_moments([[1.0]], ["b"]) + rt.class_moments([[3.0]], ["a"])
    >>> total.classes.tolist(), [each.mean for each in total.moments]
    (['a', 'b'], [array([3.]), array([1.])])
    """

    classes: Labels
    moments: tuple[Moments, ...]
    features: FeatureMap | None = None
    trace: float = 0.0
    columns: Columns = None

    def __add__(self, other: "ClassMoments") -> "ClassMoments":
        both = self.moments + other.moments
        if len(widths := {len(part.mean) for part in both}) > 1:
            raise ValueError(f"The chunks have {sorted(widths)} features: give all the same ones.")
        if not (self.moments and other.moments):
            return self if self.moments else other
        if self.columns and other.columns and self.columns != other.columns:
            raise ValueError(
                f"One chunk has the columns {list(self.columns)}, and another has "
                f"{list(other.columns)}: give all the same ones, in the same order."
            )
        mine, theirs = (getattr(each.features, "inverse", 0) for each in (self, other))
        if not np.array_equal(mine, theirs):
            raise ValueError("The chunks have different feature maps: give all the same one.")
        labels = [*self.classes.tolist(), *other.classes.tolist()]
        distinct_labels(np.array(labels, dtype=object))  # refuses 1 beside "1"
        merged: dict[object, Moments] = {}
        for label, part in zip(labels, both, strict=True):
            merged[label] = merged[label] + part if label in merged else part
        classes = np.union1d(self.classes, other.classes)
        each = tuple(merged[label] for label in classes.tolist())
        columns = self.columns or other.columns
        return ClassMoments(classes, each, self.features, self.trace + other.trace, columns)

    def __radd__(self, zero: int) -> "ClassMoments":
        return self if zero == 0 else NotImplemented  # the start of sum()

    def pair(self) -> list[Moments]:
        """Return the moments of class 1 and of class 2, and refuse any other number of classes."""
        two_classes(self.classes)
        return [self.moments[1], self.moments[0]]


def moments_by_class(data: Data, features: FeatureMap | None = None) -> ClassMoments:
    """Return the `ClassMoments` of the rows, or of their features."""
    each = tuple(
        _moments(data, np.flatnonzero(data.labels == label), features)
        for label in range(len(data.classes))
    )
    trace = 0.0 if features is None else kernel_trace(features.kernel, data)
    return ClassMoments(data.classes, each, features, trace, data.columns)


def class_moments(
    X: ArrayLike,
    y: ArrayLike,
    *,
    features: FeatureMap | None = None,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
) -> ClassMoments:
    """Return each class's count, mean and covariance, in one pass over the rows.

    A chunk may hold any of the classes, or no rows. Merge chunks with ``+`` or `sum`, and hand
    the result to `fit_twin_socp_from_moments` or `fit_socp_svm_from_moments`. For a kernel model,
    give every chunk the same ``features``, from `fit_feature_map`.

    The weights count copies, as in `fit_svm`, but a class whose rows all weigh 0 is simply not in
    the chunk, and no fit from moments chooses a threshold.
    ``"balanced"`` evens out the classes of this chunk alone: for several, give a dictionary.

    Returns
    -------
    ClassMoments

    Raises
    ------
    ValueError
        If a row, a label or a weight is not valid.

    Examples
    --------
    >>> import reftwin as rt
    >>> total = rt.class_moments([[1.0], [7.0]], ["a", "b"]) + rt.class_moments([[3.0]], ["a"])
    >>> a = total.moments[0]
    >>> a.count, a.mean, a.S @ a.S.T
    (2, array([2.]), array([[1.]]))
    """
    if features is not None and not isinstance(features, FeatureMap):
        raise ValueError(f"features is {features!r}: pass the result of fit_feature_map.")
    X = by_name(X, features.columns) if features else X
    table = as_table(X)
    labels = check_labels(y, len(table))
    if sample_weight is not None:
        weights = check_weights(sample_weight, len(table))
        sample_weight = weights[weights > 0]
        if not weights.all():
            table = check_rows(table)[weights > 0]
            labels = labels[weights > 0]
    classes = distinct_labels(labels)
    if isinstance(class_weight, Mapping):  # a chunk need not hold every class
        class_weight = {label: class_weight.get(label, 1.0) for label in classes.tolist()}
    data = Data(table, classes.searchsorted(labels), classes, columns=column_names(X))
    return moments_by_class(weighted(data, sample_weight, class_weight), features)
