"""The limits of docs/reference/limits.md, under a cap on memory and on processor time.

Just past a limit the program must refuse and name it. At the limit it must do the job, where that
is quick enough to test.
"""

import gzip
import json
import resource
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, krigo, write_points, write_table

MEMORY, SECONDS = 1 << 30, 20
SANITIZED = b"__asan_init" in Path(PROGRAM).read_bytes()  # which reserves terabytes of addresses
KERNEL = "exponential(variance=1,length=1)"
MODEL = ["--kernel", KERNEL, "--noise-sd", 0.5]
OBS = ["obs.csv", "--value", "v"]
HERE = ["--at", "at.csv"]
PREDICT = ["predict", *OBS, *MODEL]
LEARNED = ["--model", ROOT / "tests/data/models/learned-1.json"]


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def capped(words, code):
    return krigo(*words, code=code, preexec_fn=cap)


@pytest.fixture(autouse=True)
def small_files(scratch_folder):
    write_points("obs.csv", [[0, 0], [1, 0], [0, 1], [1, 1]], v=[1, 2, 4, 3])
    write_points("at.csv", [[0.5, 0.25]])


def lattice(name, count):
    Path(name).write_text(
        "x,y,v\n" + "".join(f"{i % 99},{i // 99},{i % 7}\n" for i in range(count))
    )
    return name


def unpacked_megabytes(n):
    Path("at.csv").write_bytes(gzip.compress(b"0,0\n" * (1 << 18)) * n)
    return [*PREDICT, *HERE]


def line_bytes(n):
    Path("at.csv").write_text("x,y,note\n" + "0,0,".ljust(n, "a") + "\n")
    return [*PREDICT, *HERE]


def wide_targets(n):
    write_points("at.csv", [[0, 0]], **{f"c{k}": [1] for k in range(2, n)})
    return [*PREDICT, *HERE]


def model_bytes(n):
    Path("model.json").write_text(LEARNED[1].read_text().ljust(n))
    return ["covariance", *HERE, "--model", "model.json"]


def coordinates(n):
    names = [f"c{k}" for k in range(n)]
    write_table("obs.csv", v=[1, 2], **dict.fromkeys(names, (0, 1)))
    return [*PREDICT, "--at", "obs.csv", "--coords", ",".join(names)]


