"""The HTML report: its numbers, its escaping, and how a browser shows it."""

import html
import json
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, krigo, write_matrix, write_points, write_table
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

KERNEL = ["--kernel", "exponential(variance=1, length=0.5)", "--noise-sd", 0.2]
REPORT = ["--report", "report.html"]
HOSTILE = "<script>alert('é')</script> $(x) \"&amp;"


def page():
    return Path("report.html").read_text(encoding="utf-8")


def table(name):
    rows = re.search(f'<table id="{name}">(.*?)</table>', page(), re.S)[1].split("<tr>")[2:]
    return [[html.unescape(cell.strip()) for cell in row.split("<td>")[1:]] for row in rows]


def titles():
    return [html.unescape(title) for title in re.findall('alt="(.*?)"', page())]


def figures():
    return dict(re.findall("<div><dt>(.*?)</dt><dd>(.*?)%?</dd>", page()))


def summary():
    text = re.search('<section id="summary">.*?</dl>(.*?)</section>', page(), re.S)[1]
    return html.unescape(re.sub("<[^>]*>", "", text))


def scores(row=0):
    return [float(cell.rstrip("%")) for cell in table("scores")[row][2:]]


def field(count=30):
    random = np.random.default_rng(count)
    xy = random.random((count, 2))
    return xy, np.sin(4 * xy[:, 0]) + 0.2 * random.normal(size=count)


@pytest.mark.parametrize("transform", [[], ["--transform", "log"]])
def test_outliers_are_ranked_by_their_leave_one_out_error(transform):
    xy, v = field()
    v[17] += 3
    obs = write_points("obs.csv", xy, v=np.exp(v) if transform else v)
    krigo("fit", obs, "--value", "v", *KERNEL, "--mean", 0, *transform, *REPORT, out="model.json")
    precision = np.linalg.inv(np.exp(-cdist(xy, xy) / 0.5) + 0.04 * np.eye(30))
    z = precision @ v / np.sqrt(np.diag(precision))
    worst = np.argsort(-abs(z))[:10]
    assert [int(row[1]) for row in table("outliers")] == list(worst + 2)
    assert_allclose([float(row[-1]) for row in table("outliers")], z[worst], atol=0.006)


def test_the_page_opens_with_the_result_and_its_summary_is_true():
    xy, v = field()
    cells = [f"{10 + value:.3f}" if value > -0.5 else "<9.5" for value in v]
    call = [
        "predict",
        write_points("obs.csv", 1000 * xy + [150000, 400000], v=cells),
        "--value",
        "v",
    ]
    model = ["--kernel", "exponential(variance=1, length=500)", "--noise-sd", 0.2]
    run = krigo(
        *call,
        *model,
        "--grid",
        "8x8",
        "--bounds",
        "150000,400000,152000,401000",
        "--crs",
        28992,
        "--above",
        10.2,
        *REPORT,
    )
    headings = ["Maps", "The data", "The model", "Validation", "The evidence", "To reproduce this"]
    assert re.findall("<h2[^>]*>(.*?)</h2>", page()) == headings
    mean, sd, above, below = run["mean"], run["sd"], run["above"], cells.count("<9.5")
    said = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", summary())]
    assert said[:2] == [30, below]
    assert_allclose(said[2:5], [mean.min(), mean.max(), mean.mean()], atol=0.05)
    assert_allclose(said[5:8], [sd.mean(), sd.min(), sd.max()], rtol=0.05)
    assert f"in {above.mean():.0%} of the mapped area" in summary()
    assert_allclose(said[10:12], [2 * above.mean(), 2], rtol=0.05)
    shares = [(above > 0.95).mean(), (above < 0.05).mean()]
    assert_allclose([said[13], said[15]], 100 * np.array(shares), atol=0.5)
    assert figures()["Expected above 10.2"] == f"{100 * above.mean():.0f}"
    assert f"<dt>Non-detects</dt><dd>{below} " in page() and "Amersfoort / RD New" in page()
    assert table("data")[0][1:3] == ["30", "<9.5"]


def test_a_map_far_from_the_readings_is_validated_at_its_own_distances():
    along = np.linspace(0, 1, 25)
    xy = np.array([(x, y) for y in (0, 0.5, 1) for x in along])
    obs = write_points("obs.csv", xy, v=np.sin(4 * xy[:, 0]) + np.cos(5 * xy[:, 1]))
    krigo("predict", obs, "--value", "v", *KERNEL, "--grid", "8x8", *REPORT)
    gap = re.search(r"a third of the map is over (\S+) from", summary())[1]
    assert 0.1 < float(gap) < 0.25
    want = krigo("validate", obs, "--value", "v", *KERNEL, "--gap", gap).summary["scores"]
    assert scores(1)[0] == pytest.approx(want["rmse"], rel=0.005)
    assert scores(1)[0] > 2 * scores(0)[0]


