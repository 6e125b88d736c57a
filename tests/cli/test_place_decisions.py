"""place --above and --drop against dense formulas and brute force, and sites by their names."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, krigo, write_matrix, write_points, write_table
from numpy.testing import assert_allclose

RNG = np.random.default_rng(5)
OLD, NEW, AT = RNG.random((25, 2)), RNG.random((12, 2)), RNG.random((40, 2))
V = np.sin(4 * OLD[:, 0]) + OLD[:, 1] + 0.2 * RNG.normal(size=25)
MODEL = ["--kernel", "exponential(variance=1, length=0.4)", "--noise-sd", 0.2, "--threads", 1]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(40)


def kernel(a, b, length=0.4):
    return np.exp(-np.linalg.norm(a[:, None] - b, axis=2) / length)


def given(old, at, terms, values=None, noise=0.2, length=0.4):
    """Universal kriging's mean and covariance, by the bordered system."""
    f, f_at = (np.c_[np.ones(len(p)), p][:, :terms] for p in (old, at))
    c = kernel(old, old, length) + np.eye(len(old)) * noise**2
    cross = np.r_[kernel(old, at, length), f_at.T]
    w = np.linalg.solve(np.block([[c, f], [f.T, np.zeros((terms, terms))]]), cross)
    mean = None if values is None else w[: len(old)].T @ values
    return mean, kernel(at, at, length) - w.T @ cross


def owen(a, share):
    """Φ₂(a, −a; −share) as twice Owen's T."""
    end = np.sqrt((1 - share) / (1 + share))
    x = 1 + np.outer((NODES + 1) / 2, end) ** 2
    return WEIGHTS @ (np.exp(-(a**2) * x / 2) / x) * end / (2 * np.pi)


def doubt_of(limit, terms=1, lasting=0, new=NEW, at=AT, **model):
    mean, cov = given(OLD, np.r_[new, at], terms, V, **model)
    n = len(new)
    variance = cov.diagonal()[n:] + lasting

    def doubt(chosen):
        chosen = list(chosen)
        cross = cov[chosen, n:]
        block = cov[np.ix_(chosen, chosen)] + 0.04 * np.eye(len(chosen))
        learnt = (cross * np.linalg.solve(block, cross)).sum(0)
        return owen((mean[n:] - limit) / np.sqrt(variance), learnt / variance).mean()

    return doubt


def settle(*options, values=V, new=NEW, at=AT, model=MODEL, code=0, **columns):
    files = ["--existing", write_points("old.csv", OLD, v=values), "--value", "v"]
    files += ["--candidates", write_points("new.csv", new, **columns)]
    return krigo(
        "place", *files, "--targets", write_points("at.csv", at), *model, *options, code=code
    )


def picks(run):
    return [int(site) - 1 for site in run.summary["sites"]]


@pytest.mark.parametrize(
    ("options", "terms", "lasting"),
    [(["--mean", 0], 0, 0), (["--mean", "linear"], 3, 0), (["--of", "reading"], 1, 0.04)],
)
def test_a_limit_gets_the_best_sites(options, terms, lasting):
    run, doubt = settle("-k", 3, "--above", 0.8, *options), doubt_of(0.8, terms, lasting)
    best = min(map(doubt, itertools.combinations(range(12), 3)))
    assert run.summary["optimal"]
    assert best - 1e-8 < run.summary["bound"] <= best
    assert abs(run.summary["value"] - best) <= run.summary["roundoff"]["value"] < 1e-8
    assert_allclose(run["value"], [doubt(picks(run)[:k]) for k in (1, 2, 3)], atol=1e-9)
    assert run.summary["value_before"] == pytest.approx(doubt([]), abs=1e-9)


def test_the_doubt_is_what_sampled_readings_leave():
    run = settle("-k", 2, "--above", 0.8)
    mean, cov = given(OLD, NEW[picks(run)], 1, V)
    draws = np.random.default_rng(0).multivariate_normal(mean, cov + 0.04 * np.eye(2), 4000)
    values = np.r_[np.tile(V[:, None], 4000), draws.T]
    mean, cov = given(np.r_[OLD, NEW[picks(run)]], AT, 1, values)
    a = (mean - 0.8) / np.sqrt(cov.diagonal())[:, None]
    grid = np.linspace(0, 10, 2001)
    left = np.interp(abs(a), grid, owen(grid, np.zeros(2001))).mean(0)
    assert run.summary["value"] == pytest.approx(left.mean(), abs=4 * left.std() / 4000**0.5)


