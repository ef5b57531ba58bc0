"""The twin bounded SVM (TBSVM), and TWSVM, its case of a tiny ridge.

Everything is written for plane 1: ``A`` holds the features of its own class and ``B`` those of the
other. ``c`` is c1 and ``ridge`` is c3.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dtpqrt, dtrtri

from ..features import Features, Reader, given_rows
from ..inputs import RTOL, Array, Pair, Range, check_data, check_pair
from ..kernels import MAX_GB, Kernel
from ..planes import Model, Plane, normal_length, relative_gap
from ..solvers.active_set import BoxQP, Solution, Stop
from .box_dual import PenaltyDual
from .diagnosis import Solved, advice, explained
from .formulation import Formulation
from .hulls import balance
from .losses import best_rescaling
from .second_offset import never_flat, second_offset


class Dual(PenaltyDual):
    """The dual ``min ½|F'α|² - sum(α)`` with ``0 <= α <= c``, of the plane at index ``k``.

    With ``H = [A 1]`` and ``G = [B 1]``, ``TT'`` inverts ``H'H + ridge I`` on the span of the
    data. So ``F = GT`` and ``v = -TF'α``. ``count`` is ``m1 + ridge``.
    """

    def __init__(self, features: Features, k: int, ridge: float) -> None:
        self.features, self.k, self.ridge = features, k, ridge
        self.A, self.B = features.rows[features.own(k)], features.rows[~features.own(k)]
        self.count = len(self.A) + ridge
        H, G = (np.c_[rows, np.ones(len(rows))] for rows in (self.A, self.B))
        wide = H.shape[1] > len(H) + len(G) + 1
        if wide:  # v lies in the span of the rows, so work in a basis of that
            span = np.linalg.qr(np.r_[H, G].T)[0]
            H = H @ span
        n = H.shape[1]  # R comes from the QR of [sqrt(ridge) I; H], as H'H has half the digits
        inverse = dtrtri(dtpqrt(0, min(32, n), np.sqrt(ridge) * np.eye(n), H)[0])[0]
        self.T = span @ inverse if wide else inverse
        self.F = G @ self.T

    def at(self, c: float) -> BoxQP:
        ones = np.ones(len(self.B))
        return BoxQP(-ones, 0 * ones, c * ones, F=self.F)

    def default(self, solver: str = "numpy") -> float:
        """As some weight is at least 1 / m2, this is within the limit."""
        return self.count / (2 * len(self.B))

    def plane(self, c: float, solution: Solution | None) -> Solved:
        if solution:
            alpha, v = solution[0], -self.T @ np.asarray(solution[1])
        else:
            v, z = np.r_[np.zeros(self.A.shape[1]), self._flat_offset(c)], self.collapse[1]
            alpha = np.minimum(-v[-1] * self.count * z / z.sum(), c)
        image = alpha @ self.F  # afresh, so that the gap checks v
        dual = alpha.sum() - image @ image / 2
        own, other = self.A @ v[:-1] + v[-1], self.B @ v[:-1] + v[-1]
        t, primal = best_rescaling(own @ own + self.ridge * v @ v, c, other)
        w, b = t * v[:-1], float(t * v[-1])

        def remedy(flat: bool) -> str:
            even = self.default()
            move = f"{'Lower' if c > even else 'Raise'} c{self.k + 1} towards {even:.3g}, lower"
            cure = f"{move if c != even else 'Lower'} the ridge, or use a more flexible kernel."
            limit = _c_limit(self.features, self.k, self.ridge) if flat else np.inf
            return advice("c", self.k + 1, c, limit, cure)

        gap = relative_gap(primal, dual)
        return Plane(w, b, normal_length(w), alpha, primal, dual, gap), remedy

    def _flat_offset(self, c: float) -> float:
        return -min(1.0, c * len(self.B) / self.count)

    def flat_cost(self, c: float) -> float:
        b = self._flat_offset(c)
        return self.count * b**2 / 2 + c * len(self.B) * (1 + b)

    @cached_property
    def collapse(self) -> tuple[float, Array]:
        return _collapse(self.A, self.B, self.ridge, self.features.spare_gb)

    def start(self) -> tuple[Array, Stop]:
        """``α'Qα`` reaches ``count`` only at a collapse."""
        return np.zeros(len(self.B)), lambda squared: squared > self.count * (1 - RTOL)


