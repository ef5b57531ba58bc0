"""The memory that a fit says it needs, against the peak that it is measured to take."""

import os
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pytest
import resident
from qp_reference import clouds, number_after

import reftwin as rt
from reftwin.core.options import Options
from reftwin.models import MODELS

KERNEL = {"kernel": rt.Gaussian(2.0)}
FORMS = {
    "tall": (4000, 20, {}),
    "thin": (10_000, 3, {}),
    "wide": (60, 2000, {}),
    "square": (160, 140, {}),
    "kernel": (200, 5, KERNEL),
    "wide-kernel": (30, 5000, {"kernel": rt.Gaussian(100.0)}),
    "rank": (3000, 5, KERNEL | {"rank": 50}),
    "wide-rank": (300, 1000, {"kernel": rt.Gaussian(50.0), "rank": 30}),
    "landmarks": (2000, 5, KERNEL | {"landmarks": 40}),
}
NUMBERS = {
    "tbsvm": {"c": 1.0, "ridge": 1.0},
    "twin_socp": {"theta": 1.0, "eta": 0.2},
    "multiclass_twin_socp": {"theta": 1.0, "eta": 0.2},
    "pin_svm": {"C": 1.0, "tau": 0.5},
    "pin_tsvm": {"nu": 1.0, "c": 2.0, "tau": 0.5},
    "socp_svm": {"eta": 0.1},
    "robust_twsvm": {"c": 1.0, "radius": 0.1},
}
WITH_LANDMARKS = ["tbsvm", "twin_socp", "multiclass_twin_socp"]
CASES = [
    *((name, form) for name in WITH_LANDMARKS for form in FORMS),
    *((name, form) for name in ("pin_svm", "pin_tsvm", "socp_svm") for form in [*FORMS][:-1]),
    ("robust_twsvm", "wide"),
    ("robust_twsvm", "square"),
]


def peak(call, *args, **options):
    """The gigabytes that the call adds at most."""
    tracemalloc.start()
    try:
        call(*args, **options)
        return tracemalloc.get_traced_memory()[1] / 1e9
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("ignore::reftwin.DegenerateModelWarning")
@pytest.mark.parametrize(("name", "form"), CASES)
def test_the_estimate_is_above_the_peak_and_of_its_order(name, form):
    fit, (m, n, options) = partial(getattr(rt, f"fit_{name}"), **NUMBERS[name]), FORMS[form]
    y = np.arange(m) % (3 if "multiclass" in name else 2)
    X = clouds(m, n)[0] + 2 * np.eye(n)[y]
    fit([[-1], [0], [1], [4]], [0, 1, 0, 1])  # so that imports are not counted
    with pytest.raises(ValueError, match="max_gb") as refusal:
        fit(X, y, max_gb=1e-12, **options)
    measured = peak(fit, X, y, **options)
    assert measured < number_after("about", refusal.value) < 20 * measured


@pytest.mark.skipif(not os.access(resident.PROCESS / "clear_refs", os.W_OK), reason="needs Linux")
@pytest.mark.parametrize("case", resident.CASES)
def test_the_limit_covers_the_memory_of_compiled_solvers(case):
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "16384"}
    printed = subprocess.check_output([sys.executable, resident.__file__, case], env=environment)
    limit, measured = map(float, printed.split())
    assert measured < limit < 5 * measured


def test_the_estimate_grows_with_the_classes():
    X, y, fit = (
        clouds(120, 5)[0],
        np.arange(120) % 20,
        partial(rt.fit_multiclass_twin_socp, theta=1.0, eta=0.01),
    )
    fit(X[:6], y[:6] % 3, **KERNEL)
    with pytest.raises(ValueError, match="max_gb"):
        fit(X, y, max_gb=peak(fit, X, y, kernel=rt.Gaussian(0.5)), **KERNEL)


def test_twin_socp_svm_fits_a_million_rows_at_rank_200_in_100_megabytes():
    fit = partial(rt.fit_twin_socp, theta=1.0, eta=0.2, kernel=rt.Gaussian(3.0), rank=200)
    assert peak(fit, *clouds(10**6, 10)) < 0.1


@pytest.mark.parametrize("solver", ["numpy", "cvxopt"])
@pytest.mark.parametrize("name", sorted(name for name in MODELS if len(MODELS[name].solvers) == 2))
def test_the_default_admits_as_many_rows_as_the_book_says(name, solver):
    fewer = {"tbsvm": 5000, "socp_svm": 4300, "twin_socp": 4300} if solver == "cvxopt" else {}
    rows, classes = (4000, 3) if name == "multiclass_twin_socp" else (fewer.get(name, 6400), 2)
    options = Options(**KERNEL, solver=solver)
    MODELS[name].representation.check((rows - 1, 2), options, classes)
    with pytest.raises(ValueError, match="max_gb=4"):
        MODELS[name].representation.check((rows + 100, 2), options, classes)


def test_a_refusal_recommends_a_rank():
    with pytest.raises(ValueError, match="rank=300"):
        rt.fit_svm(*clouds(7000, 2), C=1.0, **KERNEL)


@pytest.mark.parametrize("options", [{}, KERNEL | {"rank": 60}], ids=["linear", "rank"])
@pytest.mark.parametrize(
    ("fit", "numbers"),
    [(rt.fit_pin_svm, {"C": 1.0, "tau": 0.9}), (rt.fit_tbsvm, {"c": 1e3, "ridge": 1.0})],
)
def test_a_fit_that_is_admitted_has_room_to_decide_its_collapse(fit, numbers, options):
    X, y = np.random.default_rng(0).normal(size=(5000, 4 if options else 40)), np.arange(5000) < 150
    fit = partial(fit, X, y, **numbers, **options)
    with pytest.raises(ValueError, match="max_gb") as refusal:
        fit(max_gb=1e-12)
    needed = 1.01 * number_after("about", refusal.value)
    with pytest.warns(rt.DegenerateModelWarning, match="collapsed"):
        assert peak(fit, max_gb=needed) < needed
