"""The approximate engines from the command line."""

import numpy as np
import pytest
from conftest import EXAMPLES, krigo
from fields import rms

MEUSE = [EXAMPLES / "meuse.csv", "--value", "zinc", "--transform", "log", "--noise-sd", 0.2]
MEUSE += ["--kernel", "exponential(variance=0.7, length=450)", "--covariates", "dist"]
GRID = ["--at", EXAMPLES / "meuse_grid.csv"]


@pytest.mark.parametrize("neighbors", [[], ["--neighbors", 5]])
def test_the_approximation_is_stated_in_the_units_of_the_columns(neighbors):
    exact = krigo("predict", *MEUSE, *GRID)
    run = krigo("predict", *MEUSE, *GRID, "--engine", "vecchia", *neighbors)
    assert (exact.summary["engine"], run.summary["engine"]) == ("exact", "vecchia")
    for column in ["mean", "sd"]:
        actual = rms(run[column] - exact[column])
        assert actual / 2 <= run.summary["approximation"][column] <= 4 * actual
    assert ("more neighbours" in run.warnings) == bool(neighbors)


def test_neighbors_select_the_engine_and_all_of_them_are_exact():
    run = krigo("validate", *MEUSE, "--neighbors", 500)
    assert run.summary["engine"] == "vecchia"
    np.testing.assert_allclose(run["mean"], krigo("validate", *MEUSE)["mean"], rtol=1e-8)


@pytest.mark.parametrize("scheme", [[], ["--folds", 4]])
def test_validation_states_its_approximation_and_warns_under_the_log_too(scheme):
    exact = krigo("validate", *MEUSE, *scheme)
    run = krigo("validate", *MEUSE, *scheme, "--neighbors", 2)
    for column in ["mean", "sd"]:
        actual = rms(run[column] - exact[column])
        assert actual / 2 <= run.summary["approximation"][column] <= 4 * actual
    assert "of the sd" in run.warnings or "of the predictive sd" in run.warnings
    assert run.summary["roundoff"] is None
    assert "approximation" not in exact.summary
    assert not scheme or 0 < exact.summary["roundoff"]["mean"] < 1e-6


def test_a_likelihood_says_when_it_is_approximate():
    assert "(reml, approximate)" in krigo("fit", *MEUSE, "--neighbors", 10, out="a.json").stderr
    assert "(reml)" in krigo("fit", *MEUSE, out="b.json").stderr


def compare(sites, values, targets, kernel, engine="vecchia"):
    """For the mean and the sd: the actual and the stated error, as shares of the predictive sd."""
    np.savetxt("obs.csv", np.c_[sites, values], delimiter=",", header="x,y,v", comments="")
    np.savetxt("at.csv", targets, delimiter=",", header="x,y", comments="")
    call = ["predict", "obs.csv", "--value", "v", "--at", "at.csv", "--kernel", kernel]
    exact, run = (krigo(*call, "--noise-sd", 0.1, "--engine", e) for e in ["exact", engine])
    sd = rms(exact["sd"])
    return {
        column: (rms(run[column] - exact[column]) / sd, run.summary["approximation"][column] / sd)
        for column in ["mean", "sd"]
    }


def test_sds_between_tight_clusters_converge():
    """A cluster gives a smooth field's slope too, which one stand-in for it cannot."""
    rng = np.random.default_rng(1)
    sites = rng.random((20, 2))[rng.integers(20, size=1600)] + rng.normal(0, 0.015, (1600, 2))
    errors = compare(
        sites, np.zeros(1600), rng.random((100, 2)), "gaussian(variance=1, length=0.1)"
    )
    actual, stated = errors["sd"]
    assert actual <= stated <= 0.1


def test_a_small_basis_does_not_hide_detail_that_the_model_lacks():
    rng = np.random.default_rng(1)
    sites, targets = rng.random((1200, 2)), rng.uniform(-0.02, 1.02, (400, 2))
    x, y = sites.T
    values = np.sin(7 * x) + np.cos(5 * y + 3 * x) + 0.3 * np.sin(23 * (x + y))
    values += 0.1 * rng.normal(size=1200)
    errors = compare(sites, values, targets, "gaussian(variance=1, length=0.15)", "hilbert")
    actual, stated = errors["mean"]
    assert actual <= stated <= 0.1
