"""check, condition and refusals, on matrices as numpy makes them."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_matrix, write_points, write_table

SITES = np.sort(np.random.default_rng(0).random(30))
GRID = np.linspace(0, 1, 40)


def gaussian(a, b, length=0.2):
    return np.exp(-0.5 * np.subtract.outer(a, b) ** 2 / length**2)


def check(matrix, code=0):
    return krigo("check", write_matrix("k.csv", matrix), code=code)


def condition(noise_sd, code=0, **blocks):
    words = []
    for name, values in blocks.items():
        words += ["--" + name.replace("_", "-"), write_matrix(name + ".csv", values)]
    return krigo("condition", *words, "--noise-sd", noise_sd, code=code)


def test_the_asymmetry_of_a_solve_is_a_warning_and_a_larger_one_gets_its_cure():
    assert "upper triangle" in check([[2, 1 + 1e-12], [1, 2]]).warnings
    assert "(K + Kᵀ)/2" in check([[2, 1 + 1e-8], [1, 2]], code=3).message


def test_round_off_from_the_prior_is_named_in_a_posterior_covariance():
    cross = gaussian(GRID, SITES)
    solved = np.linalg.solve(gaussian(SITES, SITES) + 1e-4 * np.eye(30), cross.T)
    posterior = gaussian(GRID, GRID) - cross @ solved
    assert "posterior covariance" in check(posterior + posterior.T, code=3).message


def test_single_precision_is_named_however_it_was_saved():
    single = gaussian(GRID, GRID).astype(np.float32)
    np.save("k.npy", single)
    assert "float32" in krigo("check", "k.npy", code=3).message
    assert "float32" in check(single, code=3).message


@pytest.mark.parametrize("upper, lower", [(2, 2), (0.9, -0.9)], ids=["invalid", "asymmetric"])
def test_a_fault_in_small_rows_does_not_pass_in_silence(upper, lower):
    assert check([[1e20, 0, 0], [0, 1, upper], [0, lower, 1]]).warnings


def test_one_rounded_block_is_blamed_for_an_invalid_joint_matrix():
    blocks = {"kxx": gaussian(SITES, SITES), "kss": gaussian(GRID, GRID), "y": SITES}
    words = [w for name, k in blocks.items() for w in (f"--{name}", write_matrix(name + ".csv", k))]
    np.savetxt("ksx.csv", gaussian(GRID, SITES), fmt="%.6g", delimiter=",")
    run = krigo("condition", *words, "--ksx", "ksx.csv", "--noise-sd", 0.1, code=3)
    assert "only 6 significant digits" in run.message


@pytest.mark.parametrize("variance", [0, -1e-17])
def test_an_observation_at_a_known_site_gets_no_weight(variance):
    blocks = {"kxx": [[1, 1e-17], [1e-17, variance]], "ksx": [[0.5, 1e-17]], "kss": [[1]]}
    assert condition(0, **blocks, y=[2, 0]).summary["weights"] == [[0.5, 0]]
    assert "no variance" in condition(0, code=3, **blocks, y=[2, 1]).message


def test_an_observed_total_must_agree_with_its_parts():
    blocks = {"kxx": [[1, 0, 1], [0, 1, 1], [1, 1, 2]], "ksx": [[1, 0.5, 1.5]], "kss": [[2]]}
    got = condition(0, **blocks, y=[1, 2, 3]).summary
    assert abs(got["mean"][0] - 2) <= got["roundoff"]["mean"]
    assert abs(got["covariance"][0][0] - 0.75) <= got["roundoff"]["variance"]
    assert "rows 1, 2 and 3" in condition(0, code=3, **blocks, y=[1, 2, 4]).message


def test_a_relation_that_is_not_exact_is_not_used():
    kxx = [[1, 0, 1], [0, 1, 1], [1, 1, 2 + 2**-51]]
    got = condition(0, kxx=kxx, ksx=[[1, 0, 1]], kss=[[2]], y=[1, 2, 4]).summary
    assert got["mean"] == pytest.approx([1])


def test_observations_that_tell_nothing_leave_the_prior():
    got = condition(0, kxx=[[0]], ksx=[[0]], kss=[[4]], y=[0], mean_s=[3]).summary
    assert (got["mean"], got["covariance"], got["weights"]) == ([3], [[4]], [[0]])


@pytest.mark.parametrize("cross", [0, 1e-17, 1e-170])
def test_a_target_with_no_variance_is_answered_within_its_bound(cross):
    got = condition(0, kxx=[[3]], ksx=[[cross]], kss=[[0]], y=[1]).summary
    assert got["covariance"] == [[0]]
    assert Fraction(cross) ** 2 / 3 <= got["roundoff"]["variance"] <= (1e-22 if cross else 0)
    assert abs(Fraction(got["mean"][0]) - Fraction(cross) / 3) <= got["roundoff"]["mean"]


def test_the_bound_covers_a_mean_that_underflows():
    got = condition(0, kxx=[[3e190]], ksx=[[1]], kss=[[1]], y=[1e-200]).summary
    exact = Fraction(1e-200) / Fraction(3e190)
    assert abs(Fraction(got["mean"][0]) - exact) <= got["roundoff"]["mean"]


def test_values_beyond_the_bounds_range_are_refused():
    assert "±1e100" in condition(0, code=2, kxx=[[1]], ksx=[[1]], kss=[[1]], y=[1e200]).message


def test_a_default_jitter_in_place_of_the_noise_is_named():
    kxx, ksx = gaussian(SITES, SITES), gaussian(GRID, SITES)
    y = np.sin(6 * SITES) + 0.1 * np.random.default_rng(1).standard_normal(30)
    claim = ksx @ np.linalg.solve(kxx + 1e-10 * np.eye(30), y)
    run = condition(0.1, kxx=kxx, ksx=ksx, kss=gaussian(GRID, GRID), y=y, claimed_mean=claim)
    assert "the noise was left out, and a jitter of 1e-10" in run.warnings


def assert_offered_noise_works(command, sites, *options):
    readings = write_points("obs.csv", sites[:, None], v=np.sin(40 * sites))
    model = ["--coords", "x", "--value", "v", "--kernel", "gaussian(variance=1, length=1)"]
    refusal = krigo(command, readings, *model, *options, "--noise-sd", 0, code=4)
    offered = re.search(r"--noise-sd (\S+)\. ", refusal.message)[1]
    assert float(offered) < 1e-6
    krigo(command, readings, *model, *options, "--noise-sd", offered)


def test_the_offered_noise_works_for_leaving_one_out():
    assert_offered_noise_works("validate", SITES)


def test_the_offered_noise_works_for_repeats_that_had_been_merged():
    targets = write_points("at.csv", [[0.5], [3]])
    assert_offered_noise_works("predict", np.repeat(SITES[:10], 20), "--at", targets)


def test_the_offered_noise_works_for_a_target_that_no_trial_saw():
    sites = SITES[::2]
    targets = np.r_[np.tile(sites, 100), 3, np.tile(sites, 100)]
    assert_offered_noise_works("predict", sites, "--at", write_points("at.csv", targets[:, None]))


@pytest.mark.parametrize("text", [None, "", "\n\n", '""\n', "value\r\n"])
def test_no_observations_give_the_prior(text):
    words = ["--kss", write_matrix("kss.csv", [[4, 1], [1, 9]]), "--noise-sd", 0.1]
    for name, shape in {"kxx": (0, 0), "ksx": (2, 0), "y": (0,)}.items():
        file = Path(name + (".npy" if text is None else ".csv"))
        np.save(file, np.empty(shape)) if text is None else file.write_text(text)
        words += ["--" + name, file]
    run = krigo("condition", *words, "--mean-s", write_matrix("mean.csv", [5, -6]))
    assert (list(run["mean"]), list(run["sd"]), run.warnings) == ([5, -6], [2, 3], "")
    assert (run.summary["covariance"], run.summary["weights"]) == ([[4, 1], [1, 9]], [[], []])
    assert "0 × 0 but must be" in krigo("condition", *words, "--mean-s", file, code=2).message
    assert "is empty" in krigo("check", file, code=2).message


def test_one_empty_file_is_not_taken_for_no_observations():
    blocks = {"kxx": [[1]], "ksx": [[0.5]], "kss": [[1]], "y": [2]}
    for name in blocks:
        assert "0 × 0" in condition(0, code=2, **blocks | {name: []}).message
    assert "kxx.csv" in condition(0, 2, kss=[[1]], kxx=[np.nan], ksx=[np.nan], y=[np.nan]).message


def test_a_finding_has_the_code_of_its_first_worst_statement():
    write_table("zigzag.csv", x=range(8), v=[0, 1] * 4)
    line = ["zigzag.csv", "--coords", "x", "--value", "v", "--grid", 3, "--noise-sd", 0]
    run = krigo("predict", *line, "--kernel", "gaussian(variance=1, length=4)")
    checks = {check["name"]: check for check in run.summary["checks"]}
    output = checks["output"]
    assert (output["code"], output["status"]) == ("readings_unlikely", "warn")
    assert {"solve_residual", "variance_range"} < {said["code"] for said in output["statements"]}
    assert checks["noise"]["code"] == "noise_none"
    for check in checks.values():
        assert " ".join(said["message"] for said in check["statements"]) == check["message"]
    refused = krigo("predict", *line, "--kernel", "gaussian(variance=1, length=3000)", code=4)
    verdicts = {(check["status"], check["code"]) for check in refused.summary["checks"]}
    assert {("fail", "unreliable"), ("skipped", "not_run")} <= verdicts
