"""Several variables, against the dense formulas and gstat."""

import json
from math import erfc
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from numpy.testing import assert_allclose

B = np.array([[1, -0.8], [-0.8, 2]])
NOISE = np.array([0.1, 0.2])


def kernel_of(b, length=0.3):
    return f"exponential(variance={np.asarray(b).tolist()}, length={length})"


STATED = ["--value", "a,b", "--kernel", kernel_of(B), "--noise-sd", "0.1,0.2"]


def joint(b, xy, length=0.3):
    return np.kron(b, np.exp(-np.linalg.norm(xy[:, None] - xy, axis=2) / length))


def survey(n, seed=0, noise=None):
    """Sites, and both variables at all of them."""
    rng = np.random.default_rng(seed)
    xy = rng.random((n, 2))
    c = joint(B, xy) + np.kron(np.diag(NOISE**2) if noise is None else noise, np.eye(n))
    return xy, (np.linalg.cholesky(c) @ rng.standard_normal(2 * n)).reshape(2, n) + [[5], [-40]]


def write(xy, values):
    cells = [["" if v != v else v for v in row] for row in values]  # noqa: PLR0124
    return write_points("obs.csv", xy, **dict(zip("abcdefghijklm", cells, strict=False)))


def krige(k, r, f, values, seen, wanted):
    p = f.shape[1]
    right = np.r_[k[np.ix_(seen, wanted)], f[wanted].T]
    system = np.block([[(k + r)[np.ix_(seen, seen)], f[seen]], [f[seen].T, np.zeros((p, p))]])
    w = np.linalg.solve(system, right)
    return w[:-p].T @ values.ravel()[seen], k.diagonal()[wanted] - (w * right).sum(0)


def both(run, column):
    return np.r_[run[f"a_{column}"], run[f"b_{column}"]]


def test_a_stated_model_equals_gstats():
    """gstat's vgm(1, "Exp", 0.8, 0.1), vgm(4, "Exp", 0.8, 0.5) and vgm(1.5, "Exp", 0.8, 0.15)."""
    xy = [[0, 0], [1, 0], [0, 1], [1, 1], [0.4, 0.6], [0.7, 0.2]]
    obs = write(xy, [[1.2, np.nan, 0.4, 2.1, np.nan, 1.7], [10, 12.5, np.nan, 14, 9.5, 11]])
    kernel = kernel_of([[1, 1.5], [1.5, 4]], 0.8) + " + nugget(variance=[[.1, .15], [.15, .5]])"
    at = write_points("at.csv", [[0.5, 0.5], [1, 0]])
    run = krigo("predict", obs, "--value", "a,b", "--at", at, "--kernel", kernel, "--noise-sd", 0)
    assert_allclose(both(run, "mean"), [1.11917890784, 2.03414840207, 10.3102374317, 12.5], 1e-10)
    variances = [0.506005995269, 0.359890898069, 1.70773187371, 0]
    assert_allclose(both(run, "sd") ** 2, variances, atol=1e-10)


@pytest.mark.parametrize("size", [1, 1e9])
def test_each_variable_has_its_own_trend_and_size(size):
    xy, values = survey(40)
    values[0, 15:] = values[1, :5] = np.nan
    sizes = np.array([1 / size, size])
    run = krigo(
        *["predict", write(xy[:35], values[:, :35] * sizes[:, None]), "--value", "a,b"],
        *["--kernel", kernel_of(B * np.outer(sizes, sizes)), "--mean", "linear"],
        *["--noise-sd", ",".join(map(str, NOISE * sizes)), "--at", write_points("at.csv", xy[30:])],
    )
    f, r = np.kron(np.eye(2), np.c_[np.ones(40), xy]), np.diag(np.repeat(NOISE**2, 40))
    k, seen = joint(B, xy), np.r_[:15, 45:75]
    mean, variance = krige(k, r, f, values, seen, np.r_[30:40, 70:80])
    assert_allclose(both(run, "mean"), mean * sizes.repeat(10), 1e-10)
    assert_allclose(
        both(run, "sd_obs") ** 2, (variance + NOISE.repeat(10) ** 2) * sizes.repeat(10) ** 2, 1e-9
    )
    assert 1e-18 * size < run.summary["roundoff"]["mean"] < 1e-8 * size
    weighted = np.linalg.solve((k + r)[np.ix_(seen, seen)], f[seen]).T
    beta = np.linalg.solve(weighted @ f[seen], weighted @ values.ravel()[seen])
    assert [term["name"] for term in run.summary["trend"]][2:4] == ["a.y", "b.constant"]
    assert_allclose([term["value"] for term in run.summary["trend"]], beta * sizes.repeat(3), 1e-8)


