"""krigo variogram, against gstat and against dense formulas."""

import numpy as np
import pytest
from conftest import EXAMPLES, krigo, write_matrix, write_points
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

ZINC = ["variogram", EXAMPLES / "meuse.csv", "--value", "zinc", "--transform", "log"]


def test_agrees_with_gstat():
    """gstat 2.1.0: variogram(log(zinc) ~ 1, meuse, cutoff = 1000, width = 200)."""
    run = krigo(*ZINC, "--no-fit", "--cutoff", 1000, "--lags", 5)
    assert list(run.rows[0]) == ["distance", "pairs", "semivariance", "model"]
    assert_array_equal(run["pairs"], [315, 811, 978, 1090, 1065])
    assert_allclose(run["distance"][[0, 4]], [143.157009001802, 900.460036577412], rtol=1e-12)
    want = [
        0.19604949583394,
        0.34199639415503,
        0.48234896998714,
        0.58485742992254,
        0.66057087186466,
    ]
    assert_allclose(run["semivariance"], want, rtol=1e-12)
    assert np.isnan(run["model"]).all()
    assert run.summary["pairs"] == run["pairs"].sum()


def test_directions_and_a_trend_agree_with_gstat():
    """The same with log(zinc) ~ x + y + elev, width = 500, alpha = c(0, 45, 90, 135)."""
    trend = ["--mean", "linear", "--covariates", "elev"]
    run = krigo(*ZINC, *trend, "--no-fit", "--cutoff", 1000, "--lags", 2, "--directions", 4)
    assert_array_equal(run["azimuth"], np.repeat([np.nan, 0, 45, 90, 135], 2))
    assert_array_equal(run["pairs"][2:], [441, 740, 465, 1057, 359, 479, 336, 382])
    near = [0.141162710910532, 0.137084319077156, 0.186633072199974, 0.204247808198950]
    far = [0.216668894932425, 0.202986775276000, 0.310863482332483, 0.292199568210759]
    assert_allclose(run["semivariance"][2:], np.column_stack([near, far]).ravel(), rtol=1e-10)