def test_a_report_changes_neither_the_result_nor_the_audit():
    xy, v = field()
    call = ["validate", write_points("obs.csv", xy, v=v), "--value", "v", *KERNEL, "--folds", 3]
    plain, reported = krigo(*call), krigo(*call, *REPORT)
    assert (plain.stdout, plain.summary) == (reported.stdout, reported.summary)
    assert scores()[0] == pytest.approx(plain.summary["scores"]["rmse"], rel=0.005)
    assert all(check["message"] in html.unescape(page()) for check in plain.summary["checks"])


@pytest.mark.slow
def test_the_page_scores_a_chosen_model_as_validate_does():
    lines = (EXAMPLES / "meuse.csv").read_text().splitlines()
    Path("pasted.csv").write_text("\n".join(lines + lines[1:41]))
    call = ["pasted.csv", "--value", "zinc", *REPORT]
    summary = krigo("validate", *call).summary
    given, shown, worst = summary["scores"], table("scores"), table("outliers")
    want = [given["rmse"], given["mae"], given["crps"], 100 * given["coverage95"]]
    assert_allclose(scores(), want, rtol=0.006)

    krigo("fit", *call, out="model.json")
    assert (table("scores"), table("outliers")) == (shown, worst)
    assert shown[0][1] == "155"
    facts = dict(re.findall(r"^<dt>(\w+)</dt><dd>(.*)</dd>", page(), re.M))
    power = next(p["value"] for p in summary["parameters"] if p["name"] == "boxcox.power")
    assert "krigo chose" in facts["Transform"]
    assert power < 0.005 and "is of the logarithm" in facts["Transform"]
    assert f"over {summary['members']} " in facts["Averaging"]
    assert summary["spread_varies"] and "varies" in facts["Spread"]


def test_a_zero_that_was_foretold_is_no_surprise():
    x = np.arange(40)
    obs = write_table("obs.csv", x=x, v=np.maximum(x - 20 + 0.3 * (-1) ** x, 0) * (x % 20 != 0))
    model = ["--kernel", "matern32", "--transform", "boxcox"]
    run = krigo("validate", obs, "--value", "v", "--coords", "x", *model, *REPORT)
    foretold = (run["v"] == 0) & (run["median"] == 0)
    assert foretold.sum() > 5
    assert not foretold[[int(row[1]) - 2 for row in table("outliers")]].any()


@pytest.mark.parametrize(
    "options, subject",
    [
        (KERNEL, "the field"),
        ([*KERNEL, "--of", "reading"], "a reading"),
        (KERNEL[:2], "a reading"),
        ([*KERNEL[:2], "--of", "field"], "the field"),
        (["--block"], "a block's average"),
    ],
)
@pytest.mark.slow
def test_the_maps_say_what_they_describe(options, subject):
    xy, v = field()
    call = ["predict", write_points("obs.csv", xy, v=v), "--value", "v", "--grid", "3x3"]
    run = krigo(*call, *options, "--above", 1, *REPORT)
    named = [f"Standard deviation of {subject}", f"Probability that {subject} exceeds 1"]
    assert titles()[:3] == ["Mean", *named]
    assert ("predicts_new_reading" in run.codes) == (subject == "a reading")
    assert ("predicts_average" in run.codes) == ("--block" in options)


@pytest.mark.parametrize("command, coordinates", [("predict", "x"), ("fit", "x,y")])
def test_the_median_stands_in_for_means_that_explode(command, coordinates):
    xy, v = field()
    model = ["--kernel", "exponential(variance=400, length=1)", "--noise-sd", 0.2]
    call = [write_points("obs.csv", xy, v=np.exp(v)), "--value", "v", "--coords", coordinates]
    grid = ["--grid", 50, "--bounds", "0,3"] if command == "predict" else []
    krigo(command, *call, *model, "--transform", "log", *grid, *REPORT)
    assert titles()[:2] == ["Median", "95% interval of the field"]


def test_intervals_that_are_too_narrow_draw_a_warning():
    xy, v = field()
    call = ["predict", write_points("obs.csv", xy, v=10 * v), "--value", "v", *KERNEL]
    krigo(*call, "--grid", "2x2", *REPORT)
    opening = page().partition("<h2>")[0]
    assert "Do the intervals hold?" in opening and "Does the variogram agree?" in opening


def test_the_verdict_counts_the_pages_own_cross_validation():
    """The errors have the stated variance, so the command finds no fault, but not its shape."""
    xy = np.c_[np.arange(200), np.zeros(200)]
    v = np.where(np.arange(200) % 5 == 0, 2.2, 0) * (-1) ** np.arange(200)
    model = ["--kernel", "exponential(variance=0.01, length=0.1)", "--noise-sd", 1, "--mean", 0]
    call = [write_points("obs.csv", xy, v=v), "--value", "v", *model, *REPORT]
    assert not krigo("predict", *call, "--cell", 100).warnings
    verdict = page().partition("<h2>")[0]
    assert verdict.count("Do the intervals hold?") == 1
    assert f"{verdict.count('<li>')} warning" in verdict
    krigo("validate", *call)
    assert page().partition("<h2>")[0].count("Do the intervals hold?") == 1


