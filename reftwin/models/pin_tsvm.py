"""The twin SVM with the pinball loss (Pin-TSVM). Its mathematics is in `pin_tsvm_dual`."""

from collections.abc import Iterator
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import RTOL, Pair
from ..core.data import ClassWeight, Data
from ..core.errors import InfeasibleError
from ..core.features import Features
from ..core.options import MAX_GB, Options
from ..core.parameters import AT_LEAST_ONE, Range, check_pair
from ..fitting.box_dual import path_is_quicker
from ..fitting.diagnosis import advice
from ..fitting.fit import fit, limits
from ..fitting.formulation import Formulation, Solved
from ..fitting.parameter import Candidates, Ratio, Setting, TwinParameter
from ..fitting.problem import check_problem
from ..fitting.representation import Representation
from ..fitting.sweep import solve_in_groups
from ..kernels import Kernel
from ..planes import Model, Plane
from ..solvers.active_set import solution_at
from .pin_tsvm_dual import COLLAPSED_SQUARE, Dual, check_rho, rho_limit


def _smallest_c(data: Data, index: int, nu: float) -> float:
    """Return a plane's ``c_min = ν m2 / m1``."""
    return nu * data.sizes.item(index) / data.sizes.item(1 - index)


def _c_min(features: Features, index: int, *, nu: float, tau: float) -> float:
    return _smallest_c(features.data, index, nu)


def _c_limit(features: Features, index: int, *, nu: float, tau: float) -> float:
    rho = rho_limit(features, index, tau)
    return _smallest_c(features.data, index, nu) / rho if rho else np.inf


def _candidates(data: Data, index: int, given: Setting) -> Candidates:
    """Only ``c / c_min`` matters. At 1 a plane collapses only if the means coincide."""
    ratios = 1.5, 2.0, 1.2, 1.0
    nus = [1.0]
    if "c" in given:
        nus = [cast(float, given["c"]) / _smallest_c(data, index, ratio) for ratio in ratios]
    return {"tau": [0.5], "nu": nus, "c_ratio": ratios}


def _solve(
    features: Features, index: int, solver: str, *, tau: float, nu: float, c: float
) -> Solved:
    dual = Dual(features, index)
    c_min = nu * dual.share
    rho = check_rho(c_min, c, tau, index)

    def remedy(flat: bool) -> str:
        most = rho_limit(features, index, tau) if flat and features.kernel is None else 0.0
        c_limit = c_min / most if rho <= most * (1 + RTOL) else np.inf
        hopeless = flat and (most > 1 - RTOL or not dual.solved(1.0, tau, nu, solver).norm)
        cause = f"It has fallen below the tolerance of {COLLAPSED_SQUARE:g}. " if flat else ""
        move = f"Lower c{index + 1} towards c_min = {c_min:.6g}"
        cure = f"{cause}{move}, lower tau, or use a narrower kernel."
        return advice("c", index + 1, c_min / rho, 0 if hopeless else c_limit, cure)

    return Solved(dual.solved(rho, tau, nu, solver), remedy)


def _sweep(
    features: Features, index: int, *, tau: list[float], nu: list[float], c: list[float]
) -> list[Plane | None]:
    """One path in ``t = c / c_min`` serves each τ of at least 0, if that is quicker."""
    dual = Dual(features, index)

    def at_slope(tau: float, pairs: list[tuple[float, float]]) -> Iterator[Plane | None]:
        ratios = [c / (nu * dual.share) for nu, c in pairs]
        traced = tau >= 0 and path_is_quicker(dual.problem, sum(t >= 1 for t in ratios))
        path = dual.trace_c(tau, 1.0, max(ratios)) if traced else None
        for (nu, c), t in zip(pairs, ratios, strict=True):
            try:
                rho = check_rho(nu * dual.share, c, tau, index)
            except InfeasibleError:
                yield None
                continue
            if path is None:
                yield dual.solved(rho, tau, nu, "numpy")
            else:
                yield dual.plane(rho, tau, nu, solution_at(path, dual.at(rho, tau), max(t, 1.0)))

    return solve_in_groups(at_slope, tau, list(zip(nu, c, strict=True)))


