"""krigo place under a trend that is still to be estimated: it promises what predict then gives."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from scipy.spatial.distance import cdist

STATED = ["--kernel", "exponential(variance=1, length=0.3)", "--noise-sd", 0.1]


def sites(name, count, seed, **more):
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, count))
    soil = np.array(["clay", "sand", "peat"])[np.arange(count) % 3]
    columns = {"x": x, "y": y, "lon": 40 * x, "lat": 30 + 40 * y, "soil": soil}
    return write_table(name, **columns, height=1e4 + rng.normal(size=count), v=x, **more)


def promise_is_kept(run, model, targets, existing=None):
    rows = run.rows + (rows_of(existing) if existing else [])
    names = ["x", "y", "lon", "lat", "soil", "height", "v"]
    write_table("built.csv", **{name: [row[name] for row in rows] for name in names})
    sd = krigo("predict", "built.csv", "--value", "v", "--at", targets, *model)["sd"]
    assert run.summary["mean_sd"] == pytest.approx(np.sqrt(np.mean(sd**2)), rel=1e-9)


def rows_of(path):
    header, *lines = (line.split(",") for line in Path(path).read_text().splitlines())
    return [dict(zip(header, line, strict=True)) for line in lines]


@pytest.mark.parametrize("criterion", ["mi", "variance"])
@pytest.mark.parametrize("existing", [0, 2, 9])
@pytest.mark.parametrize(
    "trend",
    [
        ["--mean", "constant", *STATED],
        ["--mean", "linear", "--covariates", "height,soil", *STATED],
        ["--mean", "linear", "--coords", "lon,lat", "--noise-sd", 0.1]
        + ["--kernel", "matern32(variance=1, length=900)"],
    ],
    ids=["constant", "covariates", "sphere"],
)
def test_the_mean_sd_is_that_of_predict(trend, existing, criterion):
    old = sites("e.csv", existing, 1) if existing else None
    run = krigo(
        *["place", "-k", 10, "--candidates", sites("c.csv", 40, 0), "--criterion", criterion],
        *["--targets", sites("t.csv", 30, 2), *(["--existing", old] if old else []), *trend],
        *["--search", "greedy"],
    )
    promise_is_kept(run, trend, "t.csv", old)


def test_a_target_sd_is_met_under_a_saved_model():
    model = ["--kernel", "matern32(variance=0.02, length=0.3)", "--noise-sd", 0.05]
    krigo("fit", sites("c.csv", 30, 0), "--value", "v", *model, "--mean", "linear", out="m.json")
    call = ["--target-sd", 0.12, "--candidates", "c.csv", "--targets", sites("t.csv", 50, 1)]
    run = krigo("place", *call, "--model", "m.json", "--report", "r.html")
    promise_is_kept(run, ["--model", "m.json"], "t.csv")
    assert run.summary["mean_sd"] <= 0.12 and run.summary["mean_sd_before"] is None
    assert np.isnan(run["mean_sd"][:2]).all() and np.isfinite(run["mean_sd"][2:]).all()
    assert len(krigo("place", *call, *model).rows) < len(run.rows)
    assert not run.warnings and "<td>∞" in Path("r.html").read_text()


def test_the_bound_and_the_search_hold_beyond_trying_every_design():
    xy = np.random.default_rng(3).random((30, 2))
    k, f = np.exp(-cdist(xy, xy) / 0.3), np.c_[np.ones(30), xy]
    whole = np.block([[k + 0.01 * np.eye(30), f], [f.T, np.zeros((3, 3))]])
    cross = np.r_[k, f.T]
    designs = np.array([[*design, 30, 31, 32] for design in combinations(range(30), 5)])
    picks = designs[:, :, None], designs[:, None, :]
    removed = np.einsum("dii->d", np.linalg.solve(whole[picks], (cross @ cross.T)[picks])) / 30
    call = ["-k", 5, "--criterion", "variance", *STATED, "--mean", "linear"]
    summary = krigo("place", "--candidates", write_points("c.csv", xy), *call).summary
    assert not summary["optimal"] and summary["value"] == pytest.approx(1 - removed.max())
    assert 0.3 * summary["value"] < summary["bound"] <= summary["value"]


def test_too_few_sensors_for_the_trend():
    call = ["place", "--candidates", sites("c.csv", 20, 0), *STATED, "--mean", "linear", "-k"]
    assert "3 unknown terms" in krigo(*call, 2, "--criterion", "variance", code=2).message
    run = krigo(*call, 2, out="sites.png")
    assert run.summary["mean_sd"] is None and "undetermined" in run.warnings
    assert "no map" in krigo(*call, 4, "--criterion", "variance", "--failure", 0.3).warnings
    assert not krigo(*call, 9, "--failure", 0.1, "--search", "greedy").warnings


def test_a_shortlist_keeps_a_rare_level():
    xy = np.random.default_rng(0).random((6400, 2))
    soil = np.where(np.arange(6400) == 4321, "peat", "clay")
    run = krigo(
        *["place", "-k", 3, "--candidates", write_points("c.csv", xy, soil=soil), *STATED],
        *["--covariates", "soil", "--criterion", "variance", "--search", "greedy"],
    )
    assert "The search used" in run.stderr and "4322" in run.summary["sites"]


def test_models_with_different_covariates_are_averaged():
    for name in ["height", "soil"]:
        fit = ["fit", sites("c.csv", 12, 0), "--value", "v", *STATED, "--covariates", name]
        krigo(*fit, out=f"{name}.json")
    call = ["place", "--candidates", "c.csv", "--criterion", "variance"]
    both = krigo(*call, "-k", 4, "--model", "height.json", "--model", "soil.json", out="four.csv")
    each = [
        krigo(*call, "--evaluate", "four.csv", "--model", name).summary["value"]
        for name in ["height.json", "soil.json"]
    ]
    assert both.summary["model_values"] == pytest.approx(each)


def test_a_site_needs_its_covariates():
    call = ["place", "-k", 3, *STATED, "--covariates", "height", "--candidates"]
    xy = np.random.default_rng(0).random((6, 2))
    bare = write_points("bare.csv", xy)
    assert "--known-mean" in krigo(*call, bare, code=2).message
    krigo(*call, bare, "--known-mean")
    holed = write_points("c.csv", xy, height=[1, "", 5, 2, 8, 3], price=[1, 0, 1, 1, 1, 9])
    run = krigo(*call[:1], *call[3:], holed, "--cost", "price", "--budget", 4)
    assert "line 3" in run.warnings
    assert all(row["price"] == "1" for row in run.rows)
    assert run["x"] == pytest.approx(xy[[int(site) - 1 for site in run.summary["sites"]], 0])


def test_a_region_takes_its_covariates_from_rasters():
    square = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]}
    crs = {"type": "name", "properties": {"name": "EPSG:28992"}}
    feature = {"type": "Feature", "properties": {}, "geometry": square}
    layer = {"type": "FeatureCollection", "crs": crs, "features": [feature]}
    Path("area.geojson").write_text(json.dumps(layer))
    header = "ncols 4\nnrows 4\nxllcorner 0\nyllcorner 0\ncellsize 0.25"
    np.savetxt("height.asc", np.arange(16).reshape(4, 4) ** 2, "%d", header=header, comments="")
    call = ["place", "-k", 4, "--region", "area.geojson", "--cell", 0.25, *STATED, "--covariates"]
    assert "FILE.tif" in krigo(*call, "height", code=2).message
    run = krigo(*call, "height.asc", "--criterion", "variance")
    sd = krigo(
        *["predict", write_points("built.csv", np.c_[run["x"], run["y"]], v=range(4))],
        *["--value", "v", "--like", "height.asc", *STATED, "--covariates", "height.asc"],
    )["sd"]
    assert run.summary["value"] == pytest.approx(np.mean(sd**2), rel=1e-9)
