"""krigo place, against the criteria's definitions in NumPy."""

import json
import math
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, krigo, write_matrix, write_points, write_table
from scipy.spatial.distance import cdist

CRITERIA = ["mi", "entropy", "variance"]


def kernel(length=0.3, variance=1):
    return ["--kernel", f"exponential(variance={variance}, length={length})"]


MODEL = [*kernel(), "--noise-sd", 0.1]


def scatter(count, seed=0):
    return np.random.default_rng(seed).random((count, 2))


def field(xy, length=0.3):
    return np.exp(-cdist(xy, xy) / length)


def defined(criterion, k, noise_sd, sensors, targets=slice(None)):
    sigma = k + np.eye(len(k)) * np.square(noise_sd)
    sensors = list(sensors)
    block = sigma[np.ix_(sensors, sensors)]
    if criterion == "entropy":
        return np.linalg.slogdet(2 * np.pi * np.e * block)[1] / 2
    if criterion == "mi":
        rest = np.delete(np.delete(sigma, sensors, 0), sensors, 1)
        own, others, whole = (np.linalg.slogdet(m)[1] for m in (block, rest, sigma))
        return (own + others - whole) / 2
    return (k.diagonal() - (k[sensors] * np.linalg.solve(block, k[sensors])).sum(0))[targets].mean()


def chosen(run):
    return [int(site) - 1 for site in run.summary["sites"]]


def place(xy, *args, **options):
    return krigo("place", "--candidates", write_points("c.csv", xy), *args, **options)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_table_follows_the_design_step_by_step(criterion):
    xy = scatter(60)
    sd = np.linspace(0.05, 0.5, 60)
    run = krigo(
        *["place", "-k", 5, "--criterion", criterion, *kernel(), "--noise-sd-column", "sd"],
        *["--candidates", write_points("c.csv", xy[:50], sd=sd[:50])],
        *["--existing", write_points("e.csv", xy[50:53], sd=sd[50:53])],
        *["--targets", write_points("t.csv", xy[53:], sd=sd[53:])],
    )
    steps = [[50, 51, 52, *chosen(run)[:k]] for k in range(6)]
    values, variances = (
        np.array([defined(c, field(xy), sd, s, slice(53, None)) for s in steps])
        for c in (criterion, "variance")
    )
    sign = -1 if criterion == "variance" else 1
    assert list(run.rows[0]) == ["id", "x", "y", "sd", "order", "gain", "value", "mean_sd"]
    assert run["x"] == pytest.approx(xy[chosen(run), 0])
    assert run["value"] == pytest.approx(values[1:], abs=1e-10)
    assert run["gain"] == pytest.approx(sign * np.diff(values), abs=1e-10)
    assert run["mean_sd"] == pytest.approx(np.sqrt(variances[1:]), abs=1e-10)
    assert sign * run.summary["bound"] >= sign * run.summary["value"]
    assert all(check["status"] == "pass" for check in run.summary["checks"][:5])


def test_the_bound_holds_where_the_online_bound_does_not():
    x = np.arange(7.0)[:, None]
    k = np.exp(-(cdist(x, x) ** 2) / 8)
    run = krigo(
        *["place", "-k", 3, "--covariance", write_matrix("k.csv", k)],
        *["--noise-sd", 0.1, "--search", "greedy"],
    )
    best = max(defined("mi", k, 0.1, sites) for sites in combinations(range(7), 3))
    assert run.summary["value"] < best < run.summary["bound"] < best + 0.5


def test_ties_go_to_the_first_row_whatever_the_threads():
    lattice = np.indices((36, 36)).reshape(2, -1).T / 36
    first, second = (
        place(lattice, "-k", 12, *MODEL, "--search", "greedy", "--threads", threads)
        for threads in (1, 2)
    )
    assert chosen(first) == chosen(second)
    x, y = lattice[chosen(first)[0]]
    assert x <= y < 0.5


def test_several_kernels_are_averaged():
    xy = scatter(12)
    run = place(xy, "-k", 3, *kernel(0.1), *kernel(2), "--noise-sd", 0.1)

    def values(sites):
        return [defined("mi", field(xy, length), 0.1, sites) for length in (0.1, 2)]

    best = max(np.mean(values(sites)) for sites in combinations(range(12), 3))
    assert run.summary["model_values"] == pytest.approx(values(chosen(run)))
    assert run.summary["value"] == pytest.approx(best)


