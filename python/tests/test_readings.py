"""Non-detects, limits, counts and times, against the command line."""

import json
import pickle
from pathlib import Path

import dask.array as da
import krigo
import numpy as np
import pandas as pd
import pytest
from front_ends import assert_same_columns, codes, own_codes, program, scatter, spelt
from krigo import InvalidInputError, Kriging
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "matern32(variance=1, length=3)"
AT = scatter(8, seed=5).assign(n=4)
PREDICT = "predict", "obs.csv", "--at", "at.csv"


@pytest.fixture
def obs(field):
    X, y, _ = field
    rng, v = np.random.default_rng(3), np.exp(y).round(3)
    n = rng.integers(1, 9, 60)
    return pd.DataFrame(
        {
            **{"x": X[:, 0], "y": X[:, 1], "v": v, "n": n},
            "cell": np.where(v < 0.5, "ND<0.5", np.where(v > 4, "> 4", v.astype(str))),
            "limit": v.clip(0.5, 4),
            "flag": np.where(v < 0.5, "yes", np.where(v > 4, ">", "no")),
            "low": np.where(v < 0.5, np.nan, np.floor(2 * v) / 2),
            "high": np.where(v > 4, np.nan, np.floor(2 * v) / 2 + 0.5),
            "events": rng.poisson(n * v),
            "hits": rng.binomial(n, v / (1 + v)),
            "seen": np.where(v > 1, "present", "absent"),
        }
    )


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ("cell", {"transform": "log"}),
        ("limit", {"censored": "flag"}),
        ("limit", {"min": 0.5, "max": 4}),
        (None, {"interval": ("low", "high")}),
        ("events", {"family": "poisson", "exposure": "n"}),
        ("events", {"family": "negbin", "exposure": "n"}),
        ("hits", {"family": "binomial", "trials": "n"}),
        ("seen", {"family": "binomial"}),
        ("v", {"family": "student(df=4)"}),
    ],
)
def test_each_kind_of_reading_is_the_command_lines(obs, value, options):
    words = *["--value", value] * bool(value), "--kernel", KERNEL, *spelt(options)
    got, summary = program(*PREDICT, *words, "--above", 0.7, obs=obs, at=AT)
    options = dict(options)
    interval = options.pop("interval", None)
    fitted = Kriging(KERNEL, coords=["x", "y"], **options).fit(obs, value, interval=interval)
    result = pickle.loads(pickle.dumps(fitted)).predict_all(AT, above=0.7)
    assert_same_columns(result, got)
    assert own_codes(result.audit) == codes(summary)
    lazy = fitted.predict(da.from_array(AT[["x", "y"]].to_numpy(), 3))
    assert_allclose(lazy.compute(scheduler="synchronous"), got["mean"], rtol=1e-9)

    fitted.save("ours.json")
    program("fit", "obs.csv", *words, out="theirs.json")
    assert Path("ours.json").read_text() == Path("theirs.json").read_text()
    assert_same_columns(Kriging.load("theirs.json", obs).predict_all(AT, above=0.7), got)
    got, summary = program("validate", "obs.csv", "--model", "ours.json", "--folds", 3)
    validation = fitted.validate(folds=3)
    assert_same_columns(validation, got)
    assert dict(validation.scores) == pytest.approx(summary["scores"], rel=1e-12)
    assert ("brier" in validation.scores) == (value == "seen")


def test_arrays_stand_for_columns(obs):
    X = obs[["x", "y"]].to_numpy()
    cells = Kriging(KERNEL, 0.1).fit(X, obs.cell).predict(X)
    mixed = [float(cell) if cell[0].isdigit() else cell.replace(".", ",") for cell in obs.cell]
    low, high = obs.limit.where(obs.v >= 0.5, -np.inf), obs.limit.where(obs.v <= 4)
    for given in (
        {"y": mixed},
        {"y": obs.cell.str.replace(".", ",").astype("category")},
        {"y": obs.limit, "censored": obs.flag},
        {"y": obs.cell.where(obs.v > 4, obs.limit), "censored": obs.v < 0.5},
        {"interval": (low, high)},
    ):
        assert_array_equal(Kriging(KERNEL, 0.1).fit(X, **given).predict(X), cells)
    named = Kriging(KERNEL, 0, coords=["x", "y"], family="poisson", exposure="n").fit(obs, "events")
    counts = Kriging(KERNEL, 0, family="poisson").fit(X, obs.events, exposure=obs.n)
    assert_array_equal(counts.predict_all(X, exposure=obs.n).sd_obs, named.predict_all(obs).sd_obs)
    with pytest.raises(InvalidInputError, match="no column 'exposure'"):
        Kriging(model=counts.model_).fit(X, obs.events)


