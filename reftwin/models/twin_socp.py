"""Twin SOCP-SVM. Its mathematics is in `twin_socp_ball`."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Pair
from ..core.data import ClassWeight, Data
from ..core.features import Features
from ..core.moments import ClassMoments
from ..core.options import MAX_GB, Options
from ..core.parameters import FRACTION
from ..fitting.candidates import ETA_RATIOS, ridges
from ..fitting.chebyshev import eta_of, kappa_of
from ..fitting.diagnosis import advice
from ..fitting.fit import fit, fit_from_moments, limits
from ..fitting.formulation import Formulation, Solved
from ..fitting.parameter import Candidates, Ratio, Setting, TwinParameter
from ..fitting.representation import Representation
from ..fitting.second_offset import never_flat, without_offset
from ..fitting.sweep import grouped
from ..kernels import Kernel
from ..planes import Model, Plane
from .twin_socp_ball import collapsing_kappa, solve_hull, solve_table
from .twin_socp_whitening import least_theta


def class_eta_limit(features: Features, label: int, *, theta: float) -> float:
    """Return the other classes' rate at which the plane of ``classes[label]`` is flat, or 1."""
    if never_flat(features, features.data.labels != label):
        return 1.0
    others, factor = without_offset(features)
    near = others.pop(label)
    return eta_of(collapsing_kappa(near, others, factor * theta))


def _eta_limit(features: Features, index: int, *, theta: float) -> float:
    return class_eta_limit(features, 1 - index, theta=theta)


def _solve(features: Features, index: int, solver: str, *, theta: float, eta: float) -> Solved:
    near = features.moments[1 - index]
    far = features.moments[index]

    def remedy(flat: bool) -> str:
        cure = f"Lower eta{2 - index} or theta{index + 1}, or use a more flexible kernel."
        limit = _eta_limit(features, index, theta=theta) if flat else np.inf
        return advice("eta", 2 - index, eta, limit, cure)

    if solver == "numpy":
        return Solved(solve_table(near, far, [theta], [kappa_of(eta)])[0], remedy)
    return Solved(solve_hull(near, [far], theta, [[kappa_of(eta)]], solver)[0], remedy)


def _sweep(
    features: Features, index: int, *, theta: list[float], eta: list[float]
) -> Sequence[Plane]:
    """One decomposition serves all the θ that go with the same rates, but the tiny ones."""
    near = features.moments[1 - index]
    far = features.moments[index]
    least = least_theta(near)
    rates = grouped(theta, eta)
    tables = grouped([(tuple(etas), ridge < least) for ridge, etas in rates.items()], rates)
    found: dict[float, Iterator[Plane]] = {}
    for (etas, _), thetas in tables.items():
        planes = solve_table(near, far, thetas, [kappa_of(rate) for rate in etas])
        if [ridge for ridge in thetas for _ in etas] == theta:  # one table, in the order asked for
            return planes
        for row, ridge in enumerate(thetas):
            found[ridge] = iter(planes[row * len(etas) : (row + 1) * len(etas)])
    return [next(found[ridge]) for ridge in theta]


def _candidates(data: Data, index: int, given: Setting) -> Candidates:
    return {"theta": ridges(data, 1 - index), "eta_ratio": ETA_RATIOS}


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
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit Twin SOCP-SVM: one plane for each class, and the nearest plane wins.

    Parameters
    ----------
    X, y, rank, max_gb, sample_weight, class_weight, threshold
        As in `fit_svm`. With a ``rank``, or with no kernel, the rows are read in blocks. In the
        linear problem, a class's weight only divides its plane's ridge.
    theta
        The ridge (θ1, θ2) of each plane, above 0.
    eta
        The rates (η1, η2), between 0 and 1. η1 is class 1's, and constrains plane 2. That plane
        collapses at `twin_socp_eta_limit`.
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

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> X, y, X_test, y_test = rt.holdout(*rt.load_dataset("wdbc"))
    >>> model = rt.fit_twin_socp(X, y, theta=1.0, eta=0.4)
    >>> model.w.shape, model.gap < 1e-8, rt.balanced_accuracy(y_test, model.predict(X_test)) > 0.9
    ((2, 30), True, True)
    """
    options = Options(
        kernel=kernel,
        rank=rank,
        landmarks=landmarks,
        solver=solver,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    return fit(TWIN_SOCP, X, y, {"theta": theta, "eta": eta}, options)


def fit_twin_socp_from_moments(
    moments: ClassMoments,
    *,
    theta: Pair | None = None,
    eta: Pair | None = None,
    solver: str = "numpy",
) -> Model:
    """Fit `fit_twin_socp` from the result of `class_moments`, without the rows.

    With no rows to validate on, a number that is left out takes its first candidate.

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
    numbers = {"theta": theta, "eta": eta}
    return fit_from_moments(TWIN_SOCP, moments, numbers, Options(solver=solver))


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

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import numpy as np
    >>> import reftwin as rt
    >>> np.round(rt.twin_socp_eta_limit(*rt.load_dataset("heart"), theta=1.0), 1)
    array([0.8, 0.9])
    """
    options = Options(kernel=kernel, rank=rank, landmarks=landmarks, max_gb=max_gb)
    eta2, eta1 = limits(TWIN_SOCP, X, y, {"theta": theta}, options)
    return eta1, eta2


TWIN_SOCP = Formulation(
    function=fit_twin_socp,
    planes=2,
    parameters=[
        TwinParameter("theta"),
        TwinParameter(
            "eta", FRACTION, Ratio("eta_ratio", FRACTION, _eta_limit), has_units=False, crossed=True
        ),
    ],
    candidates=_candidates,
    representation=Representation(
        copies=6, cvxopt_squares=14, moments_only=True, kernel_columns=True
    ),
    solve=_solve,
    sweep=_sweep,
    limit=_eta_limit,
)
