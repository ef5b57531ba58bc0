"""Twin SOCP-SVM. Its mathematics is in `twin_socp_ball`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..features import Features, Reader
from ..inputs import Pair, Range, check_data, check_pair
from ..kernels import MAX_GB, Kernel
from ..moments import ClassMoments, check_moments
from ..planes import Model, Plane
from .chebyshev import eta_of, kappa_of
from .diagnosis import Solved, advice, explained
from .formulation import Formulation, Setting, grouped
from .second_offset import default_rate, never_flat, without_offset
from .twin_socp_ball import FLOOR as FLOOR
from .twin_socp_ball import collapsing_kappa, solve_by_conelp, solve_table
from .twin_socp_ball import dual_problem as dual_problem
from .whitening import least_theta


def default_theta(features: Features, own: int) -> float:
    """Return the ridge of the plane of ``classes[own]`` that gives each row the same."""
    counts = [each.count for each in features.moments]
    return len(counts) * counts[own] / sum(counts)


def eta_limit(features: Features, own: int, theta: float | None) -> float:
    """Return the other classes' rate at which the plane of ``classes[own]`` is flat, or 1."""
    if never_flat(features, features.data.positive != own):
        return 1.0
    classes, factor = without_offset(features)
    theta = factor * (theta or default_theta(features, own))
    return eta_of(collapsing_kappa(classes.pop(own), classes, theta))


def _solve(features: Features, k: int, theta: Any, eta: float | None, *, solver: str) -> Solved:
    own, other = features.moments[1 - k], features.moments[k]
    theta = theta or default_theta(features, 1 - k)
    rate = eta or default_rate(features, ~features.own(k), eta_limit(features, 1 - k, theta))

    def remedy(flat: bool) -> str:
        cure = f"Lower eta{2 - k} or theta{k + 1}, or use a more flexible kernel."
        limit = eta_limit(features, 1 - k, theta) if flat else np.inf
        return advice("eta", 2 - k, rate, limit, cure)

    if solver == "numpy":
        return solve_table(own, other, [theta], [kappa_of(rate)])[0], remedy
    return solve_by_conelp(own, [other], theta, [kappa_of(rate)]), remedy


def _sweep(features: Features, k: int, settings: list[Setting]) -> Iterator[tuple[Setting, Plane]]:
    """One decomposition serves all the θ that go with the same rates, but the tiny ones."""
    own, other = features.moments[1 - k], features.moments[k]
    least, rates = least_theta(own), grouped(settings)
    tables = grouped(((tuple(rates[theta]), theta < least), theta) for theta in rates)
    for (etas, _), thetas in tables.items():
        planes = solve_table(own, other, thetas, [*map(kappa_of, etas)])
        yield from zip(product(thetas, etas), planes, strict=True)


def feature_moments(X: ArrayLike, y: ArrayLike, *options: Any) -> Features:
    """Return each class's moments, given the kernel, the rank, ``max_gb`` and the landmarks."""
    return TWIN_SOCP.read(check_data(X, y, streamed=True), *options)


def fit_planes(features: Features, theta: Pair | None, eta: Pair | None, solver: str) -> Model:
    """Fit both planes from each class's moments."""
    settings = TWIN_SOCP.settings(theta=theta, eta=eta, solver=solver)
    return TWIN_SOCP.model(features, settings, solver=solver)


@explained
def fit_twin_socp(
    X: ArrayLike,
    y: ArrayLike,
    *,
    theta: Pair | None = None,
    eta: Pair | None = None,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> Model:
    """Fit Twin SOCP-SVM: one plane for each class, and the nearest plane wins.

    Parameters
    ----------
    X, y, rank, max_gb
        As in `fit_socp_svm`.
    theta
        The ridge (θ1, θ2) of each plane, above 0. The default is ``θk = 2 mk / m``, which is 1 for
        equal classes and does not damp the plane of a rare class harder than the other.
    eta
        The rates (η1, η2), between 0 and 1. η1 is class 1's, and constrains plane 2. The default
        is half of `twin_socp_eta_limit`, or less if most rows repeat with both labels but some do
        not.
    kernel
        With a kernel the model is the linear one on the rows ``K(x, X)``, (35)-(36), and
        distances are divided by ``sqrt(s'Ks)``, (38). The coefficients ``s`` are ``model.w``.
    landmarks
        Row numbers, or a count to draw: keep only these columns of K, and these entries of ``w``.
    solver
        ``"numpy"`` for the secular equation, ``"cvxopt"`` for ``conelp``.

    Returns
    -------
    Model
        Its ``dual`` holds, for each plane, the nearest point ``z`` of the other class's ellipsoid.

    Warns
    -----
    DegenerateModelWarning
        If a rate is at or past its limit, or every training row gets one label.

    Examples
    --------
    >>> import reftwin as rt
    >>> X, y, X_test, y_test = rt.holdout(*rt.load_dataset("wdbc"))
    >>> model = rt.fit_twin_socp(X, y, theta=1.0, eta=0.4)
    >>> model.w.shape, model.gap < 1e-8, rt.balanced_accuracy(y_test, model.predict(X_test)) > 0.9
    ((2, 30), True, True)
    """
    return TWIN_SOCP.fitted(**locals())


def fit_twin_socp_from_moments(
    moments: ClassMoments,
    *,
    theta: Pair | None = None,
    eta: Pair | None = None,
    solver: str = "numpy",
) -> Model:
    """Fit `fit_twin_socp` from the result of `class_moments`, without the rows.

    Returns
    -------
    Model
        It is linear, or has the low-rank kernel of the moments' ``features``.

    Raises
    ------
    ValueError
        If an argument is not valid, or the moments are not those of two classes.

    Examples
    --------
    >>> import reftwin as rt
    >>> total = rt.class_moments([[0], [4]], [0, 1]) + rt.class_moments([[1], [5]], [0, 1])
    >>> rt.fit_twin_socp_from_moments(total).predict([[1], [4]])
    array([0, 1])
    """
    check_moments(moments)
    return fit_planes(TWIN_SOCP.read.from_moments(moments), theta, eta, solver)


@explained
def twin_socp_eta_limit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    theta: Pair | None = None,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> tuple[float, float]:
    """Return the (η1, η2) at which planes 2 and 1 collapse.

    For plane 1 it is ``κ2² = Δ'Σ2⁺Δ`` with ``Δ = μ̃ - μ2``, if Δ is in the range of Σ2. Here
    ``μ̃ = m1 μ1 / (m1 + θ1)`` is the shrunk mean. The parameters are those of `fit_twin_socp`.
    If some columns add up to a constant, the plane becomes constant there, with ``w`` on them.

    Returns
    -------
    tuple
        A limit is 1 if that plane never collapses.

    Examples
    --------
    >>> import numpy as np
    >>> import reftwin as rt
    >>> np.round(rt.twin_socp_eta_limit(*rt.load_dataset("heart"), theta=1.0), 1)
    array([0.8, 0.9])
    """
    theta1, theta2 = (None, None) if theta is None else check_pair("theta", theta)
    features = feature_moments(X, y, kernel, rank, max_gb, landmarks)
    return eta_limit(features, 0, theta2), eta_limit(features, 1, theta1)


TWIN_SOCP = Formulation(
    fit_twin_socp,
    Reader(copies=6, streamed=True, columns=True, cvxopt_squares=14),
    _solve,
    _sweep,
    [[("theta", 1), ("eta", 2)], [("theta", 2), ("eta", 1)]],
    {"theta": Range(), "eta": Range(0.0, 1.0)},
)
