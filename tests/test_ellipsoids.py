"""The shortest vector between two ellipsoids: by Newton's method, and by ``conelp``."""

import numpy as np
import pytest
from numpy.linalg import norm

from reftwin.solvers import separation
from reftwin.solvers.ellipsoids import _equations, _Frames, _root, shortest_vectors
from reftwin.solvers.interior_point import solve_conelp
from reftwin.solvers.separation import enclose, separate


def bounds(g, shapes, direction, u):
    """The width of the slab along a direction, and the length of the vector that u gives."""
    assert max(norm(uk) for uk in u) <= 1 + 1e-15
    lower = (g @ direction - sum(norm(direction @ W) for W in shapes)) / norm(direction)
    return lower, norm(g + sum(W @ uk for W, uk in zip(shapes, u, strict=True)))


def degenerate(seed):
    """Flat, empty, equal or nested shapes, in units that differ by up to a million."""
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 8)
    S1, S2 = (rng.normal(size=(n, rng.integers(0, n + 3))) for _ in range(2))
    S2 = [S2, S2, S1, S1[:, :1], 0 * S2, np.c_[S2, S2]][seed % 6]
    g = rng.normal(size=n) + (seed % 5 == 0) * S1.sum(axis=1)
    units = 10.0 ** rng.uniform(-3, 3, size=(n, 1)) if seed % 2 else np.ones((n, 1))
    return units[:, 0] * g, units * S1, units * S2, tuple(10.0 ** rng.uniform(-1.5, 0.5, size=2))


@pytest.mark.parametrize(
    ("S1", "S2", "delta"),
    [
        (np.eye(2), np.eye(2), [1.2, 1.6]),  # two discs
        (np.zeros((2, 0)), np.zeros((2, 1)), [3, 4]),  # two points
        (np.zeros((2, 1)), np.eye(2), [1.8, 2.4]),  # a point and a disc
        ([[1], [0]], [[0], [1]], [2, 2]),  # the ends of two segments
        ([[4], [0]], [[0], [1]], [0, 2]),  # the side of a segment, where Σ1 δ = 0
        ([[2], [0]], [[1], [0]], [0, 4]),  # parallel segments, where both are 0
    ],
)
def test_closed_forms(S1, S2, delta):
    g, S1, S2 = np.array([3.0, 4.0]), np.array(S1, float), np.array(S2, float)
    (shortest,) = shortest_vectors(g, S1, S2, [(1.0, 2.0)], 1e-9)
    assert shortest.multiplier == 1
    assert np.allclose(shortest.delta, delta, rtol=0, atol=1e-9)
    found = separate(g, [S1, 2 * S2], 1e-9)
    assert [found.lower, found.upper] == pytest.approx([norm(delta)] * 2, rel=1e-7)


def test_newton_certifies_random_degenerate_problems():
    apart = 0
    for seed in range(120):
        g, S1, S2, kappa = degenerate(seed)
        floor = 1e-9 * norm(g)
        ((delta, u, t),) = shortest_vectors(g, S1, S2, [kappa], floor)
        lower, upper = bounds(g, [t * kappa[0] * S1, t * kappa[1] * S2], delta, u)
        if t == 1:
            assert upper - lower <= 1e-8 * upper and norm(delta) == pytest.approx(upper), seed
        else:  # the shrunken ellipsoids are apart, but only by the floor
            assert 0 < t < 1 and [lower, upper] == pytest.approx([floor] * 2, rel=1e-2), seed
        apart += t == 1
    assert 20 < apart < 100


@pytest.mark.parametrize("seed", range(36))
def test_conelp_finds_the_same_distance(seed):
    g, S1, S2, kappa = degenerate(seed)
    floor, shapes = 1e-9 * norm(g), [kappa[0] * S1, kappa[1] * S2]
    (shortest,) = shortest_vectors(g, S1, S2, [kappa], floor)
    found = separate(g, shapes, floor)
    assert bounds(g, shapes, found.direction, found.u)[1] == pytest.approx(found.upper)
    if shortest.multiplier == 1:
        assert [found.lower, found.upper] == pytest.approx([norm(shortest.delta)] * 2, rel=1e-6)
    else:
        assert found.upper <= floor


@pytest.mark.parametrize("distance", [1e-2, 1e-5, 1e-8])
def test_conelp_resolves_ellipsoids_that_nearly_touch(distance):
    rng = np.random.default_rng(0)
    shapes, y = list(rng.normal(size=(2, 5, 5))), np.ones(5) / np.sqrt(5)
    g = distance * y + sum(W @ (y @ W) / norm(y @ W) for W in shapes)  # so that δ is distance * y
    found = separate(g, shapes, 1e-12)
    assert [found.lower, found.upper] == pytest.approx([distance] * 2, rel=1e-6, abs=0)


def test_many_pairs_give_what_each_gives_alone():
    rng = np.random.default_rng(1)
    g, (S1, S2) = 3 * rng.normal(size=4), rng.normal(size=(2, 4, 6))
    kappas = [(0.1, 0.5), (50.0, 50.0), (1e-6, 0.7), (0.5, 0.1)]
    for kappa, together in zip(kappas, shortest_vectors(g, S1, S2, kappas, 1e-9), strict=True):
        (alone,) = shortest_vectors(g, S1, S2, [kappa], 1e-9)
        assert np.allclose(together.delta, alone.delta, rtol=0, atol=1e-12)
        assert together.multiplier == pytest.approx(alone.multiplier, rel=1e-10)