def pin_tsvm_c_min(X: ArrayLike, y: ArrayLike, *, nu: Pair = 1.0) -> tuple[float, float]:
    """Return the smallest feasible ``(c1, c2)`` of `fit_pin_tsvm`.

    Returns
    -------
    tuple
        ``(ν1 m2/m1, ν2 m1/m2)``.

    Raises
    ------
    ValueError
        If an argument is not valid.

    Examples
    --------
    >>> import reftwin as rt
    >>> rt.pin_tsvm_c_min([[0], [1], [5]], [0, 0, 1], nu=1.0)
    (2.0, 0.5)
    """
    problem = check_problem(PIN_TSVM, X, y, {"nu": nu}, Options())
    nu1, nu2 = problem.pair("nu")
    return _smallest_c(problem.data, 0, nu1), _smallest_c(problem.data, 1, nu2)


def pin_tsvm_c_limit(
    X: ArrayLike, y: ArrayLike, *, nu: Pair = 1.0, tau: Pair = 0.5
) -> tuple[float, float]:
    """Return the smallest ``(c1, c2)`` at which each plane of a linear `fit_pin_tsvm` collapses.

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
    >>> np.round(rt.pin_tsvm_c_limit([[0], [4], [1], [1]], [1, 1, 0, 0], nu=1.0, tau=0.0), 4)
    array([1.5, inf])
    """
    slopes = check_pair("tau", tau, Range(-1.0, 1.0, closed=True))
    c1, c2 = limits(PIN_TSVM, X, y, {"nu": nu, "tau": slopes}, Options(max_gb=np.inf))
    return c1, c2


def fit_pin_tsvm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    nu: Pair | None = None,
    c: Pair | None = None,
    tau: Pair | None = None,
    kernel: Kernel | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit the twin SVM with the pinball loss, (1) to (5) of Yang et al. (2018).

    With ``x_i`` in class 1 and ``x_j`` in class 2, plane 1 and its dual are::

        min ½|w|² + ν1 Σ f(x_j) + c1 Σ max(-f(x_i), τ1 f(x_i))
        max -½ |Σ λ_i φ(x_i) - ν1 Σ φ(x_j)|²    with  Σ λ_i = ν1 m2,  -τ1 c1 <= λ_i <= c1

    Plane 2 is the same with the classes swapped and the sign of ``f`` turned. A point is classified
    by the sum of its signed distances to the planes; a tie, up to rounding, is class 2.

    Parameters
    ----------
    X, y, kernel, solver, rank, max_gb, sample_weight, class_weight, threshold
        As in `fit_svm`.
    nu, c
        Each a pair, or one number for both planes, with ``c`` at least `pin_tsvm_c_min`. The
        classifier depends only on ``c / c_min``. In the problem, ``class_weight`` only moves
        ``c_min``.
    tau
        A pair or one number, from ``-c_min / c`` to 1.

    Returns
    -------
    Model
        Two planes. ``dual`` is ``(λ1, λ2)``: each has one entry for each row of its own class.
        Where the best ``b`` is an interval, ``b`` is its midpoint, or its one finite end.

    Warns
    -----
    DegenerateModelWarning
        If a class's hull holds the other mean (see `pin_tsvm_c_limit`), or comes so near that
        the squared distance is below 1e-7 of the data's scale; or if every training row gets one
        label.

    Raises
    ------
    InfeasibleError
        If ``c`` is below ``c_min``, or ``tau`` is outside its range.
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> model = rt.fit_pin_tsvm([[0], [1], [3], [4]], [0, 0, 1, 1], nu=0.5, c=1.0, tau=0.0)
    >>> model.w.round(4).tolist(), model.predict([[1.9], [2.1]]).tolist()
    ([[2.5], [2.5]], [0, 1])
    """
    options = Options(
        kernel=kernel,
        rank=rank,
        solver=solver,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    return fit(PIN_TSVM, X, y, {"tau": tau, "nu": nu, "c": c}, options)


#: How far below 0 a slope may go depends on ``c``, which `check_rho` sees to.
ANY_SLOPE = Range(-np.inf, 1.0, closed=True, error=InfeasibleError)

PIN_TSVM = Formulation(
    function=fit_pin_tsvm,
    planes=2,
    parameters=[
        TwinParameter("tau", ANY_SLOPE, has_units=False),
        TwinParameter("nu"),
        TwinParameter("c", ratio=Ratio("c_ratio", AT_LEAST_ONE, _c_min)),
    ],
    candidates=_candidates,
    representation=Representation(copies=6),
    solve=_solve,
    sweep=_sweep,
    limit=_c_limit,
    rule="sum",
)
