"""Newton's method on a hull of ellipsoids, against closed forms and ``conelp``."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

from reftwin.solvers import hull_newton
from reftwin.solvers.hull_newton import nearest_in_hull, radius_of_hull
from reftwin.solvers.separation import enclose, largest_radius, nearest_mixture

FLOOR = 1e-9
DISCS = [np.r_[[[3.0, 2.0]], np.eye(2)], np.r_[[[-5.0, 2.0]], np.eye(2)]]


@pytest.fixture
def alone(monkeypatch):
    """Fail if the method hands its problem on."""
    for name in "enclose", "largest_radius":
        monkeypatch.setattr(hull_newton, name, lambda *_, **__: pytest.fail("handed on"))


def hull(seed, n=8, rows=20, units=1.0):
    """Five ellipsoids on one side of the origin."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(5, n)) + 4 * np.eye(1, n)
    shapes = rng.normal(size=(5, rows, n)) * rng.uniform(0.1, 2, (5, 1, n)) / rows**0.5
    return [np.vstack(pair) * units for pair in zip(centres, shapes, strict=True)]


def grown(ellipsoids, kappa):
    return [np.vstack([E[0], kappa * E[1:]]) for E in ellipsoids]


def test_two_discs_have_their_closed_forms(alone):
    found = nearest_in_hull(DISCS, FLOOR, None)
    assert_allclose([found.lower, found.upper, *found.direction], [1, 1, 0, 1], atol=1e-9)
    assert_allclose([z[0] for z in found.u], [5 / 8, 3 / 8])
    assert_allclose(radius_of_hull(DISCS, FLOOR), 2)


@pytest.mark.parametrize("units", [1.0, np.logspace(-1, 2, 8)], ids=["even", "uneven"])
@pytest.mark.parametrize("seed", range(5))
def test_the_radius_and_the_distances_are_those_of_conelp(seed, units, alone):
    ellipsoids = hull(seed, units=units)
    radius = radius_of_hull(ellipsoids, FLOOR)
    assert_allclose(radius, largest_radius(ellipsoids, FLOOR), rtol=1e-5)
    start = None
    for share in 0.5, 0.01, 0.99:
        problem = grown(ellipsoids, share * radius)
        found = nearest_in_hull(problem, FLOOR, start)
        start = found.direction
        assert_allclose(found.lower, enclose(problem, FLOOR, hull=True).upper, rtol=1e-6)
        assert all(norm(z[1:]) <= z[0] * (1 + 1e-12) for z in found.u)
        assert_allclose(norm(np.concatenate(found.u) @ np.vstack(problem)), found.lower)


@pytest.mark.parametrize("seed", range(3))
def test_flat_ellipsoids_that_one_direction_clears_have_no_limit(seed, alone):
    ellipsoids = hull(seed)
    for E in ellipsoids:
        E[1:, 0] = 0
    assert radius_of_hull(ellipsoids, FLOOR) == np.inf


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("seed", range(10))
def test_what_it_cannot_certify_is_still_right(seed, count):
    """With so few columns, the best direction often gives an ellipsoid no width."""
    ellipsoids = hull(seed, n=6, rows=1 + seed % 2)[:count]
    ellipsoids[0] = ellipsoids[0][:1]
    radius = radius_of_hull(ellipsoids, FLOOR)
    assert_allclose(radius, largest_radius(ellipsoids, FLOOR), rtol=1e-5)
    for share in 0.9, 1.1:
        problem = grown(ellipsoids, share * min(radius, 100))
        found, expected = nearest_in_hull(problem, FLOOR, None), enclose(problem, FLOOR, hull=True)
        assert_allclose(found.upper, expected.upper, rtol=1e-6, atol=FLOOR)


@pytest.mark.parametrize(
    "ellipsoids",
    [
        pytest.param([[[2, 3]], [[0, 2], [3, 1]]], id="only a point has a multiplier"),
        pytest.param([[[1, 1, 3], [2, 1, 0]], [[3, -2, 0], [0, 2, 0]]], id="the Hessian breaks"),
    ],
)
def test_points_and_segments_whose_hull_never_reaches_the_origin(ellipsoids):
    assert radius_of_hull([np.array(E, dtype=float) for E in ellipsoids], FLOOR) == np.inf


def test_the_nearest_mixture_of_points_of_very_unlike_lengths_is_optimal():
    """These take more steps than SciPy allows by default."""
    points = np.array(
        [
            [-350.594, -14237.861, -11329.034, 2574.291, -261799.8],
            [-0.028, 0.049, 0.099, -0.125, 2.745],
            [-0.634, 0.859, 0.135, -0.796, -101.414],
            [-40.619, 88.902, -2327.726, 732.06, 203137.626],
            [4935.269, -8133.934, -1031.176, -381.225, -1039160.7],
            [-0.005, 0.021, 0.036, -0.069, -0.997],
        ]
    )
    nearest = nearest_mixture(points) @ points
    assert (points @ nearest >= nearest @ nearest - 1e-12 * norm(points, axis=1)).all()


@pytest.mark.parametrize("size", [1e-20, 1.0, 1e20])
def test_the_nearest_mixture_has_its_closed_form_in_any_unit(size):
    points = size * np.array([[3.0, 2.0], [-5.0, 2.0], [0.0, 7.0]])
    assert_allclose(nearest_mixture(points), [5 / 8, 3 / 8, 0])
