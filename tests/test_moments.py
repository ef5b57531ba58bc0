"""Class statistics: against NumPy and exact arithmetic, over chunks, and in little memory."""

import tracemalloc
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from qp_reference import blobs, degenerate, usual

import reftwin as rt
from reftwin.core.moments import BLOCK


def chunked(X, y, cuts):
    return sum(map(rt.class_moments, np.array_split(X, cuts), np.array_split(y, cuts)))


@pytest.mark.parametrize(("m1", "n"), [(1, 3), (3, 3), (4, 3), (5, 40), (2 * BLOCK + 1, 4)])
@pytest.mark.parametrize("cuts", [1, 7, [0, 1, 1, 2]], ids=str)
def test_moments_are_those_of_numpy_however_the_rows_are_cut(m1, n, cuts):
    X, y = blobs(m1=m1, n=n)
    total = chunked(X, y, cuts)
    assert_array_equal(total.classes, [-1, 1])
    for label, found in zip(total.classes, total.moments, strict=True):
        rows = X[y == label]
        assert found.count == len(rows) and found.S.shape[1] <= n
        assert_allclose(found.mean, rows.mean(axis=0), atol=1e-13)
        assert_allclose(found.S @ found.S.T, np.cov(rows.T, bias=True), atol=1e-12)


@pytest.mark.parametrize("name", ["twin_socp", "socp_svm"])
def test_chunks_of_one_class_give_the_model_of_all_rows(name):
    from_moments = getattr(rt, f"fit_{name}_from_moments")
    X, y = blobs(shift=3.0)
    order = np.argsort(-y)
    labels = np.where(y > 0, "yes", "no")
    streamed = from_moments(chunked(X[order], labels[order], 5), eta=0.5)
    whole = usual(name, X, labels, eta=0.5)
    assert_allclose(streamed.surfaces(X), whole.surfaces(X), atol=1e-9)
    assert_array_equal(streamed.predict(X), whole.predict(X))


@pytest.mark.parametrize("cuts", [1, 13, 300])
@pytest.mark.parametrize("order", ["shuffled", "sorted", "outlier first"])
def test_a_mean_1e8_times_the_spread_leaves_the_variance_its_digits(cuts, order):
    x = np.random.default_rng(0).normal(size=600)
    x = 1e8 + {"shuffled": x, "sorted": np.sort(x), "outlier first": np.r_[20, x]}[order]
    exact = list(map(Fraction, x))
    variance = float(sum(v * v for v in exact) / len(x) - (sum(exact) / len(x)) ** 2)
    assert abs(np.mean(x**2) - x.mean() ** 2 - variance) > 0.01 * variance  # the textbook formula
    (found,) = chunked(x[:, None], np.zeros(len(x)), cuts).moments
    # A chunk's mean is itself rounded, to 1e-8 of the spread.
    assert_allclose(found.S[0, 0] ** 2, variance, rtol=1e-13 if cuts == 1 else 1e-7)


@degenerate
def test_a_streamed_fit_does_not_notice_a_shift_of_1e8():
    X, y = blobs(m1=200, m2=300, shift=3.0)
    near = rt.fit_socp_svm(X, y, eta=0.5)  # its offset is not penalised, so w cannot change
    far = rt.fit_socp_svm_from_moments(chunked(X + 1e8, y, 9), eta=0.5)
    assert_allclose(far.w, near.w, rtol=1e-6)
    twin = rt.fit_twin_socp_from_moments(chunked(X + 1e8, y, 9), theta=1.0, eta=0.4)
    assert_allclose(twin.w, rt.fit_twin_socp(X + 1e8, y, theta=1.0, eta=0.4).w, rtol=1e-5)


def test_many_rows_that_are_centred_already_need_no_shift():
    X = np.random.default_rng(0).normal(0.5, 1.0, size=(3 * BLOCK, 3))
    (found,) = rt.class_moments(X, np.zeros(len(X))).moments
    assert_allclose(found.mean, X.mean(axis=0), rtol=1e-12)
    assert_allclose(found.S @ found.S.T, np.cov(X.T, bias=True), atol=1e-13)


def test_the_rank_does_not_depend_on_units_and_a_constant_has_no_variance():
    X = np.random.default_rng(0).normal(size=(50, 3)) * [1e-12, 1, 1e12]
    (found,) = chunked(np.column_stack([X, np.full(50, 0.1)]), np.zeros(50), 3).moments
    assert found.S.shape == (4, 3) and not found.S[3].any() and found.mean[3] == 0.1
    assert_allclose(np.linalg.norm(found.S[:3], axis=1), X.std(axis=0))


def test_chunks_that_do_not_belong_together_are_refused():
    one = rt.class_moments([[1.0, 2.0]], [1])
    with pytest.raises(ValueError, match=r"\[1, 2\] features"):
        one + rt.class_moments([[1.0]], [1])
    with pytest.raises(ValueError, match="different types"):
        one + rt.class_moments([[1.0, 2.0]], ["1"])
    with pytest.raises(ValueError, match="only one class"):
        rt.fit_twin_socp_from_moments(one + one)


@pytest.mark.parametrize("row", [0, 2 * BLOCK + 7])
def test_a_bad_entry_is_reported_at_its_row_in_the_callers_table(row):
    X, y = blobs(m1=2 * BLOCK, m2=2 * BLOCK)
    X[row, 2] = np.nan
    with pytest.raises(ValueError, match=f"NaN in row {row}, column 2"):
        rt.class_moments(X, y)


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("dtype", "order"), [(np.float64, "C"), (np.float32, "F")])
@pytest.mark.parametrize("fit", [partial(rt.fit_twin_socp, theta=1.0), rt.fit_socp_svm])
def test_a_linear_fit_makes_no_copy_of_the_rows(fit, dtype, order):
    X, y = blobs(m1=20_000, m2=20_000, n=50)
    X = np.array(X, dtype, order=order)
    assert peak_bytes(lambda: fit(X, y, eta=0.4)) < X.nbytes / 4


def test_the_memory_of_a_streamed_fit_does_not_grow_with_the_stream():
    def fit(chunks):
        stream = (rt.class_moments(*blobs(seed, 500, 500, n=20)) for seed in range(chunks))
        rt.fit_twin_socp_from_moments(sum(stream), eta=0.4)

    assert peak_bytes(lambda: fit(60)) < 1.5 * peak_bytes(lambda: fit(3))


@pytest.mark.parametrize("fit", [rt.fit_twin_socp_from_moments, rt.fit_socp_svm_from_moments])
def test_a_list_of_chunks_is_refused_with_the_remedy(fit):
    with pytest.raises(ValueError, match="sum of several"):
        fit([rt.class_moments([[0], [1]], [0, 1])])


def test_a_scaling_is_fitted_on_every_block_and_without_a_copy_of_the_rows():
    X = np.random.default_rng(0).normal(size=(50_000, 20))
    scaled = rt.fit_scaling(X)(X)
    assert_allclose([scaled.min(axis=0), scaled.max(axis=0)], np.outer([-1, 1], np.ones(20)))
    assert peak_bytes(lambda: rt.fit_scaling(X)) < X.nbytes / 10