def test_twelve_variables_are_the_limit():
    rng = np.random.default_rng(0)
    xy, values, b = rng.random((6, 2)), rng.random((13, 6)), 0.5 + np.eye(12) / 2
    call = ["predict", write(xy[:5], values[:, :5]), "--at", write_points("at.csv", xy[5:])]
    call += ["--kernel", kernel_of(b), "--noise-sd", 0.5, "--value"]
    seen, f = np.flatnonzero(np.arange(72) % 6 < 5), np.eye(12).repeat(6, 0)
    mean, _ = krige(joint(b, xy), np.eye(72) / 4, f, values, seen, [71])
    assert_allclose(krigo(*call, ",".join("abcdefghijkl"))["l_mean"], mean, 1e-10)
    assert "limit is 12" in krigo(*call, ",".join("abcdefghijklm"), code=2).message


@pytest.mark.parametrize("b", [[[1, 2], [2, 1]], [[1e-12, 1.01], [1.01, 1e12]], [[1, 0], [0, -1]]])
def test_a_matrix_that_is_no_covariance_has_a_witness(b):
    call = ["predict", write(*survey(5)), "--value", "a,b", "--grid", "2x2", "--noise-sd", 3]
    witness = np.array(krigo(*call, "--kernel", kernel_of(b), code=3).summary["witness"])
    assert witness @ b @ witness < 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--value", "a,b", "--kernel", "exponential(variance=2)"], "2 × 2"),
        (["--value", "a,b", "--kernel", kernel_of(np.eye(3))], "2 × 2"),
        (["--value", "a", "--kernel", kernel_of(B)], "one variable"),
        (["--value", "a,b", "--noise-sd", "1,2,3"], "3 numbers"),
        (["--value", "a,A"], "twice"),
        (["--value", "a,b", "--above", "1,2,3"], "one for each"),
        (["--value", "a", "--above", "0,5"], "decimal mark"),
    ],
)
def test_bad_calls_are_refused(options, words):
    assert words in krigo("predict", write(*survey(8)), "--grid", "2x2", *options, code=2).message


@pytest.mark.parametrize("hide", [[], ["--hide", "a"]])
def test_validation_leaves_out_a_site_or_one_variable(hide):
    xy, values = survey(12)
    run = krigo("validate", write(xy, values), *STATED, *hide)
    k, r, f = joint(B, xy), np.diag(NOISE.repeat(12) ** 2), np.eye(2).repeat(12, 0)
    kept = [np.delete(np.arange(24), [i] if hide else [i, i + 12]) for i in range(12)]
    mean = np.ravel([krige(k, r, f, values, kept[i], [i])[0] for i in range(12)])
    assert_allclose(run["a_mean"], mean, 1e-10)
    assert list(run.summary["scores"]) == (["a"] if hide else ["a", "b"])
    assert_allclose(run.summary["scores"]["a"]["mae"], abs(mean - values[0]).mean())
    assert np.isnan(run["b_mean"]).all() == bool(hide)


def test_a_non_detect_in_one_variable_informs_the_other():
    """With one censored reading the propagation is exact: b there is a normal cut off at 0."""
    obs, at = write([[0, 0], [900, 0]], [[np.nan, 1], ["<0", 1]]), write_points("at.csv", [[0, 0]])
    big = B * [[1, 100], [100, 1e4]]
    run = krigo(
        "predict",
        obs,
        "--value",
        "a,b",
        "--kernel",
        kernel_of(big),
        "--noise-sd",
        0,
        "--mean",
        0,
        "--at",
        at,
    )
    assert_allclose(both(run, "mean"), -big[1] * np.sqrt(2 / np.pi / big[1, 1]), 2e-3)


def test_cross_variograms_are_mean_products_of_differences():
    xy, values = survey(30)
    values[0, 20:] = np.nan
    run = krigo("variogram", write(xy, values), *STATED, "--lags", 1, "--cutoff", 2)
    assert [row["first"] + row["second"] for row in run.rows] == ["aa", "ab", "bb"]
    i, j = np.triu_indices(20, 1)
    assert_allclose(run["semivariance"][1], (values[:, i] - values[:, j]).prod(0).mean() / 2)
    assert_allclose(run["model"][1], (B[0, 1] - joint(B[0, 1], xy)[i, j]).mean())