def test_sampled_failures_are_within_their_standard_error():
    """Far-apart sites gain independently, apart from pairs at one place."""
    xy = np.repeat(np.arange(20.0) * 100, 2)[:, None] * [1, 0]
    run = place(xy, "-k", 40, *MODEL, "--criterion", "variance", "--failure", 0.3)
    exact = 0.3**2 + 2 * 0.3 * 0.7 * (1 - 1 / 1.01) + 0.7**2 * (1 - 1 / 1.005)
    error = run.summary["approximation"]["sampling"]
    assert abs(run.summary["value"] - exact) < 4 * error < 0.005


def test_a_result_can_be_evaluated_and_built_on():
    xy = scatter(40)
    first = place(xy, "-k", 4, *MODEL, out="four.csv")
    by_id = write_table("ids.csv", id=first.summary["sites"])
    for design in ["four.csv", by_id]:
        again = place(xy, "--evaluate", design, *MODEL)
        assert again.summary["sites"] == first.summary["sites"]
        assert again.summary["value"] == pytest.approx(first.summary["value"])
        more = place(xy, "-k", 2, "--existing", design, *MODEL)
        sensors = chosen(first) + chosen(more)
        assert more.summary["value"] == pytest.approx(defined("mi", field(xy), 0.1, sensors))


def test_sites_to_evaluate_need_not_be_candidates():
    xy = scatter(23)
    run = place(xy[:20], "--evaluate", write_points("mine.csv", xy[20:]), *MODEL)
    assert run.summary["value"] == pytest.approx(defined("mi", field(xy), 0.1, [20, 21, 22]))
    assert run["x"] == pytest.approx(xy[20:, 0])


def test_a_matrix_takes_costs_and_roles_by_id():
    k = field(scatter(6))
    ids = list("abcdef")
    write_table("k.csv", id=ids, **dict(zip(ids, k, strict=True)))
    run = krigo(
        *["place", "--covariance", "k.csv", "--criterion", "variance", "--budget", 0.3],
        *["--candidates", write_table("c.csv", id=ids[::-1], price=[0, 0, 9, 9, 0.2, 0.1])],
        *["--cost", "price", "--existing", write_table("e.csv", id=["e"])],
        *["--targets", write_table("t.csv", id=["f"])],
    )
    assert sorted(run.summary["sites"]) == ["a", "b"]
    assert run["spent"] == pytest.approx(np.cumsum(run["price"]))
    assert run.summary["value"] == pytest.approx(defined("variance", k, 0, [0, 1, 4], [5]))


def test_a_budget_that_buys_nothing():
    sites = write_points("c.csv", scatter(3), cost=[2, 3, 4])
    run = krigo("place", "--candidates", sites, "--cost", "cost", "--budget", 1, *MODEL)
    assert run.rows == [] and "costs more than the budget" in run.warnings


def test_a_target_sd_is_reached_by_the_last_sensor_only():
    run = place(scatter(80), "--target-sd", 0.55, *MODEL)
    assert run["mean_sd"][-1] <= 0.55 < run["mean_sd"][-2]


def test_it_says_when_sensors_lower_the_mutual_information():
    assert "lowers the mutual information" in place(scatter(8), "-k", 7, *MODEL).warnings
    assert "Any further sensor would lower" in place(scatter(8), "-k", 4, *MODEL).stderr


def test_vecchia_says_how_far_from_exact_it_is():
    xy = scatter(1300)
    run = place(xy, "-k", 8, *MODEL, "--engine", "vecchia", "--search", "greedy", "--neighbors", 3)
    error = abs(run.summary["value"] - defined("mi", field(xy), 0.1, chosen(run)))
    assert error / 2 < run.summary["approximation"]["value"] < 2 * error


