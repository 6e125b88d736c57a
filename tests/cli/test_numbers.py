"""Parameters and the trend as numbers, further axes, and what a model file remembers."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, krigo, write_table
from numpy.testing import assert_allclose

MEUSE = EXAMPLES / "meuse.csv"
STATED = ["--kernel", "exponential(variance=1, length=300)", "--noise-sd", 0.3]
FEET = "+proj=utm +zone=31 +datum=WGS84 +units=us-ft"


@pytest.mark.parametrize(
    "call",
    [
        ["fit", MEUSE],
        ["predict", MEUSE, "--at", MEUSE],
        ["simulate", MEUSE, "--at", MEUSE],
        ["validate", MEUSE, "--folds", 3],
        ["validate", MEUSE, "--test", MEUSE],
        ["variogram", MEUSE],
        ["place", "--candidates", MEUSE, "-k", 3, "--search", "greedy"],
    ],
    ids=lambda call: call[0],
)
def test_every_command_with_readings_gives_the_trend_of_them_all(call):
    table = np.genfromtxt(MEUSE, delimiter=",", names=True, usecols=("x", "y", "dist", "elev"))
    distances = np.hypot(*(table[axis][:, None] - table[axis] for axis in "xy"))
    f = np.c_[np.ones(len(table)), table["dist"]]
    weighted = np.linalg.solve(np.exp(-distances / 300) + 0.09 * np.eye(len(table)), f)
    covariance = np.linalg.inv(f.T @ weighted)
    summary = krigo(*call, "--value", "elev", "--covariates", "dist", *STATED).summary
    names, values, sds = zip(*(term.values() for term in summary["trend"]), strict=True)
    assert names == ("constant", "dist")
    assert_allclose(values, covariance @ weighted.T @ table["elev"], rtol=1e-9)
    assert_allclose(sds, np.sqrt(covariance.diagonal()), rtol=1e-9)
    assert (summary["transform"], summary["family"]) == ("none", "gaussian")
    length = {"name": "exponential.length", "value": 300, "lower": None, "upper": None}
    assert length in summary["parameters"]


def test_people_see_the_digits_that_mean_something():
    options = ["--value", "zinc", "--transform", "log", "--kernel", "matern32", "--mean", "linear"]
    run = krigo("fit", MEUSE, *options, "--report", "r.html", out="m.json")
    page = re.sub("<[^>]*>", " ", Path("r.html").read_text())
    for text in (run.stderr, page):
        for p in run.summary["parameters"]:
            shown = re.search(p["name"] + r" +(\S+) +\(?(\S+) to ([^\s)]+)", text).groups()
            slack = 0.06 * (p["upper"] - p["lower"])
            assert_allclose(np.array(shown, float), list(p.values())[1:], rtol=0, atol=slack)
            assert max(map(len, shown)) <= 6
        for term in run.summary["trend"]:
            shown = re.search(f" {term['name']} +(-?\\d\\S*) +(?:± )?(\\S+)", text).groups()
            want = term["value"], term["sd"]
            assert_allclose(np.array(shown, float), want, rtol=0, atol=0.05 * term["sd"])


def test_a_saved_model_keeps_its_limits_and_axes_under_other_names():
    rng = np.random.default_rng(0)
    lon, lat, depth = rng.uniform([170, 60, 0], [190, 70, 500], (80, 3)).T
    v = np.sin(lon / 4) + depth / 200 + rng.normal(0, 0.1, 80)
    first = write_table("a.csv", depth=depth, lat=lat, lon=lon, v=v)
    other = write_table("b.csv", longitude=lon, latitude=lat, z=depth, v=v)
    kernel = "matern32(on=[lon,lat]) + exponential(length=400, on=[depth])"
    options = ["--value", "v", "--coords", "depth,lat,lon", "--kernel", kernel]
    fitted = krigo("fit", first, *options, "--report", "r.html", out="m.json").summary
    want = krigo("validate", first, "--model", "m.json")
    got = krigo("validate", other, "--model", "m.json", "--coords", "longitude,latitude,z")
    assert list(got["mean"]) == list(want["mean"])
    assert "on=[z]" in got.summary["kernel"]
    assert got.summary["parameters"] == fitted["parameters"]
    assert fitted["parameters"][0]["lower"] > 0


def test_a_model_is_not_applied_in_another_unit():
    krigo("fit", MEUSE, "--value", "elev", *STATED, "--crs", 28992, out="m.json")
    for call in (["validate", MEUSE], ["covariance", "--at", MEUSE]):
        message = krigo(*call, "--model", "m.json", "--crs", FEET, code=2).message
        assert '"metre"' in message and "foot" in message
    krigo("validate", MEUSE, "--model", "m.json", "--crs", 32631)
    krigo("validate", MEUSE, "--model", "m.json")

    # Here only a file that is read after the model names the system.
    place = ["--value", "elev", *STATED, "--grid", "3x3", "--crs", FEET]
    krigo("predict", MEUSE, *place, out="feet.gpkg")
    later = ["--model", "m.json", "--at", "feet.gpkg"]
    assert "foot" in krigo("predict", MEUSE, *later, code=2).message


def test_a_learned_model_records_its_unit():
    rng = np.random.default_rng(1)
    sites = write_table(
        "s.csv", id=list("abcde"), x=rng.uniform(0, 9e3, 5), y=rng.uniform(0, 9e3, 5)
    )
    values = rng.normal(size=(5, 40)) + rng.normal(size=40)
    pilot = write_table("p.csv", time=range(40), **dict(zip("abcde", values, strict=True)))
    krigo("learn", pilot, "--sites", sites, "--crs", FEET, out="m.json")
    deep = write_table("d.csv", id=list("abcde"), lon=range(5), lat=range(5), z=range(5))
    assert (
        "alone" in krigo("learn", pilot, "--sites", deep, "--coords", "lon,lat,z", code=2).message
    )
    place = ["place", "--candidates", sites, "--model", "m.json", "-k", 2, "--crs"]
    krigo(*place, FEET)
    assert "foot" in krigo(*place, 32631, code=2).message


def test_swapped_targets_are_refused_beside_a_depth():
    lon, lat, z = np.random.default_rng(2).uniform([5, 50, 0], [9, 54, 100], (20, 3)).T
    obs = write_table("obs.csv", lon=lon, lat=lat, z=z, v=z)
    swapped = write_table("at.csv", lon=lat, lat=lon, z=z)
    call = ["predict", obs, "--value", "v", "--coords", "lon,lat,z", "--at", swapped]
    assert "swapped" in krigo(*call, code=2).message