def test_principal_axes_are_found_only_where_omega_is_large(monkeypatch):
    rng = np.random.default_rng(1)
    g, (S1, S2) = 3 * rng.normal(size=4), rng.normal(size=(2, 4, 6))
    calls, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda A: calls.append(A) or eigh(A))
    shortest_vectors(g, S1, S2, [(0.1, 0.5)], 1e-9)
    assert not calls
    shortest_vectors(g, S1, S2, [(50.0, 50.0), (0.1, 0.5), (60.0, 60.0)], 1e-9)
    assert len(calls) == 1


def test_equal_centres_have_the_multiplier_zero():
    assert shortest_vectors(np.zeros(2), np.eye(2), np.eye(2), [(1, 1)], 1e-9)[0].multiplier == 0


def test_derivatives_match_finite_differences():
    """A wrong slope only slows a bracketed iteration, so no other test would see it."""
    rng = np.random.default_rng(2)
    frames = _Frames(5 * rng.normal(size=4), list(rng.normal(size=(2, 4, 6)))).suited_to

    def both(x):
        return np.array(_equations(frames, np.array([0.4, 0.9]), 1e-9, *x)[:2])

    x, steps = np.array([-3.0, 0.7]), 1e-6 * np.eye(2)
    slopes = np.transpose([(both(x + h) - both(x - h))[:, 0] / 2e-6 for h in steps])
    assert np.allclose(both(x)[:, 1:], slopes, atol=1e-7) and np.abs(slopes).min() > 1e-4


def test_no_root_is_an_error():
    with pytest.raises(RuntimeError, match="did not converge"):
        _root(lambda x: (-1.0, 0.0, None), 0.0)


def test_newton_certifies_ellipsoids_a_millionth_short_of_meeting():
    """It takes the refinement of each solve, and a balance that tightens as δ shortens."""
    for seed in range(400):
        g, S1, S2, kappa = degenerate(seed)
        (meeting,) = shortest_vectors(g, S1, S2, [kappa], 1e-9 * norm(g))
        if meeting.multiplier < 1:
            k1, k2 = (1 - 1e-6) * meeting.multiplier * np.array(kappa)
            ((delta, u, t),) = shortest_vectors(g, S1, S2, [(k1, k2)], 1e-9 * norm(g))
            lower, upper = bounds(g, [k1 * S1, k2 * S2], delta, u)
            assert t == 1 and upper - lower <= 1e-6 * upper, seed


@pytest.mark.parametrize("size", [1.0, 1e4, 1e8, 1e12])
def test_a_huge_ellipsoid_behind_a_small_one_leaves_the_distance_to_their_hull(size):
    near, far = np.r_[[[3.0, 4.0]], np.eye(2)], size * np.r_[[[4.0, 9.0]], np.eye(2)]
    found = enclose([near, far], 1e-9, hull=True)
    assert [found.lower, found.upper] == pytest.approx([4, 4], rel=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_a_centre_very_near_the_origin_does_not_upset_the_first_round(seed):
    ellipsoids = list(np.random.default_rng(seed).normal(size=(5, 6, 5)))
    for E in ellipsoids:
        E[0] = np.abs(E[0])
    ellipsoids[0] *= 1e-11
    assert enclose(ellipsoids, 1e-14, hull=True).lower <= 1e-14


def test_only_a_breakdown_in_the_first_round_is_an_error(monkeypatch):
    ball = np.r_[[[3.0, 4.0]], [[5 - 1e-5, 0.0], [0.0, 5 - 1e-5]]]
    ellipsoids = [ball, np.array([[9.0, 1.0]])]
    solvers = [separation._widest_slab]

    def once(*arguments):
        if not solvers:
            raise RuntimeError("broke down")
        return solvers.pop()(*arguments)

    monkeypatch.setattr(separation, "_widest_slab", once)
    found = enclose(ellipsoids, 1e-9, hull=True)
    assert found.lower <= 1e-5 <= found.upper and 5e-8 < 1 - found.lower / found.upper < 0.1
    with pytest.raises(RuntimeError, match="broke down"):
        enclose(ellipsoids, 1e-9, hull=True)


def test_a_slab_with_no_direction_proves_no_distance(monkeypatch):
    """Where the hull holds the origin, CVXOPT's ``e`` can be too short to have a length."""
    maximise = separation._maximise

    def vanishing(*arguments):
        x, multipliers = maximise(*arguments)
        return 1e-200 * x, multipliers

    monkeypatch.setattr(separation, "_maximise", vanishing)
    found = enclose([np.array([[1.0], [3.0]]), np.array([[2.0], [0.5]])], 1e-9, hull=True)
    assert found.lower <= found.upper <= 1e-9


def test_a_program_with_no_feasible_point_is_an_error():
    with pytest.raises(RuntimeError, match="no feasible point"):
        solve_conelp(np.ones(1), np.c_[[1.0, -1.0]], -np.ones(2), [1, 1])
