"""The least-squares twin SVM (LSTSVM), which is TBSVM with a squared error for the hinge.

In the coordinates ``u`` of `Whitened`, plane 1 is the ridge regression
``min ½|u|² + ½ c |1 + Fu|²``, in which each row counts by its weight.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular, svd

from ..arrays import EPS, Array, Pair
from ..core.data import ClassWeight
from ..core.features import Features
from ..core.options import MAX_GB, Options
from ..fitting.candidates import ridge_and_penalty
from ..fitting.diagnosis import advice
from ..fitting.fit import fit
from ..fitting.formulation import Formulation, Solved
from ..fitting.least_squares import Whitened, ridge_factor, whiten
from ..fitting.parameter import TwinParameter
from ..fitting.representation import Representation
from ..fitting.sweep import solve_in_groups
from ..kernels import Kernel
from ..planes import Model, Plane, normal_length, relative_gap


def _collapses(rows: Whitened) -> bool:
    """Say whether the other class's mean is the shrunk mean. Then ``w = 0`` for every ``c``."""
    size = np.maximum(np.abs(rows.A).max(axis=0), np.abs(rows.B).max(axis=0))
    far_mean = rows.far_weights @ rows.B / rows.far_count
    return bool((np.abs(far_mean - rows.shrunk_mean) <= 16 * EPS * size).all())


def _plane(rows: Whitened, c: float, u: Array, collapsed: bool) -> Plane:
    """Recover the plane from ``u``, and take its gap to the multipliers ``α = c (1 + Fu)``."""
    v = rows.T @ u
    if collapsed:
        v[:-1] = 0.0
    residuals = 1 + rows.other_surface(v)
    costs = c * rows.far_weights
    primal = rows.squares(v) / 2 + float(costs @ residuals**2) / 2
    alpha = costs * (1 + rows.F @ u)
    image = alpha @ rows.F
    dual = float(alpha.sum() - image @ image / 2 - alpha @ (alpha / costs) / 2)
    w = v[:-1]
    return Plane(w, float(v[-1]), normal_length(w), alpha, primal, dual, relative_gap(primal, dual))


def _solve(features: Features, index: int, solver: str, *, ridge: float, c: float) -> Solved:
    """Solve the regression by one QR decomposition, with its target as a last column."""
    rows = whiten(features, index, ridge)
    roots = np.sqrt(rows.far_weights)[:, None]
    R = ridge_factor(np.c_[roots * rows.F, -roots], 1 / c)
    u = solve_triangular(R[:-1, :-1], R[:-1, -1], check_finite=False)
    plane = _plane(rows, c, u, _collapses(rows))
    even = rows.count / rows.far_count  # at which both classes weigh the same
    cure = f"Move c{index + 1} towards {even:.3g}, lower the ridge, or use a more flexible kernel."
    return Solved(plane, lambda _: advice("c", index + 1, c, np.inf if plane.norm else 0.0, cure))


def _sweep(
    features: Features, index: int, *, ridge: list[float], c: list[float]
) -> list[Plane | None]:
    """At each ridge, one singular value decomposition of ``F`` serves every ``c``."""

    def at_ridge(ridge: float, penalties: list[float]) -> list[Plane]:
        rows = whiten(features, index, ridge)
        collapsed = _collapses(rows)
        roots = np.sqrt(rows.far_weights)
        U, sigma, Vt = svd(roots[:, None] * rows.F, full_matrices=False, check_finite=False)
        target = -sigma * (roots @ U)
        return [_plane(rows, c, target / (sigma**2 + 1 / c) @ Vt, collapsed) for c in penalties]

    return solve_in_groups(at_ridge, ridge, c)


def fit_lstsvm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    c: Pair | None = None,
    ridge: Pair | None = None,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    rank: int | None = None,
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit the least-squares twin SVM of Kumar and Gopal (2009), with TBSVM's ridge and rule.

    With ``H = [A 1]``, ``G = [B 1]`` and ``v = (w, b)``, plane 1 and its dual are::

        min ½|Hv|² + ½ c3 |v|² + ½ c1 |1 + Gv|²
        max Σ α - ½ α'G M⁻¹ G'α - |α|² / (2 c1)    with  M = H'H + c3 I

    Plane 2 is the same with the classes swapped and the sign of ``v`` turned. A point goes to
    the class of the nearer plane. Each plane is one linear system, so there is no ``solver``.

    Parameters
    ----------
    X, y, ridge, kernel, landmarks, rank, max_gb, sample_weight, class_weight, threshold
        As in `fit_tbsvm`.
    c
        ``(c1, c2)``, or one number for both: the weight of the other class's errors, above 0.

    Returns
    -------
    Model
        Two planes. ``dual`` is ``(α1, α2)``: each has one entry for each row of the other class.

    Warns
    -----
    DegenerateModelWarning
        If a plane is collapsed or constant, or every training row gets one label.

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
    >>> model = rt.fit_lstsvm(X, [1, 1, 1, 0, 0, 0], c=1.0, ridge=1e-3)
    >>> model.predict([[5, 5], [5, -5]]), model.gap < 1e-10
    (array([1, 0]), True)
    """
    options = Options(
        kernel=kernel,
        rank=rank,
        landmarks=landmarks,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    return fit(LSTSVM, X, y, {"ridge": ridge, "c": c}, options)


LSTSVM = Formulation(
    function=fit_lstsvm,
    planes=2,
    parameters=[TwinParameter("ridge"), TwinParameter("c")],
    candidates=ridge_and_penalty,
    representation=Representation(copies=8, kernel_columns=True),
    solve=_solve,
    sweep=_sweep,
    solvers=("numpy",),
)
