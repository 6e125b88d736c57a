"""Contours as GIS lines, against the grid that they come from."""

import json
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from scipy.interpolate import RegularGridInterpolator

XY = np.random.default_rng(5).random((30, 2)) * 100
V = np.sin(XY[:, 0] / 20) + XY[:, 1] / 50
GRID = ["--bounds", "0,0,100,100", "--cell", 2.5]


def job(size=1.0, offset=0.0):
    obs = write_points("obs.csv", XY, v=offset + size * V)
    kernel = f"matern52(variance={size**2}, length=40)"
    return ["predict", obs, "--value", "v", "--kernel", kernel, "--noise-sd", size / 10]


def lines_of(name):
    """Each line's attributes and points."""
    if name.endswith(".gpkg"):
        call = ["ogr2ogr", "-f", "GeoJSON", "/vsistdout/", name, "contours"]
        text = subprocess.check_output(call, text=True)
    else:
        text = Path(name).read_text()
    for feature in json.loads(text)["features"]:
        kind, parts = feature["geometry"]["type"], feature["geometry"]["coordinates"]
        for points in [parts] if kind == "LineString" else parts:
            yield feature["properties"], np.array(points)


@pytest.mark.parametrize(
    "size, offset, option, levels",
    [
        (1, 0, ["--contour-step", 0.3], None),
        (1e-9, 0, ["--contours", "1e-9,0,7"], {0, 1e-9}),
        (1, 1e10, ["--contour-step", 0.5], None),
    ],
)
def test_lines_cross_every_side_of_a_cell_that_they_should(size, offset, option, levels):
    """Tiny and huge values too, on which GDAL's own tolerance and counter would fail."""
    cells = krigo(*job(size, offset), *GRID)
    mean = cells["mean"].reshape(40, 40)[::-1]
    if not levels:
        steps = range(int(np.ceil(mean.min() / option[1])), int(mean.max() // option[1]) + 1)
        levels = {round(k * option[1], 1) for k in steps}
    krigo(*job(size, offset), *GRID, *option, out="lines.gpkg")
    lines = list(lines_of("lines.gpkg"))
    assert {line["level"] for line, _ in lines} == levels
    centres = 1.25 + 2.5 * np.arange(40)
    surface = RegularGridInterpolator((centres, centres), mean - offset)
    for level in levels:
        points = np.unique(np.concatenate([p for f, p in lines if f["level"] == level]), axis=0)
        inside = points[(abs(points - 50) <= 48.75).all(axis=1)]
        assert surface(inside[:, ::-1]) == pytest.approx(level - offset, abs=1e-5 * size)
        above = mean > level
        assert len(inside) == sum(np.diff(above, axis=axis).sum() for axis in (0, 1))


def test_lines_stop_at_a_mask_and_join_across_bands():
    rings = [[[0, 0], [100, 0], [100, 100], [0, 100]], [[40, 0.5], [60, 0.5], [60, 99], [40, 99]]]
    polygon = {"type": "Polygon", "coordinates": [[*ring, ring[0]] for ring in rings]}
    obs = write_points("obs.csv", XY + 1000, v=XY[:, 0] / 10 + XY[:, 1])
    polygon["coordinates"] = (np.array(polygon["coordinates"]) + 1000).tolist()
    Path("mask.geojson").write_text(json.dumps(polygon))
    model = ["--kernel", "matern52(variance=1e-6, length=9)", "--noise-sd", 1, "--mean", "linear"]
    grid = ["--grid", "100x1500", "--mask", "mask.geojson", "--contours", 55]
    krigo("predict", obs, "--value", "v", *model, *grid, out="lines.gpkg")
    ends = sorted(sorted(points[[0, -1], 0] - 1000) for _, points in lines_of("lines.gpkg"))
    assert np.array(ends) == pytest.approx(np.array([[0, 40], [60, 100]]), abs=0.51)


def test_a_stack_names_each_slice_and_geojson_is_cut_at_the_180th_meridian():
    days = ["2024-05-01", "2024-05-02"]
    obs = write_table(
        "obs.csv", lon=[180] * 4, lat=[-3, 3] * 2, level=np.repeat(days, 2), v=[-3, 3, -1, 5]
    )
    model = ["--value", "v", "--kernel", "gaussian(variance=25, length=2000)", "--noise-sd", 0.01]
    grid = ["--bounds", "178,-3,183,3", "--cell", 0.5, "--contours", 0]
    krigo("predict", obs, *model, "--by", "level", *grid, out="lines.geojson")
    lines = list(lines_of("lines.geojson"))
    for day, latitude in zip(days, (0, -2), strict=True):
        parts = [points for fields, points in lines if fields == {"level": 0, "level_input": day}]
        assert sorted((p[:, 0].min(), p[:, 0].max()) for p in parts) == [(-180, -177), (178, 180)]
        assert np.concatenate(parts)[:, 1] == pytest.approx(latitude, abs=0.1)


@pytest.mark.parametrize("option", ["--contours", "--breaks"])
def test_a_thousands_comma_is_refused(option):
    assert "'000'" in krigo(*job(), *GRID, option, "200,1,000", out="a.png", code=2).message


def test_a_level_that_is_never_reached_leaves_an_empty_layer():
    run = krigo(*job(), *GRID, "--crs", "EPSG:28992", "--contours", 99, out="lines.gpkg")
    assert "0 lines of mean, which runs from" in run.stderr
    assert "contours_empty" in run.warned
    assert sqlite3.connect("lines.gpkg").execute("select count(*) from contours").fetchone() == (0,)


@pytest.mark.parametrize(
    "options, out, words",
    [
        ([*GRID, "--contour-step", 1e-3], "a.gpkg", "limit of 1000 levels"),
        ([*GRID, "--contour-step", 1e-300], "a.gpkg", "limit of 1000 levels"),
        ([*GRID, "--contour-step", 0.01], "a.png", "limit of 100 levels"),
        ([*GRID, "--contour-step", 1, "--contours", 1], "a.gpkg", "cannot go together"),
        ([*GRID, "--contours", "1,high"], "a.gpkg", "not 'high'"),
        ([*GRID, "--contours", 1], "a.tif", "--contours has no effect"),
        (["--at", "obs.csv", "--contours", 1], "a.gpkg", "--contours needs a grid"),
    ],
)
def test_refusals(options, out, words):
    assert words in krigo(*job(), *options, out=out, code=2).message
    assert not Path(out).exists()
