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


def stations(count, depths):
    """Profiles with an offset each, and targets at the stations but at a new depth."""
    rng = np.random.default_rng(1)
    lon, lat, offset = (rng.uniform(0, 5, count).repeat(depths) for _ in range(3))
    depth = rng.uniform(0, 50, len(lon))
    v = np.sin(lon) + depth / 30 + offset / 2 + rng.normal(0, 0.3, len(lon))
    write_table("at.csv", lon=lon[::depths], lat=lat[::depths], depth=np.full(count, 25))
    return write_table("d.csv", lon=lon, lat=lat, depth=depth, v=v), "--value", "v"


def test_a_target_shares_its_stations_offset_on_the_sphere():
    kernel = "matern32(variance=2, length=[300, 20]) + nugget(variance=0.5, on=[lon, lat])"
    call = "predict", *stations(40, 6), "--coords", "lon,lat,depth", "--at", "at.csv"
    exact, vecchia = (
        krigo(*call, "--kernel", kernel, "--noise-sd", 0.3, "--engine", engine)
        for engine in ("exact", "vecchia")
    )
    assert_allclose(vecchia["mean"], exact["mean"], rtol=0, atol=0.02)


def test_a_stations_offset_is_told_from_the_noise_and_keeps_its_columns():
    data = stations(40, 6)
    kernel = "matern32 + nugget(on=[lon, lat])"
    run = krigo("fit", *data, "--coords", "lon,lat,depth", "--kernel", kernel, out="m.json")
    assert "nugget_and_noise_fitted" not in str(run.summary)
    assert "--gap" in krigo("validate", *data, "--model", "m.json").warnings
    options = "--coords", "lon,lat,depth", "--geometry", "plane", "--kernel", kernel
    krigo("fit", *data, *options, out="m.json")
    options = "--model", "m.json", "--coords", "depth,lon,lat", "--geometry", "plane"
    assert "model's order" in krigo("validate", *data, *options, code=2).message
    options = "--coords", "lon,lat,depth", "--kernel", "matern32 + nugget(on=space)"
    assert "would see all 3" in krigo("fit", *data, *options, code=2).message


def test_an_additive_kernel_fitted_from_neighbours_draws_a_warning():
    kernel = "exponential(length=300, on=[lon, lat]) + exponential(length=50, on=depth)"
    call = "fit", *stations(110, 10), "--coords", "lon,lat,depth", "--kernel", kernel
    assert "likelihood_inaccurate" in str(krigo(*call, "--engine", "vecchia", out="m.json").summary)


def test_a_class_is_named_by_its_column():
    call = "fit", MEUSE, "--value", "elev", "--covariates", "factor(ffreq)", *STATED
    names = [term["name"] for term in krigo(*call, out="m.json").summary["trend"]]
    assert names == ["constant", "ffreq=sometimes", "ffreq=rarely"]


def test_placement_takes_no_models_in_different_units():
    for name, crs in (("m.json", 28992), ("f.json", FEET)):
        summary = krigo("fit", MEUSE, "--value", "elev", *STATED, "--crs", crs, out=name).summary
    assert "foot" in summary["unit"]
    call = "place", "--model", "m.json", "--model", "f.json", "--candidates", MEUSE, "-k", 2
    assert "unit" in krigo(*call, code=2).message


def test_a_sensor_is_matched_under_either_spelling_of_its_longitude():
    lon, lat = np.random.default_rng(2).uniform([-100, 30], [-90, 40], (12, 2)).round(3).T
    call = "place", "--candidates", write_table("c.csv", lon=lon, lat=lat), *STATED, "-k", 2
    west, east = (
        krigo(*call, "--existing", write_table("e.csv", lon=lon[:4:2] + turn, lat=lat[:4:2]))
        for turn in (0, 360)
    )
    assert west.rows == east.rows
    assert "stand on 2 of the candidates" in east.stderr


def test_a_stationary_learned_model_lists_its_kernel():
    pilot = EXAMPLES / "pm10"
    call = "learn", pilot / "readings.csv", "--sites", pilot / "sites.csv", "--stationary"
    summary = krigo(*call, out="m.json").summary
    length = next(p for p in summary["parameters"] if p["name"].endswith(".length"))
    assert f"length={length['value']:.3f}"[:-1] in summary["kernel"]
