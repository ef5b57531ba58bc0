"""The distance from the origin to a sum or a convex hull of ellipsoids, with ``conelp``.

The ellipsoid ``{gj + Wj u : |u| <= 1}`` is held as the matrix ``Ej = [gj Wj]'``. Along a unit
vector ``e`` it begins at ``gj'e - |Wj'e|``. The distance to the hull is the optimum of::

    maximise t  over  |e| <= 1,  |Wj'e| <= gj'e - t;
    minimise |Σ Ej'zj|  over  zj = (aj, aj uj),  aj >= 0,  Σ aj = 1,  |uj| <= 1.

For the sum, each ellipsoid has its own ``t``, their total is maximised, and every ``aj`` is 1.
"""

from typing import NamedTuple

import numpy as np
from numpy.linalg import norm
from scipy.linalg import qr, solve_triangular
from scipy.optimize import nnls

from ..arrays import Array
from .interior_point import solve_conelp

#: A radius above this counts as infinite: its η is within 1e-10 of 1.
ENDLESS = 1e5

#: The cap on the cone programs for one distance, which as a rule takes one.
_ROUNDS = 6


class Separation(NamedTuple):
    """A unit ``direction`` and the multipliers ``u``, which bound the distance from both sides."""

    direction: Array
    u: list[Array]
    lower: float
    upper: float


def separate(g: Array, shapes: list[Array], floor: float) -> Separation:
    """Bound the distance to the set ``{g + Σ Wk uk : |uk| <= 1}``; ``u`` holds the ``uk``."""
    found = enclose([np.vstack([g / len(shapes), W.T]) for W in shapes], floor, hull=False)
    return found._replace(u=[z[1:] for z in found.u])


def enclose(ellipsoids: list[Array], floor: float, hull: bool) -> Separation:
    """Narrow the bounds until they agree, or both are below ``floor``; ``u`` holds the ``zj``.

    CVXOPT's tolerances are relative to the size of the data, and the distance can be far below
    that. So each round poses the program around the last one's answer, in units of its distance.
    If the rounds or CVXOPT's digits run out, it returns the bounds that it has, and a fit's own gap
    judges them.
    """
    stack = np.vstack(ellipsoids)
    count = len(ellipsoids)
    a = _first_weights(ellipsoids, floor) if hull else np.ones(count)
    z = [aj * np.eye(1, len(E))[0] for aj, E in zip(a, ellipsoids, strict=True)]
    groups = np.ones((count, 1)) if hull else np.eye(count)
    centre = np.concatenate(z) @ stack
    e = centre / (norm(centre) or 1.0)
    for rounds in range(_ROUNDS + 1):
        starts, widths = _extent(ellipsoids, e)
        lower = starts.min() if hull else starts.sum()
        upper = norm(np.concatenate(z) @ stack)
        if upper <= floor or upper - lower <= 5e-8 * upper or rounds == _ROUNDS:
            break
        inwards = widths / (widths + upper)  # draws each uj into its ball by about the distance
        room = 1 + hull * (starts - lower) / upper  # large in a cone that is slack
        u = [zj[1:] / (zj[0] or 1.0) for zj in z]
        maps = [_boost(inwards[j] * u[j]) / room[j] for j in range(count)]
        try:
            e, z = _widest_slab([E / upper for E in ellipsoids], groups, maps, 1e-9)
        except RuntimeError:
            if not rounds:
                raise
            break
    return Separation(e, z, float(lower), float(upper))


def largest_radius(ellipsoids: list[Array], floor: float) -> float:
    """Return the common radius κ at which the hull comes within ``floor`` of the origin.

    A unit ``e`` proves that κ is at least the least ``(gj'e - floor) / |Wj'e|``. From there, raise
    κ until no ``e`` is found to prove it, and then bisect.
    """

    def proved(e: Array) -> float:
        starts, widths = _extent(ellipsoids, e)
        with np.errstate(divide="ignore"):
            return float(((starts + widths - floor) / widths).min())

    apart = enclose([E[:1] for E in ellipsoids], floor, hull=True)
    if apart.lower <= floor:
        return 0.0
    low = proved(apart.direction)
    high = np.inf
    while low <= ENDLESS:
        if high <= low * (1 + 1e-6):
            return low
        kappa = min(4 * low, (low + high) / 2)
        found = enclose([np.vstack([E[0], kappa * E[1:]]) for E in ellipsoids], floor, hull=True)
        if found.lower <= floor:
            high = kappa
        else:
            low = max(kappa, proved(found.direction))
    return np.inf


