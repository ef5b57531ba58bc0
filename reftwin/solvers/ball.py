"""The point of an ellipsoid that is nearest to the origin: a trust-region subproblem.

    minimise |δ|,  δ = g + κWu,  over  |u| <= 1,     g of shape (n,), W of shape (n, k).

Take the SVD ``W = U diag(√d) V'``, with ``c = U'g`` and ``h = √d c``. The code calls √d ``sigma``
and δ ``z``. The solution depends on one number, the root ``γ >= 0`` of the secular equation

    Σ (h / (d + γ))² = κ²,

or ``γ = 0`` if the left side is at most κ² there. One decomposition serves every κ.

`secular_root` and `by_svd` are the whole method. The other ``by_`` functions find the same root
sooner: for one κ, for a stack of small problems, and for large ones.
"""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dormqr, dposv, dpotrs, dsytrd
from scipy.optimize import brentq

from ..arrays import Array, Integers
from .tridiagonal import root_step, unit_solutions

#: Multiplies each row of an array by the matrix of its own problem, given the problems' numbers.
Product = Callable[[Array, Integers], Array]

#: Up to this many columns, decomposing W is quicker than building a Krylov subspace.
SMALL = 64

#: Forming W'W loses the small singular values. That does not matter while γ is at least this share
#: of its trace.
_LEAST_ROOT = 1e-4

#: From Jensen's bound on the root, Newton's method seldom needs half as many steps.
_STEPS = 12


class Nearest(NamedTuple):
    """One row for each κ: the nearest point ``z = g + κWu``, and ``u``."""

    z: Array
    u: Array


def nearest_points(g: Array, W: Array, kappas: Sequence[float], floor: float = 0.0) -> Nearest:
    """Solve the problem for each κ > 0. A point within ``floor`` of the origin is not refined."""
    if min(W.shape) > SMALL:
        z, u = by_krylov(g[None], lambda v, _: v @ W.T, lambda x, _: x @ W, kappas, floor)
        return Nearest(z[0], u[0])
    if len(kappas) == 1 and W.shape[1] <= SMALL and (found := _by_cholesky(g, W, kappas[0])):
        return found
    return by_svd(g, W, kappas)


def secular_root(d: Array, h: Array, kappa: ArrayLike, max_steps: int = 200) -> Array:
    """Return the least ``γ >= 0`` with ``Σ (h / (d + γ))² <= κ²``, for ``d > 0``.

    One over the square root of that sum is concave and increasing in γ, so Newton's method on it
    climbs to the root from any point on its left, and never overshoots. The sum runs along the
    last axis, and any axes before it hold separate equations, as do those of κ.
    """
    h = h / np.asarray(kappa)[..., None]
    gamma = (np.abs(h) - d).max(axis=-1, initial=0.0)  # where the largest term alone is κ²
    for _ in range(max_steps):
        shifted = d + gamma[..., None]
        terms = (h / shifted) ** 2
        total = terms.sum(axis=-1)
        excess = np.sqrt(total) - 1
        short = excess > 1e-14  # a few roundings of the sum
        if not short.any():
            return gamma
        gamma = gamma + excess * total / np.where(short, (terms / shifted).sum(axis=-1), np.inf)
    raise RuntimeError(f"The secular equation did not converge in {max_steps} steps.")


