"""Jobs that are odd but sound get their answer."""

from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

XY = np.random.default_rng(0).random((30, 2))


@pytest.mark.parametrize(
    "value, options", [(0, []), (7.3, ["--kernel", "matern32"]), (7.3, ["--transform", "log"])]
)
def test_gauges_that_all_read_the_same_give_a_flat_map(value, options):
    obs = write_points("obs.csv", XY, v=[value] * 30)
    call = ["predict", obs, "--value", "v", "--grid", "4x3", *options]
    run = krigo(*call, "--above", 1, "--report", "report.html")
    assert list(run["mean"]) == [value] * 12
    assert np.isnan([run["sd"], run["sd_obs"], run["above"]]).all()
    assert "sd is left empty" in run.warnings
    assert "nan" not in Path("report.html").read_text().lower().split()
    assert "nothing to cross-validate" in Path("report.html").read_text()
    krigo(*call, out="map.png")


@pytest.mark.parametrize("command", [["fit"], ["validate"], ["simulate", "--grid", "2x2"]])
def test_what_needs_their_spread_is_refused(command):
    obs = write_points("obs.csv", XY, v=[0] * 30)
    assert "all the same" in krigo(*command, obs, "--value", "v", code=2).message


def test_a_target_whose_lognormal_mean_overflows_spoils_no_other():
    obs = write_points("obs.csv", XY, v=np.exp(np.sin(5 * XY[:, 0])))
    call = ["predict", obs, "--value", "v", "--transform", "log", "--mean", "linear", "--at"]
    near = krigo(*call, write_points("at.csv", [[0.5, 0.5]]))
    both = krigo(*call, write_points("at.csv", [[0.5, 0.5], [1e4, 1e4]]))
    assert both["mean"][0] == pytest.approx(near["mean"][0]) and np.isnan(both["mean"][1])
    assert "left empty" in both.warnings and "left empty" not in near.warnings


def test_readings_far_rougher_than_a_learned_model():
    rng = np.random.default_rng(0)
    values, vectors = np.linalg.eigh(np.exp(-2 * cdist(XY, XY) ** 2))
    pilot = vectors * np.sqrt(values.clip(0)) @ rng.standard_normal((30, 200))
    ids = [f"s{i}" for i in range(30)]
    write_table("pilot.csv", time=range(200), **dict(zip(ids, pilot, strict=True)))
    sites = write_points("sites.csv", XY, id=ids)
    noise_sd = krigo("learn", "pilot.csv", "--sites", sites, out="m.json").summary["noise_sd"]
    places, v = np.r_[XY, rng.random((25, 2))], rng.standard_normal(50)
    at = write_points("at.csv", places[50:])

    def mean_from(values):
        obs = write_points("obs.csv", places[:50], v=values)
        return krigo("predict", obs, "--value", "v", "--model", "m.json", "--at", at)

    run = mean_from(v)
    assert "extended precision" in str(run.summary["checks"]) and "unlikely" in run.warnings
    krigo("covariance", "--model", "m.json", "--at", write_points("all.csv", places), out="k.npy")
    k = np.load("k.npy")
    want = k[50:, :50] @ np.linalg.solve(k[:50, :50] + noise_sd**2 * np.eye(50), v)
    assert_allclose(run["mean"] - mean_from(0 * v)["mean"], want, atol=1e-5)