def test_the_likelihood_is_the_joint_density():
    xy, values = survey(15)
    run = krigo(
        "fit",
        write(xy, 8 * values),
        "--value",
        "a,b",
        "--kernel",
        kernel_of(64 * B),
        "--noise-sd",
        2,
        "--mean",
        3,
        "--method",
        "ml",
        out="model.json",
    )
    c, r = joint(64 * B, xy) + 4 * np.eye(30), 8 * values.ravel() - 3
    density = -(np.linalg.slogdet(2 * np.pi * c)[1] + r @ np.linalg.solve(c, r)) / 2
    assert_allclose(run.summary["log_likelihood"], density)


def test_a_fit_finds_the_correlations_and_its_file_gives_the_same():
    xy, values = survey(130, noise=[[0.5, 0.45], [0.45, 0.5]])
    values[0, 100:] = np.nan
    obs, at = write(xy, values), write_points("at.csv", xy[:3])
    options = ["--value", "a,b", "--kernel", "exponential"]
    found = {
        k: p["value"] for k, p in krigo("fit", obs, *options, out="model.json").parameters.items()
    }
    assert found["exponential.variance[a,b]"] < 0 and found["noise.correlation[a,b]"] > 0.6
    saved = ["--model", "model.json", "--at", at]
    assert (
        krigo("predict", obs, *saved).stdout == krigo("predict", obs, *options, "--at", at).stdout
    )

    # A target at a reading's site shares none of its noise.
    b = [[found[f"exponential.variance[{min(i, j)},{max(i, j)}]"] for i in "ab"] for j in "ab"]
    part = json.loads(Path("model.json").read_text())["variables"]
    noise = np.outer(part["noise"], part["noise"]) * part["fit"]["noise_correlation"]
    k, f = joint(b, xy, found["exponential.length"]), np.eye(2).repeat(130, 0)
    mean, variance = krige(
        k, np.kron(noise, np.eye(130)), f, values, np.r_[:100, 130:260], np.r_[:3, 130:133]
    )
    exact = krigo("predict", obs, *saved, "--plug-in")
    assert_allclose(both(exact, "mean"), mean, 1e-9)
    assert_allclose(both(exact, "sd") ** 2, variance, 1e-8)
    assert (both(krigo("predict", obs, *saved), "sd") > both(exact, "sd")).all()
    near = krigo("predict", obs, *saved, "--plug-in", "--engine", "vecchia")
    assert (abs(both(near, "mean") - mean) < 0.1 * variance**0.5).all()

    # Nor does a reading that is left out, though the rest of its row may stay.
    for hide, gone in [([], [5, 135]), (["--hide", "a"], [5])]:
        run = krigo("validate", obs, "--model", "model.json", "--plug-in", *hide)
        kept = np.setdiff1d(np.r_[:100, 130:260], gone)
        expected = krige(k, np.kron(noise, np.eye(130)), f, values, kept, [5])
        assert_allclose([run["a_mean"][5], run["a_sd"][5] ** 2], np.ravel(expected), 1e-8)
        assert "roundoff_first_order" in run.codes

    # Draws of a far reading have both the field's correlation and the noise's.
    far = write_points("far.csv", [[50, 50]])
    row = krigo(
        "simulate", obs, "--model", "model.json", "--plug-in", "--at", far, "-n", 3000
    ).rows[0]
    draws = np.array([[row[f"{v}_sim_{j + 1}"] for j in range(3000)] for v in "ab"], float)
    k = joint(b, np.r_[xy, [[50, 50]]], found["exponential.length"]) + np.kron(noise, np.eye(131))
    k += 1e6 * np.kron(np.eye(2), np.ones((131, 131)))
    seen, wanted = np.r_[:100, 131:261], [130, 261]
    expected = k[wanted][:, wanted] - k[wanted][:, seen] @ np.linalg.solve(
        k[seen][:, seen], k[seen][:, wanted]
    )
    assert_allclose(np.cov(draws), expected, rtol=0.1, atol=0.12)

    # Draws by kriging must count the noise that a row shares, as a's spread beside b shows.
    places = write_points("places.csv", xy[90:110])
    call = [obs, "--model", "model.json", "--plug-in", "--at", places, "--of", "field"]
    rows = krigo("simulate", *call, "--engine", "vecchia", "-n", 600).rows
    draws = np.array(
        [[r[f"{v}_sim_{j + 1}"] for j in range(600)] for v in "ab" for r in rows], float
    )
    exact = krigo("predict", *call)
    z = (draws - both(exact, "mean")[:, None]) / both(exact, "sd")[:, None]
    assert abs(z.mean()) < 0.05 and abs(z.std() - 1) < 0.03
    assert "order" in krigo("predict", obs, *saved, "--value", "b,a", code=2).message


