"""Time and memory of the cone models, beside general solvers and scikit-learn's SVMs.

Protocol. One process with one BLAS thread. In each round every contender runs once, or repeatedly
for a quarter of a second if it is quick, and its processor time for one call is taken. ``seconds``
is the best round and ``slowest`` the worst. Our times are those of the public functions, with their
input checks and duality gaps. No parameter is tuned: θ = 1, η = 0.4, C = c = 1.

``disagreement`` compares a peer that solves our problem with our answer, and the run fails if it is
large. It is the largest difference of the surfaces on the training rows, over their largest value;
in a grid, the mean difference of the scores. An SVM solves another problem, and has only its
balanced ``accuracy`` on held-out rows.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.svm import SVC, LinearSVC

import reftwin as rt

from ...arrays import Array, Mask
from ...models.twin_socp_ball import solve_table
from ..runs import Row
from . import peers
from .timing import Timing, machine, peak_megabytes, race

JOBS = 1
PEERS = ["scikit-learn", "clarabel"]

THETA, ETA, SIGMA = 1.0, 0.4, 2.0
POWERS, ETAS = [2.0**k for k in range(-7, 8)], [0.2, 0.4, 0.6, 0.8]  # the grid of Maldonado et al.
SOLVERS = {"conelp": peers.with_conelp, "Clarabel": peers.with_clarabel}
FITS: dict[str, Callable[..., rt.Model]] = {
    "twin_socp": partial(rt.fit_twin_socp, theta=THETA, eta=ETA),
    "socp_svm": partial(rt.fit_socp_svm, eta=ETA),
}

#: The solvers' default tolerances on the objective leave about half as many digits in a surface.
AGREEMENT = 2e-3

PIECES = [
    {"task": task, "case": case}
    for task, cases in {
        "single": [f"{model}-{form}" for model in FITS for form in ("linear", "gaussian")],
        "grid": ["linear", "gaussian"],
        "growth": ["10000x50", "100000x50", "1000000x50", "10000x500"],
        "kernel_growth": ["200", "2000"],
        "landmarks": ["magic"],
    }.items()
    for case in cases
]


def report(timings: dict[str, Timing], X: Array, **columns: dict[str, float]) -> list[Row]:
    """Return a row for each contender, with those of the further ``columns`` that it has."""
    if max(columns.get("disagreement", {}).values(), default=0.0) > AGREEMENT:
        raise RuntimeError(f"A peer's answer differs from ours: {columns['disagreement']}.")
    rows = []
    for name, (seconds, _) in timings.items():
        numbers = {"seconds": min(seconds), "slowest": max(seconds)}
        numbers |= {column: values[name] for column, values in columns.items() if name in values}
        size = {"contender": name, "rows": len(X), "features": X.shape[1], "rounds": len(seconds)}
        rows.append(size | {key: float(f"{x:.4g}") for key, x in numbers.items()} | machine())
    return rows


def peer_fit(
    model: str, solve: peers.Solver, X: Array, y: Mask, sigma: float | None
) -> tuple[Array, Array]:
    """Fit a model with a general solver, and return its features and its planes."""
    if model == "socp_svm":
        rows = peers.gaussian_factor(X, sigma)
        return rows, peers.socp_svm_plane(solve, rows, y, ETA)
    rows = peers.gaussian_rows(X, sigma)
    return rows, peers.twin_planes(solve, rows, y, [THETA], [ETA])[:, 0, 0]


def difference(surfaces: Array, rows: Array, v: Array) -> float:
    """Return how far the planes ``v`` are from these surfaces, relative to the largest value."""
    return float(np.abs(rows @ v.T[:-1] + v.T[-1] - surfaces).max() / np.abs(surfaces).max())


def accuracies(timings: dict[str, Timing], X: Array, y: Mask) -> dict[str, float]:
    """Return the balanced accuracy of each answer that is a classifier."""
    models = {name: t.answer for name, t in timings.items() if hasattr(t.answer, "predict")}
    return {name: rt.balanced_accuracy(y, model.predict(X)) for name, model in models.items()}


def load(name: str) -> tuple[Array, Mask]:
    """Return a data set's raw rows, and which are in class 1."""
    X, y = rt.load_dataset(name)
    return X, y == np.unique(y)[1]


