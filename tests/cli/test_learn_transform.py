"""learn --transform: the model of the transformed record, and its use in other commands."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from numpy.testing import assert_allclose

RNG = np.random.default_rng(2)
XY = RNG.random((8, 2))
IDS = [f"s{j}" for j in range(8)]
TRUTH = 0.3 * np.exp(-np.linalg.norm(XY[:, None] - XY, axis=2) / 0.5) + 0.01 * np.eye(8)
Z = RNG.multivariate_normal(3 + XY[:, 0], TRUTH, 150, method="cholesky")
Z[5, 2] = np.nan


def learn(readings, *options, out="m.json", code=0):
    columns = dict(zip(IDS, readings.T, strict=True))
    files = [write_table("pilot.csv", time=range(150), **columns), "--sites"]
    files.append(write_points("sites.csv", XY, id=IDS))
    return krigo("learn", *files, "--stationary", "--threads", 1, *options, out=out, code=code)


def fill_gaps(model):
    record = ["pilot.csv", "--sites", "sites.csv", "--by", "time", "--gaps", "--threads", 1]
    return krigo("predict", *record, "--model", model)


@pytest.mark.parametrize(("name", "back"), [("log", np.exp), ("sqrt", np.square)])
def test_the_model_is_that_of_the_transformed_record(name, back):
    learn(Z, out="plain.json")
    plain = fill_gaps("plain.json")
    assert learn(back(Z), "--transform", name).summary["transform"] == name
    gap = fill_gaps("m.json")
    ends = plain["mean"] + np.array([-1.959964, 0, 1.959964]) * plain["sd"]
    assert_allclose(np.r_[gap["lower"], gap["median"], gap["upper"]], back(ends), rtol=1e-4)

    def doubt(model, values, limit):
        day = write_points("day.csv", XY[:4], v=values)
        files = ["--existing", day, "--value", "v", "--candidates", "sites.csv"]
        return krigo("place", "-k", 2, "--above", limit, *files, "--model", model)["value"]

    want = doubt("plain.json", Z[0, :4], 3.5)
    assert_allclose(doubt("m.json", back(Z[0, :4]), back(3.5)), want, rtol=1e-3)


def test_boxcox_finds_the_power_and_the_file_must_hold_it():
    learn(Z**2, "--transform", "boxcox")
    model = json.loads(Path("m.json").read_text())
    assert model["boxcox"]["power"] == pytest.approx(0.5, abs=0.2)
    median = fill_gaps("m.json")["median"]
    learn(Z**2, "--transform", "sqrt")
    assert_allclose(median, fill_gaps("m.json")["median"], rtol=0.02)
    del model["boxcox"]
    Path("m.json").write_text(json.dumps(model))
    assert "boxcox" in krigo("covariance", "--model", "m.json", "--at", "sites.csv", code=2).message


def test_a_reading_without_a_logarithm_is_named():
    readings = Z.copy()
    readings[7, 3] = 0
    said = learn(readings, "--transform", "log", code=2).message
    assert "s3 reads 0 at time 7" in said
    assert "sqrt" in said
