"""Figures hold the numbers that they are of, and the report is of the very fit."""

import html
import re
from pathlib import Path

import geopandas as gpd
import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from front_ends import program, scatter
from krigo import InvalidInputError, Kriging, place
from matplotlib import pyplot
from numpy.testing import assert_allclose
from shapely import box

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "matern32(variance=1, length=3)"
ZONES = gpd.GeoDataFrame({"name": ["<west>", "east"]}, geometry=[box(1, 1, 4, 8), box(5, 1, 9, 8)])


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def obs(field):
    X, y, _ = field
    return pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "$a_$": y})


@pytest.fixture
def fitted(obs):
    return Kriging(KERNEL, 0.1).fit(obs, "$a_$")


def test_a_map_shows_the_mean_beside_the_sd(fitted):
    points, axes = scatter(9), {"y": [1.0, 2, 3], "x": [4.0, 5]}
    cells = pd.DataFrame([(x, y) for y in axes["y"] for x in axes["x"]], columns=["x", "y"])
    for X, targets in (points, points), (ZONES, ZONES), (xr.Dataset(coords=axes), cells):
        figure = fitted.plot(X, above=0.5)
        figure.draw_without_rendering()
        expected = fitted.predict_all(targets, above=0.5)
        for panel, values in zip(
            figure.axes, (expected.mean, expected.sd, expected.above), strict=False
        ):
            assert_allclose(panel.collections[0].get_array().ravel(), values)
    mesh = fitted.plot().axes[1].collections[0]
    centre = mesh.get_coordinates()[63:65, 77:79].mean(axis=(0, 1))
    assert_allclose(mesh.get_array()[63, 77], fitted.predict([centre], return_std=True)[1])


def test_the_median_stands_in_for_means_that_explode(obs):
    wild, far = Kriging("matern32(variance=30, length=1)", 0.1, log=True), scatter(9) + 6
    wild.fit(obs[["x", "y"]], np.exp(obs["$a_$"]))
    with pytest.warns(UserWarning, match="median, which pictures show"):
        panel = wild.plot(far).axes[0]
    assert panel.get_title("left") == "median"
    assert_allclose(panel.collections[0].get_array(), wild.predict_all(far).median)
    grid = xr.Dataset(coords={"x": [6.0, 7, 8], "y": [9.0, 7]})
    with pytest.warns(UserWarning, match="median, which pictures show"):
        panel = wild.plot(grid).axes[0]
        corner = wild.predict_all({"x": [8.0], "y": [9.0]}).median
    assert panel.get_title("left") == "median"
    assert_allclose(panel.collections[0].get_array()[0, 2], corner)


def test_a_map_refuses_a_grid_without_two_axes(obs):
    line = Kriging(KERNEL, 0.1).fit(obs[["x"]], obs["$a_$"])
    plane = Kriging(KERNEL, 0.1).fit(obs[["x", "y"]], obs["$a_$"])
    for fitted, coords in (line, {"x": [1.0, 2]}), (plane, {"x": [1.0, 2], "y": [1.0]}):
        with pytest.raises(InvalidInputError, match="two axes of place"):
            fitted.plot(xr.Dataset(coords=coords))


def test_a_series_is_a_curve_and_a_record_needs_its_time(obs):
    obs["day"] = pd.date_range("2024", periods=60)
    series = Kriging(KERNEL, 0.1, coords=["day"], time="day").fit(obs, "$a_$")
    days, mean = series.plot().axes[0].lines[0].get_data()
    assert_allclose(mean, series.predict({"day": days}), atol=1e-8)
    record = Kriging("matern32(variance=1, length=3, time_length=9)", 0.1, time="day").fit(
        obs, "$a_$"
    )
    with pytest.raises(InvalidInputError, match="time="):
        record.plot()
    assert len(record.plot(time="2024-01-20").axes) == 4
    assert len(record.variogram().plot().axes) == 2


def test_the_variogram_and_the_validation(obs, fitted):
    found = fitted.variogram(directions=2)
    points = found.plot().axes[0].collections[0].get_offsets()
    assert_allclose(points, np.c_[found.distance, found.semivariance][np.isnan(found.azimuth)])
    left_out = fitted.validate()
    figure = left_out.plot()
    assert_allclose(figure.axes[0].collections[0].get_offsets(), np.c_[left_out.mean, obs["$a_$"]])
    levels, held = figure.axes[1].lines[0].get_data()
    errors = abs(left_out.observed - left_out.mean) / left_out.sd_obs
    assert_allclose(held[levels == 50], 100 * np.mean(errors < 0.67449), rtol=1e-6)
    presence = Kriging(KERNEL, 0, family="binomial").fit(obs[["x", "y"]], obs["$a_$"] > 0)
    assert "Brier" in presence.validate(folds=3).plot().axes[0].get_title("left")


