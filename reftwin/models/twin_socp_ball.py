"""The dual of Twin SOCP-SVM: problems (19)-(20) and (35)-(36) of Maldonado et al. (2016).

Plane 1 lies close to class 1 and keeps the ellipsoid of class 2 beyond its margin::

    minimise ½|Aw + b|² + ½θ1 (|w|² + b²)   subject to   -μ2'w - b >= 1 + κ2 |S2'w|.

With ``H = [A 1]``, ``M = H'H + θ1 I`` and ``ẑ = (z, 1)``, its dual (26) maximises
``1 / (2 ẑ'M⁻¹ẑ)`` over the points ``z`` of that ellipsoid. By their Proposition 1,

    ẑ'M⁻¹ẑ = |T (z - μ̃)|² + 1 / m̃,   where   m̃ = m1 + θ1   and   μ̃ = m1 μ1 / m̃.

``T``, the book's ``T_s``, has ``T'T = C_s⁻¹``, the leading n x n block of ``M⁻¹``. So the dual
seeks the point ``p = g + κ2 Wu``, with ``g = T (μ2 - μ̃)``, ``W = T S2`` and ``|u| <= 1``, that is
nearest to the origin. Then ``w = -T'p / (|p|² + 1 / m̃)``. Plane 2 is plane 1 with the classes
swapped and the signs of ``w`` and ``b`` turned. In the code, the plane's own class is ``near`` and
the other is ``far``.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm
from scipy.linalg.lapack import dtpqrt, dtrtrs

from ..arrays import Array
from ..core.moments import Moments
from ..fitting.plane_table import PlaneTable
from ..planes import Plane
from ..solvers.ball import SMALL, Nearest, by_krylov, by_tridiagonal, largest_kappa, nearest_points
from ..solvers.hull_newton import nearest_in_hull, radius_of_hull
from ..solvers.separation import enclose
from .twin_socp_whitening import least_theta, whitening

#: A plane has collapsed once the ellipsoid is within this share of its centre's distance from
#: the origin. Rounding leaves about half of the digits of ``w`` there.
_COLLAPSED_DISTANCE = 1e-8


class Whitening(NamedTuple):
    """The part of a plane's dual that its own class decides.

    ``whiten`` and ``unwhiten`` multiply rows by ``T`` and ``T'``. Below the distance ``floor`` the
    plane has collapsed. Planes that are solved together have a row of ``theta`` and ``floor`` each.
    """

    near: Moments
    theta: float | Array
    floor: float | Array
    whiten: Callable[[Array], Array]
    unwhiten: Callable[[Array], Array]


class Dual(NamedTuple):
    """Plane 1's dual for one θ: the centre ``g`` and the shape ``W`` of the whitened ellipsoid."""

    g: Array
    W: Array
    floor: float
    whitening: Whitening


class _Cone(NamedTuple):
    """A class that must lie beyond the margin, and its κ: one number, or a row for each plane."""

    far: Moments
    kappa: float | Array


def _floor(centre: float | Array, count: float | Array) -> Array:
    """Return the tolerance for an ellipsoid whose centre is so far out; ``count`` is m̃."""
    unit = count**-0.5  # what the distance competes with
    # No more than that, so that w = 0 has no visible gap; no less than the means' rounding.
    return _COLLAPSED_DISTANCE * np.minimum(np.maximum(centre, 1e-5 * unit), unit)


def _from_shrunk_mean(z: Array, near: Moments, theta: float | Array) -> Array:
    return z - near.count / (near.count + theta) * near.mean


def _squares(rows: Array) -> Array:
    """Return the squared length of each row, as a column."""
    return (rows[:, None] @ rows[:, :, None])[:, 0]