def test_the_limit_is_in_the_data_s_units():
    plain = settle("-k", 2, "--above", 0.8)
    logged = settle("-k", 2, "--above", np.exp(0.8), "--transform", "log", values=np.exp(V))
    assert picks(logged) == picks(plain)
    assert_allclose(logged["value"], plain["value"], atol=1e-9)


def test_budgets_failures_and_several_models_together():
    costs = 1 + np.arange(12) % 3
    other = ["--kernel", "exponential(variance=1, length=0.2)"]
    run = settle("--cost", "c", "--budget", 4, "--failure", 0.3, "--above", 0.8, *other, c=costs)
    doubts = doubt_of(0.8), doubt_of(0.8, length=0.2)

    def expected(sites):
        return sum(
            0.7**k * 0.3 ** (len(sites) - k) * doubt(working) / 2
            for k in range(len(sites) + 1)
            for working in itertools.combinations(sites, k)
            for doubt in doubts
        )

    designs = (d for k in range(5) for d in itertools.combinations(range(12), k))
    best = min(expected(d) for d in designs if costs[list(d)].sum() <= 4)
    assert run.summary["value"] == pytest.approx(best, abs=1e-9)
    assert expected(picks(run)) == pytest.approx(best, abs=1e-9)
    further = min(expected([*picks(run), s]) for s in range(12) if s not in picks(run))
    assert run.summary["next_gain"] == pytest.approx(best - further, abs=1e-9)


def test_each_greedy_step_is_the_best_and_no_exchange_helps():
    new = np.random.default_rng(1).random((44, 2))
    doubt = doubt_of(0.8, new=new)
    order = picks(settle("-k", 36, "--above", 0.8, "--search", "greedy", new=new))
    for k in (0, 1, 31, 35):  # past 32 the draft folds its columns
        assert order[k] == min(
            set(range(44)) - set(order[:k]), key=lambda s: doubt([*order[:k], s])
        )
    run = settle("-k", 5, "--above", 0.8, new=new)
    assert run.summary["bound"] is None
    swaps = ({*picks(run), s} - {gone} for gone in picks(run) for s in range(44))
    assert min(map(doubt, swaps)) >= run.summary["value"] - 1e-9


@pytest.mark.parametrize("family", [[], ["--family", "student(df=4)"]])
def test_non_detects_give_predict_s_chances_and_sds(family):
    values = [f"{v}" if v > 0.3 else "<0.3" for v in V]
    values[3] = ""
    run = settle("-k", 2, "--above", 0.8, *family, values=values)
    at = krigo(
        "predict", "old.csv", "--value", "v", *MODEL, *family, "--at", "at.csv", "--above", 0.8
    )
    assert run.summary["value_before"] == pytest.approx(np.mean(at["above"] * (1 - at["above"])))
    assert run.summary["mean_sd_before"] == pytest.approx(np.sqrt(np.mean(at["sd"] ** 2)))
    assert set(run.warned) == {"rows_left_out"}


def test_readings_keep_a_noise_of_their_own():
    noise = np.where(np.arange(25) % 2, 0.6, 0.2)
    old = write_points("old.csv", OLD, v=V, e=noise)
    new = write_points("new.csv", NEW, e=[""] * 12)
    files = ["--existing", old, "--candidates", new, "--targets", write_points("at.csv", AT)]
    run = krigo(
        "place", "-k", 2, "--above", 0.8, "--value", "v", *files, *MODEL, "--noise-sd-column", "e"
    )
    assert run.summary["value"] == pytest.approx(doubt_of(0.8, noise=noise)(picks(run)), abs=1e-9)


