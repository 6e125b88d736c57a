"""krigo learn: the estimate against dense formulas, and the model in the other commands."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal


def draw(sites=16, times=120, seed=0, stationary=False):
    """Sites, readings and their true covariance, whose sign flips across x = ½."""
    rng = np.random.default_rng(seed)
    xy = rng.random((sites, 2))
    truth = np.exp(-cdist(xy, xy) / 0.4) + 0.04 * np.eye(sites)
    if not stationary:
        truth += 4 * np.outer(np.tanh(6 * xy[:, 0] - 3), np.tanh(6 * xy[:, 0] - 3))
    return xy, rng.multivariate_normal(20 + xy[:, 1], truth, times, method="cholesky"), truth


def punch(readings, share):
    return np.where(np.random.default_rng(1).random(readings.shape) < share, np.nan, readings)


def learn(xy, readings, *options, code=0):
    ids = [f"s{j}" for j in range(len(xy))]
    write_points("sites.csv", xy, id=ids)
    write_table("pilot.csv", time=range(len(readings)), **dict(zip(ids, readings.T, strict=True)))
    return krigo("learn", "pilot.csv", "--sites", "sites.csv", *options, out="m.json", code=code)


def covariance(xy):
    krigo("covariance", "--model", "m.json", "--at", write_points("at.csv", xy), out="k.csv")
    return np.loadtxt("k.csv", delimiter=",")


def with_noise(run, xy):
    return covariance(xy) + run.summary["noise_sd"] ** 2 * np.eye(len(xy))


def prior_mean(xy):
    far = write_table("far.csv", x=[1e9], y=[1e9], v=[20])
    at = write_points("at.csv", xy)
    return krigo("predict", far, "--value", "v", "--model", "m.json", "--at", at)["mean"]


@pytest.mark.parametrize("times", [120, 6])
def test_no_shrinkage_keeps_the_sample_moments_and_extends_them_validly(times):
    xy, readings, _ = draw(times=times)
    run = learn(xy, readings, "--shrinkage", 0)
    assert_allclose(with_noise(run, xy), np.cov(readings.T), atol=1e-11)
    assert_allclose(prior_mean(xy), readings.mean(0), atol=1e-11)
    assert ("singular" in run.warnings) == (times < len(xy))
    k = covariance(np.r_[xy, xy + 1e-9, np.random.default_rng(0).uniform(-1, 2, (300, 2))])
    assert_allclose(k[16:32, 16:32], k[:16, :16], atol=1e-5)
    assert np.linalg.eigvalsh(k)[0] > -1e-12 * k.max()


def test_held_out_scores_are_those_of_the_dense_formulas():
    xy, readings, _ = draw(sites=6, times=50)
    scores = learn(xy, readings, "--shrinkage", 0).summary["held_out"]["learned"]
    errors, density = [], 0
    for block in np.split(np.arange(50), 5):
        rest = np.delete(readings, block, 0)
        precision = np.linalg.inv(np.cov(rest.T))
        errors.append((readings[block] - rest.mean(0)) @ precision / np.diag(precision))
        density += multivariate_normal(rest.mean(0), np.cov(rest.T)).logpdf(readings[block]).sum()
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert scores["log_likelihood"] == pytest.approx(density / readings.size)


def expectation_maximisation(readings):
    """Returns the second moment about each site's plain mean."""
    times, plain = len(readings), np.nanmean(readings, 0)
    mean, sigma = plain, np.eye(len(plain))
    for _ in range(40):
        filled, unsure = readings.copy(), np.zeros_like(sigma)
        for row in filled:
            m = np.isnan(row)
            w = np.linalg.solve(sigma[np.ix_(~m, ~m)], sigma[np.ix_(~m, m)])
            row[m] = mean[m] + (row[~m] - mean[~m]) @ w
            unsure[np.ix_(m, m)] += sigma[np.ix_(m, m)] - sigma[np.ix_(m, ~m)] @ w
        mean = filled.mean(0)
        sigma = np.cov(filled.T) + unsure / times
    return sigma + np.outer(mean - plain, mean - plain)


def test_gaps_give_the_fixed_point_of_expectation_maximisation():
    xy, readings, _ = draw(sites=6, times=80)
    readings = punch(readings, 0.15)
    readings[10:30, :2] = np.nan
    run = learn(xy, readings, "--shrinkage", 0)
    got = with_noise(run, xy)
    assert_allclose(got, expectation_maximisation(readings), atol=0.01)
    assert_allclose(prior_mean(xy), np.nanmean(readings, 0), atol=1e-11)
    assert run.summary["pilot"] == {"sites": 6, "times": 80, "gaps": np.isnan(readings).sum()}


def test_the_chosen_shrinkage_follows_the_evidence():
    xy, readings, truth = draw(sites=24, times=300)
    run = learn(xy, punch(readings, 0.2))
    scores = run.summary["held_out"]
    assert run.summary["shrinkage"] < 0.5
    assert scores["learned"]["rmse"] < scores["stationary"]["rmse"]
    assert_allclose(with_noise(run, xy), truth, atol=1.5)
    left, right = xy[:, 0].argmin(), xy[:, 0].argmax()
    assert covariance(xy[[left, right]] + 0.01)[0, 1] < -1
    assert learn(*draw(sites=24, times=15, stationary=True)[:2]).summary["shrinkage"] >= 0.6


