"""The distance and the radius of `separation` for a hull, by Newton's method on the direction.

Each problem raises a level over unit vectors ``e``. It is the least, over the ellipsoids, of the
distance ``gj'e - |Wj'e|``, or of the radius ``(gj'e - floor) / |Wj'e|``. Write

    cj(e) = (gj'e - radius |Wj'e| - room |e|) / unit_j.

For the distance, ``radius`` is 1, and ``room`` and each unit are the present level. For the radius,
``radius`` is the level, ``room`` is the floor, and ``unit_j`` is the present ``gj'e``. Either way
the least ``cj`` is 0, and a step should raise it.

Take the last step's multipliers ``aj``, which sum to 1. Let ``H`` be minus the Hessian of
``Σ aj cj``, plus a ridge, plus a term that keeps the step from merely stretching ``e``. The step
``d`` maximises ``min_j ∇cj'(e + d) - ½ d'Hd``, as ``cj = ∇cj'e``. Once the square in its dual is
completed, that program has no linear term. Its ``e + d`` is a multiple of the solution of

    minimise ½ x'Hx   subject to   (∇cj + He)'x >= 1.

With ``H = R'R``, the dual of this asks for the point nearest the origin in the hull of the
``R⁻ᵀ(∇cj + He)``, which are only a few.

The method needs a level above 0, and can stall where some ``Wj'e`` vanishes. What it does not
settle, such as a hull that holds the origin, goes to ``conelp``.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm
from scipy.linalg.blas import dsyrk, dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf

from ..arrays import Array
from .separation import ENDLESS, Separation, enclose, largest_radius, nearest_mixture

#: As a rule a distance takes under six steps, and a radius under twelve.
_STEPS = 40

#: A step is halved until it keeps this share of the best level. To demand a rise would slow it.
_KEPT = 0.9
_HALVINGS = 20

#: ``H`` gets a ridge of this share of the last step's promise, as the Hessian can be singular.
_DAMPING = 0.1

#: A distance is certified once its bounds differ by this share.
_GAP = 1e-10

#: A radius is accepted once the hull is shown to be between the floor and this multiple of it.
_AT_THE_FLOOR = 1.001


class _View(NamedTuple):
    """Along a unit ``e``, each ellipsoid's half-width, ``u = W'e / width``, and ``tip = Wu``."""

    e: Array
    centres: Array
    widths: Array
    u: list[Array]
    tips: Array


class _Level(NamedTuple):
    """The ``value`` to raise, and what makes the ``cj`` at it.

    ``normals`` has the gradient of the length that the value multiplies in each ``cj``.
    """

    value: float
    radius: float
    room: float
    units: Array
    normals: Array


class _Step(NamedTuple):
    """The next point, its multipliers, and twice the gain in the least ``cj`` that it expects."""

    x: Array
    multipliers: Array
    promise: float


#: The view at each of Newton's points, with its level.
_Iterates = Iterator[tuple[_View, float]]


def nearest_in_hull(ellipsoids: list[Array], floor: float, start: Array | None) -> Separation:
    """Do as `enclose` does for a hull. ``start`` is a direction that clears every centre."""
    radii = _radii(ellipsoids, floor, start)
    clear = next((view.e for view, radius in radii if radius > 1), None)
    if clear is None:  # so the hull may hold the origin
        return enclose(ellipsoids, floor, hull=True)
    for view, lower in _climb(ellipsoids, clear, _distance):
        points = view.centres - view.tips
        a = nearest_mixture(points)
        upper = float(norm(a @ points))
        if upper - lower <= _GAP * upper:
            z = [aj * np.r_[1.0, -uj] for aj, uj in zip(a, view.u, strict=True)]
            return Separation(view.e, z, lower, upper)
    return enclose(ellipsoids, floor, hull=True)


def radius_of_hull(ellipsoids: list[Array], floor: float) -> float:
    """Do as `largest_radius` does."""
    for view, radius in _radii(ellipsoids, floor, None):
        if radius > ENDLESS:
            return np.inf
        points = view.centres - radius * view.tips
        if norm(nearest_mixture(points) @ points) <= _AT_THE_FLOOR * floor:
            return radius
    return largest_radius(ellipsoids, floor)


def _distance(view: _View) -> _Level:
    value = float((view.centres @ view.e - view.widths).min())
    count = len(view.widths)
    return _Level(value, 1.0, value, np.full(count, value), np.tile(view.e, (count, 1)))


def _radii(ellipsoids: list[Array], floor: float, start: Array | None) -> _Iterates:
    """Raise the radius, from ``start`` or else from the nearest point of the centres' hull."""

    def radius(view: _View) -> _Level:
        heights = view.centres @ view.e
        value = float(((heights - floor) / view.widths).min())
        return _Level(value, value, floor, heights, view.tips)

    if start is None:
        centres = np.array([E[0] for E in ellipsoids])
        start = nearest_mixture(centres) @ centres
    return _climb(ellipsoids, start, radius)


