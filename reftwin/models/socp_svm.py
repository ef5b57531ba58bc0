"""SOCP-SVM: problems (15) and (18) of Maldonado et al. (2016), after Nath and Bhattacharyya.

The widest margin that keeps each class's ellipsoid on its own side::

    minimise ½|w|²   subject to   μ1'w + b >= 1 + κ1 |S1'w|,   -μ2'w - b >= 1 + κ2 |S2'w|.

Its dual maximises ``2 / |z1 - z2|²`` over one point of each ellipsoid, and ``w = 2δ / |δ|²`` for
the shortest ``δ = z1 - z2``. With a kernel it is the same model on a factor of the Gram matrix.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike

from ..errors import InfeasibleError
from ..features import Features, Gram, Reader
from ..inputs import EPS, Array, Pair, Range, check_data
from ..kernels import MAX_GB, Kernel, factor
from ..moments import ClassMoments, Moments, check_moments
from ..planes import Model, Plane, relative_gap
from ..solvers.ellipsoids import Shortest, shortest_vectors
from .chebyshev import eta_of, kappa_of
from .diagnosis import Solved, dwarfing_column, explained
from .formulation import Formulation, Setting
from .separation import separate

#: Ellipsoids closer than this share of ``|μ1 - μ2|`` meet numerically.
FLOOR = 1e-9

#: With a kernel they also do if closer than this share of the longest ``φ(x)``. A Gram matrix
#: holds squared lengths, so its rounding leaves about six digits of such a distance.
KERNEL_FLOOR = 2e-5

#: Ellipsoids that are still apart at this κ, where η = 1 - 1e-8, are taken never to meet.
_LARGEST_KAPPA = 1e4


class _Ellipsoids(NamedTuple):
    """The two classes, and the distance below which their ellipsoids meet numerically.

    With a Gram matrix, ``lift`` takes a vector from their coordinates to the rows' coefficients.
    """

    one: Moments
    two: Moments
    floor: float
    lift: Array | None

    def shortest(self, *kappas: Any) -> list[Shortest]:
        """Return ``δ = μ1 - μ2 + κ1 S1 u1 - κ2 S2 u2`` for each (κ1, κ2), by Newton's method."""
        one, two = self.one, self.two
        return shortest_vectors(one.mean - two.mean, one.S, -two.S, kappas, self.floor)


def _ellipsoids(features: Features) -> _Ellipsoids:
    """Return the ellipsoids of the features, or of a factor ``F`` of the centred Gram matrix.

    Moving every φ(x) alike changes only b, and centring keeps the digits of a wide kernel.
    """
    if isinstance(features, Gram):
        F = factor(features.centred(features.rows, slice(None), slice(None)))
        one, two = (
            Moments(len(rows), rows.mean(axis=0), (rows - rows.mean(axis=0)).T / len(rows) ** 0.5)
            for rows in (F[features.own(0)], F[features.own(1)])
        )
        lift = (F - F.mean(axis=0)) / (F**2).sum(axis=0)
    else:
        (two, one), lift = features.moments, None
    rounding = 16 * EPS * sum(norm(c.mean) + norm(c.S) for c in (one, two))  # of the means
    floor = max(FLOOR * norm(one.mean - two.mean), KERNEL_FLOOR * features.longest(), rounding)
    return _Ellipsoids(one, two, float(floor), lift)


def _by_conelp(pair: _Ellipsoids, kappa: Any) -> Shortest:
    """Return δ from CVXOPT. If the ellipsoids meet, the other solver gives the limit."""
    one, two, floor, _ = pair
    e, u, _, upper = separate(one.mean - two.mean, [kappa[0] * one.S, -kappa[1] * two.S], floor)
    return Shortest(upper * e, tuple(u), 1.0) if upper > floor else pair.shortest(kappa)[0]


def _recover(features: Features, pair: _Ellipsoids, kappa: Any, shortest: Shortest) -> Plane:
    """Return the plane along δ that meets both constraints exactly, with its duality gap."""
    (one, two, _, lift), (delta, (u1, u2), _) = pair, shortest
    if lift is None:
        dual = np.array([one.mean + kappa[0] * one.S @ u1, two.mean + kappa[1] * two.S @ u2])
        low = one.mean @ delta - kappa[0] * norm(delta @ one.S)
        high = two.mean @ delta + kappa[1] * norm(delta @ two.S)
        w, length, squared = delta, norm(delta), norm(dual[0] - dual[1]) ** 2
    else:  # on K itself, so that the gap includes the error of the factor
        w, K, positive = lift @ delta, features.rows, features.data.positive
        dual = np.empty(len(K))
        for rows, k, u in zip((positive, ~positive), kappa, (u1, u2), strict=True):
            dual[rows] = 1 / len(u) + k * (u - u.mean()) / np.sqrt(len(u))
        level = K.min()  # a wide kernel is nearly constant, and that part would cancel in sums
        varying, a = K - level, np.where(positive, dual, -dual)  # the sum of a is 0
        f = varying @ w + level * w.sum()
        low = f[positive].mean() - kappa[0] * f[positive].std()
        high = f[~positive].mean() + kappa[1] * f[~positive].std()
        length, squared = np.sqrt(w @ f), a @ varying @ a
    scale = 2 / (low - high)
    primal, value = float(scale * length) ** 2 / 2, float(2 / squared)
    gap = relative_gap(primal, value)
    return Plane(scale * w, float(1 - scale * low), float(scale * length), dual, primal, value, gap)


