"""SOCP-SVM: problems (15) and (18) of Maldonado et al. (2016), after Nath and Bhattacharyya.

The widest margin that keeps each class's ellipsoid on its own side::

    minimise ½|w|²   subject to   μ1'w + b >= 1 + κ1 |S1'w|,   -μ2'w - b >= 1 + κ2 |S2'w|.

Its dual maximises ``2 / |z1 - z2|²`` over one point of each ellipsoid, and ``w = 2δ / |δ|²`` for
the shortest ``δ = z1 - z2``. With a kernel it is the same model on a factor of the Gram matrix.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike

from ..arrays import EPS, Array, Pair
from ..core.data import ClassWeight, Data
from ..core.errors import InfeasibleError
from ..core.features import Features, Gram
from ..core.moments import ClassMoments, Moments
from ..core.options import MAX_GB, Options
from ..core.parameters import FRACTION
from ..fitting.chebyshev import eta_of, kappa_of
from ..fitting.diagnosis import dwarfing_column
from ..fitting.fit import fit, fit_from_moments, limits
from ..fitting.formulation import Formulation, Solved
from ..fitting.parameter import Candidates, PairParameter, Ratio, Setting
from ..fitting.representation import Representation
from ..kernels import Kernel
from ..planes import Model, Plane, normal_length, relative_gap
from ..solvers.ellipsoids import Shortest, shortest_vectors
from ..solvers.separation import separate

#: Ellipsoids closer than this share of ``|μ1 - μ2|`` meet numerically.
_TOUCHING = 1e-9

#: With a kernel they also do if closer than this share of the longest ``φ(x)``. A Gram matrix
#: holds squared lengths, so its rounding leaves about six digits of such a distance.
_KERNEL_TOUCHING = 2e-5

#: Ellipsoids that are still apart at this κ, where η = 1 - 1e-8, are taken never to meet.
_LARGEST_KAPPA = 1e4

#: A number for class 1 and one for class 2.
_Both = tuple[float, float]


class _Ellipsoids(NamedTuple):
    """The two classes, and the distance below which their ellipsoids meet numerically."""

    one: Moments
    two: Moments
    floor: float

    def shortest(self, kappas: Sequence[_Both]) -> list[Shortest]:
        """Return ``δ = μ1 - μ2 + κ1 S1 u1 - κ2 S2 u2`` for each (κ1, κ2), by Newton's method."""
        one, two, floor = self
        return shortest_vectors(one.mean - two.mean, one.S, -two.S, kappas, floor)


class _Slab(NamedTuple):
    """A normal ``w``, and the dual point that certifies it.

    Along ``w``, ellipsoid 1 begins at ``low`` and ellipsoid 2 ends at ``high``. ``length`` is that
    of the normal, and ``squared`` is ``|z1 - z2|²`` at the ``dual`` point.
    """

    w: Array
    low: float
    high: float
    length: float
    dual: Array
    squared: float


def _ellipsoids(features: Features) -> _Ellipsoids:
    two, one = features.moments
    rounding = 16 * EPS * sum(norm(c.mean) + norm(c.S) for c in (one, two))  # of the means
    apart = norm(one.mean - two.mean)
    floor = max(_TOUCHING * apart, _KERNEL_TOUCHING * features.longest(), rounding)
    return _Ellipsoids(one, two, float(floor))


def _by_conelp(pair: _Ellipsoids, kappa: _Both) -> Shortest:
    """Return δ from CVXOPT. If the ellipsoids meet, the other solver gives the limit."""
    one, two, floor = pair
    found = separate(one.mean - two.mean, [kappa[0] * one.S, -kappa[1] * two.S], floor)
    if found.upper <= floor:
        return pair.shortest([kappa])[0]
    return Shortest(found.upper * found.direction, tuple(found.u), 1.0)


