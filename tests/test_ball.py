"""The nearest point of an ellipsoid: closed forms, its certificate, and each shortcut."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.optimize import brentq

from reftwin.solvers import ball
from reftwin.solvers import tridiagonal as secular

KAPPAS = [0.05, 0.5, 2.0, 30.0]


def problem(seed, n, k, rank=None, decades=1.0):
    """A random ``g``, and a ``W`` whose singular values fall from 1 over so many decades."""
    rng = np.random.default_rng(seed)
    rank = min(n, k) if rank is None else rank
    U, V = (np.linalg.qr(rng.normal(size=(size, rank)))[0] for size in (n, k))
    return rng.normal(size=n), U * np.logspace(0, -decades, rank) @ V.T


def krylov(g, W, kappas):
    found = ball.by_krylov(g[None], lambda v, _: v @ W.T, lambda x, _: x @ W, kappas)
    return found.z[0], found.u[0]


def tridiagonal(g, W, kappas):
    found = ball.by_tridiagonal(g[None], W[None], kappas)
    return found.z[0], found.u[0]


def one_at_a_time(g, W, kappas):
    found = [ball.nearest_points(g, W, [kappa]) for kappa in kappas]
    return np.vstack([each.z for each in found]), np.vstack([each.u for each in found])


every_method = pytest.mark.parametrize(
    "solve", [ball.by_svd, ball.nearest_points, krylov, tridiagonal, one_at_a_time]
)


@every_method
def test_a_ball_is_met_on_the_line_to_its_centre(solve):
    g = np.array([2.0, -3.0, 6.0])
    z, u = solve(g, np.eye(3), [1.0, 6.0, 8.0])
    assert_allclose(z, np.outer([6 / 7, 1 / 7, 0], g), atol=1e-12)
    assert_allclose(u, -np.outer([1 / 7, 1 / 7, 1 / 8], g), atol=1e-12)


@every_method
def test_a_segment_is_met_at_its_end_or_inside(solve):
    z, u = solve(np.array([3.0, 4.0]), np.array([[2.0], [0.0]]), [1.0, 3.0])
    assert_allclose(z, [[1, 4], [0, 4]], atol=1e-12)
    assert_allclose(u, [[-1], [-0.5]])


@every_method
@pytest.mark.parametrize("columns", [0, 1, 3])
def test_a_point_is_its_own_nearest_point(solve, columns):
    z, u = solve(np.array([3.0, 4.0]), np.zeros((2, columns)), [1.0])
    assert_allclose(z, [[3, 4]])
    assert u.shape == (1, columns) and not u.any()


@every_method
def test_a_centre_at_the_origin_stays_there(solve):
    z, u = solve(np.zeros(4), problem(0, 4, 3)[1], KAPPAS)
    assert not z.any() and not u.any()


@every_method
@pytest.mark.parametrize(
    "shape", [(6, 6), (9, 4), (4, 9), (12, 10, 3), (20, 20, 20, 9.0), (90, 70, 70, 3.0)], ids=str
)
def test_the_point_is_feasible_and_its_supporting_plane_proves_it_nearest(solve, shape):
    g, W = problem(1, *shape)
    z, u = solve(g, W, KAPPAS)
    kappa = np.array(KAPPAS)
    assert norm(u, axis=1).max() <= 1 + 1e-11
    assert_allclose(z, g + kappa[:, None] * u @ W.T, atol=1e-11)
    # No point of the ellipsoid has a smaller product with z than z itself.
    assert_allclose(z @ g - kappa * norm(z @ W, axis=1), norm(z, axis=1) ** 2, atol=1e-10)
    assert_allclose(z, ball.by_svd(g, W, KAPPAS).z, atol=1e-6)


def test_stacked_problems_finish_at_different_steps_and_keep_their_places():
    cases = [problem(0, 60, 50, *rest) for rest in [(50, 4.0), (2,), (50, 0.0), (0,), (50, 1.0)]]
    g, W = map(np.array, zip(*cases, strict=True))
    sizes = []

    def times_W(v, which):
        sizes.append(len(which))
        return np.einsum("tnk,tk->tn", W[which], v)

    stepped = ball.by_krylov(g, times_W, lambda x, i: np.einsum("tnk,tn->tk", W[i], x), KAPPAS)
    expected = [ball.by_svd(*case, KAPPAS).z for case in cases]
    assert sizes[0] == 5 and sizes[-1] < 5
    assert_allclose(stepped.z, expected, atol=1e-6)
    assert_allclose(ball.by_tridiagonal(g, W, KAPPAS).z, expected, atol=1e-10)


def test_the_shortcuts_decline_only_a_small_root(monkeypatch):
    g, W = problem(2, 8, 8)
    limit = norm(np.linalg.solve(W, g))
    assert ball._by_cholesky(g, W, limit * (1 - 1e-6)) is None
    expected = ball.by_svd(g, W, [limit / 2]).z
    monkeypatch.setattr(ball, "by_svd", None)
    assert_allclose(ball._by_cholesky(g, W, limit / 2).z, expected, atol=1e-11)
    assert_allclose(tridiagonal(g, W, [limit / 2])[0], expected, atol=1e-11)


@pytest.mark.parametrize("seed", range(5))
def test_the_secular_root_is_that_of_bisection(seed):
    rng = np.random.default_rng(seed)
    d, h = 10 ** rng.uniform(-8, 2, 12), rng.normal(size=12)
    roots = [
        brentq(lambda x, k=k: norm(h / (d + x)) - k, 0, 1e4, xtol=1e-300, rtol=1e-14)
        for k in KAPPAS
    ]
    assert_allclose(ball.secular_root(d, h, KAPPAS), roots, rtol=1e-11)
    assert ball.secular_root(d, h, 2 * norm(h / d)) == 0


def test_a_root_that_is_not_reached_raises():
    with pytest.raises(RuntimeError, match="did not converge"):
        ball.secular_root(np.array([1.0, 5.0]), np.array([3.0, 7.0]), 1.0, max_steps=1)


def test_the_largest_kappa_is_the_length_of_the_least_norm_solution():
    g, W = problem(3, 7, 5, 3)
    inside = W @ np.arange(5.0)
    assert_allclose(ball.largest_kappa(inside, W, 1e-12), norm(np.linalg.pinv(W) @ inside))
    assert ball.largest_kappa(g, W, 1e-12) == np.inf
    assert ball.largest_kappa(0 * g, W, 1e-12) == 0
    kappa = ball.largest_kappa(inside, W, 0.01)
    assert_allclose(norm(ball.by_svd(inside, W, [kappa]).z), 0.01)


@every_method
@pytest.mark.parametrize("seed", range(3))
def test_a_point_ten_million_times_nearer_than_the_centre_keeps_its_certificate(solve, seed):
    """It takes the second pass of both orthogonalisations: the SVD's and the Krylov basis's."""
    outside, W = problem(seed, 60, 40, decades=4.0)
    g = W @ np.full(40, 0.1) + 1e-7 * outside
    (z,), (u,) = solve(g, W, [2.0])
    assert norm(u) <= 1 and norm(z - g - 2 * W @ u) < 1e-12
    assert z @ g - 2 * norm(z @ W) == pytest.approx(z @ z, rel=1e-6, abs=0)


def test_a_krylov_subspace_stops_growing_once_the_point_is_within_the_tolerance():
    _, W = problem(0, 200, 200, decades=0.5)
    products = []

    def times_W(v, _):
        products.append(v)
        return v @ W.T

    found = ball.by_krylov(W[None, :, 0], times_W, lambda x, _: x @ W, [2.0], floor=1e-4)
    assert norm(found.z) <= 1e-4 and len(products) < 30


def test_a_krylov_subspace_that_fills_the_space_ends_though_rounding_leaves_a_gap(monkeypatch):
    solved, solve = [], ball.by_tridiagonal

    def once(g, W, kappas):
        assert not solved, "the same subspace again"
        solved.append(W)
        return solve(g, W, kappas)

    monkeypatch.setattr(ball, "by_tridiagonal", once)
    for seed in range(60):
        solved.clear()
        rng = np.random.default_rng(seed)
        W = rng.normal(size=(3, 8)) * np.logspace(0, -8, 8) * [[1], [1], [1e-8]]
        W[1] = W[0]
        g = W @ rng.uniform(-0.3, 0.3, 8)  # inside the ellipsoid, so the distance is 0
        assert norm(krylov(g, W, [1.0, 30.0])[0]) < 1e-12


def test_a_singular_value_that_is_only_rounding_leads_nowhere():
    assert ball.largest_kappa(*problem(0, 5, 5, rank=4), 1e-8) == np.inf


def test_a_root_that_has_not_settled_is_left_to_the_svd(monkeypatch):
    g, W = problem(2, 8, 8)
    monkeypatch.setattr(secular, "_STEPS", 1)
    monkeypatch.setattr(secular, "_ROUGH_STEPS", 0)
    assert_allclose(tridiagonal(g, W, KAPPAS[:3])[0], ball.by_svd(g, W, KAPPAS[:3]).z, atol=1e-11)


@pytest.mark.parametrize("seed", range(20))
def test_a_step_that_overshoots_the_root_is_not_taken_for_settled(seed):
    g, W = problem(seed, 20, 20, decades=2.0)
    kappas = np.logspace(0, 3, 100)
    alone = [tridiagonal(g, W, [kappa])[0][0] for kappa in kappas]
    assert_allclose(alone, ball.by_svd(g, W, kappas).z, atol=1e-9)
