"""Twin SOCP-SVM's whitening ``T`` for many θ, as products that form no large n x n matrix.

``T'T`` is the leading block of ``(H'H + θI)⁻¹``. With a kernel ``H`` has a row for each row of one
class but a column for each row of both, so it is cheaper to work with ``HH'``. By Woodbury's
identity, ``θ (H'H + θI)⁻¹ = I - H'(HH' + θI)⁻¹H``, and that has square roots ``I - H'YH``.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dsyev, dtrtrs

from ..arrays import Array, Integers
from ..core.moments import Moments
from ..solvers.ball import SMALL, Product

#: Forming ``HH'`` changes ``T'T`` by up to ``EPS |H|² / θ`` of itself, and as a rule by far less.
#: It is formed only while ``|H|² / θ`` is below this.
_SAFE = 4e8


def least_theta(near: Moments) -> float:
    """Return the smallest θ that the rounding of ``HH'`` leaves intact."""
    return near.count * float(np.vdot(near.S, near.S) + near.mean @ near.mean + 1) / _SAFE


def whitening(near: Moments, thetas: Sequence[float]) -> tuple[Product, Product]:
    """Return the products with ``T`` and ``T'``, which take rows and the number of each one's θ.

    With ``HH' + θI = LL'`` and ``N = L + √θ I``, the root has ``Y = N⁻ᵀL⁻¹``.
    """
    H = np.zeros((near.S.shape[1] + 1, len(near.mean) + 1))  # it has the H'H of [A 1]
    H[0, :-1] = near.mean
    H[0, -1] = 1.0
    H[1:, :-1] = near.S.T
    H *= np.sqrt(near.count)
    roots = np.sqrt(thetas)[:, None]
    if H.shape[1] <= SMALL + 1:  # with few columns, T is the eigenvectors of H'H, rescaled
        values, vectors, _ = dsyev(H.T @ H, lower=True)
        V = np.ascontiguousarray(vectors[:-1])
        scale = 1 / np.sqrt(values + roots**2)
        return lambda x, which: x @ V * scale[which], lambda x, which: x * scale[which] @ V.T
    G = H @ H.T
    diagonal = np.diag_indices(len(H))
    if len(thetas) > 1:  # turning the rows of H makes every L diagonal
        values, vectors = np.linalg.eigh(G)
        H = vectors.T @ H
        L = np.sqrt(values + roots**2)
        N = L + roots
    else:
        G[diagonal] += thetas[0]
        L = cholesky(G.T, lower=True, overwrite_a=True, check_finite=False)
        N = L.copy(order="F")
        N[diagonal] += roots[0]

    def root(x: Array, which: Integers, first: Array, second: Array) -> Array:
        if len(thetas) > 1:
            inner = x @ H.T / (first * second)[which]
        else:
            inner = dtrtrs(second, dtrtrs(first, H @ x.T, lower=True)[0], lower=True, trans=1)[0].T
        return (x - inner @ H) / roots[which]

    return (
        lambda x, which: root(np.column_stack([x, np.zeros(len(x))]), which, L, N),
        lambda x, which: root(x, which, N, L)[:, :-1],
    )