@pytest.mark.parametrize(
    ("options", "given", "words"),
    [
        ({}, {"y": ["1", "ND", "2"]}, "row 2: 'ND' does not say what the limit is"),
        ({}, {"y": ["1", "2", "two"]}, "row 3: 'two' is neither"),
        ({}, {"y": ["1,234", "2", "3"]}, "decimals or thousands"),
        ({}, {"y": [0.5, "T", 1.0]}, "'T' is neither"),
        ({}, {"y": ["1", "", "2"]}, "missing=np.nan"),
        ({}, {"y": [1, 2, 3], "censored": [0, 2, 0]}, "row 2: '2' does not say whether"),
        ({}, {"interval": ([1, 3, 1], [2, 2, 2])}, "row 2: 3 is above"),
        ({}, {"y": [1, 2, 3], "interval": ([1, 1, 1], [2, 2, 2])}, "in place of y"),
        ({}, {"y": [1, 2, 3], "exposure": 2}, "family='poisson'"),
        ({"family": "poisson"}, {"y": [1, 2, 3], "trials": 5}, "family='binomial'"),
        ({"min": "0"}, {"y": [1, 2, 3]}, "min takes one number"),
    ],
)
def test_what_is_no_reading_is_refused(options, given, words):
    with pytest.raises(InvalidInputError, match=words):
        Kriging(KERNEL, 0.1, **options).fit([[0], [1], [2]], **given)


def test_gaps_and_unused_flags_are_warned_of(obs):
    holed = obs.assign(v=obs.v.where(obs.index != 3))
    with pytest.warns(krigo.AuditWarning, match="rows 4"):
        fitted = Kriging(KERNEL, 1, coords=["x", "y"], missing=np.nan).fit(holed, "v")
    whole = Kriging(KERNEL, 1, coords=["x", "y"]).fit(holed.dropna(subset="v"), "v")
    assert_array_equal(fitted.predict(AT), whole.predict(AT))
    with pytest.warns(krigo.AuditWarning, match="'limit_nd' seems.*censored="):
        whole.fit(obs.assign(limit_nd=obs.v < 0.5), obs.limit)


def test_a_file_names_only_the_columns_that_are_known(meuse):
    def named(X, y, **keywords):
        fitted = Kriging("exponential(length=300)", 0.3, coords=["x", "y"]).fit(X, y, **keywords)
        fitted.save("m.json")
        assert Path("m.json").read_text() == fitted.model_.to_json()
        return {name for name in ("zinc", "lead") if name in json.dumps(fitted.model_.to_json())}

    few = meuse[:40]
    X, both = few[["x", "y"]], ["zinc", "lead"]
    for table in X, few, X.to_dict("list"):
        assert named(table, np.log(few.zinc)) == named(table, np.log(few[both])) == set()
    assert named(few, "zinc") == named(few, few.zinc) == named(X, few.zinc, name="zinc") == {"zinc"}
    assert named(few, both) == named(few, few[both]) == named(X, few[both], name=both) == set(both)
    assert named(few, "zinc", censored=few.zinc < 200) == set()
    named(X, np.log(few.zinc))
    refusal = program(*PREDICT, "--model", "m.json", code=2, obs=few, at=X)[1]
    assert "--value" in refusal["message"]


def test_fitted_numbers_go_by_name(meuse):
    fitted = Kriging("matern32", coords=["x", "y"], covariates=["dist"]).fit(meuse, "elev")
    table = pd.DataFrame(fitted.trend_).set_index("name")
    slope = pickle.loads(pickle.dumps(fitted.trend_))["dist"]
    assert (2 * slope, slope.sd) == (2 * table.value["dist"], table.sd["dist"])
    length = fitted.parameters_["matern32.length"]
    assert length.lower < length < length.upper
    assert f"length={float(length)!r}" in fitted.kernel_
    assert list(dict(fitted.trend_)) == ["constant", "dist"]
    with pytest.raises(KeyError, match="constant, dist"):
        fitted.trend_["depth"]


SPACE_TIME = "matern32(variance=1, length=3, time_length=2)"
DAYS = pd.date_range("2024-03-10 06:00", periods=6, freq="18h")