@pytest.mark.parametrize("coordinates, count", [("x,y", 1), ("x,y", 5), ("x", 2)])
def test_a_simulation_shows_its_first_draws(coordinates, count):
    xy, v = field()
    call = ["simulate", write_points("obs.csv", xy, v=v), "--value", "v", *KERNEL, "-n", count]
    krigo(*call, "--coords", coordinates, "--cell", 0.05, *REPORT, out="draws.png")
    assert re.findall('alt="(Draw .) of the field"', page()) == ["Draw 1", "Draw 2"][:count]
    assert int.from_bytes(Path("draws.png").read_bytes()[16:20]) == 880 * min(count, 2)


def test_a_refusal_says_what_failed_and_where():
    obs = write_points("obs.csv", [[0, 0], [1, 1], [0, 0]], v=[1, 2, 3])
    model = ["--kernel", "gaussian(variance=1, length=1)", "--noise-sd", 0]
    run = krigo("predict", obs, "--value", "v", *model, "--cell", 1, *REPORT, code=3)
    verdict = re.search('<div class="verdict fail">(.*?)</div>', page(), re.S)[1]
    assert run.message in html.unescape(verdict)
    assert "<img" not in page()


@pytest.mark.parametrize(
    "xy, v", [([[0, 0]], [1]), ([[5, 5]] * 4, [1, 2, 3, 4]), ([[0, y] for y in range(9)], [7] * 9)]
)
def test_degenerate_readings_get_a_report(xy, v):
    krigo("fit", write_points("obs.csv", xy, v=v), "--value", "v", *KERNEL, *REPORT, out="m.json")
    assert page().count("<img") >= 2
    assert not re.search(r"\b(nan|inf)\b", re.sub('src="[^"]*"', "", page()))


@pytest.mark.parametrize("source", ["--candidates", "--covariance"])
def test_a_placement_lists_its_sites(source):
    xy, _ = field(12)
    sites = write_points("sites.csv", xy, id=[f"<b>{k}" for k in range(12)])
    matrix = write_matrix("matrix.csv", np.exp(-cdist(xy, xy)))
    given = [sites, *KERNEL] if source == "--candidates" else [matrix]
    run = krigo("place", "-k", 3, source, *given, *REPORT)
    assert [row[1] for row in table("sites")] == run.summary["sites"]
    assert page().count("<img") == 4


def test_a_learned_model_shows_correlation_around_sites_with_readings():
    xy, _ = field(6)
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(6), np.exp(-cdist(xy, xy)), 40)
    columns = {f"s{k}": draws[:, k] if k < 4 else [""] * 40 for k in range(6)}
    readings = write_table("readings.csv", time=range(40), **columns)
    sites = write_points("sites.csv", xy, id=list(columns))
    krigo("learn", readings, "--sites", sites, *REPORT, out="model.json")
    assert sorted(re.findall(r'alt="Around site (\w+)"', page())) == ["s0", "s1", "s2", "s3"]


VIEWER = """<!DOCTYPE html><meta charset="utf-8">
<iframe src="report.html" width="1200"></iframe><iframe src="report.html" width="360"></iframe>
<script>onload = () => document.body.textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    columns: new Set([...page.images].map(image => image.x)).size,
    pixels: [...page.images].map(image => image.naturalWidth),
    active: page.querySelectorAll("script, link, [src]:not([src^='data:'])").length,
    checks: page.querySelector(".checks").children.length,
    heading: page.querySelector("h1").textContent,
    command: page.querySelector("#command").textContent})))</script>"""


def view_in_browser():
    Path("viewer.html").write_text(VIEWER)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--user-data-dir=."]
    command = ["chromium", *options, *offline, "--dump-dom", Path("viewer.html").resolve().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


@pytest.mark.slow
def test_a_browser_shows_the_page_at_desktop_and_phone_width():
    quoted = '"' + HOSTILE.replace('"', '""') + '"'
    Path("it's.csv").write_text((EXAMPLES / "meuse.csv").read_text().replace("zinc", quoted))
    call = ["predict", "it's.csv", "--value", HOSTILE, "--kernel", "matern32", "--cell", "100"]
    krigo(*call, *REPORT)
    for view, columns in zip(view_in_browser(), [2, 1], strict=True):
        assert (view["overflow"], view["active"], view["checks"]) == (0, 0, 5)
        assert view["columns"] == columns
        assert view["pixels"] == [880] * 9
        assert view["heading"].endswith(HOSTILE)
        assert shlex.split(view["command"])[: len(call) + 1] == ["krigo", *call]


def test_several_variables_show_their_correlations_and_each_ones_scores():
    xy, v = field()
    model = ["--kernel", "exponential(variance=[[1,-0.6],[-0.6,4]], length=0.5)", "--noise-sd", 0.2]
    call = [write_points("obs.csv", xy, a=v, b=v[::-1]), "--value", "a,b", *model]
    krigo("predict", *call, "--grid", "3x3", *REPORT)
    assert "<tr><td>b<td>2<td>-0.30" in page() and titles()[0] == "Mean"
    want = krigo("validate", *call, "--folds", 10).summary["scores"]
    assert_allclose([scores(0)[0], scores(1)[0]], [want[v]["rmse"] for v in "ab"], atol=0.005)
