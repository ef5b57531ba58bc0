"""The secular equations of many tridiagonal matrices, solved all at once.

Each seeks the ``γ`` at which ``p`` is a unit vector, where ``(T + γI) p = (h / κ, 0, ...)``. Laid
end to end, with a zero between each and the next, the matrices make one long tridiagonal system.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dptsv, dpttrs

from ..arrays import Array, Mask

#: ``p`` falls off quickly from its first entry, so the first steps take only this many entries.
_LEADING = 12
_ROUGH_STEPS = 2

#: After those, two steps are the rule.
_STEPS = 10


class _Systems(NamedTuple):
    """A row for each equation: the diagonal of ``T``, the entries beside it, and the right side."""

    diagonal: Array
    beside: Array
    right: Array


class _Step(NamedTuple):
    """The ``change`` of each γ, with ``p`` and ``q = -dp/dγ`` before it."""

    change: Array
    p: Array
    q: Array


def _systems(diagonal: Array, beside: Array, first: Array) -> _Systems:
    """Pad the entries beside each diagonal with the zero that ends its system."""
    padded = np.zeros(diagonal.shape)
    padded[:, :-1] = beside[:, : diagonal.shape[1] - 1]
    right = np.zeros(diagonal.shape)
    right[:, 0] = first
    return _Systems(np.ascontiguousarray(diagonal), padded, right)


def root_step(pp: Array, pq: Array, qq: Array) -> Array:
    """Return Newton's step in γ towards ``1 / |p| = 1``, from products of ``p`` and ``-dp/dγ``."""
    rate = pq / pp  # at which log |p| falls
    newton = (pp**0.5 - 1) / rate
    # A correction for the curvature. Unbounded, it could cancel the step far from the root.
    return newton * np.maximum(1 + 1.5 * newton * (qq / pq - rate), 0.5)


def _step(systems: _Systems, gamma: Array, least: Array) -> _Step:
    """Take a `root_step` in each equation, to no γ below the ``least``."""
    shape = systems.diagonal.shape
    shifted = systems.diagonal.ravel() + gamma.repeat(shape[1])
    beside = systems.beside.ravel()[:-1]
    d, e, p, _ = dptsv(shifted, beside, systems.right.ravel(), overwrite_d=True)
    q = dpttrs(d, e, p)[0].reshape(shape)
    p = p.reshape(shape)
    ones = np.ones(shape[1])  # a product with them is the quickest sum of short rows
    change = root_step((p * p).dot(ones), (p * q).dot(ones), (q * q).dot(ones))
    return _Step(np.fmax(change, least - gamma), p, q)


@np.errstate(invalid="ignore")  # p = 0 gives a step of NaN, which fmax drops
def unit_solutions(
    diagonal: Array, beside: Array, first: Array, least: Array
) -> tuple[Array, Mask]:
    """Return each equation's ``p``, and whether its root was found above the ``least``.

    Each argument has a row, or an entry, for each equation. ``first`` is ``h / κ``.
    """
    most = np.abs(first)
    gamma = np.sqrt(most * np.maximum(most - diagonal[:, 0], least))  # between the root's bounds
    leading = _systems(diagonal[:, :_LEADING], beside, first)
    for _ in range(_ROUGH_STEPS):
        gamma += _step(leading, gamma, least).change
    whole = _systems(diagonal, beside, first)
    for _ in range(_STEPS):
        change, p, q = _step(whole, gamma, least)
        gamma += change
        settled = np.abs(change) <= 1e-7 * gamma  # so short that p follows its tangent to 1e-14
        if settled.all():
            break
    return p - change[:, None] * q, settled & (gamma > 1.001 * least)