def svc(sigma: float | None, **options: Any) -> SVC:
    """Return LIBSVM's classifier, linear or with our Gaussian kernel."""
    if sigma is None:
        return SVC(kernel="linear", **options)
    return SVC(gamma=0.5 / sigma**2, **options)


def single(case: str) -> list[Row]:
    """One fit on all of wdbc, scaled to [-1, 1]."""
    (model, form), (X, y) = case.split("-"), load("wdbc")
    X = rt.fit_scaling(X)(X)
    sigma, kernel = (None, None) if form == "linear" else (SIGMA, rt.Gaussian(SIGMA))
    contenders: dict[str, Callable[[], Any]] = {"reftwin": lambda: FITS[model](X, y, kernel=kernel)}
    for name, solve in SOLVERS.items():
        contenders[name] = partial(peer_fit, model, solve, X, y, sigma)
    contenders["LIBSVM"] = lambda: svc(sigma).fit(X, y)
    timings = race(contenders, rounds=8 if form == "linear" else 4)
    ours = timings["reftwin"].answer
    errors = {name: difference(ours.surfaces(X), *timings[name].answer) for name in SOLVERS}
    return report(timings, X, disagreement=errors, gap={"reftwin": ours.gap})


def peer_scores(planes: Array, X: Array, y: Mask) -> Array:
    """Return the balanced accuracy at each (θ1, θ2, η1, η2), from `peers.twin_planes`."""
    w, b = planes[..., :-1], planes[..., -1:]
    one, two = np.abs(w @ X.T + b) / np.linalg.norm(w, axis=-1, keepdims=True)
    predicted = one[:, None, None, :] < two[None, :, :, None]
    return (predicted[..., y].mean(axis=-1) + 1 - predicted[..., ~y].mean(axis=-1)) / 2


def sampled_conelp(X: Array, y: Mask) -> tuple[Callable[[], list[Array]], list[Array], list[Array]]:
    """Draw one (θ, η) for each σ. Return a call that solves those 30 planes and does nothing else,
    and then the features and our own surface for each."""
    rng = np.random.default_rng(0)
    problems, features, surfaces = [], [], []

    def record(*problem: Any) -> Array:
        problems.append(problem)
        return np.zeros(len(X) + 1)

    for sigma in POWERS:
        theta, eta, rows = rng.choice(POWERS), rng.choice(ETAS), peers.gaussian_rows(X, sigma)
        peers.twin_planes(record, rows, y, [theta], [eta])
        model = rt.fit_twin_socp(X, y, theta=theta, eta=eta, kernel=rt.Gaussian(sigma))
        features += [rows, rows]
        surfaces += list(model.surfaces(X).T)
    return lambda: [peers.with_conelp(*problem) for problem in problems], features, surfaces


def grid(case: str) -> list[Row]:
    """The paper's grid on the first of ten splits of wdbc.

    Ours is all of `grid_search`, which also scales, scores every setting and refits the best.
    ``conelp`` only solves each distinct plane once, as does our "planes alone". With the kernel it
    solves 30 of the 1,800, and its time is multiplied by 60. LIBSVM fits and predicts at each C, or
    each (C, σ).
    """
    raw, labels = load("wdbc")
    train, test = fold = rt.stratified_folds(labels, 10)[0]
    scaled = rt.fit_scaling(raw[train])(raw)
    X, y, X_test = scaled[train], labels[train], scaled[test]
    sigmas: list[Any] = [None] if case == "linear" else POWERS
    axes = {"theta": POWERS, "eta": ETAS} | ({} if case == "linear" else {"sigma": POWERS})

    def with_shared_gram() -> None:
        for sigma in sigmas:
            K = peers.gaussian_rows(scaled, sigma)[:, train]
            for C in POWERS:
                SVC(C=C, kernel="precomputed").fit(K[train], y).predict(K[test])

    def planes_alone() -> list[Sequence[rt.Plane]]:
        pair, kappas = rt.class_moments(X, y).pair(), list(map(rt.kappa_of, ETAS))
        return [solve_table(pair[k], pair[1 - k], POWERS, kappas) for k in (0, 1)]

    search = partial(rt.grid_search, "twin_socp", grid=axes, folds=[fold], progress=False)
    contenders: dict[str, Callable[[], Any]] = {
        "reftwin": lambda: search(raw, labels),
        "LIBSVM": lambda: [svc(s, C=C).fit(X, y).predict(X_test) for s in sigmas for C in POWERS],
    }
    if case == "linear":
        contenders["reftwin, planes alone"] = planes_alone
        contenders["conelp"] = lambda: peers.twin_planes(peers.with_conelp, X, y, POWERS, ETAS)
        timings = race(contenders, rounds=10)
        theirs = peer_scores(timings["conelp"].answer, X_test, labels[test])
        error = np.abs(theirs - timings["reftwin"].answer.scores[..., 0]).mean()
    else:
        contenders["LIBSVM, shared Gram matrix"] = with_shared_gram
        contenders["conelp"], features, surfaces = sampled_conelp(X, y)
        timings = race(contenders, rounds=2)
        seconds, planes = timings["conelp"]
        timings["conelp"] = Timing([len(POWERS) * len(ETAS) * s for s in seconds], planes)
        error = max(map(difference, surfaces, features, planes))
    return report(timings, X, disagreement={"conelp": error})


