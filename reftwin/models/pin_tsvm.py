"""The twin SVM with the pinball loss (Pin-TSVM).

Everything is written for plane 1. In the weights ``a = λ / (ν m2)`` the dual seeks the point of a
hull of the class that is nearest the other mean, and ``ν`` and ``c`` enter it only through
``ρ = c_min / c``. Both ``c`` and ``τ`` move only its bounds, in a straight line. At the smallest
feasible value one bound is ``1/m1``, and so is every weight: a path needs no QP to start.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InfeasibleError
from ..features import Features, Reader, given_rows
from ..inputs import RTOL, Array, Mask, Pair, Range, check_data, check_pair
from ..kernels import MAX_GB, Kernel
from ..planes import Model, Plane, relative_gap
from ..progress import reporter
from ..solvers.active_set import BoxQP, Path, solution_at, trace
from .box_dual import Swept, path_is_quicker, solve_dual
from .diagnosis import Solved, advice, dwarfing_column, explained
from .formulation import Formulation, Setting, grouped
from .hulls import balance
from .losses import pinball, quantile

#: A plane has collapsed numerically if ``a'Qa`` is below this share of the dual's ``scale``. The
#: entries of Q carry errors of 1e-16, so above it ``a'Qa`` has the digits for a gap of 1e-6.
FLOOR = 1e-7

#: Each plane's part of the width of a tie, as a share of the data's scale. The errors of a distance
#: grow as ``|w|`` falls, and reach about a tenth of the whole width at that tolerance.
_ON_BOUNDARY = 5e-10


class Dual:
    """The dual ``min ½a'Qa`` with ``sum(a) = 1`` and ``-τ/(ρ m1) <= a <= 1/(ρ m1)``.

    ``Q`` is the Gram matrix of the class ``own``, centred on the other class's mean. ``share`` is
    ``c_min / ν``, and ``width`` is `Plane.width`.

    ``scale`` is the squared length against which ``a'Qa`` counts as small. With a kernel it is the
    largest diagonal entry of ``Q``. In a linear model it is the largest square in the narrowest
    column of ``F``, so that a feature in large units does not hide the others; but at least 1e-9
    of that diagonal entry, below which ``F'a`` is mostly rounding.
    """

    def __init__(self, features: Features, k: int) -> None:
        self.features = features
        self.own = own = features.own(k)
        self.share = float((~own).sum() / own.sum())
        self.centre = features.rows[~own].mean(axis=0)
        zeros = np.zeros(own.sum())
        self.problem = features.box_qp(own, ~own, zeros, zeros, zeros, 1.0)
        scale = self.problem.diagonal().max()
        if features.kernel is None and self.problem.F is not None:
            squares, least = self.problem.widths() ** 2, 1e-9 * scale
            scale = max(squares[squares > RTOL * least].min(initial=scale), least)
        self.scale = float(scale) or 1.0
        # A kernel's values are rounded before they are centred, so their size counts.
        self.width = _ON_BOUNDARY * (features.longest() or self.scale**0.5)

    def at(self, rho: float, tau: float) -> BoxQP:
        """Return the problem at this ``ρ`` and ``τ``."""
        cap = np.full(len(self.problem.p), 1 / (rho * len(self.problem.p)))
        return self.problem._replace(lower=-tau * cap, upper=cap)

    def plane(self, rho: float, tau: float, nu: float, a: Array, u: Array | None) -> Plane:
        """Recover the plane and its gap from feasible weights ``a``, and ``u = F'a`` if known.

        Below the tolerance the plane is ``w = 0, b = 0``, and its gap is ``a'Qa`` over the scale.
        """
        problem, total = self.problem, nu * (~self.own).sum()
        if problem.F is None:
            u = np.full(len(self.own), -1 / (~self.own).sum())
            u[self.own] = a
            g = problem.times(a)
            squared = length = float(a @ g)
        else:
            nearest = problem.F.T @ a
            u = nearest if u is None else u
            g = problem.F @ u
            squared, length = float(nearest @ nearest), float(u @ u)
        value = -(total**2) * squared / 2
        if squared < FLOOR * self.scale:
            gap = abs(squared) / self.scale
            return Plane(np.zeros_like(u), 0.0, 0.0, total * a, 0.0, value, gap)
        # g holds the class's heights above the other mean, and the plane is a quantile of them.
        height = quantile(g, len(a) * (rho + tau) / (1 + tau))
        primal = total**2 * (length / 2 - height + pinball(height - g, tau) / (rho * len(a)))
        w, b = total * u, -total * float(height + self.centre @ u)
        gap = relative_gap(primal, value)
        return Plane(w, b, total * np.sqrt(length), total * a, primal, value, gap, self.width)

    def solved(self, rho: float, tau: float, nu: float, solver: str) -> Plane:
        """Return the plane. If a linear one collapses, `balance` gives it exact weights."""
        plane = self.plane(rho, tau, nu, *solve_dual(self.at(rho, tau), solver, FLOOR * self.scale))
        if plane.norm or self.features.kernel:
            return plane
        rows = self.features.rows[self.own]
        z = balance(rows, self.centre, self.features.spare_gb, tau, rho * len(rows))
        if z is None or z.mean() < rho * (1 - RTOL):
            return plane
        return self.plane(rho, tau, nu, z / z.sum(), None)

    def trace_c(self, tau: float, c_min: float, c_max: float) -> Path:
        """Return the path in ``c``. At ``c_min`` every weight is at its upper bound."""
        first = self.at(1.0, tau)
        return self._trace(first, self.at(c_min / c_max, tau), first.upper, c_min, c_max)

    def trace_tau(self, rho: float) -> Path:
        """Return the path in ``τ``. At ``-ρ`` every weight is at its lower bound."""
        first = self.at(rho, -rho)
        return self._trace(first, self.at(rho, 1.0), first.lower, -rho, 1.0)

    def _trace(self, first: BoxQP, last: BoxQP, a: Array, start: float, end: float) -> Path:
        """Follow the weights until ``a'Qa`` is below the tolerance, and find where it crosses."""
        floor = FLOOR * self.scale
        path = trace(first, last, a, lambda squared: squared < floor, reporter(), (start, end))
        before, after = path.point(len(path.moved)), path.point(len(path.moved) + 1)
        if path.knots[-1] == end and after @ first.times(after) >= floor:
            return path
        # A share s of the way along the last segment, a'Qa - floor = excess - 2 s fall + s² bend.
        g, step = first.times(before), after - before
        excess, fall, bend = before @ g - floor, -step @ g, step @ first.times(step)
        root = fall + np.sqrt(np.maximum(fall**2 - bend * excess, 0.0))
        share = 0.0 if excess <= 0 else excess / max(root, excess)
        return replace(path, collapse=float(path.knots[-2] + share * np.diff(path.knots[-2:])[0]))