def test_the_default_model_transforms_each_and_gains_from_a_helper():
    xy, (a, other) = survey(110, seed=1)
    truth, helper = np.exp(a), np.exp(0.1) * (a - 5 + 0.2 * (other + 40))
    cells = [f"<{np.quantile(truth, 0.1)}" if v < np.quantile(truth, 0.1) else v for v in truth]
    obs, at = write(xy, [cells[:40] + [np.nan] * 70, helper]), write_points("at.csv", xy[40:])
    run = krigo("predict", obs, "--value", "a,b", "--at", at)
    alone = krigo("predict", obs, "--value", "a", "--at", at)
    assert run.summary["transform"] == ["boxcox", "none"]
    assert abs(run["a_median"] - truth[40:]).mean() < 0.6 * abs(alone["median"] - truth[40:]).mean()
    assert np.mean((run["a_lower"] < truth[40:]) & (truth[40:] < run["a_upper"])) > 0.85


def test_vecchia_is_near_exact_beside_a_dense_helper():
    xy, values = survey(300)
    values[0, 30:] = np.nan
    call = ["predict", write(xy, values), *STATED, "--grid", "8x8"]
    exact, near = krigo(*call), krigo(*call, "--engine", "vecchia")
    error = np.sqrt(np.mean(((both(near, "mean") - both(exact, "mean")) / both(exact, "sd")) ** 2))
    assert error < min(0.1, 3 * near.summary["approximation"]["mean"])
    assert_allclose(both(near, "sd"), both(exact, "sd"), 0.1)


@pytest.mark.parametrize("fault, words", [("slip", "'b' on line 9"), ("zeros", "'b' is often 0")])
@pytest.mark.slow
def test_a_variable_that_needs_another_family_is_refused(fault, words):
    xy, (a, _) = survey(40)
    b = {"slip": a + 60 * (np.arange(40) == 7), "zeros": np.maximum(a - np.median(a), 0)}[fault]
    obs = write_points("obs.csv", xy, a=a, b=b)
    assert words in krigo("fit", obs, "--value", "a,b", code=2).message


def test_each_variable_has_its_own_limit_for_above():
    obs = write(*survey(12))
    for call in [["predict", "--grid", "2x2"], ["validate"], ["validate", "--test", obs]]:
        run = krigo(call[0], obs, *call[1:], *STATED, "--above", "5,-40")
        z = (np.repeat([5, -40], len(run.rows)) - both(run, "mean")) / both(run, "sd")
        assert_allclose(both(run, "above"), [erfc(x / 2**0.5) / 2 for x in z], atol=1e-10)


def test_a_minimum_holds_for_all():
    """A reading at the minimum is a non-detect there, and the results pile up at it."""
    xy, values = survey(12)
    values = np.maximum(values - np.median(values, axis=1)[:, None], 0)
    call = [*STATED, "--grid", "3x3", "--quantiles", "0.01,0.99"]
    limited = krigo("predict", write(xy, values), *call, "--min", 0)
    plain = krigo("predict", write(xy, [[v or "<0" for v in row] for row in values]), *call)
    assert both(plain, "q0.01").min() < 0
    for column in ["q0.01", "q0.99"]:
        assert_allclose(both(limited, column), np.maximum(both(plain, column), 0), atol=1e-8)


def test_draws_by_kriging_keep_the_correlation():
    call = ["simulate", write(*survey(40)), *STATED, "--mean", 0, "--engine", "vecchia"]
    run = krigo(*call, "--at", write_points("far.csv", [[50, 50]]), "-n", 2000)
    row = run.rows[0]
    draws = np.array([[row[f"{v}_sim_{j + 1}"] for j in range(2000)] for v in "ab"], float)
    assert "draws_approximate" in run.codes
    assert_allclose(np.cov(draws), B, atol=0.15)


