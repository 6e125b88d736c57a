"""The Hilbert-space engine from the command line, against the exact one."""

import numpy as np
import pytest
from conftest import krigo, write_table
from fields import rms


def readings(dimensions):
    rng = np.random.default_rng(dimensions)
    x, at = rng.random((700, dimensions)), rng.uniform(-0.1, 1.1, (200, dimensions))
    values = np.sin(5 * x.sum(axis=1)) + np.cos(3 * x[:, 0]) + 0.2 * rng.standard_normal(700)
    names = "xyz"[:dimensions]
    write_table("at.csv", **dict(zip(names, at.T, strict=True)))
    table = write_table("obs.csv", **dict(zip(names, x.T, strict=True)), v=values)
    return [table, "--value", "v", "--coords", ",".join(names)]


@pytest.mark.parametrize(
    "dimensions, kernel",
    [
        (1, "matern32(variance=1, length=0.1)"),
        (2, "matern52(variance=1, length=0.4)"),
        (3, "gaussian(variance=1, length=0.4)"),
    ],
)
def test_the_stated_distance_is_the_true_one(dimensions, kernel):
    call = [*readings(dimensions), "--at", "at.csv", "--kernel", kernel, "--noise-sd", 0.2]
    exact, run = (krigo("predict", *call, "--engine", engine) for engine in ["exact", "hilbert"])
    for column in ["mean", "sd"]:
        distance = rms(run[column] - exact[column])
        assert distance < 0.1 * rms(exact["sd"])
        assert distance / 2 < run.summary["approximation"][column] < 2 * distance


def test_a_fitted_rotation_is_as_likely_as_the_exact_engines():
    call = ["fit", *readings(2), "--kernel"]
    exact, run = (
        krigo(*call, "gaussian(ratio=fit, azimuth=fit)", "--engine", engine, out="m.json").summary
        for engine in ["exact", "hilbert"]
    )
    stated = [run["kernel"], "--noise-sd", run["noise_sd"], "--engine", "exact"]
    rescored = krigo(*call, *stated, out="m.json").summary
    assert run["engine"] == "hilbert"
    assert rescored["log_likelihood"] > exact["log_likelihood"] - 0.2


def test_a_likelihood_beyond_the_limit_of_waves_is_refused():
    call = [*readings(3), "--kernel", "matern32(variance=1, length=0.02)", "--noise-sd", 0.01]
    assert "vecchia" in krigo("fit", *call, "--engine", "hilbert", out="m.json", code=4).message


@pytest.mark.parametrize("apart, code", [(200, 0), (1e7, 4)])
def test_distant_clusters_are_seen_or_refused(apart, code):
    x = np.r_[np.linspace(0, 1, 50), apart + np.linspace(0, 1, 50)]
    call = ["predict", write_table("obs.csv", x=x, v=np.sin(2 * x)), "--value", "v"]
    call += ["--coords", "x", "--at", write_table("at.csv", x=x[::7]), "--noise-sd", 0.3]
    call += ["--kernel", "gaussian(variance=1, length=1)", "--engine"]
    exact, run = krigo(*call, "exact"), krigo(*call, "hilbert", code=code)
    if code == 0:
        assert rms(run["mean"] - exact["mean"]) < 0.1 * rms(exact["sd"])
