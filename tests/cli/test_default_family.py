"""What the default model recognises in the readings: presence, a pile of zeros, wild values."""

from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points
from fields import rms, run_on, survey
from scipy.special import expit


@pytest.mark.parametrize("words", [("0", "1"), ("FALSE", "TRUE")])
def test_zeros_and_ones_are_presence(words):
    xy, f = survey(240, noise=0.01)
    chance = expit(3 * (f - np.median(f)))
    cells = np.take(words, 1 * (np.random.default_rng(0).random(240) < chance))[:80]
    run = run_on("predict", xy[:80], cells, "--plug-in", "--report", "r.html", at=xy[80:])
    assert run.summary["family"] == "binomial"
    assert not run.warned
    assert 0 < run["lower"].min() < run["upper"].max() < 1
    assert rms(run["mean"] - chance[80:]) < 0.65 * np.std(chance)
    assert "Brier score" in Path("r.html").read_text()


def test_rain_comes_with_a_calibrated_chance_of_being_dry():
    xy, f = survey(500, noise=0.3)
    rain = np.round(np.maximum(f - np.quantile(f, 0.6), 0) ** 2, 3)
    run = run_on("predict", xy[:80], rain[:80], "--above", 0, at=xy[80:])
    wet, chance = rain[80:] > 0, run["above"]
    assert run.summary["min"] == 0
    assert not run.warned
    assert run["lower"].min() == 0
    assert chance.mean() == pytest.approx(wet.mean(), abs=0.06)
    assert np.mean((chance - wet) ** 2) < 1.25 * np.mean(chance * (1 - chance)) < 0.7 * np.var(wet)


def test_one_mistyped_value_is_named_and_spoils_nothing():
    xy, f = survey(160, noise=0.05)
    slipped = f[:60] + 40 * (np.arange(60) == 7)
    clean, wild = (run_on("predict", xy[:60], v, at=xy[60:]) for v in (f[:60], slipped))
    assert (clean.summary["family"], wild.summary["family"]) == ("gaussian", "student")
    assert rms(wild["mean"] - f[60:]) < 1.15 * rms(clean["mean"] - f[60:])
    assert list(wild.warned) == ["readings_set_aside"]
    assert "line 9 " in wild.warnings
    assert "--family gaussian" in wild.warnings
    literal = run_on("predict", xy[:60], slipped, "--family", "gaussian", at=xy[60:])
    assert "readings_wild" in literal.warned
    assert rms(literal["mean"] - f[60:]) > 2 * rms(clean["mean"] - f[60:])


@pytest.mark.parametrize(
    "stated",
    [
        ["--family", "gaussian"],
        ["--transform", "none"],
        ["--kernel", "exponential"],
        ["--noise-sd", 0.1],
    ],
)
def test_nothing_is_recognised_once_the_model_is_stated(stated):
    xy, f = survey(20)
    for values in 1 * (f > np.median(f)), np.maximum(f - np.median(f), 0):
        summary = krigo(
            "fit", write_points("v.csv", xy, v=values), "--value", "v", *stated, out="m.json"
        ).summary
        assert (summary["family"], summary["min"]) == ("gaussian", None)


@pytest.mark.slow
def test_mostly_non_detects_give_no_negative_concentration():
    ratios = []
    for seed in range(3):
        xy, f = survey(200, seed, noise=0.3)
        v = np.exp(f - f.mean())
        limit = np.quantile(v[:80], 0.85)
        cells = np.where(v < limit, f"<{limit}", v.astype(str))
        run = run_on("predict", xy[:80], cells[:80], "--plug-in", at=xy[80:])
        assert run["median"].min() > 0
        ratios.append(run["mean"].mean() / v[80:].mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.3)
