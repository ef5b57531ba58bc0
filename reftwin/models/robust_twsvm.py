"""The robust twin SVM (R-TWSVM), which keeps a ball around each point clear of the other plane.

Everything is written for plane 1. As ``b`` is not penalised, we may centre on its class's mean.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import RTOL, Array, Mask, Pair
from ..core.data import ClassWeight, Data
from ..core.features import Features
from ..core.options import MAX_GB, Options
from ..core.parameters import NOT_NEGATIVE
from ..fitting.box_dual import Collapse
from ..fitting.candidates import penalties
from ..fitting.fit import fit, limits
from ..fitting.formulation import Formulation, Solved
from ..fitting.losses import best_rescaling
from ..fitting.parameter import Candidates, RowParameter, Setting, TwinParameter
from ..fitting.representation import Representation
from ..planes import Model, Plane, normal_length, relative_gap
from ..solvers.interior_point import solve_hinge_socp


class _Rows(NamedTuple):
    """All rows and their weights, class 1's mark and ``mean``, and class 2's radii."""

    X: Array
    weights: Array
    near: Mask
    mean: Array
    r: Array


def _rows_of_plane(features: Features, index: int, radius: float | Array) -> _Rows:
    X = features.rows
    near = features.near_plane(index)
    r = np.broadcast_to(radius, len(X))[~near]
    return _Rows(X, features.data.weights, near, features.mean(X, near), r)


def _centred_in_span(rows: _Rows) -> tuple[Array, Array]:
    """Return the rows less the mean of class 1, in a basis of at most m vectors, and that."""
    centred = rows.X - rows.mean
    m, n = centred.shape
    span = np.linalg.qr(centred.T)[0] if n > m else np.eye(n)
    return centred @ span, span


def _solve_primal(rows: _Rows, c: float) -> Plane:
    """Hand (24) to CVXOPT in the variable ``(t, w, b)``."""
    _, weights, near, mean, r = rows
    centred, span = _centred_in_span(rows)
    identity = np.eye(centred.shape[1] + 2)
    ones = np.ones(len(centred))
    surface = np.c_[0 * ones, centred, ones][near] * np.sqrt(weights[near])[:, None]
    squares = np.r_[identity[:1], surface]  # t, and f on its own class
    hinges = np.c_[r, centred[~near], ones[~near]]  # f + tr on the other class
    cone = max(1.0, r.max()) * identity[:-1]  # |w| <= t, in the margins' unit, or CVXOPT can stall
    x, alpha = solve_hinge_socp(squares, hinges, c * weights[~near], cone)
    w = span @ x[1:-1]
    return _robust_plane(rows, c, w, float(x[-1] - mean @ w), alpha)


def _robust_plane(rows: _Rows, c: float, w: Array, b: float, alpha: Array) -> Plane:
    """Return the plane ``(w, b)`` with its gap to the dual point that ``alpha`` completes."""
    X, weights, near, mean, r = rows
    f = X @ w + b
    norm = normal_length(w)
    # At the optimum, β is f on its own class, times the weights.
    level = np.average(f[near], weights=weights[near])  # of f as rounded, so that Σ β = 0
    beta = weights * (f - level - alpha.sum() / weights[near].sum())
    beta[~near] = alpha
    length = max(0.0, normal_length(beta @ (X - mean)) - float(r @ alpha))
    dual = float(alpha.sum() - beta[near] @ (beta / weights)[near] / 2 - length**2 / 2)
    squares = float(weights[near] @ f[near] ** 2) + norm**2
    t, primal = best_rescaling(squares, c * weights[~near], f[~near] + norm * r)
    return Plane(t * w, t * b, t * norm, beta, primal, dual, relative_gap(primal, dual))


def _collapse(rows: _Rows) -> Collapse:
    """Return the ``c`` from which ``w = 0``, and weights ``a`` that make the dual solution there.

    The plane collapses when ``|B'a - μ1| <= r'a`` for convex weights with none above ``c / m1``.
    So take the largest ``sum(z)`` with ``0 <= z <= 1`` and ``|Σ z_j (x_j - μ1)| <= r'z``. These
    ``z`` are the multipliers of ``min Σ max(0, 1 + w'(x_j - μ1) + r_j |w|)``. A row's weight
    multiplies its bound.
    """
    bounds = rows.weights[~rows.near]
    hinges = np.c_[rows.r, _centred_in_span(rows)[0][~rows.near]]
    identity = np.eye(hinges.shape[1])
    z = solve_hinge_socp(identity[:0], hinges / (np.abs(hinges).max() or 1.0), bounds, identity).z
    if (z / bounds).sum() < 0.5:  # unless z is zero, some entry is at its bound
        return Collapse(np.inf, 0 * z)
    always = z.sum() > bounds.sum() * (1 - RTOL)
    return Collapse(0.0 if always else float(rows.weights[rows.near].sum() / z.sum()), z / z.sum())


def _c_limit(features: Features, index: int, *, radius: float | Array) -> float:
    return _collapse(_rows_of_plane(features, index, radius)).value


def _solve(
    features: Features, index: int, solver: str, *, radius: float | Array, c: float
) -> Solved:
    """Return the plane that is near its class, and away from the other class's balls.

    The program for the limit takes longer than the plane's, and its steps grow in number with the
    rows. So it runs only if the plane is no better than ``w = 0``.
    """
    rows = _rows_of_plane(features, index, radius)
    collapse = cache(partial(_collapse, rows))

    def remedy(_: bool) -> str:
        limit = collapse().value
        apart = normal_length(rows.mean - features.mean(rows.X, ~rows.near))
        start = f"at c{index + 1} = {c:g}."
        if limit > 0:
            below = f" below {limit:.6g}" if c >= limit * (1 - RTOL) else ""
            otherwise = ", or lower the radius" if rows.r.any() else ""
            return f"{start} Lower c{index + 1}{below}{otherwise}."
        if apart == 0 or not rows.r.any():
            return f"{start} No c helps, as the class means coincide: use a model with a kernel."
        radii = f"lower the mean radius of class {2 - index} below {apart:.6g}"
        return f"{start} No c helps: {radii}, the distance between the class means."

    m1 = features.data.sizes.item(1 - index)
    m2 = features.data.sizes.item(index)
    b = -min(1.0, c * m2 / m1)  # the best offset for w = 0
    flat_cost = m1 * b**2 / 2 + c * m2 * (1 + b)
    try:
        plane = _solve_primal(rows, c)
        if plane.primal_value < flat_cost * (1 - RTOL) or c < collapse().value * (1 - RTOL):
            return Solved(plane, remedy)
    except RuntimeError:  # at w = 0, the apex of its cone, CVXOPT can break down
        if c < collapse().value * (1 - RTOL):
            raise
    alpha = np.minimum(-b * m1 * collapse().weights, c * rows.weights[~rows.near])
    return Solved(_robust_plane(rows, c, np.zeros(len(rows.mean)), b, alpha), remedy)


def _candidates(data: Data, index: int, given: Setting) -> Candidates:
    return {"radius": [_usual_radius(data)], "c": penalties(data, 1 - index)}


def _usual_radius(data: Data) -> float:
    """Return a tenth of the distance between the class means, along a ridge regression's normal.

    Measured so, it is not set by one column in large units alone.
    """
    X = data.rows()
    roots = np.sqrt(data.weights)
    centred = X - np.average(X, axis=0, weights=data.weights)
    U, sigma, Vt = np.linalg.svd(roots[:, None] * centred, full_matrices=False)
    w = ((roots * data.labels) @ U * sigma / (sigma**2 + 1)) @ Vt
    means = np.bincount(data.labels, data.weights * (centred @ w)) / data.sizes
    return float(abs(means[1] - means[0])) / (normal_length(w) or 1.0) / 10


def robust_twsvm_c_limit(
    X: ArrayLike, y: ArrayLike, *, radius: ArrayLike | None = None, max_gb: float = MAX_GB
) -> tuple[float, float]:
    """Return the ``(c1, c2)`` at and above which each plane of `fit_robust_twsvm` collapses.

    Returns
    -------
    tuple
        A limit is infinite if that plane never collapses, and 0 if it always does, which is when
        the other class's mean radius reaches the distance between the class means.

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> round(rt.robust_twsvm_c_limit([[0], [4], [1], [1]], [0, 0, 1, 1], radius=0.5)[0], 4)
    1.25
    """
    c1, c2 = limits(ROBUST_TWSVM, X, y, {"radius": radius}, Options(max_gb=max_gb))
    return c1, c2


def fit_robust_twsvm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    c: Pair | None = None,
    radius: ArrayLike | None = None,
    kernel: None = None,
    solver: str = "cvxopt",
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit the robust twin SVM of Qi et al., as (24) and (25) of Maldonado et al. (2016) state it.

    With ``x_i`` in class 1 and ``x_j`` in class 2, plane 1 and its dual are::

        min ½ Σ f(x_i)² + ½|w|² + c1 Σ max(0, 1 + f(x_j) + r_j |w|)
        max Σ α - ½|β_A|² - ½ℓ²    with  β = (β_A, α),  Σ β = 0,  0 <= α <= c1

    Here ``ℓ = max(0, |X'β| - r'α)``. Plane 2 is the same with the classes swapped and the sign of
    ``f`` turned. A point goes to the class of the nearer plane.

    Parameters
    ----------
    X, y, max_gb, sample_weight, class_weight, threshold
        As in `fit_svm`.
    c
        ``(c1, c2)``, or one number for both: the penalty on slack, above 0.
    radius
        The bound on each row's error, at least 0: one number, or one for each row. Left out,
        it is a tenth of the distance between the class means, measured along the normal of a
        ridge regression on the labels.
    kernel, solver
        Only ``None`` and ``"cvxopt"``.

    Returns
    -------
    Model
        Its ``dual`` holds each plane's β, of shape (m,), whose entries on the other class are α.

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
    >>> model = rt.fit_robust_twsvm([[0], [3]], [0, 1], c=10.0, radius=1.0)
    >>> model.w.round(3).tolist(), model.predict([[1.4], [1.6]]).tolist()
    ([[0.4], [0.4]], [0, 1])
    """
    options = Options(
        kernel=kernel,
        solver=solver,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    return fit(ROBUST_TWSVM, X, y, {"radius": radius, "c": c}, options)


_LINEAR_ONLY = (
    "R-TWSVM is linear only, as a kernel does not map balls to balls: pass kernel=None, or use "
    "fit_tbsvm or fit_twin_socp."
)
ROBUST_TWSVM = Formulation(
    function=fit_robust_twsvm,
    planes=2,
    parameters=[RowParameter("radius", NOT_NEGATIVE), TwinParameter("c")],
    candidates=_candidates,
    representation=Representation(copies=30, why_no_kernel=_LINEAR_ONLY),
    solve=_solve,
    limit=_c_limit,
    solvers=("cvxopt",),
)