def _spectrum(g: Array, W: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Return ``U, σ, V', c, rest`` with ``W = U diag(σ) V'``, ``σ > 0`` and ``g = Uc + rest``."""
    U, sigma, Vt = np.linalg.svd(W, full_matrices=False)
    rank = np.count_nonzero(sigma > 4 * np.finfo(float).eps * sigma.max(initial=0.0))
    U, sigma, Vt = U[:, :rank], sigma[:rank], Vt[:rank]
    c = g @ U
    rest = g - U @ c
    rest -= U @ (rest @ U)  # again, since rest may be far shorter than the rounding of g
    return U, sigma, Vt, c, rest


def by_svd(g: Array, W: Array, kappas: Sequence[float]) -> Nearest:
    """Solve the problem from the singular value decomposition of ``W``."""
    U, sigma, Vt, c, rest = _spectrum(g, W)
    d, h = sigma**2, sigma * c
    gamma = secular_root(d, h, kappas)[:, None]
    z = rest + (gamma * c / (d + gamma)) @ U.T  # not g + κWu, which cancels when z is short
    u = -(h / (d + gamma)) @ Vt / np.array(kappas)[:, None]
    return Nearest(z, u)


def _by_cholesky(g: Array, W: Array, kappa: float) -> Nearest | None:
    """Take steps towards the root without the SVD, by factoring ``W'W + γI`` at each.

    The result is ``None`` if the root is below `_LEAST_ROOT`.
    """
    D = W.T @ W
    h = g @ W
    if not (length := sqrt(h @ h)):
        return None
    along = h / length
    identity = np.eye(len(h))
    # By Jensen's inequality the root is no less than it would be with every σ² at their mean.
    least = float(max(length / kappa - along @ D @ along, _LEAST_ROOT * D.trace()))
    gamma = sqrt(least * length / kappa)  # halfway, in the logarithm, to its bound from above
    for _ in range(_STEPS):
        R, p, _ = dposv(D + gamma * identity, h)
        p /= kappa
        pp = p.dot(p)
        if abs(pp - 1) <= 2e-12:  # the rounding of a system whose condition is 1 / _LEAST_ROOT
            u = p[None] / -sqrt(pp)
            return Nearest(g + kappa * u @ W.T, u)
        if gamma <= least and pp < 1:
            break
        q, _ = dpotrs(R, p)
        gamma = max(least, gamma + float(root_step(pp, p.dot(q), q.dot(q))))
    return None


def by_tridiagonal(g: Array, W: Array, kappas: Sequence[float]) -> Nearest:
    """Solve a stack of small problems; each array, the result's too, has a first axis for them.

    A rotation ``Q`` makes ``W'W`` tridiagonal and turns ``W'g`` onto the first axis. LAPACK finds
    it as it makes the Gram matrix of ``[g W]`` tridiagonal, and it serves every κ.
    """
    if W.shape[2] < 2:  # there is nothing to rotate
        each = [by_svd(centre, shape, kappas) for centre, shape in zip(g, W, strict=True)]
        return Nearest(np.array([one.z for one in each]), np.array([one.u for one in each]))
    both = np.concatenate([g[:, None], W.swapaxes(1, 2)], axis=1)
    grams = (dsyrk(1.0, rows.T, trans=True, lower=True) for rows in both)
    reduced = [dsytrd(gram, lower=True, overwrite_a=True) for gram in grams]
    packed, diagonals, besides, tau, _ = zip(*reduced, strict=True)
    diagonal = np.array(diagonals)[:, 1:].repeat(len(kappas), axis=0)  # for each problem and κ
    beside = np.array(besides).repeat(len(kappas), axis=0)
    kappa = np.array([*kappas] * len(g))
    least = _LEAST_ROOT * diagonal.sum(axis=1)
    p, found = unit_solutions(diagonal, beside[:, 1:], beside[:, 0] / kappa, least)
    u = -p.reshape(len(g), len(kappas), -1)
    for Q, factors, rows in zip(packed, tau, u, strict=True):  # LAPACK keeps each Q as reflections
        dormqr("L", "N", Q[1:, :-1], factors, rows.T, len(rows), overwrite_c=True)
    z = g[:, None] + kappa.reshape(len(g), -1, 1) * u @ both[:, 1:]
    for i in set(np.flatnonzero(~found) // len(kappas)):
        z[i], u[i] = by_svd(g[i], W[i], kappas)
    return Nearest(z, u)


def by_krylov(
    g: Array, times_W: Product, times_Wt: Product, kappas: Sequence[float], floor: ArrayLike = 0.0
) -> Nearest:
    """Solve one problem for each row of ``g``, from products with their ``W`` and ``W'`` alone.

    Golub-Kahan bidiagonalisation gives orthonormal rows ``U`` and ``V``, with ``U[0]`` along
    ``g``, such that ``W V[:k]' = U[:k+1]' B``. With ``u`` in the span of ``V[:k]`` the problem is
    the same one for the small matrix ``B``. Each problem's k grows until its duality gaps close.
    """
    live = np.arange(len(g))  # the problems that are not yet solved
    kappa = np.array(kappas)
    floor = np.broadcast_to(floor, len(g))
    U = np.empty((len(g), 1, g.shape[1]))
    length = _extend(U, 0, g)
    V = times_Wt(U[:, 0], live)[:, None]
    B = _extend(V, 0, V[:, 0])[:, None, None]
    found = Nearest(
        z=np.empty((len(g), len(kappa), U.shape[2])), u=np.empty((len(g), len(kappa), V.shape[2]))
    )
    most = min(U.shape[2], V.shape[2])
    k = 0
    while len(live):
        start = k
        k = min(k + max(k // 2, 8), most)
        U = _grown(U, k + 1, U.shape[2])
        V = _grown(V, k + 1, V.shape[2])
        B = _grown(B, k + 1, k + 1)
        for j in range(start + 1, k + 1):
            B[:, j, j - 1] = _extend(U, j, times_W(V[:, j - 1], live))
            B[:, j, j] = _extend(V, j, times_Wt(U[:, j], live))
        z, u = by_tridiagonal(length[live, None] * np.eye(1, k + 1), B[..., :k], kappas)
        # W'z has one entry outside the subspace, and it alone makes a duality gap.
        inside = np.linalg.norm(z @ B[..., :k], axis=2)
        outside = B[:, k, k, None] * z[..., k]
        gap = kappa * (np.hypot(inside, outside) - inside)
        squared = (z**2).sum(axis=2)
        done = ((gap <= 1e-13 * squared) | (squared <= floor[live, None] ** 2)).all(axis=1)
        done |= k == most
        found.z[live[done]] = (z @ U)[done]
        found.u[live[done]] = (u @ V[:, :k])[done]
        live, U, V, B = (x[~done] for x in (live, U, V, B))
    return found


def _grown(stack: Array, rows: int, columns: int) -> Array:
    larger = np.zeros((len(stack), rows, columns))
    larger[:, : stack.shape[1], : stack.shape[2]] = stack
    return larger


def _extend(bases: Array, k: int, x: Array) -> Array:
    """Make row ``k`` of each basis the part of ``x`` orthogonal to those above; give its length."""
    above = bases[:, :k]
    x = x[:, None]
    lengths = []
    for _ in range(2):  # the second pass removes the rounding of the first
        x = x - x @ above.swapaxes(1, 2) @ above
        lengths.append(np.sqrt((x * x).sum(axis=(1, 2))))
    new = lengths[1] > lengths[0] / 2  # or else x was in the span, and only rounding is left
    bases[:, k] = x[:, 0] / np.where(new, lengths[1], np.inf)[:, None]
    return lengths[1] * new


def largest_kappa(g: Array, W: Array, floor: float) -> float:
    """Return the κ at which the ellipsoid comes within ``floor`` of the origin, or infinity.

    As ``floor`` goes to 0 this is ``|W⁺g|`` if ``g`` is in the range of ``W``.
    """
    _, sigma, _, c, rest = _spectrum(g, W)
    room = floor**2 - rest @ rest
    if c @ c <= room:
        return 0.0
    if room <= 0:
        return np.inf

    def excess(log_gamma: float) -> float:
        return float(np.sum((c / (1 + sigma**2 / np.exp(log_gamma))) ** 2) - room)

    # At the ends of this bracket the nearest point is `rest`, and g, to rounding.
    log_gamma = brentq(excess, 2 * np.log(sigma[-1]) - 150, 2 * np.log(sigma[0]) + 50)
    return float(np.linalg.norm(sigma * c / (sigma**2 + np.exp(log_gamma))))
