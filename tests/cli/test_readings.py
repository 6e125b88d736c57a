"""Readings that are not a number plus Gaussian noise, under stated models."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, krigo, write_points
from fields import krige, matern32, run_on, survey
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import multivariate_normal, norm

sys.path.append(str(ROOT / "bench"))
import sampling

KERNEL = ["--kernel", "matern32(variance=1, length=0.3)"]
STATED = [*KERNEL, "--noise-sd", 0.2]
AT = np.random.default_rng(9).random((12, 2))


def readings(kind, count=40, seed=0):
    """Sites, cells, and the options that go with them; `e` is an exposure or the trials."""
    xy, f = survey(count, seed, noise=0.2)
    rng, e = np.random.default_rng(seed), 1 + np.arange(count) % 9
    cells, options = {
        "censored": (np.where(f < np.median(f), f"<{np.median(f)}", f.astype(str)), []),
        "limited": (np.clip(f - np.median(f), -0.5, 0.5), ["--min=-0.5", "--max", 0.5]),
        "student": (f + 6 * (e == 9) * (xy[:, 0] < 0.3), ["--family", "student(df=4)"]),
        "poisson": (rng.poisson(e * np.exp(f)), ["--family", "poisson", "--exposure", "e"]),
        "negbin": (rng.poisson(e * np.exp(f)), ["--family", "negbin(size=9)", "--exposure", "e"]),
        "binomial": (rng.binomial(e, expit(f)), ["--family", "binomial", "--trials", "e"]),
    }[kind]
    return xy, cells, options, {"e": e}


KINDS = ["censored", "limited", "student", "poisson", "negbin", "binomial"]


@pytest.mark.parametrize(
    "case",
    [
        sampling.Case("presence", 14, 9, 0.3, "binomial"),
        sampling.Case("counts", 14, 2, 0.3, "poisson", mean=-1),
        sampling.Case("clumped", 14, 1, 0.3, "negbin(size=1)", mean=1),
        sampling.Case("censored", 16, 1, 0.4, "gaussian", noise=0.1, censored=0.7),
        sampling.Case("wild", 14, 1, 0.4, "student(df=4)", noise=0.3, wild=1),
    ],
    ids=lambda case: case.name,
)
@pytest.mark.slow
def test_the_posterior_and_its_stated_error_agree_with_long_sampling(case):
    chance = {"mean": 0.03, "sd": 0.025, "worst": 0.07, "worst_sd": 0.1}  # the sampler's own
    figures = sampling.measure(PROGRAM, case, seed=0, rounds=8 if case.censored else 3)
    assert figures["mean"][0] < 0.06
    for key, (true, stated) in figures.items():
        assert true < 1.5 * stated + chance[key], key
        assert stated < 12 * max(true, chance[key]), key


def test_one_censored_reading_has_its_exact_likelihood_and_mean():
    xy, v = survey(8, noise=0.2)
    k = matern32(xy, xy) + 0.04 * np.eye(8)
    weights = np.linalg.solve(k[1:, 1:], k[1:, 0])
    mean, sd = weights @ v[1:], np.sqrt(k[0, 0] - weights @ k[1:, 0])
    cells, options = [f"<{mean - sd}", *v[1:]], [*STATED, "--mean", 0]
    want = multivariate_normal(cov=k[1:, 1:]).logpdf(v[1:]) + norm.logcdf(-1)
    got = run_on("fit", xy, cells, *options, out="m.json").summary["log_likelihood"]
    assert got == pytest.approx(want, abs=1e-4)
    filled = np.r_[mean - sd * norm.pdf(-1) / norm.cdf(-1), v[1:]]
    want = matern32(AT, xy) @ np.linalg.solve(k, filled)
    assert_allclose(run_on("predict", xy, cells, *options, at=AT)["mean"], want, atol=1e-3)


def test_every_way_to_state_a_limit_means_the_same():
    xy, v = survey(20)
    v = np.exp(v).round(2)
    low, high, options = v < 0.5, v > np.sort(v)[-3], [*STATED, "--transform", "log"]
    assert low.any()
    shown = np.clip(v, 0.5, np.sort(v)[-3])
    signs = np.select([low, high], ["<", ">"], "")
    want = run_on("predict", xy, np.char.add(signs, shown.astype(str)), *options, at=AT)["upper"]
    flags = {"f": np.select([low, high], ["Yes", ">"], "no")}
    flagged = run_on("predict", xy, shown, "--censored", "f", *options, at=AT, columns=flags)
    assert_allclose(flagged["upper"], want, rtol=1e-12)
    ends = write_points("ends.csv", xy, a=np.where(low, "", shown), b=np.where(high, "Inf", shown))
    between = krigo("predict", ends, "--interval", "a,b", "--at", "at.csv", *options)
    assert_allclose(between["upper"], want, rtol=1e-12)
    both = np.char.add(signs, shown.astype(str)), "--censored", "f", *options
    signed = run_on("predict", xy, *both, at=AT, columns={"f": 1 * (low | high)})
    assert_allclose(signed["upper"], want, rtol=1e-12)
    forgotten = run_on("predict", xy, shown, *options, at=AT, columns={"v_censored": 1.0 * low})
    assert "--censored" in forgotten.warned["flags_unused"]


def test_narrow_intervals_and_light_tails_give_plain_kriging():
    xy, v = survey(25, noise=0.2)
    mean, sd = krige(xy, v, AT, noise=0.2)
    heavy = run_on("predict", xy, v, *STATED, "--family", "student(df=1e5)", at=AT)
    ends = write_points("ends.csv", xy, a=v - 1e-4, b=v + 1e-4)
    for got in heavy, krigo("predict", ends, "--interval", "a,b", "--at", "at.csv", *STATED):
        assert_allclose(np.c_[got["mean"], got["sd"]], np.c_[mean, sd], atol=3e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_predicts_draws_validates_and_reports(kind):
    xy, cells, options, columns = readings(kind, 30)
    options = [word.split("(")[0] if isinstance(word, str) else word for word in options]
    fit = ["--kernel", "matern32(length=0.3)", *options]
    run_on("fit", xy, cells, *fit, columns=columns, out="m.json")
    saved = ["obs.csv", "--model", "m.json", "--threads", 1]
    at = ["--at", write_points("at.csv", AT[:3], e=[4, 4, 4]), "--of", "reading"]
    direct = krigo("predict", "obs.csv", "--value", "v", *fit, *at, "--threads", 1)
    got = krigo("predict", *saved, *at)
    assert got.rows == direct.rows
    assert got.summary["approximation"]["mean"] > 0
    drawn = krigo("simulate", *saved, *at, "-n", 600)
    draws = np.array([[float(row[f"sim_{j + 1}"]) for j in range(600)] for row in drawn.rows])
    assert np.all(abs(draws.mean(1) - got["mean"]) <= 0.17 * got["sd_obs"])
    assert np.mean((draws < got["lower"][:, None]) | (draws > got["upper"][:, None])) < 0.07
    scored = krigo("validate", *saved, "--plug-in")
    assert scored.summary["scores"]["coverage95"] > 0.8
    assert np.isfinite(scored.summary["scores"]["log_score"])
    assert not set(scored.warned) - {"predictions_negative"}


@pytest.mark.parametrize("kind", ["censored", "binomial"])
def test_shared_pseudo_readings_are_within_their_stated_error_of_true_trials(kind):
    xy, cells, options, columns = readings(kind, 24)
    shared = run_on("validate", xy, cells, *STATED, *options, columns=columns)
    assert "pseudo_readings_shared" in shared.codes
    errors = []
    for i in range(0, 24, 3):
        kept = np.arange(24) != i
        own = {"e": columns["e"][kept]}
        true = run_on("predict", xy[kept], cells[kept], *STATED, *options, at=xy[[i]], columns=own)
        errors.append((shared["mean"][i] - true["mean"][0]) / true["sd"][0])
    assert 0 < np.max(np.abs(errors)) < shared.summary["approximation"]["worst"] < 1
    folds = run_on("validate", xy, cells, *STATED, *options, "--folds", 3, columns=columns)
    assert "pseudo_readings_shared" not in folds.codes


@pytest.mark.parametrize("kind", ["censored", "student", "poisson"])
def test_the_vecchia_engine_agrees_with_the_exact_one(kind):
    xy, cells, options, columns = readings(kind, 200)
    exact, near = (
        run_on("predict", xy, cells, "--kernel", "matern32", "--plug-in", "--engine", engine,
               *options, at=AT, columns=columns)
        for engine in ("exact", "vecchia")
    )  # fmt: skip
    assert np.all(abs(near["mean"] - exact["mean"]) < 0.25 * exact["sd"])
    for name, own in exact.parameters.items():
        assert own["lower"] is None or own["lower"] < near.parameters[name]["value"] < own["upper"]


@pytest.mark.parametrize("kind, name", [("student", "df"), ("negbin", "size")])
def test_a_fit_ends_at_the_maximum_of_the_likelihood(kind, name):
    xy, f = survey(80, noise=0.01)
    rng = np.random.default_rng(1)
    noisy = {
        "student": f + 0.3 * rng.standard_t(4, 80),
        "negbin": rng.negative_binomial(2, expit(-f - 1)),
    }

    def fit(family, *options):
        return run_on("fit", xy, noisy[kind], "--family", family, *options, out="m.json")

    best = fit(kind, "--kernel", "matern32")
    shape, noise = best.parameters[f"{kind}.{name}"]["value"], best.summary["noise_sd"]
    for by_shape, by_noise in (1.4, 1), (1 / 1.4, 1), (1, 1.15), (1, 1 / 1.15):
        stated = "--kernel", best.summary["kernel"], "--noise-sd", noise * by_noise
        other = fit(f"{kind}({name}={shape * by_shape})", *stated).summary["log_likelihood"]
        assert other < best.summary["log_likelihood"] + 0.005


@pytest.mark.parametrize(
    "cells, options, code, words",
    [
        ([1, "ND", 3], [], 2, "limit"),
        (["T", 0.4, 3], [], 2, "line 2, column 'v': 'T'"),
        (["<1", "<2", "<1"], [], 2, "All readings are censored"),
        ([0, 0, 0], ["--min", 0, *STATED], 2, "All readings are censored"),
        ([1, "<0", 3], ["--transform", "log"], 3, "line 3"),
        ([1, -2, 3], ["--min", 0], 3, "line 3 is -2, and the model's minimum is 0"),
        ([1, 2, 3], ["--min", 3, "--max", 1], 2, "no room"),
        ([1, 2.5, 3], ["--family", "poisson"], 3, "line 3 is 2.5"),
        ([1, -2, 3], ["--family", "negbin"], 3, "line 3 is -2"),
        ([1, 7, 3], ["--family", "binomial", "--trials", "e"], 3, "more than its trials"),
        ([1, 2, 0], ["--family", "binomial"], 3, "give the trials"),
        ([1, ">2", 3], ["--family", "poisson"], 2, "only plain counts"),
        ([0, 0, 0], ["--family", "poisson"], 2, "Every count is 0"),
        ([1, 1, 1], ["--family", "binomial"], 2, "Every trial is a success"),
        ([1, 2, 3], ["--family", "poisson", "--exposure", "x"], 2, "that on line 2 is 0"),
        ([1, 2, 3], ["--family", "poisson", "--transform", "log"], 2, "Drop the transform"),
        ([1, 2, 3], ["--exposure", "e"], 2, "goes with --family poisson"),
        ([1, 2, 3], ["--family", "student(df=2)"], 3, "above 2"),
        ([1, 2, 3], ["--censored", "e"], 2, "line 2, column 'e'"),
        ([1, 2, 3], ["--family", "poisson", "--exposure", "e", "--of", "reading"], 2, "not known"),
    ],
)
def test_what_cannot_be_is_refused_by_name(cells, options, code, words):
    xy = [[0, 0], [1, 0], [0, 1]]
    run = run_on("predict", xy, cells, *options, at=AT, columns={"e": [5] * 3}, code=code)
    assert words in run.message


@pytest.mark.parametrize("model", [[*KERNEL, "--noise-sd", 0], []], ids=["stated", "default"])
def test_a_class_that_is_always_absent_does_not_settle(model):
    xy, f = survey(30)
    soil = np.where(np.arange(30) < 8, "clay", "sand")
    options = ["--family", "binomial", "--covariates", "soil", *model]
    present = 1 * (f > np.median(f)) * (soil == "sand")
    run = run_on("validate", xy, present, *options, columns={"soil": soil}, code=4)
    assert "did not settle" in run.message
    assert "merge" in run.message


@pytest.mark.parametrize("kind", ["censored", "poisson"])
def test_rows_pasted_twice_count_once(kind):
    xy, cells, options, columns = readings(kind, 30)
    options, rows = ["--kernel", "matern32", "--plug-in", *options], np.r_[0:30, 0:15]
    clean = run_on("predict", xy, cells, *options, at=AT, columns=columns)
    twice = xy[rows], cells[rows], *options
    pasted = run_on("predict", *twice, at=AT, columns={"e": columns["e"][rows]})
    assert "rows_pasted" in pasted.warned
    assert_allclose(pasted["mean"], clean["mean"], rtol=1e-6)


def test_the_checks_of_such_readings_can_fail():
    xy, f = survey(120)
    rng = np.random.default_rng(0)
    clumped = rng.negative_binomial(0.3, 0.01, 120)
    poisson = ["--family", "poisson", "--kernel", "matern32(variance=0.1, length=0.5)"]
    assert (
        "readings_unlikely"
        in run_on("predict", xy, clumped, *poisson, "--noise-sd", 0, at=AT).warned
    )
    chance = ["--family", "binomial", "--kernel"]
    unrelated = run_on("fit", xy, rng.integers(0, 2, 120), *chance, "matern32", out="m.json")
    assert "fit_lacks_skill" in unrelated.warned
    present = 1 * (rng.random(120) < expit(f - f.mean()))
    cocksure = run_on(
        "validate", xy, present, *chance, "matern32(variance=0.01, length=0.3)", "--mean", 2
    )
    assert "chances_miscalibrated" in cocksure.warned
    assert cocksure.summary["scores"]["brier"] == pytest.approx(
        np.mean((cocksure["mean"] - present) ** 2)
    )
    lone = [[0, 0], [1, 0], [1, 1]], [0, 4.7, 0], "--family", "student(df=3)", "--mean", 0
    doubted = run_on("predict", *lone, *KERNEL, "--noise-sd", 0.1, at=AT)
    assert "line 3" in doubted.warned["reading_in_doubt"]
    rough = ["--kernel", "exponential(variance=1, length=10)", "--noise-sd", 0.001]
    walled = run_on("predict", xy, ["0.5", *["<0"] * 119], *rough, at=AT)
    assert "propagation_poor" in walled.warned


@pytest.mark.parametrize(
    "kind, words", [("censored", "<td>≤ "), ("poisson", "Results are the rate")]
)
def test_a_report_says_what_the_readings_are(kind, words):
    xy, cells, options, columns = readings(kind, 25)
    run_on("predict", xy, cells, *STATED, *options, "--report", "r.html", at=AT, columns=columns)
    page = Path("r.html").read_text()
    assert ("There is no variogram" if kind == "censored" else "A variogram does not show") in page
    assert "Within the 95% interval" in page
    assert words in page


def test_the_model_file_keeps_the_family_its_limits_and_its_columns():
    xy, v = survey(12)
    options = [*STATED, "--family", "student(df=5)", "--max", 9, "--censored", "f"]
    run_on("fit", xy, v, *options, columns={"f": [1] + [0] * 11}, out="m.json")
    saved = json.loads(Path("m.json").read_text())
    assert (saved["family"], saved["family_parameter"], saved["max"]) == ("student", 5, 9)
    call = ["predict", "obs.csv", "--model", "m.json", "--grid", "2x2"]
    assert "readings_censored" in krigo(*call).codes
    assert "--model already settles" in krigo(*call, "--min", 0, code=2).message