def test_a_stationary_fit_recovers_its_kernel_through_gaps():
    xy, readings, truth = draw(sites=30, times=400, stationary=True)
    run = learn(xy, punch(readings, 0.3), "--stationary")
    assert run.summary["kernel"].startswith("exponential(")
    length = float(run.summary["kernel"].split("length=")[1].split(",")[0].rstrip(")"))
    assert f"length={length:.4g})" in str(run.summary["checks"])
    assert_allclose(with_noise(run, xy), truth, atol=0.07)
    assert_allclose(covariance(xy + 5), covariance(xy), atol=1e-12)


def test_units_do_not_matter():
    xy, readings, _ = draw()
    learn(xy, readings)
    expected = covariance(xy + 0.05)
    learn(xy * 1e6, readings * 1e-20)
    assert_allclose(covariance((xy + 0.05) * 1e6) * 1e40, expected, atol=1e-3)


def test_the_model_serves_predict_and_validate():
    xy, readings, _ = draw()
    places = np.r_[xy[:8], xy[8:] + 0.03]
    run = learn(xy, readings)
    sigma, mean, values = with_noise(run, places), prior_mean(places), readings[0]
    write_points("now.csv", places[4:12], v=values[4:12])
    got = krigo("predict", "now.csv", "--value", "v", "--model", "m.json", "--at", "at.csv")
    w = np.linalg.solve(sigma[4:12, 4:12], sigma[4:12])
    assert_allclose(got["mean"][12:], (mean + (values - mean)[4:12] @ w)[12:], atol=1e-9)
    assert_allclose(got["sd_obs"][:4] ** 2, np.diag(sigma - sigma[:, 4:12] @ w)[:4], atol=1e-9)
    got = krigo("validate", "now.csv", "--value", "v", "--model", "m.json")
    precision = np.linalg.inv(sigma[4:12, 4:12])
    misses = precision @ (values - mean)[4:12] / np.diag(precision)
    assert_allclose(got["mean"], values[4:12] - misses, atol=1e-9)


def test_readings_without_noise_give_a_model_that_can_be_used():
    rng = np.random.default_rng(0)
    xy = rng.random((40, 2))
    readings = rng.normal(size=(100, 2)) @ [np.sin(4 * xy[:, 0]), xy[:, 1]]
    audit = learn(xy, readings).stderr
    assert "passed over" in audit and "least noise" in audit
    survey = write_points("survey.csv", xy, v=readings[0])
    krigo("validate", survey, "--value", "v", "--model", "m.json")
    krigo("place", "-k", 2, "--candidates", survey, "--model", "m.json")


def test_creeks_beside_rivers_are_not_taken_for_a_singular_covariance():
    xy, readings, _ = draw()
    run = learn(xy, readings * np.logspace(-2, 2, 16))
    assert run.summary["shrinkage"] == 0 and "passed over" not in run.stderr


def test_extended_precision_rescues_an_answer_at_the_sites():
    xy, readings, _ = draw()
    learn(xy, readings)
    call = ["validate", write_points("now.csv", xy, v=readings[0]), "--value", "v"]
    plain = krigo(*call, "--model", "m.json")["mean"]
    assert_allclose(krigo(*call, "--model", "m.json", "--tolerance", 1e-11)["mean"], plain, 1e-12)


def test_faults_are_named_and_dropped_only_when_asked():
    xy, readings, _ = draw(stationary=True)
    assert not learn(xy, readings).warnings
    readings[:, 1] = 7
    readings[:, 2] = readings[:, 2] * 1.8 + 32
    readings[60:, 3] = readings[60, 3]
    readings[:, 4] = readings[:, 0]
    readings[110:, 5] = 122.153
    run = learn(xy, readings)
    assert run.summary["suspects"]["sites"] == ["s1", "s2", "s3", "s4"]
    assert run.summary["suspects"]["readings"] == [
        {"id": "s5", "time": str(time), "value": 122.153} for time in range(110, 120)
    ]
    assert "site s5 reads 122.153" in run.warnings
    assert prior_mean(xy)[5] == pytest.approx(readings[:, 5].mean())
    learn(xy, readings, "--drop-suspects", "--exclude", "s1,s2")
    assert prior_mean(xy)[5] == pytest.approx(readings[:110, 5].mean())
    assert len(json.loads(Path("m.json").read_text())["learned"]["sites"]) == 14


def test_empty_and_coincident_sites_are_named():
    xy, readings, _ = draw()
    readings[:, 2] = np.nan
    xy[7] = xy[4]
    run = learn(xy, readings)
    assert "no readings: s2" in run.warnings
    assert "s7 with s4" in run.warnings
    assert prior_mean(xy)[4] == pytest.approx(readings[:, [4, 7]].mean())


@pytest.mark.parametrize(
    ("change", "options", "code", "part"),
    [
        (lambda xy, z: (xy, z[:2]), [], 2, "at least 3"),
        (lambda xy, z: (xy * 0, z), [], 2, "1 place"),
        (lambda xy, z: (xy, z * 0 + 1), [], 2, "change over time"),
        (lambda xy, z: (xy, z * 1e150), [], 2, "1e60"),
        (lambda xy, z: (xy, np.where(np.eye(*z.shape), z, np.nan)), [], 2, "--period"),
        (lambda xy, z: (np.r_[xy[1:], xy[1:2] + 1e-14], z), [], 4, "s0 and s15"),
        (lambda xy, z: (xy, z), ["--shrinkage", 1.5], 2, "from 0"),
        (lambda xy, z: (xy, z), ["--shrinkage", 1, "--stationary"], 2, "--stationary"),
    ],
)
def test_refusals_name_the_cause(change, options, code, part):
    assert part in learn(*change(*draw()[:2]), *options, code=code).message
    assert not Path("m.json").exists()