@pytest.fixture
def record():
    table = pd.concat([scatter(10).assign(when=day) for day in DAYS], ignore_index=True)
    return table.assign(v=np.sin(table.x) + table.index // 10 / 3)[["when", "x", "y", "v"]]


def test_times_in_any_form_are_the_command_lines(record):
    at = AT[["x", "y"]].assign(when=DAYS[2] + pd.Timedelta("5h"))
    words = "--value", "v", "--time", "when", "--kernel", SPACE_TIME, "--noise-sd", 0.1
    got, summary = program(*PREDICT, *words, obs=record, at=at)
    for spell in (
        lambda t: t,
        lambda t: t.astype("datetime64[s]"),
        lambda t: t.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
        lambda t: t.dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata").astype(object),
        lambda t: t.dt.strftime("%d %b %Y %I:%M %p"),
        lambda t: t.dt.strftime("%m/%d/%Y %H:%M"),
        lambda t: t.dt.strftime("%d/%m/%Y %H:%M"),
    ):
        fitted = Kriging(SPACE_TIME, 0.1, time="when").fit(
            record.assign(when=spell(record.when)), "v"
        )
        result = fitted.predict_all(at.assign(when=spell(at.when)))
        assert_same_columns(result, got)
        assert own_codes(result.audit) == codes(summary)
    late = at.assign(when=at.when + pd.Timedelta("365D"))
    assert "targets_far" in own_codes(fitted.predict_all(late).audit)
    fitted.save("m.json")
    assert_same_columns(Kriging.load("m.json", record).predict_all(at), got)
    blocks = program(*PREDICT, "--model", "m.json", "--block-size", 1)[0]
    assert_same_columns(fitted.predict_all(at, block=1), blocks)
    program("covariance", "--at", "obs.csv", "--model", "m.json", out="k.npy")
    assert_allclose(fitted.model_.covariance(record), np.load("k.npy"), rtol=1e-14)
    days = at.assign(when=(at.when - pd.Timestamp(0)) / pd.Timedelta("1D"))[["when", "x", "y"]]
    lazy = fitted.predict(da.from_array(days.to_numpy(), 3))
    assert_allclose(lazy.compute(scheduler="synchronous"), got["mean"], rtol=1e-9)


@pytest.mark.parametrize("chunks", [None, {"when": 1}])
@pytest.mark.parametrize(
    "times", [DAYS[:2], DAYS[:2].tz_localize("UTC"), list(DAYS[:2].astype(str))]
)
def test_a_grid_has_a_time_axis(record, times, chunks):
    fitted = Kriging(SPACE_TIME, 0.1, time="when").fit(record, "v")
    cube = fitted.predict_grid({"x": [1, 2, 3], "y": [4, 5], "when": times}, chunks=chunks)
    assert (cube["mean"].dims, cube.when.dtype.kind) == (("when", "y", "x"), "M")
    cells = cube.compute(scheduler="synchronous").to_dataframe().reset_index()
    assert_allclose(cells["mean"], fitted.predict(cells), rtol=1e-9)


def test_a_series_has_only_its_time():
    days = pd.DataFrame({"day": [20240130, 20240131, 20240202], "v": [1, 2, 1.5]})
    fitted = Kriging(KERNEL, 0.1, time="day").fit(days, "v")
    counted = Kriging(KERNEL, 0.1).fit([[0], [1], [3]], days.v)
    assert_allclose(fitted.predict({"day": ["2024-02-01"]}), counted.predict([[2]]))


@pytest.mark.parametrize(
    ("fitted", "asked", "words"),
    [
        (["01/02/2024", "03/02/2024"], None, "the day or the month"),
        (["2024-02-01", "soon"], None, "row 2: 'soon' is not a date"),
        (pd.to_datetime(["2024-02-01", None]), None, "no time on row 2"),
        (["2024-02-01", "2024-02-03"], [5.0], "'5' is not a date"),
        (["13/02/2024", "03/02/2024"], ["02/13/2024"], "with the day first"),
        ([1, 2], pd.to_datetime(["2024-02-01"]), "not a number"),
    ],
)
def test_doubtful_times_are_refused(fitted, asked, words):
    with pytest.raises(InvalidInputError, match=words):
        Kriging(KERNEL, 0.1, time="t").fit({"t": fitted}, [1, 2]).predict({"t": asked})


@pytest.mark.parametrize(
    ("words", "keywords"),
    [
        (["--time-step", 1.5, "--time-lags", 2], {"time_step": "36h", "time_lags": 2}),
        (["--time-step", 1.5], {"time_step": pd.Timedelta("36h")}),
        (
            ["--directions", 3, "--lags", 4, "--cutoff", 6],
            {"directions": 3, "lags": 4, "cutoff": 6},
        ),
    ],
)
def test_variograms_are_the_command_lines(record, words, keywords):
    options = {"time": "when", "kernel": SPACE_TIME, "noise_sd": 0.1}
    call = "variogram", "obs.csv", "--value", "v", *words
    got, summary = program(*call, *spelt(options), obs=record)
    found = Kriging(**options).fit(record, "v").variogram(**keywords)
    assert_same_columns(found, got, "time_lag")
    assert list(found.to_dict()) == list(got)
    got, _ = program(*call, "--time", "when", "--no-fit")
    assert_same_columns(krigo.variogram(record, "v", time="when", **keywords), got, "time_lag")
