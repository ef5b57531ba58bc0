"""Rows to features, in one place: linear, a Gram matrix, landmarks, or a low-rank factor.

Every model is solved as a linear one, on its `Features`. A `Reader` makes them, and
`models.common.place` takes a plane back to the caller's columns or to the rows of a basis.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .inputs import EPS, RTOL, Array, Data, Mask, check_count, check_number, check_rows
from .kernels import Kernel, diagonal, evaluate, gram
from .low_rank import FeatureMap, fit_feature_map, sample_size
from .moments import BLOCK, ClassMoments, Moments, in_span, moments_by_class, square_root
from .planes import normal_length
from .solvers.active_set import BoxQP

#: A fit holds up to about this many square matrices at once, such as the Gram matrix.
_SQUARES = 12

#: It has this many vectors for each copy of the features, and a kernel this many copies of X.
_VECTORS = _INPUTS = 6

#: CVXOPT holds this many vectors more for a dual that has a variable for each row.
_CVXOPT_VECTORS = 40


@dataclass(frozen=True, eq=False)
class Features:
    """A training set on which a surface is ``rows @ w + b``. A call maps new rows alike."""

    data: Data  # a fit from moments has no labels, and stand-ins for rows of features
    rows: Any = None
    moments: Any = None  # a cone model has no rows, but each class's Moments in the labels' order
    span: Array | None = None  # takes a vector from the moments' coordinates to the features
    K: Array | None = None  # if it is given, the length of a normal is sqrt(w'Kw)
    kernel: Kernel | None = None
    basis: Any = None
    lift: Array | None = None  # the features of x are kernel(x, basis), times this at a low rank
    residual_trace: float | None = None
    exact: bool = False  # the kernel has no landmarks, and no rank below the number of rows
    spare_gb: float = np.inf  # what ``max_gb`` leaves for the linear program of a collapse

    def __call__(self, X: Array) -> Array:
        rows = X if self.kernel is None else evaluate(self.kernel, X, self.basis)
        return rows if self.lift is None else rows @ self.lift

    @property
    def truncated(self) -> bool:
        """Whether the rank leaves out more of the kernel than rounding."""
        return (self.residual_trace or 0.0) > RTOL

    def own(self, k: int) -> Mask:
        """Mark the class of a twin's plane at index ``k``."""
        return ~self.data.positive if k else self.data.positive

    def longest(self) -> float:
        """Return the length of the basis's longest ``φ(x)``, which sets a kernel's rounding."""
        return float(diagonal(self.kernel, self.basis).max() ** 0.5) if self.kernel else 0.0

    def length(self, w: Array) -> float:
        """Return the length of the normal ``w``, as the SVM penalises it."""
        return normal_length(w)

    def centred(self, rows: Array, keep: Any, centre: Any) -> Array:
        """Move the origin to the mean of the training rows ``centre``. See also `Gram`."""
        # What centring leaves of a constant column is rounding, and must not pass for a distance.
        varies = np.ptp(self.rows, axis=0) > 16 * EPS * np.abs(self.rows[0])
        return (rows - self.rows[centre].mean(axis=0)) * varies

    def box_qp(self, keep: Any, centre: Any, *rest: Any) -> BoxQP:
        """Return the problem whose matrix is the Gram matrix of the rows ``keep``, centred."""
        return BoxQP(*rest)._replace(F=self.centred(self.rows[keep], keep, centre))


class Gram(Features):
    """Features that are known only by their inner products: ``rows`` is the Gram matrix."""

    def length(self, w: Array) -> float:
        return normal_length(w, self.rows)

    def centred(self, rows: Array, keep: Any, centre: Any) -> Array:
        """Return inner products with the training rows ``keep``, with both sides centred."""
        moved = rows - self.rows[centre].mean(axis=0)
        return moved[:, keep] - moved[:, centre].mean(axis=1, keepdims=True)

    def box_qp(self, keep: Any, centre: Any, *rest: Any) -> BoxQP:
        Q = self.centred(self.rows[keep], keep, centre)
        return BoxQP(*rest)._replace(Q=(Q + Q.T) / 2)  # symmetric to the last bit


def given_rows(rows: Array, positive: Mask, is_gram: bool) -> Features:
    """Wrap rows, or a Gram matrix, that the caller has computed."""
    return (Gram if is_gram else Features)(Data(rows, positive, np.array([False, True])), rows)


class Options(NamedTuple):
    """The keywords of a fit on which its features and its memory depend."""

    kernel: Any
    rank: Any
    max_gb: Any
    landmarks: Any = None
    solver: str = "numpy"