def _collapse(A: Array, B: Array, ridge: float, spare_gb: float) -> tuple[float, Array]:
    """Return the ``c`` from which ``w = 0``, and a multiple of the dual solution there.

    The plane collapses when the shrunk mean ``μ̃ = m1 μ1 / m̃``, with ``m̃ = m1 + c3``, is a convex
    combination of the rows of ``B`` with no weight above ``c / m̃``. If ``μ̃ = μ2``, the plane
    collapses for every ``c``.
    """
    z = balance(B, A.sum(axis=0) / (len(A) + ridge), spare_gb)
    if z is None:
        return np.inf, np.zeros(len(B))
    return 0.0 if z.sum() > len(B) * (1 - RTOL) else float((len(A) + ridge) / z.sum()), z


def _c_limit(features: Features, k: int, ridge: float) -> float:
    """Return the ``c`` from which the plane collapses or, with a `second_offset`, is constant."""
    if never_flat(features, ~features.own(k)):
        return np.inf
    rows, own = features.rows, features.own(k)
    x0, s = second_offset(features, (rows - rows[0]).T / np.sqrt(len(rows)), rows[0])
    A, B = (rows[own] - x0) / s, (rows[~own] - x0) / s
    return _collapse(A, B, ridge / s**2, features.spare_gb)[0]


def tbsvm_dual(A: Array, B: Array, c: float, ridge: float) -> tuple[BoxQP, Array]:
    """Return plane 1's `Dual` at this ``c``, and its matrix ``T``."""
    dual = Dual(given_rows(np.r_[A, B], np.arange(len(A) + len(B)) < len(A), False), 0, ridge)
    return dual.at(c), dual.T


@explained
def tbsvm_c_limit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    ridge: Pair = 1.0,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> tuple[float, float]:
    """Return the values of ``(c1, c2)`` at and above which each plane of `fit_tbsvm` collapses.

    If some columns add up to a constant, the plane becomes constant there, with ``w`` on them.

    Returns
    -------
    tuple
        A limit is infinite if that plane never collapses.

    Examples
    --------
    >>> import numpy as np
    >>> import reftwin as rt
    >>> np.round(rt.tbsvm_c_limit([[0], [4], [2], [2]], [0, 0, 1, 1], ridge=2.0), 4)
    array([ 3., inf])
    """
    data, (c3, c4) = check_data(X, y), check_pair("ridge", ridge)
    features = TBSVM.read(data, kernel, rank, max_gb, landmarks)
    return _c_limit(features, 0, c3), _c_limit(features, 1, c4)


@explained
def fit_tbsvm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    c: Pair | None = None,
    ridge: Pair = 1.0,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> Model:
    """Fit the twin bounded SVM, (5) to (13) of Maldonado et al. (2016).

    With ``H = [A 1]``, ``G = [B 1]`` and ``v = (w, b)``, plane 1 and its dual are::

        min ½|Hv|² + ½ c3 |v|² + c1 Σ max(0, 1 + Gv)
        max Σ α - ½ α'G M⁻¹ G'α    with  M = H'H + c3 I,  0 <= α <= c1

    Plane 2 is the same with the classes swapped and the sign of ``v`` turned. A point goes to
    the class of the nearer plane.

    Parameters
    ----------
    X, y, solver, rank, max_gb
        As in `fit_svm`.
    c
        ``(c1, c2)``, or one number for both: the penalty on slack, above 0. By default
        ``c1 = (m1 + c3) / (2 m2)``, and ``c2`` likewise, which evens out the class sizes and is
        at most half of any `tbsvm_c_limit` above 0.
    ridge
        ``(c3, c4)``, or one number for both, above 0. A tiny one, such as 1e-8, gives TWSVM.
    kernel
        ``None`` for the linear model. With a kernel the rows are ``K(x, X)``, and distances
        are divided by ``sqrt(s'Ks)``, as in the paper's (38).
    landmarks
        Row numbers, or a count to draw: keep only these columns of K, and these entries of ``w``.

    Returns
    -------
    Model
        Two planes. ``dual`` is ``(α1, α2)``: each has one entry for each row of the other class.

    Warns
    -----
    DegenerateModelWarning
        If ``c`` is at or above its limit, or every training row gets one label.

    Examples
    --------
    >>> import reftwin as rt
    >>> X = [[1, 1], [2, 2], [3, 3], [1, -1], [2, -2], [3, -3]]
    >>> model = rt.fit_tbsvm(X, [1, 1, 1, 0, 0, 0], ridge=1e-8)
    >>> model.w.round(3)
    array([[-0.5,  0.5],
           [ 0.5,  0.5]])
    """
    return TBSVM.fitted(**locals())


TBSVM = Formulation(
    fit_tbsvm,
    Reader(copies=8, columns=True, cvxopt_squares=8),
    Dual.solve,
    Dual.sweep,
    [[("ridge", k), ("c", k)] for k in (1, 2)],
    {"ridge": Range(), "c": Range()},
)