def trend_terms(n):
    xy = [[i % 20, i // 20] for i in range(n + 9)]
    write_points("obs.csv", xy, v=range(n + 9), soil=[f"s{i % n}" for i in range(n + 9)])
    write_points("at.csv", [[0, 0]], soil=["s0"])
    return [*PREDICT, *HERE, "--covariates", "soil"]


def kernel(expression):
    return ["predict", *OBS, *HERE, "--noise-sd", 0.5, "--kernel", expression]


def parameters(n):
    """Of 30 coordinates, so that a term has 31; the rest are nuggets."""
    words = coordinates(30)
    term = f"exponential(variance=1,length={[1] * 30})"
    words[words.index(KERNEL)] = "+".join([term] * (n // 31) + ["nugget(variance=1)"] * (n % 31))
    return words


def reading(x=0, v=1, h=0):
    write_points("obs.csv", [[x, 0], [1, 1], [2, 1]], v=[v, 2, 3], h=[h, 0, 1])
    return ["predict", *OBS, *MODEL, "--at", "obs.csv"]


def pilot(sites, times, together=1):
    """In long form, with so many readings together at a time."""
    write_points("sites.csv", [[j % 30, j // 30] for j in range(sites)], id=range(sites))
    rows = range(max(sites, times * together))
    lines = "".join(f"{i // together % times},{i % sites},{i % 7}\n" for i in rows)
    Path("pilot.csv").write_text("time,id,value\n" + lines)
    return ["learn", "pilot.csv", "--sites", "sites.csv"]


def place(*words):
    return ["place", *MODEL, "--search", "greedy", *words]


def region(side, *, strip=False):
    corners = [[0, 0], [side, 0], [side, side], [0, side], [0, 0]]
    corners = [[0, 0], [1, 0], [side, side], [side - 1, side], [0, 0]] if strip else corners
    square = {"type": "Polygon", "coordinates": [[[x / 1000, y / 1000] for x, y in corners]]}
    Path("area.geojson").write_text(json.dumps(square))
    return place("--region", "area.geojson", "--cell", 0.001, "-k", 1)


# A call for a given size; the largest size that it takes, or None if that is slow; one too large.
LIMITS = {
    "line": (line_bytes, 4 << 20, (4 << 20) + 1, "4 MB"),
    "gzip": (unpacked_megabytes, None, 101, "100 MB"),
    "columns": (wide_targets, 100_000, 100_001, "100000"),
    "GIS columns": (lambda n: [*wide_targets(n), "-o", "out.gpkg"], None, 2000, "1990"),
    "model file": (model_bytes, None, 40_000_001, "40 MB"),
    "coordinates": (coordinates, 64, 65, "64"),
    "coordinate": (lambda x: reading(x=x), -1e150, -1.1e150, "1e150"),
    "longitude": (lambda x: [*reading(x=x), "--geometry", "sphere"], 720, 721, "longitude"),
    "covariate": (
        lambda h: [*reading(h=h), "--covariates=h", "--missing=none"],
        1e150,
        1.1e150,
        "1e150",
    ),
    "value": (lambda v: [*reading(v=v), "--missing=none"], 1e100, 1.1e100, "1e100"),
    "trend": (trend_terms, 256, 257, "256"),
    "expression": (lambda n: kernel(KERNEL.ljust(n)), 16_384, 16_385, "16384"),
    "brackets": (lambda n: kernel("(" * n + KERNEL + ")" * n), 16, 17, "16"),
    "terms": (lambda n: kernel("+".join([KERNEL] * n)), 32, 33, "32"),
    "products": (lambda n: kernel("*".join([f"({KERNEL}+{KERNEL})"] * n)), 3, 200, "32"),
    "parameters": (parameters, 256, 257, "256"),
    "rough nu": (lambda x: kernel(f"matern(nu={x},variance=1,length=1)"), 0.05, 0.049, "0.05"),
    "smooth nu": (lambda x: kernel(f"matern(nu={x},variance=1,length=1)"), 50, 51, "50"),
    "ratio": (lambda x: kernel(f"{KERNEL[:-1]},ratio={x},azimuth=9)"), 1e-6, 9e-7, "1e-"),
    "short": (lambda x: kernel(f"gaussian(variance=1,length={x})"), 1e-200, 9e-201, "1e-200"),
    "long": (lambda x: kernel(f"gaussian(variance=1,length={x})"), 1e200, 2e200, "200"),
    "variance": (lambda x: kernel(f"gaussian(variance={x},length=1)"), 9e199, 2e200, "1e200"),
    "block": (lambda n: [*coordinates(n), "--block-size", 1], 4, 5, "along 4 coordinates"),
    "grid side": (lambda n: [*PREDICT, "--grid", f"{n}x1"], 100_000, 100_001, "100000"),
    "grid line": (lambda n: [*PREDICT, "--coords", "x", "--grid", n], None, 2_000_001, "2000000"),
    "matrix": (
        lambda n: ["covariance", "--at", lattice("p.csv", n), *MODEL],
        None,
        100_001,
        "100000",
    ),
    "neighbours": (
        lambda n: ["predict", lattice("p.csv", 1200), *OBS[1:], *MODEL, *HERE, "--neighbors", n],
        None,
        1001,
        "1000",
    ),
    "region": (lambda n: region(n, strip=True), None, 10_001, "100000000"),
    "lags": (lambda n: ["variogram", *OBS, "--cutoff", 2, "--lags", n], 1000, 1001, "1000"),
    "directions": (lambda n: ["variogram", *OBS, "--cutoff", 2, "--directions", n], 36, 37, "36"),
    "draws": (lambda n: ["simulate", *OBS, *MODEL, *HERE, "-n", n], 50_000, 50_001, "50000"),
    "drawn targets": (
        lambda n: ["simulate", *OBS, *MODEL, "--grid", f"{n}x10000"],
        None,
        5001,
        "50000000",
    ),
    "drawn numbers": (
        lambda n: ["simulate", *OBS, *MODEL, "--grid", "200x200", "-n", n],
        None,
        25_001,
        "1000000000",
    ),
    "learned draws": (
        lambda n: ["simulate", *OBS, *LEARNED, "--grid", f"{n}x1"],
        None,
        15_001,
        "15000",
    ),
    "new sensors": (
        lambda n: place("--candidates", lattice("p.csv", 3000), "-k", n),
        None,
        2001,
        "2000",
    ),
    "existing": (
        lambda n: place("--candidates", "at.csv", "--existing", lattice("p.csv", n), "-k", 1),
        None,
        20_001,
        "20000",
    ),
    "pilot sites": (lambda n: pilot(n, 5), None, 1001, "1000"),
    "pilot cells": (lambda n: pilot(1000, n), None, 50_001, "50000000"),
    "pilot gaps": (lambda n: pilot(1000, n, 9), None, 300, "2e+10"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_past_a_limit_the_refusal_names_it(name):
    words, _, beyond, figure = LIMITS[name]
    assert figure in capped(words(beyond), code=2).message


@pytest.mark.parametrize("name", [name for name in LIMITS if LIMITS[name][1]])
def test_at_a_limit_the_job_is_done(name):
    words, most, _, _ = LIMITS[name]
    result = capped(words(most), code=0).stdout
    assert result.count("\n") > 1 and "nan" not in result


def test_a_kernel_that_needs_too_many_waves_is_refused():
    lattice("obs.csv", 8000)
    words = [*kernel("gaussian(variance=1,length=0.01)"), "--engine", "hilbert"]
    assert "more than its limit" in capped(words, code=4).message


@pytest.mark.skipif(SANITIZED, reason="the memory cannot be capped")
@pytest.mark.parametrize(
    "words",
    [
        ["predict", *OBS, *MODEL, *HERE, "--engine", "exact"],
        ["validate", *OBS, *MODEL, "--engine", "exact"],
        ["fit", *OBS, "--kernel", "exponential", "--engine", "exact"],
        ["predict", *OBS, *MODEL, *HERE, "--engine", "vecchia", "--neighbors", 10**6],
        ["place", "--candidates", "obs.csv", *MODEL, "-k", 2, "--engine", "exact"],
    ],
    ids=lambda words: f"{words[0]} {words[-1]}",
)
def test_work_that_memory_cannot_hold_is_refused_with_its_size(words):
    lattice("obs.csv", 20_000)
    assert "GB of memory, and the limit is 1.07 GB" in capped(words, code=2).message


@pytest.mark.skipif(SANITIZED, reason="the memory cannot be capped")
@pytest.mark.parametrize(
    "options",
    [
        ["simulate", "--grid", "7000x7000"],  # its sites alone would pass the cap
        ["simulate", "--grid", "7000x7000", "--by", "x"],
        ["simulate", "--grid", "1000x1000", "-n", 900],
        ["predict", "--grid", "1200x1200", "--cutoffs", 2],
    ],
    ids=["grid", "groups", "draws", "cutoffs"],
)
def test_a_grid_of_draws_is_refused_before_it_takes_the_memory(options):
    message = capped([options[0], *OBS, *MODEL, *options[1:]], code=2).message
    assert "GB of memory, and the limit is 1.07 GB" in message and "fewer targets" in message
    assert ("fewer draws" in message) == ("7000x7000" not in options)


@pytest.mark.parametrize(
    ("count", "options", "limit"),
    [
        (20_001, ["--candidates", "at.csv", "-k", 1], 20_000),
        (2001, ["--drop", 1], 2000),
        (2002, ["--drop", 1, "--keep", 7], 2000),
    ],
)
def test_too_many_sensors_are_refused_before_the_fit(count, options, limit):
    """Their values are all the same, which the fit would refuse."""
    write_points("obs.csv", [[i % 99, i // 99] for i in range(count)], v=[1] * count)
    words = ["place", "--existing", *OBS, *options]
    assert f"at most {limit}" in capped(words, code=2).message


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["validate", *OBS, "--folds", 41], "2 to 40"),
        (["validate", *OBS, "--group", "v"], "in one group"),
        (["place", "--existing", *OBS, "--drop", 1, "--keep", "W9"], "'W9' of --keep"),
        (["place", "--existing", *OBS, "--drop", 1, "--targets", "none.csv"], "none.csv"),
    ],
)
def test_a_slip_in_the_call_does_not_wait_for_the_fit(words, said):
    """The values are all the same, which the fit would refuse."""
    write_points("obs.csv", [[i % 7, i // 7] for i in range(40)], v=[1] * 40)
    assert said in capped(words, code=2).message


def masked(cells):
    region(1000)
    return ["simulate", *OBS, *MODEL, "--mask", "area.geojson", "--grid", cells]


def grouped(cells):
    write_points("obs.csv", [[i, i % 7] for i in range(300)], v=range(300), g=range(300))
    return [*PREDICT, "--by", "g", "--grid", cells]


def timed_zones(count):
    write_points("obs.csv", [[0, 0], [1, 0], [0, 1]], t=[0, 1, 2], v=[1, 2, 4])
    square = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}
    features = [{"type": "Feature", "geometry": square, "properties": {"a": "a" * 99}}] * count
    Path("zones.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    model = ["--kernel", KERNEL[:-1] + ",time_length=1)", "--noise-sd", 0.5, "--time", "t"]
    return ["simulate", *OBS, *model, "--zones", "zones.geojson", "--times", "1/99999/1"]


# Each has more sites than the cap could hold.
TOO_LARGE_TO_LAY_OUT = {
    "drawn by groups": (
        lambda: ["simulate", *OBS, *MODEL, "--by", "x", "--grid", "7100x7100"],
        "50000000",
    ),
    "learned draws": (lambda: ["simulate", *OBS, *LEARNED, "--grid", "7000x7000"], "15000"),
    "masked draws": (lambda: [*masked("6000x6000"), "-n", 28], "36000000 targets"),
    "draws of zones": (lambda: [*timed_zones(100), "-n", 200], "9999900 targets"),
    "cells of groups": (lambda: grouped("7000x7000"), "1e+10"),
    "candidates": (lambda: region(9000), "GB of memory"),
    "new sensors": (lambda: [*region(9000)[:-1], 2001], "2000"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TOO_LARGE_TO_LAY_OUT)
def test_a_limit_is_met_before_the_grid_is_laid_out(name):
    words, figure = TOO_LARGE_TO_LAY_OUT[name]
    assert figure in capped(words(), code=2).message


@pytest.mark.skipif(SANITIZED, reason="the memory cannot be capped")
def test_a_matrix_that_would_leave_the_blas_no_room_does_not_hang_it():
    lattice("obs.csv", 11_000)  # 968 MB, which is under the cap
    assert "emory" in capped([*PREDICT, *HERE, "--engine", "exact"], code=1).message