def test_an_exact_reading_that_is_listed_twice_counts_once():
    model = [
        *MODEL[:2],
        "--noise-sd",
        0,
        "--value",
        "v",
        "--candidates",
        write_points("new.csv", NEW),
    ]
    rows = [*range(25), 0]
    twice = write_points("twice.csv", OLD[rows], v=V[rows])
    run = krigo("place", "-k", 2, "--above", 0.8, *model, "--existing", twice)
    once = write_points("once.csv", OLD, v=V)
    want = krigo("place", "-k", 2, "--above", 0.8, *model, "--existing", once)
    assert_allclose(run["value"], want["value"], atol=1e-6)


def test_limits_that_new_readings_cannot_help_with():
    assert "already settle" in settle("-k", 1, "--above", 800).warnings
    values = [f"{v}" if v > 0.3 else "<0.3" for v in V]
    assert "detection limit" in settle("-k", 1, "--above", 0.1, values=values).warnings
    counts = np.arange(25) % 4
    refused = settle("-k", 1, "--above", 2, "--family", "poisson", values=counts, code=2)
    assert "--family gaussian" in refused.message
    assert "count or a budget" in settle("--target-sd", 1, "--above", 1, code=2).message


@pytest.mark.slow
def test_the_default_model_samples_where_zinc_is_in_doubt():
    readings = [EXAMPLES / "meuse.csv", "--value", "zinc", "--above", 500]
    region = ["--region", EXAMPLES / "meuse_area.geojson", "--cell", 240]
    run = krigo(
        "place", "-k", 5, "--existing", *readings, *region, "--report", "r.html", out="next.csv"
    )
    assert (run.summary["transform"], run.summary["of"]) == ("boxcox", "reading")
    assert not run.warned
    assert (abs(run["above"] - 0.5) < 0.4).all()
    assert "The chance of exceeding the limit" in Path("r.html").read_text()


def variance_without(gone, terms):
    return given(np.delete(OLD, list(gone), axis=0), AT, terms)[1].diagonal().mean()


def thin(*options, code=0, out=None):
    wells = write_points("wells.csv", OLD, well=[f"W{i}" for i in range(25)])
    files = ["--existing", wells, "--id", "well", "--targets", write_points("at.csv", AT)]
    return krigo("place", *files, *MODEL, *options, code=code, out=out)


def gone_in(run):
    return [int(row["well"][1:]) for row in run.rows]


@pytest.mark.parametrize(("options", "terms"), [([], 0), (["--mean", "linear"], 3)])
def test_the_wells_missed_least_and_what_each_costs(options, terms):
    run = thin("--drop", 2, *options)
    best = min(itertools.combinations(range(25), 2), key=lambda d: variance_without(d, terms))
    assert run.summary["optimal"]
    assert sorted(gone_in(run)) == list(best)
    assert run.summary["sites"] == [row["well"] for row in run.rows]
    course = np.array([variance_without(gone_in(run)[:k], terms) for k in range(3)])
    assert_allclose(run["loss"], np.diff(course), rtol=1e-8)
    assert_allclose([run.summary["mean_sd_before"], *run["mean_sd"]], np.sqrt(course))
    assert course[2] - 1e-7 < run.summary["bound"] <= course[2]


@pytest.mark.parametrize("count", [8, 17])
def test_no_exchange_helps_a_larger_drop(count):
    run = thin("--drop", count, "--mean", "constant", "--keep", "W0,W1")
    gone = gone_in(run)
    assert len(gone) == count
    assert not run.summary["optimal"]
    assert not {0, 1} & set(gone)
    swaps = ({*gone, s} - {back} for back in gone for s in range(2, 25) if s not in gone)
    assert run.summary["value"] == pytest.approx(variance_without(gone, 1))
    assert (
        run.summary["bound"] <= run.summary["value"] <= min(variance_without(d, 1) for d in swaps)
    )