def _eta_limit(pair: _Ellipsoids) -> float:
    """Return the common rate at which the ellipsoids meet; 1 if they never do."""
    multiplier = pair.shortest((_LARGEST_KAPPA, _LARGEST_KAPPA))[0].multiplier
    return eta_of(multiplier * _LARGEST_KAPPA) if multiplier < 1 else 1.0


def _solve(features: Features, _: int, eta1: float, eta2: float, *, solver: str) -> Solved:
    """Fit the plane, or raise `InfeasibleError` with the limit of the rates."""
    pair = _ellipsoids(features)
    if eta1 is None:
        eta1 = eta2 = min(0.5, _eta_limit(pair) * (0.9 if features.truncated else 0.5)) or 0.5
    kappa = kappa_of(eta1), kappa_of(eta2)
    shortest = pair.shortest(kappa)[0] if solver == "numpy" else _by_conelp(pair, kappa)
    if shortest.multiplier == 1:  # the class means lie on either side, so no remedy is needed
        return _recover(features, pair, kappa, shortest), lambda _: ""
    t = shortest.multiplier
    limit1, limit2 = eta_of(t * kappa[0]), eta_of(t * kappa[1])
    column = dwarfing_column(features.data.X)
    if t == 0:
        cause = "" if column else ", because the classes have the same mean: change the kernel"
        remedy = f"The limit of eta is 0{cause}."
    elif eta1 == eta2:
        remedy = f"Lower eta below {limit1:.8g}."
    else:
        remedy = f"The largest common multiplier of (kappa1, kappa2) is {t:.8g}: "
        remedy += f"lower eta below ({limit1:.8g}, {limit2:.8g})."
    raise InfeasibleError(
        f"SOCP-SVM is infeasible at eta = ({eta1:.8g}, {eta2:.8g}): the ellipsoids meet, or meet "
        f"numerically, being less than {pair.floor:.1e} apart. {remedy} {column}".strip()
    )


def _sweep(features: Features, _: int, settings: list[Setting]) -> Iterator[tuple[Setting, Any]]:
    """The solver's axes serve every pair of rates."""
    pair, kappas = _ellipsoids(features), [(kappa_of(one), kappa_of(two)) for one, two in settings]
    for etas, kappa, found in zip(settings, kappas, pair.shortest(*kappas), strict=True):
        yield etas, _recover(features, pair, kappa, found) if found.multiplier == 1 else None


@explained
def fit_socp_svm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    eta: Pair | None = None,
    kernel: Kernel | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> Model:
    """Fit SOCP-SVM: the widest margin that guarantees each class a rate.

    Parameters
    ----------
    X, y, rank, max_gb
        As in `fit_svm`. With a ``rank``, or with no kernel, the rows are read in one pass.
    eta
        The rates (η1, η2), between 0 and 1. Any distribution with the mean and covariance of
        class k has a share of at least ηk beyond the margin. The default is half of
        `socp_svm_eta_limit`. A ``rank`` that cuts the kernel short lowers that limit but hardly
        changes the model, so the default is then nine tenths of it, and at most 0.5.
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

    Examples
    --------
    >>> import reftwin as rt
    >>> X, y, X_test, y_test = rt.holdout(*rt.load_dataset("wdbc"))
    >>> model = rt.fit_socp_svm(X, y, eta=0.6)
    >>> model.gap < 1e-8, rt.balanced_accuracy(y_test, model.predict(X_test)) > 0.9
    (True, True)
    """
    return SOCP_SVM.fitted(**locals())


def fit_socp_svm_from_moments(
    moments: ClassMoments, *, eta: Pair | None = None, solver: str = "numpy"
) -> Model:
    """Fit `fit_socp_svm` from the result of `class_moments`, without the rows.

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
    check_moments(moments)
    settings = SOCP_SVM.settings(eta=eta, solver=solver)
    return SOCP_SVM.model(SOCP_SVM.read.from_moments(moments), settings, solver=solver)


@explained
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

    Examples
    --------
    >>> import reftwin as rt
    >>> round(rt.socp_svm_eta_limit(*rt.load_dataset("heart")), 1)
    0.5
    """
    features = SOCP_SVM.read(check_data(X, y, streamed=True), kernel, rank, max_gb)
    return _eta_limit(_ellipsoids(features))


SOCP_SVM = Formulation(
    fit_socp_svm,
    Reader(copies=6, streamed=True, cvxopt_squares=14),
    _solve,
    _sweep,
    [[("eta", 1), ("eta", 2)]],
    {"eta": Range(0.0, 1.0)},
)
