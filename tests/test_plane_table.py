"""A table of planes reads as the list of them, and a search gets the same from either."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import reftwin as rt
from reftwin.fitting.plane_table import PlaneTable

THETAS, ETAS = [0.25, 4.0, 64.0], [0.2, 0.5]


def table(gaps):
    rows = np.arange(len(gaps))[:, None] * 1.0
    return PlaneTable(rows * [1, 2], rows + 1, rows + 2, -rows, rows + 3, rows + 4, np.c_[gaps])


def test_each_row_is_a_plane():
    planes = table([0.0, 1e-9, 2e-9])
    assert [plane.b for plane in planes] == [1, 2, 3]
    (last,) = planes[2:]
    assert (last.w.tolist(), last.dual.tolist(), last.norm) == ([2, 4], [-2], 4)
    assert (last.primal_value, last.dual_value, last.gap) == (5, 6, 2e-9)


@pytest.mark.parametrize("gap", [1e-3, np.nan])
def test_one_uncertified_row_refuses_the_table(gap):
    with pytest.raises(RuntimeError, match="relative duality gap"):
        table([0.0, gap, 1e-9])


@pytest.mark.parametrize("columns", [13, 300], ids=["as they are", "in their span"])
@pytest.mark.parametrize("tiny", [[], [1e-9]], ids=["one table", "two tables"])
def test_a_search_scores_a_table_as_single_fits_do(columns, tiny):
    X, y = rt.load_dataset("heart")
    X = X @ np.random.default_rng(0).normal(size=(13, columns))
    grid = {"theta": [*THETAS[:1], *tiny, *THETAS[1:]], "eta": ETAS}
    search = {"grid": grid, "folds": 2, "tied": True, "scoring": "roc_auc"}
    swept, single = (rt.grid_search(m, X, y, **search) for m in ("twin_socp", rt.fit_twin_socp))
    assert_allclose(swept.scores, single.scores, atol=1e-3)