def test_vecchia_with_every_neighbour_is_exact():
    xy = scatter(40)
    run = place(xy, "-k", 8, *MODEL, "--engine", "vecchia", "--neighbors", 99)
    assert run.summary["value"] == pytest.approx(defined("mi", field(xy), 0.1, chosen(run)))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "xy", [np.zeros((1, 2)), np.ones((9, 2)), np.arange(9.0)[:, None] * [1, 1]], ids=len
)
def test_one_site_one_place_and_one_line(criterion, xy):
    run = place(xy, "-k", min(3, len(xy)), *MODEL, "--criterion", criterion)
    expected = defined(criterion, field(xy), 0.1, chosen(run))
    assert run.summary["value"] == pytest.approx(expected, abs=1e-12)
    assert run.summary["bound"] == pytest.approx(expected, abs=1e-8)


def test_one_sensor_among_many_is_still_the_best():
    xy = scatter(6400)
    run = place(xy, "-k", 1, *MODEL, "--criterion", "variance")
    central = np.flatnonzero(abs(xy - 0.5).max(1) < 0.1)
    removed = np.exp(-2 * cdist(xy[central], xy) / 0.3).mean(1) / 1.01
    assert run.summary["optimal"] and chosen(run) == [central[removed.argmax()]]
    assert run.summary["bound"] == pytest.approx(1 - removed.max())


def test_a_shortlist_is_scored_and_bounded_on_all_sites():
    xy = scatter(6400)
    run = place(xy, "-k", 3, *MODEL, "--criterion", "variance", "--search", "greedy")
    sensors = xy[chosen(run)]
    cross = np.exp(-cdist(sensors, xy) / 0.3)
    left = 1 - (cross * np.linalg.solve(field(sensors) + 0.01 * np.eye(3), cross)).sum(0).mean()
    assert "The search used" in run.stderr
    assert 0.4 < run.summary["bound"] < run.summary["value"] == pytest.approx(left)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_the_design_does_not_depend_on_units(criterion, scale):
    call = ["-k", 4, "--criterion", criterion, "--search", "greedy"]
    plain = place(scatter(30), *call, *MODEL)
    scaled = place(scatter(30), *call, *kernel(variance=scale**2), "--noise-sd", 0.1 * scale)
    assert chosen(scaled) == chosen(plain)
    assert scaled["mean_sd"] / scale == pytest.approx(plain["mean_sd"])
    assert scaled.summary["share"] == pytest.approx(plain.summary["share"], abs=1e-3)


@pytest.mark.parametrize("engine", ["exact", "vecchia"])
def test_a_covariance_that_round_off_would_spoil_is_refused(engine):
    call = ["-k", 3, "--kernel", "gaussian(variance=1, length=1)", "--engine", engine]
    assert "noise" in place(scatter(60), *call, "--noise-sd", 0, code=4).message
    place(scatter(60), *call, "--noise-sd", 0.01)


def exact_value(criterion, sigma, sensors):
    """From a matrix of fractions, with no noise."""

    def observe(sites):
        left, determinant = sigma, Fraction(1)
        for s in sites:
            determinant *= left[s, s]
            left = left - np.outer(left[s], left[s]) / left[s, s]
        return determinant, left.trace() / len(left)

    own, variance = observe(sensors)
    if criterion == "mi":
        rest = [s for s in range(len(sigma)) if s not in sensors]
        return math.log(own * observe(rest)[0] / observe(range(len(sigma)))[0]) / 2
    entropy = (math.log(own) + len(sensors) * math.log(2 * math.pi * math.e)) / 2
    return entropy if criterion == "entropy" else float(variance)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("floor", [1e-5, 1e-9, 1e-12])
def test_round_off_and_the_bound_hold_near_singularity(criterion, floor):
    x = scatter(7)[:, :1]
    k = np.exp(-(cdist(x, x) ** 2) / 4) + floor * np.eye(7)
    sigma = np.vectorize(Fraction)(k)
    sign = -1 if criterion == "variance" else 1
    best = max(sign * exact_value(criterion, sigma, s) for s in combinations(range(7), 4))
    for search in ["greedy", "improve"]:
        run = krigo(
            *["place", "-k", 4, "--covariance", write_matrix("k.csv", k), "--tolerance", 0.1],
            *["--criterion", criterion, "--search", search],
        )
        error = abs(run.summary["value"] - exact_value(criterion, sigma, chosen(run)))
        assert error <= run.summary["roundoff"]["value"]
        assert sign * run.summary["bound"] >= best


