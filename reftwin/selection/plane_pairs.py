"""A model's planes at many settings, and the labels and faults of every pair of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Integers, Labels, Mask
from ..core.features import Features
from ..fitting.plane_table import PlaneTable
from ..kernels import evaluate
from ..planes import Plane, Rule, is_constant
from .classifier import FAR

#: The most rows in a block, so that a block's counts fit in a byte.
_BLOCK = 255

#: From this many pairs on, to pick them out is slower than to broadcast them all.
_MANY_PAIRS = 256


class Sides(NamedTuple):
    """The pair of planes ``(i, j)`` puts a row in class 1 where ``left[i] < right[j]``.

    This is a model's decision rule, split so that a search need not form each pair.
    """

    left: Array
    right: Array

    def rows_in_class_1(self, i: Integers, j: Integers) -> Integers:
        """Return how many of these rows, which are at most 255, each pair puts in class 1.

        Where every pair is asked for, one table of them all is quicker than to pick each out.
        """
        if np.broadcast(i, j).size < len(self.left) * len(self.right):
            return np.einsum("...i->...", (self.left[i] < self.right[j]).view(np.uint8))
        left = np.ascontiguousarray(self.left.T)
        right = np.ascontiguousarray(self.right.T)
        in_class_1 = left[:, :, None] < right[:, None]  # by row, plane 1 and plane 2
        table = in_class_1.view(np.uint8).sum(axis=0, dtype=np.uint8)
        return table.take(len(self.right) * i + j)

    def use_both_labels(self, i: Integers, j: Integers) -> Mask:
        """Mark the pairs that give both labels to just two rows: the best row of each plane."""
        one = self.left.argmin(axis=1)[i]
        two = self.right.argmin(axis=1)[j]
        in_class_1 = self.left[i, one] < self.right[j, one]
        return in_class_1 & (self.left[i, two] >= self.right[j, two])


class Marks(NamedTuple):
    """Which pairs are infeasible, have a flat plane, or give the rows only one label."""

    infeasible: Mask
    flat: Mask
    one_sided: Mask


class _Stack(NamedTuple):
    """What labels need of some planes, with a row for each."""

    w: Array
    b: Array
    norm: Array
    width: Array


def _stacked(found: Sequence[Plane | None], features: Features) -> _Stack:
    """Stack a plane's solutions, in the model's terms."""
    if isinstance(found, PlaneTable) and features.are_columns:
        return _Stack(found.w, found.b.ravel(), found.norm.ravel(), np.zeros(len(found)))
    planes = [plane and features.in_model_terms(plane) for plane in found]
    zeros = np.zeros(features.data.X.shape[1] if features.kernel is None else len(features.basis))
    return _Stack(
        w=np.array([plane.w if plane else zeros for plane in planes]),
        b=np.array([plane.b if plane else np.nan for plane in planes]),
        norm=np.array([plane.norm if plane else 1.0 for plane in planes]),
        width=np.array([plane.width if plane else 0.0 for plane in planes]),
    )


class PlanePairs:
    """Each plane's solutions, stacked with plane 1's first. An infeasible one has ``b`` NaN.

    The methods take the numbers ``i`` of plane 1's solutions and ``j`` of plane 2's, as arrays
    that broadcast. A model with one plane has the same in both.
    """

    def __init__(
        self,
        found: Sequence[Sequence[Plane | None]],
        rule: Rule,
        features: Features,
        threshold: float | Array | None = None,
    ) -> None:
        self.rule = rule
        self.threshold = threshold or 0.0
        self.classes = features.data.classes
        self.kernel = features.kernel
        self.basis = features.basis
        self.twin = len(found) == 2
        self.first = len(found[0])
        fields = zip(*(_stacked(planes, features) for planes in found), strict=True)
        self.w, self.b, self.norm, self.width = map(np.concatenate, fields)
        self.divisors = np.where(self.norm > 0, self.norm, np.inf)[:, None]

    def _surfaces(self, X: Array, step: int = _BLOCK) -> Iterator[Array]:
        """Yield every solution's surface, with a column for each of a block of rows."""
        for start in range(0, len(X), step):
            rows = X[start : start + step]
            features = rows if self.kernel is None else evaluate(self.kernel, rows, self.basis)
            yield self.w @ features.T + self.b[:, None]

    def _sides(self, f: Array) -> Sides:
        if not self.twin:
            return Sides(self.threshold - f / 2, f / 2)
        distances = f / self.divisors
        if self.rule == "nearest":
            sides = np.abs(distances)
            sides[self.norm == 0] = np.inf
        else:
            sides = -distances
            sides[: self.first] += self.width[: self.first, None]
            # Plane 2 was solved as plane 1 of the swapped classes, so its sign is turned.
            sides[self.first :] -= self.width[self.first :, None]
        return Sides(sides[: self.first] + self.threshold, sides[self.first :])

    def sides(self, X: Array) -> Sides:
        """Return the sides of all the rows. A collapsed plane is far away, but two such tie."""
        blocks = [self._sides(f) for f in self._surfaces(X)]
        left = np.hstack([block.left for block in blocks])
        right = np.hstack([block.right for block in blocks])
        return Sides(left.clip(max=FAR), right.clip(max=FAR))

    def count(self, X: Array, i: Integers, j: Integers) -> Integers:
        """Return the number of rows that each pair puts in class 1."""
        chosen = np.zeros(np.broadcast(i, j).shape, dtype=int)
        step = min(_BLOCK, 1 + 2**22 // (1 + chosen.size))  # a block's labels fit in 4 MB
        for f in self._surfaces(X, step):
            chosen += self._sides(f).rows_in_class_1(i, j)
        return chosen

    def marks(self, X: Array, i: Integers, j: Integers) -> Marks:
        """Mark each pair's faults on the training rows. All are read only if a few leave doubt."""
        sample = X[:: 1 + len(X) // 64]
        (surfaces,) = self._surfaces(sample)
        constant = is_constant(surfaces.T)
        if constant[self.norm > 0].any():
            ends = [end for f in self._surfaces(X) for end in (f.min(axis=1), f.max(axis=1))]
            constant = is_constant(np.array(ends))
        second = j + self.first if self.twin else j
        missing = np.isnan(self.b)
        infeasible = missing[i] | missing[second]
        flat = constant[i] | constant[second]
        one_sided = np.array(~(self._sides(surfaces).use_both_labels(i, j) | infeasible | flat))
        for rows in sample, X:
            if one_sided.sum() >= _MANY_PAIRS:
                one_sided &= self.count(rows, i, j) % len(rows) == 0
            elif one_sided.any():
                picked = (each[one_sided] for each in np.broadcast_arrays(i, j))
                one_sided[one_sided.copy()] = self.count(rows, *picked) % len(rows) == 0
        return Marks(infeasible, flat, one_sided)


class PairModel(NamedTuple):
    """The pair ``(i, j)`` as a model. It reuses the ``sides`` of the ``rows`` that all are for."""

    pairs: PlanePairs
    i: int
    j: int
    rows: Array
    sides: Sides

    def decision_function(self, X: Array) -> Array:
        """Return a number for each row, which is positive for class 1."""
        left, right = self.sides if np.array_equal(X, self.rows) else self.pairs.sides(X)
        return right[self.j] - left[self.i]

    def predict(self, X: Array) -> Labels:
        """Return a label for each row."""
        return self.pairs.classes[1 * (self.decision_function(X) > 0)]