class Reader(NamedTuple):
    """How a model reads its data.

    With ``columns`` its kernel form is the linear model on the columns of K, which penalises the
    coefficients ``s`` and not ``s'Ks``. At a low rank its features are then ``FC``, with
    ``CC' = F'F``, and a normal's length is ``|Cw|``.
    """

    copies: int  # how many arrays of the features' size its fit holds at once
    streamed: bool = False  # it needs only each class's moments
    columns: bool = False
    refusal: str = ""  # why it takes no kernel, if it takes none
    cvxopt_squares: int = 0  # how many square matrices more it holds with that solver

    def check_memory(self, shape: Any, options: Options, classes: int = 2) -> float:
        """Return the gigabytes that a fit on an X of this shape leaves spare, or refuse the fit."""
        (m, width), (kernel, rank, max_gb, landmarks, solver) = shape, options
        if kernel is None and (rank is not None or landmarks is not None):
            raise ValueError("rank and landmarks shorten a kernel: pass a kernel, or neither.")
        if rank is not None and landmarks is not None:
            raise ValueError("rank and landmarks are two different models: pass only one of them.")
        if kernel is not None and self.refusal:
            raise ValueError(self.refusal)
        if kernel is None or rank is not None:
            n = width if rank is None else min(check_count("rank", rank), m)
            held = min(m, classes * n + BLOCK) if self.streamed else m
            entries = self.copies * held * (n + _VECTORS) + _SQUARES * min(m, n) ** 2 + 3 * m
            entries += 0 if rank is None else sample_size(m, n) * (2 * n + _INPUTS * width)
            other = "use fewer rows or columns" if rank is None else "a lower rank"
        else:
            n = m if landmarks is None else len(_landmark_rows(landmarks, m))
            squares = self.copies + 2 * classes  # each class has its own ellipsoid
            entries = max(_SQUARES * m * n, squares * n * n, _INPUTS * m * width)
            other = "rank=300 or so for a low-rank kernel"
        if solver == "cvxopt":
            entries += self.cvxopt_squares * min(m, n) ** 2
            entries += 0 if self.streamed else _CVXOPT_VECTORS * m
        if max_gb != np.inf and 8e-9 * entries > check_number("max_gb", max_gb):
            raise ValueError(
                f"This fit works on a {m} x {n} matrix and needs about {8e-9 * entries:.3g} GB of "
                f"memory, above the limit max_gb={max_gb:g}. Pass a larger max_gb, or {other}."
            )
        return max_gb - 4e-9 * entries  # once it has solved its dual, it holds about half

    def __call__(self, data: Data, *given: Any) -> Features:
        """Return the features of a training set, given its `Options`, within their ``max_gb``."""
        (X, labels, classes), options = data, Options(*given)
        spare_gb = self.check_memory(X.shape, options, len(classes))
        kernel, rank, _, landmarks, _ = options
        mapped = None if rank is None else fit_feature_map(X, kernel=kernel, rank=rank)
        if kernel is not None and rank is None:
            features = self._kernel_columns(data, kernel, landmarks)
        elif self.streamed:
            features = self.from_moments(moments_by_class(X, labels, classes, mapped), data)
        elif mapped is None:
            features = Features(data, X)
        else:
            F = mapped(X)
            C, fields = self._low_rank(mapped, F.T @ F, diagonal(kernel, X).sum())
            features = Features(data, F if C is None else F @ C, **fields)
        exact = kernel is not None and landmarks is None and (rank is None or rank >= len(X))
        return replace(features, exact=exact, spare_gb=spare_gb)

    def from_moments(self, total: ClassMoments, data: Data | None = None) -> Features:
        """Return the features of a cone model, from each class's moments."""
        each, fields = list(total.moments), dict[str, Any]()
        if total.features is not None:
            scatter = sum(c.count * (c.S @ c.S.T + np.outer(c.mean, c.mean)) for c in each)
            C, fields = self._low_rank(total.features, scatter, total.trace)
            each = each if C is None else [Moments(c.count, c.mean @ C, C.T @ c.S) for c in each]
        if data is None:  # points one standard deviation from each mean stand in for the rows
            points = [c.mean + x for c in each for x in (0 * c.mean, c.S.T, -c.S.T)]
            data = Data(np.vstack(points), np.zeros(0, dtype=bool), total.classes)
        return Features(data, None, *in_span(each), **fields)

    def _low_rank(self, mapped: FeatureMap, scatter: Any, trace: float) -> tuple[Any, Any]:
        """Return ``C`` if it is needed, and the fields of `Features` that follow from ``F'F``."""
        left_out = max(0.0, float(1 - scatter.trace() / trace))
        fields = {"kernel": mapped.kernel, "basis": mapped.basis, "residual_trace": left_out}
        if not self.columns:
            return None, fields | {"lift": mapped.inverse.T}
        C = square_root(scatter)
        return C, fields | {"lift": mapped.inverse.T @ C, "K": C.T @ C}

    def _kernel_columns(self, data: Data, kernel: Kernel, landmarks: Any) -> Features:
        X = check_rows(data.X)
        basis = X if landmarks is None else X[_landmark_rows(landmarks, len(X))]
        K = gram(kernel, basis)
        rows = K if landmarks is None else evaluate(kernel, X, basis)
        fields: dict[str, Any] = {"kernel": kernel, "basis": basis}
        if not self.columns:
            return Gram(data, K, **fields)
        if not self.streamed:
            return Features(data, rows, K=K, **fields)
        return replace(self.from_moments(moments_by_class(rows, *data[1:]), data), K=K, **fields)


def _landmark_rows(landmarks: ArrayLike, m: int) -> Any:
    """Return the landmarks' row numbers. A count draws that many, the same ones each time."""
    chosen = np.asarray(landmarks)
    whole = chosen.dtype.kind in "iu" and chosen.size > 0
    if whole and chosen.ndim == 0 and chosen > 0:
        return np.sort(np.random.default_rng(0).permutation(m)[:chosen])
    if whole and chosen.ndim == 1 and chosen.min() >= 0 and chosen.max() < m:
        return chosen
    raise ValueError(f"landmarks must be a positive count, or row numbers from 0 to {m - 1}.")
