"""The features on which a model is solved. Every model is a linear one on its `Features`."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import cho_solve

from ..arrays import EPS, RTOL, Array, Mask
from ..kernels import Kernel, diagonal, evaluate
from ..planes import Plane, normal_length
from ..solvers.box_qp import BoxQP
from .data import Data
from .moments import Moments

#: Some of the training rows, or with ``ALL_ROWS`` every one.
Subset = Mask | slice


@dataclass(frozen=True, eq=False)
class Features:
    """A training set on which a surface is ``rows @ w + b``. A call maps new rows alike.

    Attributes
    ----------
    data
        The training set. In a fit from moments its rows are ``stand_ins``, which are features.
    rows, moments
        The features of each row; or for a cone model, each class's `Moments` of them instead.
    span
        Takes a vector from the coordinates of the moments to the features, if they differ.
    K
        If it is given, the length of a normal is ``sqrt(w'Kw)``.
    kernel, basis, lift
        The features of ``x`` are ``kernel(x, basis)``, times ``lift`` at a low rank.
    roots
        If the columns of K are features, each is multiplied by the root of its row's weight.
    residual_trace
        The share of the Gram matrix's trace that a low rank leaves out.
    exact
        Whether there is a kernel, with no landmarks and no rank below the number of rows.
    """

    data: Data
    rows: Array = field(default_factory=lambda: np.empty((0, 0)))
    moments: list[Moments] = field(default_factory=list)
    span: Array | None = None
    K: Array | None = None
    kernel: Kernel | None = None
    basis: Array = field(default_factory=lambda: np.empty((0, 0)))
    lift: Array | None = None
    roots: Array | None = None
    residual_trace: float | None = None
    exact: bool = False
    stand_ins: bool = False

    def __call__(self, X: Array) -> Array:
        rows = X if self.kernel is None else evaluate(self.kernel, X, self.basis)
        rows = rows if self.roots is None else rows * self.roots
        return rows if self.lift is None else rows @ self.lift

    @property
    def truncated(self) -> bool:
        """Whether the rank leaves out more of the kernel than rounding."""
        return (self.residual_trace or 0.0) > RTOL

    def near_plane(self, index: int) -> Mask:
        """Mark the rows of the class that a twin's plane lies near: class 1 at the index 0."""
        return self.data.labels == 1 - index

    def mean(self, values: Array, rows: Subset) -> Array:
        """Return the weighted mean of these rows of ``values``, which has one for each row."""
        weights = self.data.weights[rows]
        return weights @ values[rows] / weights.sum()

    def longest(self) -> float:
        """Return the length of the basis's longest ``φ(x)``, which sets a kernel's rounding."""
        return float(diagonal(self.kernel, self.basis).max() ** 0.5) if self.kernel else 0.0

    def length(self, w: Array) -> float:
        """Return the length of the normal ``w``, as the SVM penalises it."""
        return normal_length(w)

    def centred(self, rows: Array, keep: Subset, centre: Subset) -> Array:
        """Move the origin to the mean of the training rows ``centre``. See also `Gram`."""
        # What centring leaves of a constant column is rounding, and must not pass for a distance.
        varies = np.ptp(self.rows, axis=0) > 16 * EPS * np.abs(self.rows[0])
        return (rows - self.mean(self.rows, centre)) * varies

    def with_matrix(self, problem: BoxQP, keep: Subset, centre: Subset) -> BoxQP:
        """Give a problem the Gram matrix of the rows ``keep``, centred."""
        return problem._replace(F=self.centred(self.rows[keep], keep, centre))

    @property
    def are_columns(self) -> bool:
        """Whether these are the caller's columns, so that a plane is in the model's terms."""
        return self.span is None and self.K is None and self.lift is None

    def in_model_terms(self, plane: Plane) -> Plane:
        """Take a plane from the features to the caller's columns, or to the rows of the basis."""
        if self.are_columns:
            return plane
        w = plane.w if self.span is None else self.span @ plane.w
        dual = plane.dual if self.span is None else plane.dual @ self.span.T
        norm = plane.norm if self.K is None else normal_length(w, self.K)
        w = w if self.roots is None else w * self.roots
        w = w if self.lift is None else self.lift @ w
        return plane.with_surface(w, plane.b, norm, dual)


@dataclass(frozen=True, eq=False)
class Gram(Features):
    """Features that are known only by their inner products: ``rows`` is the Gram matrix.

    A cone model's ``moments`` are those of a ``factor`` F of it, centred, and ``F'F = R'R``.
    """

    factor: Array = field(default_factory=lambda: np.empty((0, 0)))
    R: Array = field(default_factory=lambda: np.empty((0, 0)))

    def coefficients(self, vector: Array) -> Array:
        """Return the shortest coefficients of the rows that make a vector of the factor's space."""
        s = self.factor @ cho_solve((self.R, False), vector, check_finite=False)
        # Those are of the centred φ(x). The φ(x) themselves have coefficients of sum 0.
        return s - s.sum() * self.data.weights / self.data.sizes.sum()

    def length(self, w: Array) -> float:
        return normal_length(w, self.rows)

    def centred(self, rows: Array, keep: Subset, centre: Subset) -> Array:
        """Return inner products with the training rows ``keep``, with both sides centred."""
        moved = rows - self.mean(self.rows, centre)
        return moved[:, keep] - self.mean(moved.T, centre)[:, None]

    def with_matrix(self, problem: BoxQP, keep: Subset, centre: Subset) -> BoxQP:
        Q = self.centred(self.rows[keep], keep, centre)
        return problem._replace(Q=(Q + Q.T) / 2)  # symmetric to the last bit


def given_rows(rows: Array, in_class_1: Mask, is_gram: bool) -> Features:
    """Wrap rows, or a Gram matrix, that the caller has computed."""
    data = Data(rows, in_class_1.astype(np.intp), np.array([False, True]))
    return Gram(data, rows) if is_gram else Features(data, rows)