def _climb(ellipsoids: list[Array], start: Array, level_of: Callable[[_View], _Level]) -> _Iterates:
    """Take Newton's steps, until they break down or have been too many."""
    view = _look(ellipsoids, start)
    level = level_of(view)
    best = level.value
    a = np.full(len(ellipsoids), 1 / len(ellipsoids))
    promise = 1.0
    for _ in range(_STEPS if best > 0 else 0):
        yield view, level.value
        step = _step(ellipsoids, view, level, a, _DAMPING * min(promise, 1.0))
        if step is None:
            return
        e = view.e
        for share in 0.5 ** np.arange(_HALVINGS):
            view = _look(ellipsoids, e + share * (step.x - e))
            level = level_of(view)
            if level.value > _KEPT * best:
                break
        else:
            return
        best = max(best, level.value)
        a = step.multipliers
        promise = step.promise


def _look(ellipsoids: list[Array], direction: Array) -> _View:
    e = direction / (norm(direction) or 1.0)
    along = [E[1:] @ e for E in ellipsoids]
    widths = np.sqrt([v @ v + 1e-200 for v in along])  # an ellipsoid may be a point
    u = [v / width for v, width in zip(along, widths, strict=True)]
    tips = np.array([uj @ E[1:] for uj, E in zip(u, ellipsoids, strict=True)])
    return _View(e, np.array([E[0] for E in ellipsoids]), widths, u, tips)


def _step(
    ellipsoids: list[Array], view: _View, level: _Level, a: Array, damping: float
) -> _Step | None:
    """Solve the quadratic program, unless rounding has left ``H`` indefinite."""
    e = view.e
    weights = a / level.units
    normal = weights @ level.normals
    normal /= normal @ e or 1.0  # it is 0 if only points have multipliers
    ridge = max(level.room * weights.sum(), damping)
    # The Hessian of |W'e| is (WW' - tip tip') / width.
    roots = np.sqrt(level.radius * weights / view.widths)
    shapes = [roots[j] * ellipsoids[j][1:] for j in np.flatnonzero(a)]
    H = dsyrk(1.0, np.vstack([*shapes, normal]).T)
    H = dsyrk(-1.0, roots * view.tips.T, beta=1.0, c=H, overwrite_c=True)
    H.flat[:: len(e) + 1] += ridge
    R, failed = dpotrf(H, overwrite_a=True, clean=False)
    if failed:
        return None
    He = normal + ridge * e
    gradients = (view.centres - level.radius * view.tips - level.room * e) / level.units[:, None]
    points = dtrsm(1.0, R, gradients + He, side=1)
    multipliers = nearest_mixture(points)
    nearest = multipliers @ points
    x = dtrsv(R, nearest)
    return _Step(x * (He @ e) / (He @ x), multipliers, float(nearest @ nearest - He @ e))
