"""--by: each group must give what a call of its own gives."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, krigo, write_table
from numpy.testing import assert_allclose
from records import BOX, FLAT, POINTS, VALUES, XY, arrays_of, kriged, long_table, needs_gdal

BY = ["--value", "v", "--by", "day"]
FIT = ["--kernel", "exponential(length=30)"]


def one_day(k):
    return write_table("one.csv", x=XY[:, 0], y=XY[:, 1], v=VALUES[k])


@pytest.mark.parametrize("call", [["predict", *BOX], ["validate"]])
def test_a_group_equals_its_own_call_on_any_threads(call):
    run = krigo(call[0], long_table(), *BY, *FIT, *call[1:], "--threads", 2)
    alone = krigo(call[0], one_day(1), *BY[:2], *FIT, *call[1:], "--threads", 1)
    rows = [row for row in run.rows if row.pop("day") == "2024-03-13"]
    assert rows == alone.rows and len(run.rows) == 5 * len(rows)
    assert run.summary["groups"][1]["kernel"] == alone.summary["kernel"]
    assert run.summary["groups"][1].get("scores") == alone.summary.get("scores")
    serial = krigo(call[0], "long.csv", *BY, *FIT, *call[1:], "--threads", 1)
    assert (serial.stdout, serial.summary) == (run.stdout, run.summary)


def test_validation_shows_the_scores_of_the_first_groups():
    run = krigo("validate", long_table(), *BY, *FIT)
    for group in run.summary["groups"]:
        shown = re.search(rf"{group['value']}: RMSE (\S+); (\S+)% lie", run.stderr)
        assert float(shown[1]) == pytest.approx(group["scores"]["rmse"], rel=0.05)
        assert float(shown[2]) == pytest.approx(100 * group["scores"]["coverage95"], abs=0.05)
    days = [*range(5), *(5 + np.arange(60) // 3)]  # a single reading is refused
    many = write_table("many.csv", day=days, x=range(65), y=[0] * 65, v=range(65))
    shown = krigo("validate", many, *BY, *FLAT).stderr
    assert shown.count("RMSE") == 12 and "those of 8 more" in shown


def test_targets_serve_their_own_group_or_every_group():
    days = ["2024-03-15", "2024-03-12", "2024-03-30", "2024-03-15"]
    at = write_table("at.csv", x=[1, 2, 3, 4], y=[5] * 4, day=days)
    run = krigo("predict", long_table(), *BY, *FLAT, "--at", at)
    want = [kriged([[x, 5, d]], POINTS[:, 2] == d)[0][0] for x, d in [(1, 15), (2, 12), (4, 15)]]
    assert_allclose(run["mean"], np.insert(want, 2, np.nan), rtol=1e-10)
    assert "line 4" in run.warned["group_unknown"]
    assert [group["value"] for group in run.summary["groups"]] == ["2024-03-12", "2024-03-15"]
    run = krigo("predict", "long.csv", *BY, *FLAT, "--at", write_table("at.csv", x=[1], y=[5]))
    assert list(run.rows[3].values())[:3] == ["2024-03-15", "1", "5"]
    assert_allclose(run["mean"][3], want[0], rtol=1e-10)


def test_a_refused_group_is_named_and_left_empty():
    call = [*BY, *FLAT, *BOX, "--transform", "log"]
    run = krigo("predict", long_table(v=np.where(np.arange(40) == 9, 0, VALUES.ravel())), *call)
    assert np.isnan(run["mean"]).tolist() == [False] * 12 + [True] * 12 + [False] * 36
    assert "2024-03-13" in run.warned["group_refused"] and "line 11" in run.warned["group_refused"]
    assert [group["status"] == "ok" for group in run.summary["groups"]] == [1, 0, 1, 1, 1]
    run = krigo("predict", long_table(v=-VALUES.ravel()), *call, out="none.csv", code=3)
    assert "Every group is refused" in run.message and not Path("none.csv").exists()


def test_the_terminal_stays_short():
    table = write_table("many.csv", day=range(300), x=[0] * 300, y=[0] * 300, v=np.arange(300) % 3)
    run = krigo("predict", table, *BY, *FLAT, *BOX, "--transform", "log")
    assert "100 refused" in run.stderr and "95 more" in run.stderr and len(run.stderr) < 4000


def test_analytes_of_other_sizes_are_no_codes():
    lab = np.where(POINTS[:, 2] == 16, "iron", POINTS[:, 2].astype(str))
    values = np.where(lab == "iron", 1e5, 1e-2) * VALUES.ravel()
    table = write_table("lab.csv", day=lab, x=POINTS[:, 0], y=POINTS[:, 1], v=values.round(4))
    run = krigo("predict", table, *BY, *FIT, *BOX)
    assert run["mean"][-1] > 1e5 and run["mean"][0] < 1


def test_each_group_has_draws_of_its_own():
    table = long_table(v=np.tile(VALUES[0], 5))
    draws = krigo("simulate", table, *BY, *FLAT, *BOX, "-n", 40)
    fields = np.array([draws[f"sim_{k + 1}"] for k in range(0, 40, 4)]).reshape(10, 5, 12)
    mean, sd = kriged(np.c_[draws["x"], draws["y"], [12] * 60][:12], slice(8))
    errors = (fields - mean) / sd
    assert 0.8 < errors.std() < 1.2
    assert abs(np.corrcoef(errors[:, 0].ravel(), errors[:, 1].ravel())[0, 1]) < 0.4


@needs_gdal
@pytest.mark.parametrize(("spelling", "second"), [("2024-03-{}", 19795), ("<b>{}", "<b>13")])
def test_groups_are_an_axis_of_a_cube(spelling, second):
    call = ["predict", long_table(spelling), *BY, *FLAT, *BOX]
    krigo(*call, "--report", "page.html", out="cube.nc")
    arrays = arrays_of("cube.nc")
    assert_allclose(np.ravel(arrays["mean"]["values"]), krigo(*call)["mean"], rtol=1e-12)
    assert arrays["day"]["values"][1] == second
    assert (
        f"<td>{spelling.format(13).replace('<b>', '&lt;b&gt;')}<" in Path("page.html").read_text()
    )


def test_a_record_is_filled_from_one_factorisation_a_pattern():
    lines = (EXAMPLES / "pm10/readings.csv").read_text().splitlines()[:41]
    Path("days.csv").write_text("".join(",".join(line.split(",")[:16]) + "\n" for line in lines))
    record = ["days.csv", "--sites", EXAMPLES / "pm10/sites.csv"]
    krigo("learn", *record, out="model.json")
    call = ["predict", *record, "--by", "time", "--gaps", "--model", "model.json"]
    shared, afresh = krigo(*call, "--threads", 2), krigo(*call, "--above", 0)
    bound = shared.summary["roundoff"]["mean"] + afresh.summary["roundoff"]["mean"]
    assert abs(shared["mean"] - afresh["mean"]).max() <= bound < 1e-6
    assert shared["sd"].tolist() == afresh["sd"].tolist()
    holes = {}
    for row in shared.rows:
        holes.setdefault(row["time"], []).append(row["id"])
    factored = [group for group in shared.summary["groups"] if "weights_of" not in group]
    assert len(factored) == len(set(map(tuple, holes.values()))) < len(holes)
    assert krigo(*call, "--threads", 1).stdout == shared.stdout


def test_shared_weights_still_audit_each_time_and_meet_the_tolerance():
    values = np.where(np.arange(40) % 8 == 0, "", (VALUES + [[0], [0], [30], [0], [0]]).ravel())
    call = ["predict", long_table(v=values), *BY, *FLAT, "--gaps"]
    run = krigo(*call)
    assert run.summary["groups"][2]["weights_of"] == "2024-03-12"
    assert [group["verdict"] for group in run.summary["groups"]].index("warn") == 2
    assert "2024-03-14" in run.warned["readings_unlikely"]
    strict = krigo(*call, "--tolerance", 1e-15)
    assert not any("weights_of" in group for group in strict.summary["groups"])
    assert abs(run["mean"] - strict["mean"]).max() <= run.summary["roundoff"]["mean"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (["fit"], "no option --by"),
        (["variogram"], "no option --by"),
        (["validate", "--test", "long.csv"], "--by and --test"),
        (["predict", *BOX, "--noise-cov", "long.csv"], "--noise-cov and --by"),
        (["predict", "--at", "long.csv", "-o", "at.png"], "a picture needs a grid"),
        (["predict", *BOX, "-o", "all.vti"], "one group"),
    ],
)
def test_what_does_not_go_with_groups(call, words):
    assert words in krigo(call[0], long_table(), *BY, *FIT, *call[1:], code=2).message


def test_a_reading_needs_a_group():
    table = long_table(kind=["a"] * 39 + [""])
    run = krigo("predict", table, "--value", "v", "--by", "kind", *FLAT, *BOX, code=2)
    assert "line 41, column 'kind' names no group" in run.message
