"""The one record of a checked training set, and the weights of its rows."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Integers, Labels
from .inputs import (
    LARGEST_WEIGHT,
    Columns,
    as_table,
    check_labels,
    check_rows,
    check_weights,
    column_names,
    many_classes,
    two_classes,
)
from .parameters import NOT_NEGATIVE, check_number
from .scaling import Scaling

#: A weight for each label, or ``"balanced"`` for the weights that make all classes the same size.
ClassWeight = Mapping[Hashable, float] | Literal["balanced"] | None

ALL_ROWS = slice(None)

#: A pass over the rows reads about this many entries at a time, so that it makes no copy of X.
_ENTRIES = 2**16


@dataclass(frozen=True, eq=False)
class Data:
    """A checked training set.

    Attributes
    ----------
    X
        The caller's rows. A model is fitted on `rows`, which applies the ``scaling``.
    labels
        Each row's position in ``classes``.
    classes
        The caller's labels, sorted. Of two, the book's class 1 is ``classes[1]``, and its class 2
        is ``classes[0]``.
    sample_weight
        How many copies each row stands for, or ``None`` for one of each.
    columns
        The names of the columns, if ``X`` had any.
    scaling
        The map that an untuned fit has chosen, if any.
    """

    X: Array
    labels: Integers
    classes: Labels
    sample_weight: Array | None = None
    columns: Columns = None
    scaling: Scaling | None = None

    @property
    def weights(self) -> Array:
        """The weight of each row."""
        return np.ones(len(self.labels)) if self.sample_weight is None else self.sample_weight

    @cached_property
    def sizes(self) -> Array:
        """The total weight of each class, in the order of ``classes``."""
        return np.bincount(self.labels, self.sample_weight, len(self.classes)).astype(float)

    def rows(self, chosen: Integers | slice = ALL_ROWS) -> Array:
        """Return these rows, checked and scaled. Given row numbers, it always makes a copy."""
        if isinstance(chosen, slice):
            checked = check_rows(self.X[chosen], numbers=range(len(self.X))[chosen])
        elif self.X.flags.c_contiguous:  # take is quicker, but would copy any other X whole
            checked = check_rows(self.X.take(chosen, axis=0), numbers=chosen)
        else:
            checked = check_rows(self.X[chosen], numbers=chosen)
        return checked if self.scaling is None else self.scaling.of_checked(checked)

    def blocks(self) -> Iterator[slice]:
        """Yield the slices by which one pass reads the rows."""
        step = 1 + _ENTRIES // self.X.shape[1]
        return (slice(start, start + step) for start in range(0, len(self.X), step))

    def subset(self, chosen: Integers) -> "Data":
        """Return the training set of only these rows."""
        weights = None if self.sample_weight is None else self.sample_weight[chosen]
        return replace(self, X=self.X[chosen], labels=self.labels[chosen], sample_weight=weights)


def check_data(X: ArrayLike, y: ArrayLike, *, streamed: bool = False, many: bool = False) -> Data:
    """Check a training set of two classes, or with ``many``, of at least two.

    A ``streamed`` X is not converted here: its entries are checked as they are read.
    """
    rows = as_table(X) if streamed else check_rows(X)
    labels = check_labels(y, len(rows))
    classes = many_classes(labels) if many else two_classes(labels)
    positions = labels == classes[1] if len(classes) == 2 else classes.searchsorted(labels)
    return Data(rows, positions.astype(np.intp), classes, columns=column_names(X))


def unlabelled(X: ArrayLike) -> Data:
    """Return rows with no labels as a streamed training set of one class."""
    table = as_table(X)
    return Data(table, np.zeros(len(table), dtype=np.intp), np.zeros(1), columns=column_names(X))


def weighted(data: Data, sample_weight: ArrayLike | None, class_weight: ClassWeight) -> Data:
    """Return the data with each row's weight multiplied by its own and by its class's."""
    if sample_weight is not None:
        data = replace(data, sample_weight=data.weights * check_weights(sample_weight, len(data.X)))
        _check_every_class_counts(data)
    if class_weight is not None:
        factors = _class_factors(class_weight, data)
        data = replace(data, sample_weight=data.weights * factors[data.labels])
        _check_every_class_counts(data)
    return data


def _class_factors(class_weight: ClassWeight, data: Data) -> Array:
    """Return the weight of each class. A label that a dictionary leaves out has the weight 1."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        return data.sizes.mean() / data.sizes
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            'class_weight must be "balanced" or a dictionary from labels to weights, not '
            f"{class_weight!r}."
        )
    labels = data.classes.tolist()
    if unknown := [label for label in class_weight if label not in labels]:
        raise ValueError(f"class_weight has the label {unknown[0]!r}: use those of y, {labels}.")
    given = {f"class_weight[{label!r}]": class_weight.get(label, 1.0) for label in labels}
    factors = np.array([check_number(name, value, NOT_NEGATIVE) for name, value in given.items()])
    if (np.abs(np.log(factors[factors > 0])) > np.log(LARGEST_WEIGHT)).any():
        raise ValueError(
            f"class_weight is {class_weight}: give each class a weight from "
            f"{1 / LARGEST_WEIGHT:g} to {LARGEST_WEIGHT:g}."
        )
    return factors


def _check_every_class_counts(data: Data) -> None:
    if not data.sizes.all():
        label = data.classes.tolist()[data.sizes.argmin()]
        raise ValueError(
            f"Every weight in the class {label!r} is zero: give some of its rows a weight above 0, "
            "or drop the class."
        )