def test_counts_are_drawn_as_rates_beside_their_predictions(obs):
    counts, hours = np.round(obs.x * np.exp(obs["$a_$"])), obs.x + 1
    rates = Kriging(KERNEL, 0, family="poisson").fit(obs[["x", "y"]], counts, exposure=hours)
    points = rates.validate(folds=2).plot().axes[0].collections[0].get_offsets()
    assert_allclose(points[:, 1], counts / hours)


def test_a_design_shows_its_sensors_and_their_gains(obs, fitted):
    sites = scatter(12)
    added = place(sites, 3, model=fitted, existing=obs)
    dropped = place(sites, drop=2, model=fitted, existing=obs[:9])
    unsure = place(sites, 2, model=fitted, above=0.5)
    for design, rows, shown in (
        (added, sites, added.sd_after),
        (dropped, obs, dropped.sd_after),
        (unsure, sites, unsure.above),
    ):
        panel, bars = design.plot().axes[:2]
        assert_allclose(panel.collections[0].get_array(), shown)
        assert_allclose(panel.collections[-1].get_offsets(), rows[["x", "y"]].iloc[design.sites])
        heights = np.array([bar.get_height() for bar in bars.patches])
        assert_allclose(-heights if design is dropped else heights, design.gains)
    assert len(place(k=1, covariance=np.eye(3) + 1, noise_sd=0.1).plot().axes) == 1


def text(path):
    page = re.sub(r"<(svg|style).*?</\1>|<[^>]*>", " ", Path(path).read_text(), flags=re.S)
    return " ".join(html.unescape(page).split())


def test_the_report_has_the_fits_numbers_and_warnings(obs):
    obs.loc[9, "$a_$"] += 8
    obs.loc[2, "$a_$"] = -9999
    fitted = Kriging("gaussian", missing=-9999).fit(obs[:55], "$a_$").update(obs[55:], "$a_$")
    fitted.report("page.html", title="--help <b>", above=1)
    page = text("page.html")
    assert {finding.name for finding in fitted.audit_.warnings} >= {"input", "outliers"}
    for finding in fitted.audit_.warnings:
        assert all(said.message in page for said in finding.statements if said.status == "warn")
    assert "krigo.Kriging(kernel='gaussian', missing=-9999)" in page and ".csv" not in page
    assert "--help <b>" in page and "<b></" not in Path("page.html").read_text()
    assert f"{fitted.validate().scores.rmse:.2f}" in page
    assert f"{fitted.parameters_['gaussian.length']:.1f}" in page


@pytest.mark.parametrize("kind", ["arrays", "zones", "counts", "record", "several", "intervals"])
def test_every_model_has_a_report(obs, kind):
    obs = obs[:25].rename(columns={"$a_$": "v"})
    X, v, targets = obs[["x", "y"]], obs.v, scatter(5)
    options, given = {"kernel": KERNEL, "noise_sd": 0.1}, {}
    if kind == "arrays":
        X, options, given = X.to_numpy(), {"kernel": KERNEL}, {"noise_cov": 0.01 * np.eye(25)}
    elif kind == "zones":
        targets, given = ZONES, {"censored": v < -1}
    elif kind == "counts":
        X, v, targets = X.assign(soil=obs.index % 2), np.exp(v + 1).round(), None
        options |= {"family": "poisson", "covariates": ["factor(soil)"], "exposure": obs.x + 1}
    elif kind == "record":
        X, targets = X.assign(t=pd.date_range("2024", periods=25, freq="5h")), None
        options |= {"kernel": "matern32(variance=1, length=3, time_length=2)", "time": "t"}
    elif kind == "several":
        v = pd.DataFrame({"y": v, "b, c": -v.where(v < 1)})
        options["kernel"] = "matern32(variance=[[1, -0.8], [-0.8, 1]], length=3)"
    else:
        v, given = None, {"interval": (np.floor(v).where(v > -1), np.ceil(v))}
    fitted = Kriging(**options).fit(X, v, **given)
    fitted.report("page.html", targets)
    scores = fitted.validate(folds=10 if kind == "several" else None).scores
    rmse = scores.get("y", scores)["rmse"]
    shown = [float(number) for number in re.findall(r"\d+\.\d+", text("page.html"))]
    assert np.isclose(shown, rmse, rtol=0.03).any()
    assert ("<west>" in text("page.html")) == (kind == "zones")


def test_a_summary_carries_the_warnings_of_a_fit_on_the_command_line(obs):
    obs.loc[9, "$a_$"] += 8
    program("fit", "obs.csv", "--value", "$a_$", "--kernel", "gaussian", out="m.json", obs=obs)
    Path("s.json").rename("fit.json")
    call = "predict", "obs.csv", "--model", "m.json", "--at", "obs.csv"

    def warned(*words):
        return {c["name"] for c in program(*call, *words)[1]["checks"] if c["status"] == "warn"}

    assert "outliers" in warned("--fit-summary", "fit.json") - warned()
    assert "no summary" in program(*call, "--fit-summary", "m.json", code=2)[1]["message"]