def _rho_limit(rows: Array, own: Mask, tau: float, spare_gb: float = np.inf) -> float:
    """Return the largest ρ at which the hull of the class ``own`` holds the other mean, or 0."""
    z = balance(rows[own], rows[~own].mean(axis=0), spare_gb, tau)
    return 0.0 if z is None else float(z.mean())


def check_rho(c_min: float, c: float, tau: float, k: int) -> float:
    """Return ``ρ = c_min / c`` if plane ``k`` has a solution, which is when ``-τ <= ρ <= 1``."""
    if c * (1 + RTOL) < c_min:
        raise InfeasibleError(
            f"Plane {k} has no solution at c{k} = {c:g}: raise c{k} to at least c_min = "
            f"{c_min:.10g}, or lower nu{k}."
        )
    rho = c_min / c
    if tau < -rho * (1 + RTOL):
        other = f", or lower c{k} to at most {c_min / -tau:.10g}" if tau > -1 else ""
        raise InfeasibleError(
            f"Plane {k} has no solution at tau{k} = {tau:g}: raise tau{k} to at least "
            f"{-rho:.10g}{other}."
        )
    if tau <= -1:
        raise InfeasibleError(f"At tau{k} = -1 every b is as good as any other: raise it above -1.")
    return min(max(rho, -tau), 1.0)


def _solve(
    features: Features, k: int, tau: float, nu: float | None, c: float | None, *, solver: str
) -> Solved:
    """Return the plane at index ``k``. A missing ``nu`` or ``c`` gets its default.

    ``c / c_min`` is then 2, or half way from 1 to the nearest known limit if that is less. A
    kernel's limit can only be found by trial, so smaller ratios follow.
    """
    dual, linear = Dual(features, k), features.kernel is None

    @cache
    def limit() -> float:  # the linear program is slow, so it runs only near a collapse
        return _rho_limit(features.rows, dual.own, tau, features.spare_gb) if linear else 0.0

    if nu and c:
        rhos = [check_rho(nu * dual.share, c, tau, k + 1)]
    else:
        stands = linear and tau >= 0 and dual.solved(1 / 3, tau, 1.0, solver).norm > 0
        room = 1 / min(1.0, max(1 / 3, 0.0 if stands else limit(), -tau)) - 1
        rhos = [check_rho(1.0, 1 + room * share, tau, k + 1) for share in (1 / 2, 1 / 8, 1 / 32, 0)]
    for rho in rhos:
        chosen_nu = nu or (rho * c / dual.share if c else 1.0)
        plane = dual.solved(rho, tau, chosen_nu, solver)
        # Beside a dwarfing column, a smaller c would only give a plane along that column.
        if plane.norm > 0 or (linear and dwarfing_column(features.data.X)):
            break

    def remedy(flat: bool) -> str:
        c_min, most = chosen_nu * dual.share, limit() if flat else 0.0
        c_limit = c_min / most if rho <= most * (1 + RTOL) else np.inf
        hopeless = flat and max(rho, most) > 1 - RTOL
        cause = f"It has fallen below the tolerance of {FLOOR:g}. " if flat else ""
        cure = f"Lower c{k + 1} towards c_min = {c_min:.6g}, lower tau, or use a narrower kernel."
        return advice("c", k + 1, c_min / rho, 0 if hopeless else c_limit, cause + cure)

    return plane, remedy