def test_the_model_counts_correlated_noise():
    random = np.random.default_rng(1)
    xy = random.random((30, 2))
    distance = pdist(xy)
    noise = 0.2 * np.exp(-squareform(distance) / 0.1)
    run = krigo(
        *["variogram", write_points("obs.csv", xy, v=random.normal(size=30)), "--value", "v"],
        *["--kernel", "gaussian(variance=3, length=0.4)", "--lags", 2, "--cutoff", 0.8],
        *["--noise-cov", write_matrix("noise.csv", noise)],
    )
    each = 3 * (1 - np.exp(-((distance / 0.4) ** 2) / 2)) + 0.2 * (1 - np.exp(-distance / 0.1))
    assert_allclose(run["model"], [each[distance // 0.4 == k].mean() for k in (0, 1)], rtol=1e-10)


def test_a_fitted_model_follows_the_short_lags():
    run = krigo(*ZINC, "--kernel", "matern32")
    assert_allclose(run["model"][:4], run["semivariance"][:4], rtol=0.3)


def draws_of_points(xy, covariance, trend, cutoff, lags, count):
    """Readings drawn from the model, each draw's variogram, and its exact mean."""
    basis = np.linalg.qr(trend)[0]
    root = np.linalg.cholesky(covariance)
    root -= basis @ (basis.T @ root)
    v = root @ np.random.default_rng(0).normal(size=(len(xy), count))
    classes = np.ceil(squareform(pdist(xy)) / cutoff * lags)
    points, means = [], []
    for k in range(1, lags + 1):
        form = (np.diag((classes == k).sum(0)) - (classes == k)) / (classes == k).sum()
        points.append((v * (form @ v)).sum(0))
        means.append((form * (root @ root.T)).sum())
    return v, np.array(points).T, means


@pytest.mark.parametrize("length, noise", [(0.03, 0.1), (1.5, 0.2)])
def test_the_band_holds_95_percent_of_the_models_own_draws(length, noise):
    random = np.random.default_rng(3)
    xy, depth = random.random((100, 2)), random.normal(size=100)
    covariance = np.exp(-squareform(pdist(xy)) / length) + noise**2 * np.eye(100)
    v, points, means = draws_of_points(xy, covariance, np.c_[np.ones(100), xy, depth], 1, 6, 8000)
    run = krigo(
        *["variogram", write_points("obs.csv", xy, v=v[:, 0], c=depth), "--value", "v"],
        *["--kernel", f"exponential(variance=1, length={length})", "--noise-sd", noise],
        *["--mean", "linear", "--covariates", "c", "--cutoff", 1, "--lags", 6],
    )
    assert_allclose(run["semivariance"], points[0], rtol=1e-9)
    assert_allclose(run["expected"], means, rtol=1e-9)
    assert_allclose((points < run["lower"]).mean(0), 0.025, atol=0.015)
    assert_allclose((points > run["upper"]).mean(0), 0.025, atol=0.015)
    assert ((points < run["least"]) | (points > run["most"])).any(1).mean() < 0.005
    assert "variogram_agrees" in run.codes and not run.warnings


@pytest.mark.parametrize("variance, side", [(0.25, "most"), (4, "least")])
def test_points_that_leave_their_limits_draw_a_warning(variance, side):
    model = ["--kernel", f"exponential(variance={variance}, length=100)", "--noise-sd", 0.1]
    run = krigo(*ZINC, *model)
    beyond = (run["semivariance"] - run[side]) * (1 if side == "most" else -1) > 0
    assert "variogram_disagrees" in run.codes
    assert f"misses {beyond.sum()} of the 15" in run.stderr and "Fit the model" in run.stderr


def test_a_direction_that_the_model_misses_is_named():
    xy = np.random.default_rng(0).random((200, 2))
    obs = write_points("obs.csv", xy, v=np.sin(40 * xy[:, 0]))
    model = ["--kernel", "exponential(length=0.001)", "--noise-sd", 0.1, "--cutoff", 0.1]
    run = krigo("variogram", obs, "--value", "v", *model, "--lags", 1, "--directions", 8)
    assert "along the azimuth 0°" in run.stderr and "depends on direction" in run.stderr


def test_a_curve_far_above_the_points_by_chance_is_explained():
    run = krigo(*ZINC, "--kernel", "matern32")
    assert run["expected"][-1] > 3 * run["semivariance"][-1] > 3 * run["lower"][-1]
    assert "variogram_far_by_chance" in run.codes and not run.warnings


def test_students_noise_gets_no_band():
    model = ["--kernel", "exponential(variance=0.6, length=500)", "--noise-sd", 0.1]
    run = krigo(*ZINC, *model, "--family", "student(df=4)")
    assert "variogram_unchecked" in run.codes and np.isnan(run["upper"]).all()


def test_results_on_a_scale_that_a_fit_chose_say_so():
    meuse = EXAMPLES / "meuse.csv"
    assert krigo("fit", meuse, "--value", "zinc", out="model.json").summary["transform"] == "boxcox"
    place = ["place", "-k", 1, "--candidates", meuse]
    for call in (["variogram", meuse], ["covariance", "--at", meuse], place):
        run = krigo(*call, "--model", "model.json")
        assert "a power of the values, not in the data's units" in run.stderr
        assert "a power of the values" in run.summary["checks"][0]["message"]
    noisy = krigo(*place, "--model", "model.json", "--noise-sd", 30, code=2)
    assert "--transform none" in noisy.message
    assert krigo("variogram", meuse, "--value", "zinc").summary["transform"] == "none"


def test_refusals_name_the_cure():
    assert "larger" in krigo(*ZINC, "--cutoff", 1, code=2).message
    assert "at most" in krigo(*ZINC, "--directions", 100, code=2).message
    assert "Drop --no-fit" in krigo(*ZINC[:-1], "boxcox", "--no-fit", code=2).message
    assert ".png" in krigo(*ZINC, out="variogram.tif", code=2).message