def dual_problems(near: Moments, others: Sequence[Moments], theta: float) -> list[Dual]:
    """Whiten each other class for one θ, with ``T = R⁻ᵀ`` from a QR decomposition.

    ``R'R = θI + mΣ1 + mθ/(m + θ) μ1μ1'`` is the Schur complement of ``M``. It is never formed:
    on unscaled data its rounding would swamp θ.
    """
    m = near.count
    n = len(near.mean)
    rows = np.sqrt(m) * np.concatenate([np.sqrt(theta / (m + theta)) * near.mean[None], near.S.T])
    R = dtpqrt(
        0, min(1 + n // 4, 32), np.sqrt(theta) * np.eye(n, order="F"), rows, overwrite_a=True
    )[0]

    def whiten(x: Array) -> Array:
        return dtrtrs(R, x.T, trans=1)[0].T

    def unwhiten(x: Array) -> Array:
        return dtrtrs(R, x.T)[0].T

    def against(far: Moments) -> Dual:
        both = whiten(np.concatenate([_from_shrunk_mean(far.mean, near, theta)[None], far.S.T]))
        floor = float(_floor(float(norm(both[0])), m + theta))
        return Dual(both[0], both[1:].T, floor, Whitening(near, theta, floor, whiten, unwhiten))

    return [against(far) for far in others]


def _recover(whitening: Whitening, p: Array, z: Array, cones: Sequence[_Cone]) -> PlaneTable:
    """Recover a plane by (29) from each row of nearest points ``p``, and take its gap to ``z``.

    ``b`` is the largest that meets the constraint of every cone.
    """
    near, theta, floor, whiten, unwhiten = whitening
    m = near.count
    squared = _squares(p)
    w = 0.0 - unwhiten(p) / (squared + 1 / (m + theta)) * (squared > floor**2)
    tops = [w @ far.mean[:, None] + kappa * np.sqrt(_squares(w @ far.S)) for far, kappa in cones]
    b = -1 - reduce(np.maximum, tops)
    length = _squares(w)
    fit = m * (_squares(w @ near.S) + (w @ near.mean[:, None] + b) ** 2)  # |Aw + b|²
    primal = fit / 2 + theta / 2 * (length + b**2)
    dual = 0.5 / (_squares(whiten(_from_shrunk_mean(z, near, theta))) + 1 / (m + theta))
    gap = np.abs(primal - dual) / np.maximum(primal, dual)
    return PlaneTable(w, b, np.sqrt(length), z, primal, dual, gap)


def solve_table(
    near: Moments, far: Moments, thetas: Sequence[float], kappas: Sequence[float]
) -> Sequence[Plane]:
    """Solve plane 1 for each pair of ``product(thetas, kappas)``, in that order.

    The θ go together, through ``HH'``, unless one is tiny beside the data. Then each gets a QR
    decomposition of its own, and so does a single θ unless ``H`` is wide, as with a kernel.
    """

    def planes(whitening: Whitening, found: Nearest) -> PlaneTable:
        kappa = np.array([*kappas] * (len(found.z) // len(kappas)))[:, None]
        z = far.mean + kappa * found.u @ far.S.T
        return _recover(whitening, found.z, z, [_Cone(far, kappa)])

    shared = len(thetas) > 1 or len(near.mean) > max(near.count, 2 * SMALL)
    if shared and min(thetas) >= least_theta(near):
        return planes(*_solve_together(near, far, thetas, kappas))
    table: list[Plane] = []
    for theta in thetas:
        (dual,) = dual_problems(near, [far], theta)
        found = nearest_points(dual.g, dual.W, kappas, dual.floor)
        table.extend(planes(dual.whitening, found))
    return table


def _solve_together(
    near: Moments, far: Moments, thetas: Sequence[float], kappas: Sequence[float]
) -> tuple[Whitening, Nearest]:
    """Solve for several θ, with each step taken for all at once. Each pair gets a row."""
    whiten, unwhiten = whitening(near, thetas)
    theta = np.array(thetas)[:, None]
    each = np.arange(len(thetas))
    g = whiten(_from_shrunk_mean(far.mean, near, theta), each)
    floor = _floor(np.sqrt(_squares(g)), near.count + theta)
    if len(near.mean) <= SMALL:
        found = by_tridiagonal(g, whiten(far.S.T, each[:, None]).swapaxes(1, 2), kappas)
    else:  # by products with W = TS and W', so that neither T nor W is formed
        found = by_krylov(
            g,
            times_W=lambda v, which: whiten(v @ far.S.T, which),
            times_Wt=lambda x, which: unwhiten(x, which) @ far.S,
            kappas=kappas,
            floor=floor[:, 0],
        )
    each = each.repeat(len(kappas))
    stacked = Whitening(
        near, theta[each], floor[each], lambda x: whiten(x, each), lambda x: unwhiten(x, each)
    )
    return stacked, Nearest(found.z.reshape(len(each), -1), found.u.reshape(len(each), -1))


def solve_hull(
    near: Moments,
    others: Sequence[Moments],
    theta: float,
    table: Sequence[Sequence[float]],
    solver: str,
) -> list[Plane]:
    """Solve the plane that has a cone for each other class: ``z`` is in their ellipsoids' hull.

    Each row of the ``table`` has a κ for each of those classes, and gets a plane.
    """
    duals = dual_problems(near, others, theta)
    tightest = min(duals, key=lambda dual: dual.floor)
    planes = []
    start = None
    for kappas in table:
        cones = list(map(_Cone, others, kappas))
        whitened = [np.vstack([d.g, k * d.W.T]) for d, k in zip(duals, kappas, strict=True)]
        if solver == "numpy":
            found = nearest_in_hull(whitened, tightest.floor, start)
        else:
            found = enclose(whitened, tightest.floor, hull=True)
        apart = found.lower > tightest.floor
        start = found.direction if apart else None  # it clears the centres, which all rows share
        ellipsoids = [np.vstack([far.mean, kappa * far.S.T]) for far, kappa in cones]
        z = np.concatenate(found.u) @ np.vstack(ellipsoids)
        # With the lower bound as its length, w meets the margin exactly at the best b. With an
        # upper bound below the floor, w is 0.
        p = (found.lower if apart else found.upper) * found.direction
        planes.append(_recover(tightest.whitening, p[None], z[None], cones)[0])
    return planes


def collapsing_kappa(near: Moments, others: Sequence[Moments], theta: float) -> float:
    """Return the common κ of the other classes at which the plane collapses, or infinity."""
    duals = dual_problems(near, others, theta)
    floor = min(dual.floor for dual in duals)
    if len(duals) == 1:
        return largest_kappa(duals[0].g, duals[0].W, floor)
    return radius_of_hull([np.vstack([dual.g, dual.W.T]) for dual in duals], floor)