def _slab_from_moments(features: Features, kappa: _Both, shortest: Shortest) -> _Slab:
    two, one = features.moments
    delta = shortest.delta
    u1, u2 = shortest.u
    z1 = one.mean + kappa[0] * one.S @ u1
    z2 = two.mean + kappa[1] * two.S @ u2
    low = one.mean @ delta - kappa[0] * norm(delta @ one.S)
    high = two.mean @ delta + kappa[1] * norm(delta @ two.S)
    return _Slab(delta, low, high, normal_length(delta), np.array([z1, z2]), norm(z1 - z2) ** 2)


def _slab_from_gram(features: Gram, kappa: _Both, shortest: Shortest) -> _Slab:
    """Work on K itself, so that the gap includes the error of its factor."""
    K = features.rows
    w = features.coefficients(shortest.delta)
    labels = features.data.labels
    one = labels == 1
    dual = np.empty(len(K))
    shares = features.data.weights / features.data.sizes[labels]
    for rows, radius, u in zip((one, ~one), kappa, shortest.u, strict=True):
        roots = np.sqrt(shares[rows])
        dual[rows] = shares[rows] + radius * roots * (u - roots * (roots @ u))
    level = K.min()  # a wide kernel is nearly constant, and that part would cancel in sums
    varying = K - level
    f = varying @ w + level * w.sum()
    means = np.bincount(labels, shares * f)
    spreads = np.bincount(labels, shares * (f - means[labels]) ** 2) ** 0.5
    low = means[1] - kappa[0] * spreads[1]
    high = means[0] + kappa[1] * spreads[0]
    a = np.where(one, dual, -dual)  # its sum is 0
    return _Slab(w, low, high, np.sqrt(w @ f), dual, a @ varying @ a)


def _recover(features: Features, kappa: _Both, shortest: Shortest) -> Plane:
    """Return the plane along δ that meets both constraints exactly, with its duality gap."""
    if isinstance(features, Gram):
        slab = _slab_from_gram(features, kappa, shortest)
    else:
        slab = _slab_from_moments(features, kappa, shortest)
    scale = 2 / (slab.low - slab.high)
    length = float(scale * slab.length)
    primal = length**2 / 2
    dual = float(2 / slab.squared)
    b = float(1 - scale * slab.low)
    return Plane(scale * slab.w, b, length, slab.dual, primal, dual, relative_gap(primal, dual))


def _eta_limit(features: Features, index: int) -> float:
    """Return the common rate at which the ellipsoids meet; 1 if they never do."""
    (found,) = _ellipsoids(features).shortest([(_LARGEST_KAPPA, _LARGEST_KAPPA)])
    return eta_of(found.multiplier * _LARGEST_KAPPA) if found.multiplier < 1 else 1.0


def _solve(features: Features, index: int, solver: str, *, eta: _Both) -> Solved:
    """Fit the plane, or raise `InfeasibleError` with the limit of the rates."""
    pair = _ellipsoids(features)
    kappa = kappa_of(eta[0]), kappa_of(eta[1])
    shortest = pair.shortest([kappa])[0] if solver == "numpy" else _by_conelp(pair, kappa)
    if shortest.multiplier == 1:  # the class means lie on either side, so no remedy is needed
        return Solved(_recover(features, kappa, shortest), lambda _: "")
    t = shortest.multiplier
    limit1 = eta_of(t * kappa[0])
    limit2 = eta_of(t * kappa[1])
    column = dwarfing_column(features.data)
    if t == 0:
        cause = "" if column else ", because the classes have the same mean: change the kernel"
        remedy = f"The limit of eta is 0{cause}."
    elif eta[0] == eta[1]:
        remedy = f"Lower eta below {limit1:.8g}."
    else:
        remedy = f"The largest common multiplier of (kappa1, kappa2) is {t:.8g}: "
        remedy += f"lower eta below ({limit1:.8g}, {limit2:.8g})."
    raise InfeasibleError(
        f"SOCP-SVM is infeasible at eta = ({eta[0]:.8g}, {eta[1]:.8g}): the ellipsoids meet, or "
        f"meet numerically, being less than {pair.floor:.1e} apart. {remedy} {column}".strip()
    )