def pin_tsvm_dual(rows: Array, own: Mask, rho: float, tau: float, is_gram: bool) -> BoxQP:
    """Return the `Dual` of the class ``own``, from rows or from their Gram matrix."""
    return Dual(given_rows(rows, own, is_gram), 0).at(rho, tau)


def _sweep(features: Features, k: int, settings: list[Setting]) -> Swept:
    """One path in ``c / c_min`` serves each τ of at least 0."""
    dual, ratios = Dual(features, k), []
    for tau, nu, c in settings:
        if tau >= 0 and c >= nu * dual.share:
            ratios.append((tau, (c / (nu * dual.share), nu, c)))
    for tau, group in grouped(ratios).items():
        if not path_is_quicker(dual.problem, len(group)):
            continue
        path = dual.trace_c(tau, 1.0, max(group)[0])
        for t, nu, c in group:
            solution = solution_at(path, dual.at(1 / t, tau), t)
            yield (tau, nu, c), dual.plane(1 / t, tau, nu, *solution)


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
    positive, (nu1, nu2) = check_data(X, y).positive, check_pair("nu", nu)
    m1, m2 = int(positive.sum()), int((~positive).sum())
    return nu1 * m2 / m1, nu2 * m1 / m2


@explained
def pin_tsvm_c_limit(
    X: ArrayLike, y: ArrayLike, *, nu: Pair = 1.0, tau: Pair = 0.5
) -> tuple[float, float]:
    """Return the smallest ``(c1, c2)`` at which each plane of a linear `fit_pin_tsvm` collapses.

    Returns
    -------
    tuple
        A limit is infinite if that plane never collapses.

    Examples
    --------
    >>> import numpy as np
    >>> import reftwin as rt
    >>> np.round(rt.pin_tsvm_c_limit([[0], [4], [1], [1]], [1, 1, 0, 0], nu=1.0, tau=0.0), 4)
    array([1.5, inf])
    """
    data, c_min = check_data(X, y), pin_tsvm_c_min(X, y, nu=nu)
    tau1, tau2 = check_pair("tau", tau, -1.0, 1.0, closed=True)
    rho1, rho2 = _rho_limit(data.X, data.positive, tau1), _rho_limit(data.X, ~data.positive, tau2)
    return c_min[0] / rho1 if rho1 else np.inf, c_min[1] / rho2 if rho2 else np.inf


@explained
def fit_pin_tsvm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    nu: Pair | None = None,
    c: Pair | None = None,
    tau: Pair = 0.5,
    kernel: Kernel | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> Model:
    """Fit the twin SVM with the pinball loss, (1) to (5) of Yang et al. (2018).

    With ``x_i`` in class 1 and ``x_j`` in class 2, plane 1 and its dual are::

        min ½|w|² + ν1 Σ f(x_j) + c1 Σ max(-f(x_i), τ1 f(x_i))
        max -½ |Σ λ_i φ(x_i) - ν1 Σ φ(x_j)|²    with  Σ λ_i = ν1 m2,  -τ1 c1 <= λ_i <= c1

    Plane 2 is the same with the classes swapped and the sign of ``f`` turned. A point is classified
    by the sum of its signed distances to the planes; a tie, up to rounding, is class 2.

    Parameters
    ----------
    X, y, kernel, solver, rank, max_gb
        As in `fit_svm`.
    nu, c
        Each a pair, or one number for both planes, with ``c`` at least `pin_tsvm_c_min`. If one
        is left out, ``c`` is twice ``c_min``, or nearer to it where the plane would collapse.
        If both are, ``nu`` is 1.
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

    Examples
    --------
    >>> import reftwin as rt
    >>> model = rt.fit_pin_tsvm([[0], [1], [3], [4]], [0, 0, 1, 1], nu=0.5, c=1.0, tau=0.0)
    >>> model.w.round(4).tolist(), model.predict([[1.9], [2.1]]).tolist()
    ([[2.5], [2.5]], [0, 1])
    """
    return PIN_TSVM.fitted(**locals())


PIN_TSVM = Formulation(
    fit_pin_tsvm,
    Reader(copies=6),
    _solve,
    _sweep,
    [[("tau", k), ("nu", k), ("c", k)] for k in (1, 2)],
    {"tau": Range(-np.inf, 1.0, True, InfeasibleError), "nu": Range(), "c": Range()},
    rule="sum",
)