def test_round_off_is_measured_where_its_worst_case_is_too_large():
    xy = scatter(20)
    k = np.exp(-(cdist(xy, xy) ** 2) / 8) + 1e-10 * np.eye(20)
    call = ["place", "-k", 3, "--covariance", write_matrix("k.csv", k)]
    worst = krigo(*call, "--tolerance", 0.1).summary["roundoff"]["value"]
    run = krigo(*call)
    error = abs(run.summary["value"] - exact_value("mi", np.vectorize(Fraction)(k), chosen(run)))
    assert error <= run.summary["roundoff"]["value"] < worst / 20
    smooth = ["--kernel", "gaussian(variance=1, length=0.3)", "--noise-sd", 1e-4]
    place(scatter(150), "-k", 1, *smooth)


@pytest.mark.parametrize(
    ("picked", "elsewhere", "merged"), [(3, 0, True), (3, 1, False), (12, 0, False)]
)
def test_targets_picked_from_the_candidates_take_no_sensor(picked, elsewhere, merged):
    xy = scatter(12)
    targets = np.r_[xy[:picked], scatter(elsewhere, 1)]
    run = place(xy, "-k", 2, *MODEL, "--targets", write_points("t.csv", targets))
    sites = xy if merged else np.r_[xy, targets]
    designs = combinations(range(picked if merged else 0, 12), 2)
    best = max(defined("mi", field(sites), 0.1, design) for design in designs)
    assert run.summary["value"] == pytest.approx(best)
    assert ("candidates no longer" if merged else "may still take") in run.stderr


def test_the_summary_gives_the_mean_and_noise_that_were_used():
    readings = write_points("r.csv", scatter(5), v=range(5))
    krigo("fit", readings, "--value", "v", *MODEL, out="m.json")
    run = place(scatter(5), "-k", 1, "--model", "m.json", "--noise-sd", 0.5)
    assert run.summary["noise_sd"] == 0.5 and "an unknown constant" in run.stderr
    run = place(scatter(5), "-k", 1, "--model", "m.json", "--known-mean")
    assert "unknown" not in run.stderr
    assert run["mean_sd"] ** 2 == pytest.approx(
        defined("variance", field(scatter(5)), 0.1, chosen(run))
    )


def test_a_repeated_id_draws_a_warning():
    candidates = write_points("c.csv", scatter(3), id=["well", "weir", "well"])
    run = krigo("place", "-k", 1, "--candidates", candidates, *MODEL)
    assert any("'well'" in c["message"] for c in run.summary["checks"] if c["status"] == "warn")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (MODEL, "-k"),
        (["-k", 6, *MODEL], "5 candidates"),
        (["-k", 1, *kernel()], "noise"),
        (["-k", 1, "--noise-sd", 0.1], "--kernel"),
        (["-k", 1, "--kernel", "matern32", "--noise-sd", 0.1], "length"),
        (["-k", 1, *MODEL, "--engine", "hilbert"], "vecchia"),
        (["-k", 1, *MODEL, "--failure", 1], "failure"),
        (["--budget", 1, *MODEL], "--cost"),
        (["--target-sd", 0.001, *MODEL], "out of reach"),
        (["-k", 1, *MODEL, "--existing", "ids.csv"], "line 3"),
        (["-k", 1, *MODEL, "--existing", "c.csv"], "No site"),
    ],
)
def test_a_wrong_call_names_its_cause(args, cause):
    write_table("ids.csv", id=["1", "well"])
    assert cause in place(scatter(5), *args, code=2).message


def test_a_region_with_a_model_fitted_to_the_existing_samples():
    call = [
        *["place", "--region", EXAMPLES / "meuse_area.geojson", "--cell", 200],
        *["--existing", EXAMPLES / "meuse.csv", "--value", "zinc", "--transform", "log"],
        *["--kernel", "exponential", "--criterion", "variance"],
    ]
    run = krigo(*call, "-k", 2, out="sites.geojson")
    features = json.loads(Path("sites.geojson").read_text())["features"]
    assert [feature["properties"]["order"] for feature in features] == [1, 2]
    again = krigo(*call, "--evaluate", "sites.geojson", out="sites.png")
    assert again.summary["value"] == pytest.approx(run.summary["value"], rel=1e-12)
    assert Path("sites.png").read_bytes().startswith(b"\x89PNG")