def nearest_mixture(points: Array) -> Array:
    """Return the weights of the point of these rows' hull that is nearest the origin.

    Weights ``λ >= 0`` that minimise ``|Σ λj pj|² + (Σ λj - 1)²`` are a multiple of them.
    """
    scaled = points / (norm(points, axis=1).min() or 1.0)
    system = np.vstack([np.ones(len(points)), scaled.T])
    weights, _ = nnls(system, np.eye(1, len(system))[0], maxiter=100 * len(points))
    return weights / weights.sum()


def _first_weights(ellipsoids: list[Array], floor: float) -> Array:
    """Return weights of the centres that reach the origin, or else equal ones.

    A first point that is merely near the origin would set too small a unit for the first round.
    """
    centres = np.array([E[0] for E in ellipsoids])
    a = nearest_mixture(centres)
    return a if norm(a @ centres) <= floor else np.full(len(a), 1 / len(a))


def _extent(ellipsoids: list[Array], e: Array) -> tuple[Array, Array]:
    """Return where each ellipsoid begins along ``e``, and its half-width."""
    widths = np.array([norm(E[1:] @ e) for E in ellipsoids])
    return [E[0] @ e for E in ellipsoids] - widths, widths


def _boost(a: Array) -> Array:
    """Return the symmetric matrix that maps the cone onto itself, and its axis to ``(1, a)``."""
    root = np.sqrt(1 - a @ a)
    return np.block([[1.0, a], [a[:, None], root * np.eye(len(a)) + np.outer(a, a) / (1 + root)]])


def _widest_slab(
    ellipsoids: list[Array], groups: Array, maps: list[Array], tol: float
) -> tuple[Array, list[Array]]:
    """Return ``e`` and the ``zj``. Cone j has the ``t`` that ``groups[j]`` picks, and a map."""
    span, _ = qr(np.vstack(ellipsoids).T, mode="economic")  # e lies in this span
    t, e = np.split(np.eye(groups.shape[1] + span.shape[1]), [groups.shape[1]])
    cones = [np.vstack([0 * t[0], e])]
    for E, group, L in zip(ellipsoids, groups, maps, strict=True):
        cones.append(L @ E @ span @ e - np.outer(L[0], group @ t))
    x, multipliers = _maximise(t.sum(axis=0), cones, tol)
    z = list(map(np.matmul, maps, multipliers[1:]))
    z = [np.r_[max(zj[0], norm(zj[1:])), zj[1:]] for zj in z]
    totals = groups @ groups.T @ [zj[0] for zj in z]
    return span @ e @ x / (norm(e @ x) or 1.0), list(map(np.divide, z, totals))


def _maximise(objective: Array, cones: list[Array], tol: float) -> tuple[Array, list[Array]]:
    """Return the best ``x``, and the multipliers of the cones that hold each ``cones[i] @ x``.

    The first entry of the first cone has 1 added to it. CVXOPT's variable is ``Rx``, from the QR
    decomposition of the stacked cones, so its matrix has orthonormal columns whatever the data.
    """
    Q, R = qr(np.vstack(cones), mode="economic")
    sizes = [len(cone) for cone in cones]
    c = -solve_triangular(R, objective, trans="T")
    x, z = solve_conelp(c, -Q, np.eye(1, len(Q))[0], sizes, tol)
    z -= Q @ (z @ Q - c)  # meet the dual's equality exactly
    return solve_triangular(R, x), np.split(z, np.cumsum(sizes[:-1]))