def _sweep(features: Features, index: int, *, eta: list[_Both]) -> list[Plane | None]:
    """The solver's axes serve every pair of rates."""
    kappas = [(kappa_of(one), kappa_of(two)) for one, two in eta]
    return [
        _recover(features, kappa, shortest) if shortest.multiplier == 1 else None
        for kappa, shortest in zip(kappas, _ellipsoids(features).shortest(kappas), strict=True)
    ]


def _candidates(data: Data, index: int, given: Setting) -> Candidates:
    return {"eta_ratio": [(ratio, ratio) for ratio in (0.5, 0.1, 0.9)]}


def fit_socp_svm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    eta: Pair | None = None,
    kernel: Kernel | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit SOCP-SVM: the widest margin that guarantees each class a rate.

    Parameters
    ----------
    X, y, rank, max_gb, sample_weight, class_weight, threshold
        As in `fit_svm`. With a ``rank``, or with no kernel, the rows are read in blocks. The
        problem holds no sizes, so with ``eta`` given ``class_weight`` moves nothing: to favour a
        class then, raise its rate or pass a ``threshold``.
    eta
        The rates (η1, η2), between 0 and 1. Any distribution with the mean and covariance of
        class k has a share of at least ηk beyond the margin. Rates above
        `socp_svm_eta_limit` are infeasible.
    kernel
        With a kernel the model is (18), with the sign of b as in (15).
    solver
        ``"numpy"`` for Newton's method on two scalars, ``"cvxopt"`` for ``conelp``.

    Returns
    -------
    Model
        Its ``dual`` holds the nearest points ``z1`` and ``z2`` of the ellipsoids, shape (2, n).
        With an exact kernel it has a weight for each row, and ``zk = Σ a_i φ(x_i)`` over class k.

    Raises
    ------
    InfeasibleError
        If the ellipsoids meet.
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> X, y, X_test, y_test = rt.holdout(*rt.load_dataset("wdbc"))
    >>> model = rt.fit_socp_svm(X, y, eta=0.6)
    >>> model.gap < 1e-8, rt.balanced_accuracy(y_test, model.predict(X_test)) > 0.9
    (True, True)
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
    return fit(SOCP_SVM, X, y, {"eta": eta}, options)


def fit_socp_svm_from_moments(
    moments: ClassMoments, *, eta: Pair | None = None, solver: str = "numpy"
) -> Model:
    """Fit `fit_socp_svm` from the result of `class_moments`, without the rows.

    With no rows to validate on, a number that is left out takes its first candidate.

    Returns
    -------
    Model
        It is linear, or has the low-rank kernel of the moments' ``features``.

    Raises
    ------
    ValueError
        If an argument is not valid. It is an `InfeasibleError` if the ellipsoids meet.

    Examples
    --------
    >>> import reftwin as rt
    >>> total = rt.class_moments([[0], [4]], [0, 1]) + rt.class_moments([[1], [5]], [0, 1])
    >>> rt.fit_socp_svm_from_moments(total).predict([[1], [4]])
    array([0, 1])
    """
    return fit_from_moments(SOCP_SVM, moments, {"eta": eta}, Options(solver=solver))


def socp_svm_eta_limit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: Kernel | None = None,
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> float:
    """Return the common η at which SOCP-SVM becomes infeasible.

    Returns
    -------
    float
        It is 1 if there is none, and without a kernel the minimax probability machine's bound.

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> round(rt.socp_svm_eta_limit(*rt.load_dataset("heart")), 1)
    0.5
    """
    (limit,) = limits(SOCP_SVM, X, y, {}, Options(kernel=kernel, rank=rank, max_gb=max_gb))
    return limit


SOCP_SVM = Formulation(
    function=fit_socp_svm,
    planes=1,
    parameters=[
        PairParameter("eta", FRACTION, Ratio("eta_ratio", FRACTION, _eta_limit), has_units=False)
    ],
    candidates=_candidates,
    representation=Representation(copies=6, cvxopt_squares=14, moments_only=True),
    solve=_solve,
    sweep=_sweep,
    limit=_eta_limit,
)