OFFSETS = np.array([[0.5, 0.2], [0.2, 0.3]])
IN_TIME = [
    *["--value", "a,b", "--time", "t", "--noise-sd", "0.1,0.2", "--kernel"],
    f"exponential(variance={B.tolist()}, length=0.3, on=space) * exponential(length=2, on=time)"
    f" + nugget(variance={OFFSETS.tolist()}, on=space)",
]


def record(stations, times):
    """A long table with gaps in either variable, its true values, and their covariance."""
    rng = np.random.default_rng(0)
    xy, t = np.tile(rng.random((stations, 2)), (times, 1)), np.arange(times).repeat(stations)
    distance = np.linalg.norm(xy[:, None] - xy, axis=2)
    k = np.kron(B, np.exp(-distance / 0.3 - abs(t[:, None] - t) / 2))
    k += np.kron(OFFSETS, distance == 0)
    r = np.diag(NOISE.repeat(len(t)) ** 2)
    truth = (np.linalg.cholesky(k + r) @ rng.standard_normal(2 * len(t))).reshape(2, -1)
    known = rng.random(truth.shape) > 0.15
    a, b = np.where(known, truth.astype(object), "")
    return write_table("obs.csv", x=xy[:, 0], y=xy[:, 1], t=t, a=a, b=b), truth, known, k, r


def test_gaps_in_time_are_the_rows_that_lack_any_variable():
    obs, truth, known, k, r = record(15, 8)
    wanted = np.flatnonzero(np.tile(~known.all(0), 2))
    f = np.eye(2).repeat(120, 0)
    mean, variance = krige(k, r, f, truth, np.flatnonzero(known), wanted)
    exact = krigo("predict", obs, *IN_TIME, "--gaps")
    assert_allclose(both(exact, "mean"), mean, atol=1e-9)
    assert_allclose(both(exact, "sd") ** 2, variance, atol=1e-9)
    near = krigo("predict", obs, *IN_TIME, "--gaps", "--engine", "vecchia")
    assert (abs(both(near, "mean") - mean) < 0.05 * variance**0.5).all()
    assert_allclose(both(near, "sd"), variance**0.5, 0.1)


def test_a_cube_has_each_variable_at_each_time():
    obs = record(6, 4)[0]
    cube = krigo("predict", obs, *IN_TIME, "--grid", "2x2", "--times", "1/3/1")
    at = write_table("at.csv", x=cube["x"], y=cube["y"], t=cube["t"])
    assert len(cube.rows) == 12
    assert_allclose(both(cube, "mean"), both(krigo("predict", obs, *IN_TIME, "--at", at), "mean"))


@pytest.mark.slow
def test_the_default_model_in_time_finds_the_parts():
    obs, truth, known, k, r = record(12, 12)
    run = krigo("predict", obs, "--value", "a,b", "--time", "t", "--gaps")
    assert "nugget" in run.summary["kernel"] and "on=time" in run.summary["kernel"]
    wanted, f = np.flatnonzero(~known), np.eye(2).repeat(144, 0)
    best, _ = krige(k, r, f, truth, np.flatnonzero(known), wanted)
    gaps, true = (~known[:, ~known.all(0)]).ravel(), truth.ravel()[wanted]
    assert np.std(both(run, "mean")[gaps] - true) < 1.15 * np.std(best - true)
    assert np.mean((both(run, "lower")[gaps] < true) & (true < both(run, "upper")[gaps])) > 0.85


def test_a_slip_shows_beside_the_rest_of_its_row():
    """It is within what the other sites allow, and must not be blamed on a."""
    xy, (a, other) = survey(60)
    b = a + 0.05 * other
    call = ["--value", "a,b", "--family", "gaussian", "--transform", "none"]
    assert not krigo("fit", write(xy, [a, b]), *call).warned
    b[7] -= 0.9
    assert not krigo("fit", write(xy, [a, b]), *call[2:], "--value", "b").warned
    said = krigo("fit", write(xy, [a, b]), *call).warnings
    assert said.startswith("For 'b': The reading on line 9 ") and "rest of its row" in said


