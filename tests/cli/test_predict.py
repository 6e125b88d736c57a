"""predict, fit and validate against the dense formulas."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal, norm

RANDOM = np.random.default_rng(3)
XY, AT = RANDOM.random((30, 2)), RANDOM.random((5, 2))
MODEL = ["--kernel", "gaussian(variance=2, length=0.2)", "--noise-sd", 0.3]


def kernel(a, b):
    return 2 * np.exp(-((cdist(a, b) / 0.2) ** 2) / 2)


C = kernel(XY, XY) + 0.09 * np.eye(30)
V = np.linalg.cholesky(C) @ RANDOM.standard_normal(30)


def ordinary(cross, prior=2.0, rows=slice(None)):
    """Mean and sd from the bordered system; `cross` is readings by targets."""
    c = C[rows][:, rows]
    system = np.block([[c, np.ones((len(c), 1))], [np.ones(len(c)), 0]])
    right = np.vstack([cross[rows], np.ones(cross.shape[1])])
    weights = np.linalg.solve(system, right)
    return weights[:-1].T @ V[rows], np.sqrt(prior - (weights * right).sum(0))


def run(command, *options, values=V, **settings):
    obs = write_points("obs.csv", XY, v=values)
    return krigo(command, obs, "--value", "v", *options, **settings)


def test_points_with_the_five_checks_and_a_bound():
    got = run("predict", *MODEL, "--at", write_points("at.csv", AT), "--above", 0.5)
    mean, sd = ordinary(kernel(XY, AT))
    assert_allclose([got["mean"], got["sd"], got["sd_obs"]], [mean, sd, np.hypot(sd, 0.3)])
    assert_allclose(got["above"], norm.sf(0.5, mean, sd), atol=1e-12)
    names = [check["name"] for check in got.summary["checks"]]
    assert names[:5] == ["target", "dimensions", "noise", "validity", "output"]
    assert 0 < got.summary["roundoff"]["mean"] < 1e-6 and got.summary["engine"] == "exact"
    assert got.summary["kernel"] in got.stderr


def test_the_log_transform_reports_in_the_datas_units():
    at = write_points("at.csv", AT)
    got = run("predict", *MODEL, "--at", at, "--transform", "log", "--above", 2, values=np.exp(V))
    m, s = ordinary(kernel(XY, AT))
    assert list(got.rows[0])[2:] == ["mean", "sd", "sd_obs", "median", "lower", "upper", "above"]
    assert_allclose([got["mean"], got["median"]], np.exp([m + s**2 / 2, m]))
    assert_allclose(got["above"], norm.sf(np.log(2), m, s), atol=1e-12)


@pytest.mark.parametrize("grid", [["--cell", 0.1], ["--grid", "3x2"]])
def test_a_grid_is_cell_centres_from_the_north_west(grid):
    got = run("predict", *MODEL, *grid, "--bounds", "-0.1,0,0.2,0.2")
    centres = [[x, y] for y in (0.15, 0.05) for x in (-0.05, 0.05, 0.15)]
    assert np.c_[got["x"], got["y"]].tolist() == centres
    assert_allclose(got["mean"], ordinary(kernel(XY, centres))[0])


def test_bands_of_a_grid_join_up():
    got = run("predict", *MODEL, "--grid", "2x33000", "--bounds", "0,0,2,33000")
    assert np.array_equal(got["y"], np.repeat(np.arange(33000)[::-1] + 0.5, 2))


def test_a_grid_along_one_coordinate():
    obs = write_table("obs.csv", t=[0, 4], v=[1, 2])
    got = krigo("predict", obs, "--coords", "t", "--value", "v", *MODEL, "--cell", 1)
    assert list(got["t"]) == [0.5, 1.5, 2.5, 3.5]


def test_a_cells_average_against_quadrature():
    nodes, weights = np.polynomial.legendre.leggauss(12)
    points = np.array([[0.4 + 0.2 * a, 0.5 + 0.1 * b] for a in nodes for b in nodes])
    w = np.outer(weights, weights).ravel() / 4
    want = ordinary((kernel(XY, points) @ w)[:, None], w @ kernel(points, points) @ w)
    centre = write_points("at.csv", [[0.4, 0.5]])
    for options in [
        ["--grid", "1x1", "--bounds", "0.2,0.4,0.6,0.6", "--block"],
        ["--at", centre, "--block-size", "0.4,0.2"],
    ]:
        got = run("predict", *MODEL, *options)
        assert_allclose([got["mean"], got["sd"]], want, rtol=1e-5)


def test_longitude_and_latitude_in_either_order_and_under_other_names():
    obs = write_table("obs.csv", Latitude=[10, 11], Longitude=[179.5, -179.5], v=[1, 3])
    at = write_table("at.csv", lon=[180], lat=[10.2])
    call = ["predict", obs, "--value", "v", "--at", at, "--noise-sd", 0, "--mean", 0]
    call += ["--kernel", "exponential(variance=1, length=200)"]
    default = krigo(*call)
    assert "sphere" in default.stderr and default["sd"] < 0.7
    assert krigo(*call, "--coords", "latitude,longitude").stdout == default.stdout
    assert krigo(*call, "--geometry", "plane").stdout != default.stdout


def test_noise_by_row_reaches_sd_obs_where_a_target_states_it():
    obs = write_points("obs.csv", XY, v=V, s=[0.3] * 30)
    at = write_points("at.csv", AT[:2], s=[0.5, ""])
    got = krigo("predict", obs, "--value", "v", "--at", at, *MODEL[:2], "--noise-sd-column", "s")
    assert_allclose(got["sd_obs"], np.hypot(ordinary(kernel(XY, AT[:2]))[1], [0.5, np.nan]))


def test_a_model_file_brings_its_names_which_options_override():
    at = write_points("at.csv", AT)
    direct = run("predict", "--kernel", "matern52", "--at", at)
    run("fit", "--kernel", "matern52", out="m.json")
    saved = ["--model", "m.json"]
    assert_allclose(krigo("predict", "obs.csv", *saved, "--at", at)["mean"], direct["mean"])
    other = write_table("other.csv", u=XY[:, 0], w=XY[:, 1], depth=V)
    renamed = ["--coords", "u,w", "--value", "depth"]
    assert list(krigo("predict", other, *saved, *renamed, "--grid", "1x1").rows[0])[0] == "u"
    assert "--noise-sd" in run("predict", *saved, "--at", at, "--noise-sd", 1, code=2).message
    Path("m.json").write_text("{")
    assert "m.json" in run("predict", *saved, "--at", at, code=2).message


def test_fit_scores_a_complete_model():
    summary = run("fit", *MODEL, "--mean", 0, "--method", "ml").summary
    assert summary["log_likelihood"] == pytest.approx(multivariate_normal(cov=C).logpdf(V))


def test_validate_leaves_each_reading_out():
    got = run("validate", *MODEL)
    want = [ordinary(kernel(XY, XY[[i]]), rows=np.arange(30) != i)[0][0] for i in range(30)]
    assert_allclose([got["v"], got["mean"]], [V, want])
    assert got.summary["scores"]["rmse"] == pytest.approx(np.sqrt(np.mean((V - want) ** 2)))


def test_folds_follow_the_seed():
    first, again, other = (run("validate", *MODEL, "--folds", 3, "--seed", s) for s in (1, 1, 2))
    assert first.stdout == again.stdout != other.stdout


def test_a_test_file_is_scored_without_its_empty_rows():
    got = run("validate", *MODEL, "--test", write_points("test.csv", AT, v=[0, "", 0, 0, 0]))
    mean = ordinary(kernel(XY, AT))[0][[0, 2, 3, 4]]
    assert_allclose(got["mean"], mean)
    assert got.summary["scores"]["mae"] == pytest.approx(abs(mean).mean())


def five_checks(got):
    assert [check["status"] for check in got.summary["checks"][:5]] == ["pass"] * 5
    return {check["name"]: check["message"] for check in got.summary["checks"]}


def figure(text, before):
    return float(re.search(before + r" ([\d.e+]*\d)", text)[1])


@pytest.mark.parametrize("engine", ["exact", "vecchia"])
def test_a_fit_has_the_five_checks(engine):
    checks = five_checks(run("fit", *MODEL, "--mean", 0, "--engine", engine))
    assert figure(checks["output"], "χ² =") == pytest.approx(V @ np.linalg.solve(C, V), rel=1e-3)
    assert 0.5 < figure(checks["validity"], "about") / np.linalg.cond(C) < 10
    fitted = five_checks(run("fit", "--kernel", "gaussian", "--engine", engine))
    assert "χ²" not in fitted["output"]
    assert "very unlikely" in run("fit", *MODEL, "--engine", engine, values=9 * V).warnings


def test_a_covariance_has_the_five_checks():
    checks = five_checks(krigo("covariance", "--at", write_points("at.csv", AT), *MODEL[:2]))
    assert 0.5 < figure(checks["validity"], "about") / np.linalg.cond(kernel(AT, AT)) < 2
    twice = write_points("at.csv", np.vstack([AT, AT]))
    assert "rank 5" in five_checks(krigo("covariance", "--at", twice, *MODEL[:2]))["validity"]


@pytest.mark.parametrize("noise", [[], ["--noise-sd", 0]])
def test_the_default_model_of_a_noiseless_field_is_not_sure_of_far_targets(noise):
    x, at = np.linspace(0, 1, 150), np.array([0.333, 1.6, 3.7])
    call = [write_table("obs.csv", x=x, v=np.sin(3 * x)), "--value", "v", "--coords", "x", *noise]
    got = krigo("predict", *call, "--at", write_table("at.csv", x=at))
    assert abs(got["mean"][0] - np.sin(0.999)) < 1e-4 and got["sd"][0] < 1e-3
    assert got["sd"][2] >= np.sin(3 * x).std()
    fitted = krigo("fit", *call, out="m.json").summary["log_likelihood"]
    scored = krigo("fit", "obs.csv", "--model", "m.json").summary["log_likelihood"]
    assert fitted == pytest.approx(scored, abs=1e-3)


def test_twin_sites_do_not_hide_a_smooth_field():
    xy = np.vstack([XY, XY + 1e-11])
    obs = write_points("obs.csv", xy, v=np.sin(3 * xy).sum(1))
    got = krigo("predict", obs, "--value", "v", "--at", write_points("at.csv", AT))
    assert got.summary["kernel"].startswith(("matern52", "gaussian"))
    assert_allclose(got["mean"], np.sin(3 * AT).sum(1), atol=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2**18 - 1, 2**18, 2**18 + 1])
def test_a_table_of_targets_at_the_edge_of_one_batch_gives_each_row_once(count):
    obs = write_points("obs.csv", XY, v=np.arange(30))
    Path("at.csv").write_text("x,y\n" + "".join(f"{i},0\n" for i in range(count)))
    krigo("predict", obs, "--value", "v", *MODEL, "--at", "at.csv", out="many.csv")
    x = np.loadtxt("many.csv", delimiter=",", skiprows=1, usecols=0)
    assert np.array_equal(x, np.arange(count))
