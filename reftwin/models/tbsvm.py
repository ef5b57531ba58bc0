"""The twin bounded SVM (TBSVM), and TWSVM, its case of a tiny ridge.

Everything is written for plane 1: ``A`` holds the features of its own class and ``B`` those of the
other. ``c`` is c1 and ``ridge`` is c3.
"""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import RTOL, Array, Pair
from ..core.data import ClassWeight
from ..core.features import Features
from ..core.options import MAX_GB, Options
from ..fitting.box_dual import Collapse, PenaltyDual
from ..fitting.candidates import ridge_and_penalty
from ..fitting.diagnosis import advice
from ..fitting.fit import fit, limits
from ..fitting.formulation import Formulation, Solved
from ..fitting.hulls import balance
from ..fitting.least_squares import Classes, split_classes, whiten
from ..fitting.losses import best_rescaling
from ..fitting.parameter import TwinParameter
from ..fitting.representation import Representation
from ..fitting.second_offset import never_flat, second_offset
from ..fitting.sweep import solve_in_groups
from ..kernels import Kernel
from ..planes import Model, Plane, normal_length, relative_gap
from ..solvers.active_set import Stop
from ..solvers.box_qp import BoxQP, BoxSolution


class Dual(PenaltyDual):
    """The dual ``min ½|F'α|² - sum(α)`` with ``0 <= α <= c``, for the ``F`` of `Whitened`.

    The plane is ``v = -TF'α``. Each row's bound is multiplied by its weight.
    """

    def __init__(self, features: Features, index: int, ridge: float) -> None:
        self.features = features
        self.index = index
        self.rows = whiten(features, index, ridge)

    def at(self, c: float) -> BoxQP:
        ones = np.ones(len(self.rows.B))
        return BoxQP(-ones, 0 * ones, c * self.rows.far_weights, F=self.rows.F)

    def plane(self, c: float, solution: BoxSolution | None) -> Solved:
        rows = self.rows
        if solution:
            alpha = solution.x
            v = -rows.T @ np.asarray(solution.u)
        else:
            v = np.r_[np.zeros(rows.A.shape[1]), self._flat_offset(c)]
            z = self.collapse.weights
            alpha = np.minimum(-v[-1] * rows.count * z / z.sum(), c * rows.far_weights)
        image = alpha @ rows.F  # afresh, so that the gap checks v
        dual = alpha.sum() - image @ image / 2
        t, primal = best_rescaling(rows.squares(v), c * rows.far_weights, rows.other_surface(v))
        w = t * v[:-1]
        gap = relative_gap(primal, dual)
        plane = Plane(w, float(t * v[-1]), normal_length(w), alpha, primal, dual, gap)
        return Solved(plane, partial(self._remedy, c))

    def _remedy(self, c: float, flat: bool) -> str:
        subscript = self.index + 1
        even = self.rows.count / (2 * self.rows.far_count)  # at most half of any limit
        move = f"{'Lower' if c > even else 'Raise'} c{subscript} towards {even:.3g}, lower"
        cure = f"{move if c != even else 'Lower'} the ridge, or use a more flexible kernel."
        limit = _c_limit(self.features, self.index, ridge=self.rows.ridge) if flat else np.inf
        return advice("c", subscript, c, limit, cure)

    def _flat_offset(self, c: float) -> float:
        return -min(1.0, c * self.rows.far_count / self.rows.count)

    def flat_cost(self, c: float) -> float:
        b = self._flat_offset(c)
        return self.rows.count * b**2 / 2 + c * self.rows.far_count * (1 + b)

    @cached_property
    def collapse(self) -> Collapse:
        return _collapse(self.rows)

    def start(self) -> tuple[Array, Stop]:
        """``α'Qα`` reaches ``m1 + ridge`` only at a collapse."""
        most = self.rows.count * (1 - RTOL)
        return np.zeros(len(self.rows.B)), lambda squared: squared > most