def uneven():
    """b is five times as rough in the east; a is even."""
    xy, (a, _) = survey(120)
    noise = np.random.default_rng(1).standard_normal(120) * np.where(xy[:, 0] > 0.5, 2.5, 0.5)
    return write(xy, [a, a - 5 + noise]), xy[:, 0] > 0.5


@pytest.mark.slow
def test_each_variable_has_its_own_spread():
    obs, east = uneven()
    run = krigo("validate", obs, "--value", "a,b", "--family", "gaussian")
    ratios = [run[f"{v}_sd_obs"][east].mean() / run[f"{v}_sd_obs"][~east].mean() for v in "ab"]
    assert ratios[0] < 1.2 and ratios[1] > 2
    assert np.mean((run["b_lower"] < run["b"]) & (run["b"] < run["b_upper"]), where=east) > 0.9
    stated = krigo("fit", obs, "--value", "a,b", "--kernel", "exponential")
    assert stated.warned["spread_uneven"].startswith("For 'b': ")


@pytest.mark.slow
def test_a_saved_model_keeps_each_spread():
    obs, options = uneven()[0], ["--value", "a,b", "--family", "gaussian"]
    assert krigo("fit", obs, *options, out="model.json").summary["spread_varies"]
    saved = krigo("predict", obs, "--model", "model.json", "--grid", "3x3")
    assert saved.stdout == krigo("predict", obs, *options, "--grid", "3x3").stdout


def test_warnings_name_their_variable():
    xy, (a, b) = survey(60)
    call = ["--value", "a,b", "--kernel", kernel_of(B * [[1, 0.1], [0.1, 0.01]]), "--noise-sd"]
    run = krigo("validate", write(xy, [a, b]), *call, "0.1,0.02")
    assert run.warned["intervals_too_narrow"].startswith("For 'b': ")
    logs = krigo("fit", "obs.csv", *STATED, "--transform", "log", code=3)
    assert "of 'b' on line 2" in logs.message
    call = ["--value", "a,b", "--kernel", "exponential", "--grid", "5x5"]
    run = krigo("predict", write(xy, [a + 20, np.exp(1.5 * (b + 40))]), *call)
    assert run.warned["predictions_negative"].startswith("For 'b': ")


def test_each_group_gets_what_its_own_call_gives():
    xy, (a, b) = survey(20)
    g, cells = np.arange(20) % 2, ["" if i % 3 == 0 else v for i, v in enumerate(a)]
    obs = write_points("all.csv", xy, a=cells, b=b, g=g)
    own = write_points("own.csv", xy[1::2], a=cells[1::2], b=b[1::2])
    at = ["--at", write_points("at.csv", xy[:2] + 0.01)]
    for command, options in [("predict", at), ("validate", []), ("validate", ["--hide", "a"])]:
        grouped = krigo(command, obs, *STATED, *options, "--by", "g")
        rows = np.tile(grouped["g"] == 1, 2)
        assert_allclose(
            both(grouped, "mean")[rows], both(krigo(command, own, *STATED, *options), "mean")
        )
    draws = krigo("simulate", obs, *STATED, *at, "--by", "g", "-n", 2)
    assert (draws["a_sim_2"] > 0).all() and (draws["b_sim_2"] < -30).all()


def test_a_sheet_of_groups_where_the_first_variable_has_gaps():
    rng = np.random.default_rng(0)
    a = [v if i % 4 == 0 else "" for i, v in enumerate(rng.random(120))]
    obs = write_points(
        "obs.csv", rng.random((120, 2)), a=a, b=rng.random(120), g=np.arange(120) % 3
    )
    kernel = [
        "--kernel",
        "exponential(variance=[[1, 0.5], [0.5, 1]], length=0.3)",
        "--noise-sd",
        0.1,
    ]
    call = [obs, "--value", "a,b", *kernel, "--by", "g", "--grid", "3x3", "--report", "r.html"]
    krigo("predict", *call, out="sheet.svg")
    assert "150 readings of <b>a</b> and <b>b</b> in 3 groups" in Path("r.html").read_text()


def test_a_wide_table_holds_one_variable():
    sites = write_table("sites.csv", id=["p", "q"], x=[0, 1], y=[0, 1])
    wide = write_table("wide.csv", time=[1, 2, 3], p=[1, 2, ""], q=[2, 3, 1])
    run = krigo("predict", wide, "--sites", sites, "--gaps", "--value", "a,b", code=2)
    assert "long table" in run.message
