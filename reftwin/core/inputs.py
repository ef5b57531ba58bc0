"""Checks that turn the rows and labels that a caller holds into clean arrays, or say why not."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from ..arrays import Array, Integers, Labels, Table

#: The models multiply up to four entries of X, and a float overflows past 1e308.
_LARGEST_ENTRY = 1e75

#: The weights of rows, apart from 0, lie within this factor of 1, for the same reason.
LARGEST_WEIGHT = 1e30

#: The names of a DataFrame's columns; ``None`` for a table that has none.
Columns = tuple[Hashable, ...] | None


def column_names(X: object) -> Columns:
    """Return the names of a DataFrame's columns."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, Hashable) for name in names) else None


def by_name(X: Any, columns: Columns) -> ArrayLike:
    """Pick the training ``columns`` out of a DataFrame, in their order. An array stays as it is."""
    names = column_names(X)
    if columns is None or names is None or names == columns:
        return X
    remedy = "Give X the training columns, or pass X.to_numpy() to match them by position."
    known = set(names)
    if missing := [name for name in columns if name not in known]:
        raise ValueError(f"X lacks the columns {missing[:10]}, which training had. {remedy}")
    if len(known) < len(names) or len(set(columns)) < len(columns):
        raise ValueError(f"Two columns share a name, so they cannot be matched by it. {remedy}")
    return X[list(columns)]


def as_table(X: ArrayLike) -> Table:
    """Return ``X`` as a two-dimensional array, without converting or copying its entries."""
    if issparse(X):
        raise ValueError("X is sparse, and the models need a dense array: pass X.toarray().")
    if np.ma.is_masked(X):
        raise ValueError("X has masked entries: fill them or drop their rows.")
    try:
        table = np.asarray(X)
    except ValueError as error:
        raise ValueError("The rows of X differ in length: give each the same features.") from error
    if table.ndim != 2 or table.shape[1] == 0:
        raise ValueError(
            f"X must have shape (rows, features) with at least one feature, not {table.shape}. "
            "Use X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one row."
        )
    if table.dtype.kind in "cmM":
        raise ValueError(f"X has dtype {table.dtype}: convert it to real numbers.")
    return table


def check_rows(
    X: ArrayLike, width: int | None = None, numbers: Integers | Sequence[int] | None = None
) -> Array:
    """Return ``X`` as finite, C-ordered float64 rows. Messages call the rows by ``numbers``."""
    table = as_table(X)
    if width is not None and table.shape[1] != width:
        raise ValueError(
            f"X has {table.shape[1]} features, but the training data had {width}: "
            "pass the same columns in the same order."
        )
    try:
        rows = np.ascontiguousarray(table, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"X holds something that is not a number ({error}): encode text columns as numbers, "
            "and fill or drop missing values (NaN, NA)."
        ) from error
    suspect = not np.vdot(rows, rows) < _LARGEST_ENTRY**2  # one quick pass, as a rule the only one
    if suspect and len(bad := np.argwhere(~(np.abs(rows) < _LARGEST_ENTRY))):
        i, j = bad[0]
        where = f"in row {i if numbers is None else numbers[i]}, column {j} (counted from 0)"
        if np.isfinite(rows[i, j]):
            raise ValueError(f"X holds {rows[i, j]:g} {where}: scale it below {_LARGEST_ENTRY:g}.")
        cause = "NaN" if np.isnan(rows[i, j]) else "infinity"
        raise ValueError(f"X holds {cause} {where}: fill in a finite value or drop the row.")
    return rows


def check_labels(y: ArrayLike, rows: int) -> Labels:
    """Return ``y`` as a vector with one label for each row, none of them missing."""
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y must be a vector of labels, one a row, not of shape {labels.shape}.")
    if len(labels) != rows:
        raise ValueError(
            f"X and y differ in length: {rows} rows and {len(labels)} labels. Give one label a row."
        )
    missing = labels.dtype.kind in "fmM" and not np.isfinite(labels).all()
    if labels.dtype == object or isinstance(y, list | tuple):
        # Look at the entries themselves: in a list of text, NumPy turns NaN into "nan".
        others = {str(x) for x in set(np.asarray(y, dtype=object).flat) if not isinstance(x, str)}
        missing = bool(others & {"None", "nan", "inf", "-inf", "<NA>"})
    if missing or np.ma.is_masked(y):
        raise ValueError("y holds a missing label (NaN, None or infinity): drop those rows.")
    return labels


def check_weights(sample_weight: ArrayLike, rows: int) -> Array:
    """Return one finite weight of at least 0 for each row."""
    try:
        weights = np.ma.filled(np.ma.asarray(sample_weight, dtype=np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers, none missing: {error}.") from error
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}: give one weight for each of the {rows} rows."
        )
    in_range = (weights >= 1 / LARGEST_WEIGHT) & (weights <= LARGEST_WEIGHT)
    if len(bad := np.flatnonzero(~in_range & (weights != 0))):
        raise ValueError(
            f"sample_weight is {weights[bad[0]]:g} in row {bad[0]} (counted from 0): give each row "
            f"a weight from {1 / LARGEST_WEIGHT:g} to {LARGEST_WEIGHT:g}, or 0 to drop it."
        )
    return weights


def distinct_labels(labels: Labels) -> Labels:
    """Return the labels that occur, sorted."""
    try:
        others = labels[labels != labels[:1]]
        if (others == others[:1]).all():  # two labels at most, so the rest need no sorting
            return np.sort(np.concatenate([labels[:1], others[:1]]))
        return np.unique(labels)
    except TypeError as error:
        raise ValueError("y mixes labels of different types: convert them to one.") from error


def two_classes(labels: Labels) -> Labels:
    """Return the two labels that occur, sorted."""
    classes = distinct_labels(labels)
    if len(classes) == 2:
        return classes
    found = "only one class" if len(classes) == 1 else f"{len(classes)} classes"
    shown = ", ".join(map(repr, classes[:5].tolist())) + (", ..." if len(classes) > 5 else "")
    remedy = "add rows of both" if len(classes) < 2 else "keep two, or pass y == label"
    raise ValueError(f"y has {found} ({shown}), and this model needs exactly two: {remedy}.")


def many_classes(labels: Labels) -> Labels:
    """Return the two or more labels that occur, sorted."""
    classes = distinct_labels(labels)
    count = len(classes)
    if count < 2:
        found = "only one class" if count else "0 classes"
        raise ValueError(f"y has {found}, and this model needs at least two: add rows of others.")
    if count > max(20, len(labels) / 2):
        raise ValueError(f"y has {count} classes in {len(labels)} rows: pass labels, not values.")
    return classes