def _collapse(rows: Classes) -> Collapse:
    """Return the ``c`` from which ``w = 0``, and a multiple of the dual solution there.

    The plane collapses when the shrunk mean ``μ̃ = m1 μ1 / m̃``, with ``m̃ = m1 + c3``, is a convex
    combination of the rows of ``B`` with no weight above ``c / m̃``. If ``μ̃ = μ2``, the plane
    collapses for every ``c``.
    """
    z = balance(rows.B, rows.far_weights, rows.shrunk_mean)
    if z is None:
        return Collapse(np.inf, np.zeros(len(rows.B)))
    always = z.sum() > rows.far_count * (1 - RTOL)
    return Collapse(0.0 if always else float(rows.count / z.sum()), z)


def _c_limit(features: Features, index: int, *, ridge: float) -> float:
    """Return the ``c`` from which the plane collapses or, with a `second_offset`, is constant."""
    near = features.near_plane(index)
    if never_flat(features, ~near):
        return np.inf
    rows = features.rows
    x0, s = second_offset(features, (rows - rows[0]).T / np.sqrt(len(rows)), rows[0])
    moved = replace(features, rows=(rows - x0) / s)
    return _collapse(split_classes(moved, index, ridge / s**2)).value


def _solve(features: Features, index: int, solver: str, *, ridge: float, c: float) -> Solved:
    return Dual(features, index, ridge).solved(c, solver)


def _sweep(
    features: Features, index: int, *, ridge: list[float], c: list[float]
) -> list[Plane | None]:
    return solve_in_groups(lambda ridge, cs: Dual(features, index, ridge).sweep(cs), ridge, c)


def tbsvm_c_limit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    ridge: Pair | None = None,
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

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import numpy as np
    >>> import reftwin as rt
    >>> np.round(rt.tbsvm_c_limit([[0], [4], [2], [2]], [0, 0, 1, 1], ridge=2.0), 4)
    array([ 3., inf])
    """
    options = Options(kernel=kernel, rank=rank, landmarks=landmarks, max_gb=max_gb)
    c1, c2 = limits(TBSVM, X, y, {"ridge": ridge}, options)
    return c1, c2


def fit_tbsvm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    c: Pair | None = None,
    ridge: Pair | None = None,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit the twin bounded SVM, (5) to (13) of Maldonado et al. (2016).

    With ``H = [A 1]``, ``G = [B 1]`` and ``v = (w, b)``, plane 1 and its dual are::

        min ½|Hv|² + ½ c3 |v|² + c1 Σ max(0, 1 + Gv)
        max Σ α - ½ α'G M⁻¹ G'α    with  M = H'H + c3 I,  0 <= α <= c1

    Plane 2 is the same with the classes swapped and the sign of ``v`` turned. A point goes to
    the class of the nearer plane.

    Parameters
    ----------
    X, y, solver, rank, max_gb, sample_weight, class_weight, threshold
        As in `fit_svm`.
    c
        ``(c1, c2)``, or one number for both: the penalty on slack, above 0.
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

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> X = [[1, 1], [2, 2], [3, 3], [1, -1], [2, -2], [3, -3]]
    >>> model = rt.fit_tbsvm(X, [1, 1, 1, 0, 0, 0], c=0.5, ridge=1e-8)
    >>> model.w.round(3)
    array([[-0.5,  0.5],
           [ 0.5,  0.5]])
    """
    options = Options(
        kernel=kernel,
        rank=rank,
        landmarks=landmarks,
        solver=solver,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    return fit(TBSVM, X, y, {"ridge": ridge, "c": c}, options)


TBSVM = Formulation(
    function=fit_tbsvm,
    planes=2,
    parameters=[TwinParameter("ridge"), TwinParameter("c")],
    candidates=ridge_and_penalty,
    representation=Representation(copies=8, cvxopt_squares=8, kernel_columns=True),
    solve=_solve,
    sweep=_sweep,
    limit=_c_limit,
)
