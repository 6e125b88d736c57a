"""Zones, blocks under any model, their draws and cutoffs, against long sampling."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import norm

RNG = np.random.default_rng(3)
XY = RNG.random((30, 2))
V = np.sin(5 * XY[:, 0]) + XY[:, 1] + 0.2 * RNG.standard_normal(30)
KERNEL = "matern32(variance=1, length=0.3)"
STATED = ["--value", "v", "--kernel", KERNEL, "--noise-sd", 0.2, "--mean", 0]
FINE = (np.mgrid[0:30, 0:30].reshape(2, -1).T + 0.5) / 30


def matern32(a, b):
    s = np.sqrt(3) * cdist(a, b) / 0.3
    return (1 + s) * np.exp(-s)


def posterior(at, noise=0.04):
    cross = matern32(XY, at)
    w = np.linalg.solve(matern32(XY, XY) + noise * np.eye(30), cross)
    return V @ w, matern32(at, at) - w.T @ cross


def sample(at, noise=0.04):
    mean, covariance = posterior(at, noise)
    root = np.linalg.cholesky(covariance + 1e-10 * np.eye(len(at)))
    return mean + np.random.default_rng(0).standard_normal((6000, len(at))) @ root.T


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def zones(parts, name="zones.geojson", crs="EPSG:28992", **columns):
    """Each zone is a list of polygons, each a list of rings; or None."""
    features = [
        {
            "type": "Feature",
            "geometry": own and {"type": "MultiPolygon", "coordinates": own},
            "properties": {key: column[i] for key, column in columns.items()},
        }
        for i, own in enumerate(parts)
    ]
    system = {"type": "name", "properties": {"name": crs}}
    Path(name).write_text(
        json.dumps({"type": "FeatureCollection", "crs": system, "features": features})
    )
    return ["--zones", name, "--crs", crs]


def write_raster(cells, form):
    """u.asc, over the unit square."""
    n = len(cells)
    header = f"ncols {n}\nnrows {n}\nxllcorner 0\nyllcorner 0\ncellsize {1 / n}"
    np.savetxt("u.asc", cells, fmt=form, header=header, comments="")


def within(west, south, east, north):
    return (np.greater(FINE, [west, south]) & np.less(FINE, [east, north])).all(axis=1)


# A yard with a hole, and a field with an island.
SHAPES = [
    [[box(0.5, 0.4, 1, 1), box(0.6, 0.6, 0.9, 0.8)]],
    [[box(0, 0, 0.3, 0.2)[::-1]], [box(0.1, 0.8, 0.2, 0.9)]],
]
INSIDE = [
    within(0.5, 0.4, 1, 1) & ~within(0.6, 0.6, 0.9, 0.8),
    within(0, 0, 0.3, 0.2) | within(0.1, 0.8, 0.2, 0.9),
]


def holds(run, i, draws, column="mean", prefix="", ends=0.2):
    sd = draws.std()
    assert run[column][i] == pytest.approx(draws.mean(), abs=0.08 * sd)
    got = [run[prefix + end][i] for end in ("lower", "upper")]
    assert_allclose(got, np.quantile(draws, [0.025, 0.975]), atol=ends * sd)
    assert prefix or run["sd"][i] == pytest.approx(sd, rel=0.05)


@pytest.mark.parametrize(
    "options, there, back",
    [
        ([], V, lambda x: x),
        (["--transform", "log"], np.exp(V), np.exp),
        (["--transform", "log", "--engine", "vecchia"], np.exp(V), np.exp),
    ],
)
def test_zones_agree_with_long_sampling(options, there, back):
    limit = back(0.3)
    call = [write_points("obs.csv", XY, v=there), *STATED, *options, "--above", limit]
    run = krigo("predict", *call, *zones(SHAPES, label=["yard", "field"]), "--quantiles", 0.8)
    assert_allclose(run["area"], [0.24, 0.07])
    assert_allclose(run["total_upper"], run["upper"] * run["area"])
    for i, inside in enumerate(INSIDE):
        draws = back(sample(FINE[inside]))
        means = draws.mean(axis=1)
        holds(run, i, means)
        holds(
            run, i, run["area"][i] * (draws > limit).mean(axis=1), "area_above", "area_above_", 0.4
        )
        assert run["above"][i] == pytest.approx((means > limit).mean(), abs=0.03)
        assert run["q0.8"][i] == pytest.approx(np.quantile(means, 0.8), abs=0.1 * means.std())
    assert not run.warnings and "quantiles_modelled" in run.codes


@pytest.mark.parametrize("limit", [-0.3, 0, 0.9, 1.2])
def test_the_area_above_a_limit_may_be_none_or_all_of_a_zone(limit):
    corners = [(x / 5, y / 5, (x + 1) / 5, (y + 1) / 5) for x in range(5) for y in range(5)]
    call = [write_points("obs.csv", XY, v=V), *STATED, "--above", limit]
    run = krigo("predict", *call, *zones([[[box(*own)]] for own in corners]))
    lower, upper = (run["area_above_" + end] / run["area"] for end in ("lower", "upper"))
    lattice = (np.mgrid[0:14, 0:14].reshape(2, -1).T + 0.5) / 70
    shares = np.array([(sample(own[:2] + lattice) > limit).mean(axis=1) for own in corners])
    held = ((shares >= lower[:, None]) & (shares <= upper[:, None])).mean(axis=1)
    widths = np.diff(np.quantile(shares, [0.025, 0.975], axis=1), axis=0)
    assert held.min() > 0.93 and np.mean(upper - lower) < 1.1 * widths.mean()


def test_fine_variation_raises_the_mean_and_adds_no_doubt():
    """A nugget of 0.3, and the noise of a reading."""
    kernel = [
        "--kernel",
        KERNEL + " + nugget(variance=0.3)",
        "--transform",
        "log",
        "--of",
        "reading",
    ]
    call = [
        write_points("obs.csv", XY, v=np.exp(V)),
        *STATED[:2],
        *STATED[4:],
        *kernel,
        *zones(SHAPES),
    ]
    run, drawn = krigo("predict", *call, "--above", 2), krigo("simulate", *call, "-n", 2000)
    for i, inside in enumerate(INSIDE):
        field = sample(FINE[inside], 0.34)
        holds(run, i, np.exp(field + 0.17).mean(axis=1))
        shares = norm.sf(np.log(2), field, np.sqrt(0.34)).mean(axis=1)
        holds(run, i, run["area"][i] * shares, "area_above", "area_above_", 0.3)
        holds(run, i, np.array([float(v) for v in drawn.rows[i].values()]))


@pytest.mark.parametrize("engine", ["exact", "vecchia"])
def test_draws_of_blocks_go_together_as_their_averages_do(engine):
    grid = ["--grid", "5x5", "--bounds", "0,0,1,1", "--block", "--engine", engine]
    kernel = ["--kernel", KERNEL + " + nugget(variance=0.3)"]
    obs = write_points("obs.csv", XY, v=V)
    run = krigo("simulate", obs, *STATED[:2], *STATED[4:], *kernel, *grid, "-n", 3000)
    draws = np.array([[float(v) for v in row.values()] for row in run.rows])
    weights = (abs(FINE - draws[:, None, :2]) < 0.1).all(axis=2) / 36
    mean, covariance = posterior(FINE, 0.34)
    expected = weights @ covariance @ weights.T
    sd = np.sqrt(expected.diagonal())
    assert_allclose(draws[:, 2:].mean(axis=1) / sd, weights @ mean / sd, atol=0.1)
    assert_allclose(np.cov(draws[:, 2:]) / np.outer(sd, sd), expected / np.outer(sd, sd), atol=0.1)


@pytest.mark.parametrize(
    "options, values",
    [
        (["--family", "poisson"], np.round(3 * np.exp(V))),
        (["--family", "binomial"], 1 * (V > 0.5)),
        (["--min", 0], np.maximum(V, 0)),
    ],
)
def test_a_block_under_a_family_or_a_limit_is_the_average_of_drawn_points(options, values):
    call = [write_points("obs.csv", XY, v=values), *STATED, *options, "--bounds", "0.5,0,1,0.5"]
    points = krigo("simulate", *call, "--grid", "8x8", "-n", 4000).rows
    draws = np.array([[float(v) for v in row.values()] for row in points])[:, 2:]
    holds(krigo("predict", *call, "--grid", "1x1", "--block"), 0, draws.mean(axis=0), ends=0.25)


def test_on_the_sphere_areas_are_true_and_weigh_the_average():
    lon, lat = 170 + 20 * XY[:, 0], 40 + 40 * XY[:, 1]
    obs = write_table("obs.csv", lon=(lon + 180) % 360 - 180, lat=lat, v=V)
    model = [
        obs,
        "--value",
        "v",
        "--kernel",
        "matern32(variance=1, length=1500)",
        "--noise-sd",
        0.2,
    ]
    across = [[box(170, 40, 180, 80)], [box(-180, 40, -170, 80)]]
    triangle = [[[[0, 0], [90, 0], [0, 90], [0, 0]]]]
    run = krigo(
        "predict",
        *model,
        *zones([across, triangle, [[box(-180, -90, 180, 90)]]], crs="OGC:CRS84")[:2],
    )
    band = np.radians(20) * (np.sin(np.radians(80)) - np.sin(np.radians(40)))
    assert_allclose(run["area"] / 6371.0088**2, [band, 1, 4 * np.pi], rtol=1e-5)
    cells = krigo("predict", *model, "--bounds", "170,40,190,80", "--grid", "30x30")
    mean = np.average(cells["mean"], weights=np.cos(np.radians(cells["lat"])))
    block = krigo("predict", *model, "--bounds", "170,40,190,80", "--grid", "1x1", "--block")
    assert_allclose([run["mean"][0], block["mean"][0]], mean, atol=0.05 * run["sd"][0])
    assert block["sd"][0] == pytest.approx(run["sd"][0], rel=0.04)
    unsplit = zones([[[box(170, 40, -170, 80)]]], crs="OGC:CRS84")[:2]
    assert "either way" in krigo("predict", *model, *unsplit, code=2).message


@pytest.mark.parametrize(
    "kernel, noise",
    [("gaussian(variance=1, length=0.2)", 1), ("exponential(variance=1, length=0.01)", 0.1)],
)
def test_pooled_readings_and_wide_blocks_give_what_the_exact_engine_does(kernel, noise):
    xy = RNG.random((600, 2))
    obs = write_points("obs.csv", xy, v=np.sin(5 * xy[:, 0]) + noise * RNG.standard_normal(600))
    call = [
        "predict",
        obs,
        "--value",
        "v",
        "--kernel",
        kernel,
        "--noise-sd",
        noise,
        "--mean",
        "linear",
    ]
    call += ["--grid", "4x4", "--bounds", "0.5,0.5,1.2,1.2", "--block"]
    exact, run = krigo(*call), krigo(*call, "--min=-100")  # a limit that is never reached
    assert_allclose(run["sd"], exact["sd"], rtol=0.05)
    assert_allclose(run["mean"] / exact["sd"], exact["mean"] / exact["sd"], atol=0.08)


@pytest.mark.slow
def test_a_region_with_very_many_readings_is_sampled():
    x = RNG.random(1500)
    obs = write_table("obs.csv", x=x, v=np.sin(5 * x) + 0.01 * RNG.standard_normal(1500))
    call = [
        "predict",
        obs,
        "--value",
        "v",
        "--coords",
        "x",
        "--noise-sd",
        0.01,
        "--grid",
        1,
        "--block",
    ]
    call += ["--kernel", "exponential(variance=1, length=1) + nugget(variance=0.001)"]
    exact, run = krigo(*call), krigo(*call, "--min=-100")
    assert "averages_sampled" in run.codes
    assert (
        abs(run["sd"] - exact["sd"]) <= 2 * run.summary["approximation"]["sd"] <= 0.1 * exact["sd"]
    )


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson"])
def test_a_gis_result_keeps_the_polygons_and_their_attributes(name):
    shifted = [
        [[(np.array(r) * 1000 + [155000, 463000]).tolist() for r in p] for p in z] for z in SHAPES
    ]
    given = zones([*shifted, None], code=["007", "=x", "é"], area=[1, 2, None])
    obs = write_points("obs.csv", XY * 1000 + [155000, 463000], v=V)
    assert (
        "targets_left_out"
        in krigo("predict", obs, *STATED[:2], *given, "--plug-in", out=name).warned
    )
    words = [
        "ogr2ogr",
        "-f",
        "GeoJSON",
        "-t_srs",
        "EPSG:28992",
        "-nlt",
        "MULTIPOLYGON",
        "/vsistdout/",
        name,
    ]
    features = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["features"]
    assert [f["properties"]["code"] for f in features] == ["007", "=x", "é"]
    assert [f["properties"]["area_input"] for f in features] == [1, 2, None]
    assert [f["properties"]["area"] for f in features] == [240000, 70000, None]
    for feature, parts in zip(features, shifted, strict=False):
        got = feature["geometry"]["coordinates"]
        assert [len(part) for part in got] == [len(part) for part in parts]
        assert_allclose(np.min(got[-1][-1], axis=0), np.min(parts[-1][-1], axis=0), atol=0.05)


def test_a_raster_varies_within_a_zone_and_its_gaps_are_named():
    header = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 0.5\nNODATA_value -1\n"
    Path("w.asc").write_text(header + "1 3 -1\n1 3 -1\n")
    obs = write_points("obs.csv", XY, v=V + np.where(XY[:, 0] > 0.5, 3, 1))
    model = [obs, *STATED[:6], "--covariates", "w=w.asc"]
    run = krigo(
        "predict",
        *model,
        *zones([[[box(0, 0, 1, 1)]], [[box(0, 0, 1.5, 1)]], [[box(1.1, 0, 1.4, 1)]]]),
    )
    cells = krigo("predict", *model, "--bounds", "0,0,1,1", "--grid", "20x20")
    assert run["mean"][0] == pytest.approx(cells["mean"].mean(), abs=0.05 * run["sd"][0])
    assert run["mean"][1] == pytest.approx(run["mean"][0], abs=0.3 * run["sd"][0])
    assert np.isnan(run["mean"][2]) and run.warned["zones_uncovered"].startswith("2 zones")
    with_attribute = krigo("predict", *model, *zones([[[box(0, 0, 1, 1)]]], w=[9]))
    assert with_attribute["mean"] == pytest.approx(run["mean"][0], abs=0.05 * run["sd"][0])


@pytest.mark.slow
@pytest.mark.parametrize("options, back", [([], lambda v: v), (["--transform", "log"], np.exp)])
def test_patches_of_a_raster_cannot_hide_between_the_nodes(options, back):
    use = (np.random.default_rng(1).random((30, 30)) < 0.1).astype(int)
    write_raster(use, "%d")
    u = np.arange(30) % 2
    obs = write_points("obs.csv", XY, v=back(0.3 * V + 2 * u), u=u)
    kernel = "matern32(variance=0.1, length=1)"
    call = ["predict", obs, "--value", "v", "--kernel", kernel, "--noise-sd", 0.1, *options]
    call += ["--covariates", "u=u.asc", "--above", back(1)]
    cells = krigo(*call, "--like", "u.asc")
    mean, above = (
        cells[c].reshape(3, 10, 3, 10).mean(axis=(1, 3)).ravel() for c in ("mean", "above")
    )
    thirds = [[[box(i / 3, j / 3, (i + 1) / 3, (j + 1) / 3)]] for j in (2, 1, 0) for i in range(3)]
    blocks, run = (
        krigo(*call, "--grid", "3x3", "--bounds", "0,0,1,1", "--block"),
        krigo(*call, *zones(thirds)),
    )
    for got in blocks, run:
        stated = got.summary["approximation"]["worst"]
        assert max(abs(got["mean"] - mean) / got["sd"]) <= 2 * stated <= 0.25
    assert_allclose(run["area_above"] * 9, above, atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_one_region_states_the_error_of_a_fine_raster_though_two_rules_agree(seed):
    use = (np.random.default_rng(seed).random((150, 150)) < 0.1).astype(int)
    write_raster(use, "%d")
    u = np.arange(30) % 2
    call = ["predict", write_points("obs.csv", XY, v=np.exp(0.3 * V + 2 * u), u=u), "--value", "v"]
    call += ["--kernel", "matern32(variance=0.1, length=1)", "--noise-sd", 0.1]
    call += ["--covariates", "u=u.asc", "--transform", "log"]
    mean = krigo(*call, "--like", "u.asc")["mean"].mean()
    got = krigo(*call, "--grid", "1x1", "--bounds", "0,0,1,1", "--block")
    assert abs(got["mean"][0] - mean) <= 1.5 * got.summary["approximation"]["mean"]


@pytest.mark.slow
def test_many_blocks_on_the_cells_of_a_smooth_raster_draw_no_warning():
    x, y = np.meshgrid(*[(np.arange(650) + 0.5) / 650] * 2)
    write_raster(400 * x + 300 * y[::-1], "%.3f")
    u = XY @ [400, 300]
    call = ["predict", write_points("obs.csv", XY, v=0.1 * V + u, u=u), "--value", "v"]
    call += ["--kernel", "matern32(variance=0.01, length=0.3)", "--noise-sd", 0.02]
    call += ["--covariates", "u=u.asc", "--grid", "130x130", "--bounds", "0,0,1,1", "--block"]
    assert not krigo(*call).warnings


def test_a_zone_that_is_wide_beside_a_short_scale():
    kernel = "exponential(variance=1, length=0.004) + exponential(variance=0.001, length=1)"
    call = [
        "predict",
        write_points("obs.csv", XY, v=V),
        *STATED[:2],
        *STATED[4:],
        "--kernel",
        kernel,
    ]
    at = ["--at", write_points("at.csv", [[0.5, 0.5]]), "--block-size", 0.4]
    run, block = krigo(*call, *zones([[[box(0.3, 0.3, 0.7, 0.7)]]])), krigo(*call, *at)
    assert run["sd"] == pytest.approx(block["sd"], rel=0.03) and "averages_sampled" not in run.codes
    assert run["mean"] == pytest.approx(block["mean"], abs=0.1 * block["sd"][0])


def test_zones_at_times_and_by_groups():
    obs = write_points("obs.csv", np.r_[XY, XY], t=[0] * 30 + [100] * 30, v=np.r_[V, -V])
    alone = krigo("predict", write_points("first.csv", XY, v=V), *STATED, *zones(SHAPES))
    timed = [*STATED[:2], *STATED[4:], "--kernel", KERNEL[:-1] + ", time_length=1)", "--time", "t"]
    for options in [*STATED, "--by", "t"], [*timed, "--times", "0,100"]:
        run = krigo("predict", obs, *options, *zones(SHAPES))
        assert list(run["t"]) == [0, 0, 100, 100]
        assert_allclose(run["mean"], [*alone["mean"], *-alone["mean"]], atol=1e-3)
        assert_allclose(run["sd"], [*alone["sd"]] * 2, rtol=0.01)


def test_the_grade_tonnage_table_agrees_with_long_sampling():
    obs = write_points("obs.csv", XY, v=np.exp(V))
    grid = ["--grid", "10x10", "--bounds", "0,0,1,1", "--block", "--density", 2.5]
    run = krigo("predict", obs, *STATED, "--transform", "log", *grid, "--cutoffs", "3,1,1e6")
    blocks = np.exp(sample(FINE)).reshape(-1, 10, 3, 10, 3).mean(axis=(2, 4)).reshape(-1, 100)
    for i, cutoff in enumerate([1, 3]):
        tonnage = 0.025 * (blocks >= cutoff).sum(axis=1)
        content = 0.025 * (blocks * (blocks > cutoff)).sum(axis=1)
        for name, draws in ("tonnage", tonnage), ("content", content), ("grade", content / tonnage):
            holds(run, i, draws, name, name + "_", 0.35)
    assert_allclose(run["share"], run["tonnage"] / 2.5)
    assert run["tonnage_upper"][2] == 0 and np.isnan(run["grade"][2])


@pytest.mark.parametrize(
    "options, said",
    [(["--above", 1], "highest mean, in &lt;b&gt;"), (["--cutoffs", "0,1"], "Above a cutoff of 0")],
)
def test_the_report_and_the_picture_show_them(options, said):
    call = [write_points("obs.csv", XY, v=V), *STATED, *zones(SHAPES, label=["a", "<b>"]), *options]
    krigo("predict", *call, "--title", "Plots", "--report", "r.html", out="p.svg")
    page = Path("r.html").read_text()
    assert said in page and "<h1>Plots" in page and "Plots" in Path("p.svg").read_text()


@pytest.mark.parametrize("options, with_the_sd", [([], True), (["--label", "v"], False)])
def test_readings_leave_the_first_panel_to_the_zones_unless_labelled(options, with_the_sd):
    obs = write_points("obs.csv", XY, v=V)
    krigo("predict", obs, *STATED, *zones(SHAPES), *options, out="p.svg")
    picture = Path("p.svg").read_text()
    assert picture.count(">readings<") == 1
    assert (picture.index(">readings<") > picture.index(">Standard deviation")) == with_the_sd


@pytest.mark.parametrize(
    "parts, options, said",
    [
        (
            [[[[[0, 0], [1, 1], [1, 0], [0, 0.6], [0, 0]]]]],
            [],
            "feature 1 crosses",
        ),
        ([*SHAPES, [[box(0, 0, 0, 1)]]], [], "feature 3"),
        ([[[box(0, 0, 1, 1)], [box(0.5, 0, 2, 1)]]], [], "overlaps itself"),
        (SHAPES, ["--block"], "--block"),
        (SHAPES, ["--coords", "x"], "two coordinates"),
        (SHAPES, ["--density", 2], "--cutoffs"),
        (SHAPES, ["--cutoffs", "1,two"], "'two'"),
        (SHAPES, ["--cutoffs", 1, "--above", 1], "--above"),
    ],
)
def test_what_cannot_be_is_refused_by_name(parts, options, said):
    obs = write_points("obs.csv", XY, v=V)
    assert said in krigo("predict", obs, *STATED, *zones(parts), *options, code=2).message


def test_a_block_keeps_its_own_column_before_a_raster():
    Path("w.asc").write_text("ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 3\n")
    obs = write_points("obs.csv", XY * [2, 1], v=V + np.where(XY[:, 0] > 0.5, 3, 1))
    at = write_points("at.csv", [[0.5, 0.5], [1.5, 0.5], [2.5, 0.5]], w=[1.2, 3, 2])
    call = ["predict", obs, *STATED[:6], "--covariates", "w=w.asc", "--at", at]
    assert_allclose(krigo(*call, "--block-size", 1e-4)["mean"], krigo(*call)["mean"], atol=1e-3)


def test_a_class_that_no_reading_has_is_a_gap_in_a_region():
    header = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 0.5\nNODATA_value -1\n"
    call = [
        "predict",
        write_points("obs.csv", XY, v=V),
        *STATED[:6],
        "--covariates",
        "factor(c)=c.asc",
    ]
    block = ["--at", write_points("at.csv", [[0.9, 0.5]]), "--block-size", 0.4]
    means = []
    for third in -1, 9:
        Path("c.asc").write_text(header + f"1 2 {third}\n" * 2)
        zone = krigo(*call, *zones([[[box(0, 0, 1.2, 1)]]]))
        assert "zones_uncovered" in zone.warned
        means.append([zone["mean"], krigo(*call, *block)["mean"]])
    assert_allclose(*means, equal_nan=False)
    write_points("at.csv", [[1.25, 0.5]])
    assert "level '9'" in krigo(*call, *block, code=3).message


@pytest.mark.slow
def test_cells_outside_a_mask_do_not_count_in_the_choice_of_an_engine():
    x, y, z = np.random.default_rng(2).random((3, 2200))
    obs = write_table("obs.csv", x=x, y=y, z=z, v=np.exp(x + z))
    mask = zones([[[box(0.5, 0.5, 0.504, 0.504)]]])[1]
    call = ["predict", obs, *STATED[:6], "--coords", "x,y,z", "--transform", "log", "--block"]
    run = krigo(*call, "--bounds", "0,0,0,1,1,1", "--grid", "500x500x1", "--mask", mask)
    assert run.summary["engine"] == "exact"