def growth(case: str) -> list[Row]:
    """Linear fits on scikit-learn's ``make_classification`` at its defaults, with the seed 0."""
    m, n = map(int, case.split("x"))
    rows, labels = make_classification(m + 10_000, n, random_state=0)
    X, y = np.ascontiguousarray(rows[:m]), labels[:m] == 1
    ours = {name: partial(fit, X, y) for name, fit in FITS.items()}
    others: dict[str, Callable[[], Any]] = {
        "conelp": lambda: peer_fit("twin_socp", peers.with_conelp, X, y, None),
        "LinearSVC": lambda: LinearSVC().fit(X, y),
        "X'X": lambda: X.T @ X,
    }
    timings = race({**ours, **others}, rounds=2 if m > 100_000 else 3)
    error = difference(timings["twin_socp"].answer.surfaces(X), *timings["conelp"].answer)
    return report(
        timings,
        X,
        disagreement={"conelp": error},
        accuracy=accuracies(timings, rows[m:], labels[m:] == 1),
        megabytes={name: peak_megabytes(call) for name, call in ours.items()},
    )


def magic() -> tuple[Array, Mask, Array, Mask, float]:
    """Return the `holdout` split of magic, and the σ that is the default of scikit-learn's SVC."""
    X, y, X_test, y_test = rt.holdout(*load("magic"))
    return X, y, X_test, y_test, float(np.sqrt(X.shape[1] * X.var() / 2))


def kernel_growth(case: str) -> list[Row]:
    """Gaussian fits with every column of K, on so many rows drawn from magic."""
    rows, labels, X_test, y_test, sigma = magic()
    chosen = np.random.default_rng(0).permutation(len(rows))[: int(case)]
    X, y = rows[chosen], labels[chosen]
    ours = {name: partial(fit, X, y, kernel=rt.Gaussian(sigma)) for name, fit in FITS.items()}
    timings = race({**ours, "LIBSVM": lambda: svc(sigma, class_weight="balanced").fit(X, y)}, 3)
    return report(timings, X, accuracy=accuracies(timings, X_test, y_test))


def landmarks(case: str) -> list[Row]:
    """Gaussian fits on landmarks. ``megabytes`` is that of a fit on all 19,020 rows."""
    X, y, X_test, y_test, sigma = magic()
    fits = {"twin_socp": FITS["twin_socp"]}
    fits["tbsvm"] = partial(rt.fit_tbsvm, c=1.0, ridge=THETA)
    ours = {
        f"{name} {count}": partial(fits[name], kernel=rt.Gaussian(sigma), landmarks=count)
        for name, count in product(fits, [30, 100, 300, 1000])
    }
    contenders = {name: partial(fit, X, y) for name, fit in ours.items()}
    timings = race(
        {**contenders, "LIBSVM": lambda: svc(sigma, class_weight="balanced").fit(X, y)}, 2
    )
    whole = np.vstack([X, X_test]), np.concatenate([y, y_test])
    return report(
        timings,
        X,
        accuracy=accuracies(timings, X_test, y_test),
        gap={name: timings[name].answer.gap for name in ours},
        megabytes={name: peak_megabytes(partial(fit, *whole)) for name, fit in ours.items()},
    )


def work(task: str, case: str) -> list[Row]:
    """Run one race."""
    tasks = single, grid, growth, kernel_growth, landmarks
    return {each.__name__: each for each in tasks}[task](case)