@pytest.mark.parametrize("aim", [["--drop", 3], ["-k", 2, "--above", 0.8, "--value", "v"]])
def test_without_targets_the_candidates_alone_are_the_map(aim):
    """Two of them have a sensor, and still count."""
    offered = np.r_[OLD[:2], NEW]
    files = ["--existing", write_points("old.csv", OLD, v=V), "--mean", "linear"]
    run = krigo("place", *aim, *files, "--candidates", write_points("new.csv", offered), *MODEL)
    today = given(OLD, offered, 3)[1].diagonal().mean()
    assert run.summary["mean_sd_before"] == pytest.approx(np.sqrt(today))
    if "--drop" in aim:
        want = given(np.delete(OLD, picks(run), axis=0), offered, 3)[1].diagonal().mean()
    else:
        want = doubt_of(0.8, 3, new=offered, at=offered)(picks(run))
    assert run.summary["value"] == pytest.approx(want)


def test_a_drop_chooses_a_transform_unless_it_has_a_target_sd():
    call = ["place", "--drop", 1, "--existing", write_points("old.csv", OLD, v=np.exp(2 * V))]
    call += ["--value", "v", "--threads", 1]
    assert krigo(*call).summary["transform"] == "boxcox"
    assert krigo(*call, "--target-sd", 1000).summary["transform"] == "none"


def test_as_many_go_as_a_target_sd_allows():
    best = [
        min(variance_without(d, 0) for d in itertools.combinations(range(25), k)) for k in (1, 2)
    ]
    assert len(thin("--drop", 3, "--target-sd", np.sqrt(np.mean(best))).rows) == 1
    assert "already above" in thin("--drop", 2, "--target-sd", 0.01, code=2).message


@pytest.mark.parametrize("criterion", ["mi", "entropy"])
def test_other_criteria_drop_from_a_matrix(criterion):
    c = kernel(OLD[:9], OLD[:9]) + 0.04 * np.eye(9)

    def value(gone):
        kept = [i for i in range(7) if i not in gone]
        rest = [i for i in range(9) if i not in kept]
        own, other, both = (
            np.linalg.slogdet(c[np.ix_(s, s)])[1] / 2 for s in (kept, rest, range(9))
        )
        return own + (
            other - both if criterion == "mi" else len(kept) * np.log(2 * np.pi * np.e) / 2
        )

    files = [
        "--covariance",
        write_matrix("c.csv", c),
        "--existing",
        write_table("e.csv", id=range(1, 8)),
    ]
    run = krigo("place", "--drop", 2, "--criterion", criterion, *files)
    assert tuple(sorted(picks(run))) == max(itertools.combinations(range(7), 2), key=value)
    assert_allclose(run["loss"], -np.diff([value(picks(run)[:k]) for k in range(3)]))


def test_the_only_well_in_a_soil_goes_only_if_no_target_has_that_soil():
    wells = write_points("wells.csv", OLD, soil=["peat"] + ["clay"] * 24)
    call = ["place", "--drop", 2, "--existing", wells, *MODEL, "--covariates", "soil", "--targets"]
    needed = krigo(*call, write_points("at.csv", AT, soil=["peat"] + ["clay"] * 39))
    assert 0 not in picks(needed)
    needless = krigo(*call, write_points("at.csv", AT, soil=["clay"] * 40))
    assert picks(needless)[0] == 0
    assert needless["loss"][0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--drop", 25], "one must stay"),
        (["--drop", 23, "--mean", "linear"], "Drop fewer"),
        (["--drop", 2, "--keep", "W99"], "'W99'"),
        (["--drop", 2, "--failure", 0.1], "as the candidates"),
    ],
)
def test_drops_that_are_refused(options, said):
    assert said in thin(*options, code=2).message


def test_sites_go_by_their_names():
    names = [f"<b>{i}" for i in range(12)]
    new = write_points("new.csv", NEW, well=names, c=[-1, *[1] * 11])
    call = ["place", "--candidates", new, *MODEL, "--id"]
    old = write_table("old.csv", well=names[1:3])
    run = krigo(*call, "well", "-k", 10, "--existing", old, "--report", "r.html")
    assert set(run.summary["sites"]) == {names[0], *names[3:]}
    assert "id" not in run.rows[0]
    assert "&lt;b&gt;11" in Path("r.html").read_text()
    assert "site '<b>0'" in krigo(*call, "well", "--cost", "c", "--budget", 2, code=2).message
    assert "'wel'" in krigo(*call, "wel", "-k", 1, code=2).message
