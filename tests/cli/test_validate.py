"""krigo validate, against a dense solve for each set of readings that is hidden."""

from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES, krigo, write_matrix, write_points, write_table
from fields import rms
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist


def matern(xy, length=0.3):
    r = np.sqrt(3) * cdist(xy, xy) / length
    return (1 + r) * np.exp(-r)


def kernel(length=0.3):
    return ["--kernel", f"matern32(variance=1, length={length})"]


def draw(k, noise_sd, seed=0):
    rng = np.random.default_rng(seed)
    field = np.linalg.cholesky(k + 1e-10 * np.eye(len(k))) @ rng.normal(size=len(k))
    return field + noise_sd * rng.normal(size=len(k))


def dense(k, noise, f, values, hidden, rows=None):
    """The field's mean and sd at each reading i, from those that hidden[i] leaves."""
    results = []
    for i in range(len(k)) if rows is None else rows:
        rest = ~hidden[i]
        corner = np.zeros((f.shape[1],) * 2)
        system = np.block([[(k + noise)[np.ix_(rest, rest)], f[rest]], [f[rest].T, corner]])
        cross = np.r_[k[rest, i], f[i]]
        weights = np.linalg.solve(system, cross)
        results.append([weights[: rest.sum()] @ values[rest], np.sqrt(k[i, i] - weights @ cross)])
    return np.transpose(results)


def hidden_by(xy, groups=None, gap=0):
    near = cdist(xy, xy) <= gap
    return near if groups is None else np.equal.outer(groups, groups) @ near


def validate(*args, **options):
    return krigo("validate", "obs.csv", "--value", "v", *args, **options)


def results(run):
    return np.array([run["mean"], run["sd"]])


def verdict(run, name):
    return next(check["status"] for check in run.summary["checks"] if check["name"] == name)


def repeated_sites(count=50, repeats=30):
    rng = np.random.default_rng(1)
    site = rng.permutation(np.r_[np.arange(count), rng.integers(0, count // 2, repeats)])
    return rng.random((count, 2))[site], site


@pytest.mark.parametrize("noise", ["common", "by reading", "correlated"])
@pytest.mark.parametrize("trend", ["known", "linear", "covariate"])
@pytest.mark.parametrize(("grouped", "gap"), [(0, 0), (0, 0.15), (1, 0), (1, 0.05)])
def test_the_exact_engine_hides_sites_groups_and_gaps(noise, trend, grouped, gap):
    xy, _ = repeated_sites()
    n, rng = len(xy), np.random.default_rng(2)
    sd, hour, groups = rng.uniform(0.05, 0.3, n), rng.random(n), np.arange(n) % 16
    r, stated = {
        "common": (0.01 * np.eye(n), ["--noise-sd", 0.1]),
        "by reading": (np.diag(sd**2), ["--noise-sd-column", "e"]),
        "correlated": (0.02 * np.eye(n) + 0.05 * matern(hour[:, None]), ["--noise-cov", "r.csv"]),
    }[noise]
    f, mean = {
        "known": (np.empty((n, 0)), ["--mean", 0]),
        "linear": (np.c_[np.ones(n), xy], ["--mean", "linear"]),
        "covariate": (np.c_[np.ones(n), hour], ["--covariates", "c"]),
    }[trend]
    v = draw(matern(xy), 0.1)
    write_matrix("r.csv", r)
    write_points("obs.csv", xy, v=v, e=sd, c=hour, g=groups)
    scheme = [*["--group", "g"] * grouped, "--gap", gap, "--coords", "x,y"]
    run = validate(*kernel(), *stated, *mean, *scheme)
    want = dense(matern(xy), r, f, v, hidden_by(xy, groups if grouped else None, gap))
    assert results(run) == pytest.approx(want, abs=1e-9)


@pytest.mark.parametrize("engine", ["exact", "vecchia", "hilbert"])
@pytest.mark.slow
def test_repeats_are_pooled_on_the_scale_of_the_logarithm(engine):
    xy, _ = repeated_sites()
    v = draw(matern(xy), 0.3)
    write_points("obs.csv", xy, v=np.exp(v))
    run = validate(*kernel(), "--noise-sd", 0.3, "--transform", "log", "--engine", engine)
    mean, _ = dense(matern(xy), 0.09 * np.eye(80), np.ones((80, 1)), v, hidden_by(xy))
    assert np.log(run["median"]) == pytest.approx(mean, abs=1e-9 if engine == "exact" else 0.05)


@pytest.mark.parametrize("scheme", [[], ["--folds", 5], ["--gap", 0.1]])
def test_exact_repeats_change_nothing(scheme):
    xy, site = repeated_sites()
    v = draw(matern(xy), 0)
    first = np.sort(np.unique(site, return_index=True)[1])
    place_of = np.argmax(np.equal.outer(site, site[first]), axis=1)
    write_points("obs.csv", xy[first], v=v[first])
    once = results(validate(*kernel(), "--noise-sd", 0, *scheme))
    write_points("obs.csv", xy, v=v[first][place_of])
    run = validate(*kernel(), "--noise-sd", 0, *scheme)
    assert results(run) == pytest.approx(once[:, place_of], abs=1e-9)
    assert verdict(run, "output") == "pass"


@pytest.mark.parametrize("scheme", [[], ["--folds", 5], ["--gap", 0.1]])
def test_rows_pasted_twice_are_predicted_but_count_once(scheme):
    xy = np.random.default_rng(0).random((60, 2))
    v, rows = draw(matern(xy), 0.3), np.r_[0:60, 0:5]
    write_points("obs.csv", xy, v=v)
    once = results(validate(*kernel(), *scheme))
    write_points("obs.csv", xy[rows], v=v[rows])
    assert results(validate(*kernel(), *scheme)) == pytest.approx(once[:, rows], abs=1e-5)


@pytest.mark.slow
def test_a_job_that_would_take_too_long_is_refused_with_its_cure():
    xy = np.random.default_rng(0).random((3000, 2))
    write_points("obs.csv", xy, v=np.sin(9 * xy[:, 0]))
    for engine, cause in [("exact", "too long"), ("vecchia", "determines the trend")]:
        call = [*kernel(), "--noise-sd", 0.1, "--gap", 0.55, "--engine", engine]
        message = validate(*call, code=2).message
        assert cause in message and "smaller gap" in message
    run = validate(*kernel(), "--noise-sd", 0.1, "--gap", 0.55, "--mean", 0)
    assert run.summary["engine"] == "vecchia"


def test_folds_are_made_of_whole_groups():
    xy = np.random.default_rng(0).random((40, 2))
    v, groups = draw(matern(xy), 0.1), np.arange(40) % 3
    write_points("obs.csv", xy, v=v, g=np.array(["north", "South", "south"])[groups])
    got = results(validate(*kernel(), "--noise-sd", 0.1, "--group", "g", "--folds", 2))
    wanted = (
        dense(matern(xy), 0.01 * np.eye(40), np.ones((40, 1)), v, hidden_by(xy, groups == alone))
        for alone in range(3)
    )
    assert sum(np.allclose(got, want, atol=1e-9) for want in wanted) == 1


def test_a_gap_on_the_sphere_is_in_km_along_the_surface():
    lon = np.arange(-170.0, 180, 20)
    xyz = 6371.0088 * np.c_[np.cos(np.radians(lon)), np.sin(np.radians(lon))]
    k = matern(xyz, 9000)
    v, step = draw(k, 0.1), 6371.0088 * np.radians(20)
    write_table("obs.csv", lon=lon, lat=0 * lon, v=v)
    apart = abs((np.subtract.outer(lon, lon) + 180) % 360 - 180) / 20
    for gap, steps in [(3 * step, 3), (2.99 * step, 2)]:
        run = validate(*kernel(9000), "--noise-sd", 0.1, "--gap", gap)
        want = dense(k, 0.01 * np.eye(18), np.ones((18, 1)), v, apart <= steps)
        assert results(run) == pytest.approx(want, abs=1e-9)


def test_a_gap_on_the_sphere_hides_every_depth():
    site, level = np.mgrid[0:12, 0:10].reshape(2, -1)
    lon, lat, depth = 2.0 * (site // 3), 2.0 * (site % 3), 500.0 * level
    write_table(
        "obs.csv", lon=lon, lat=lat, depth=depth, site=site, v=np.sin(lon + lat) + level / 9
    )
    model = ["--kernel", "matern32(variance=1, length=[200, 9000])", "--noise-sd", 0.02]
    model += ["--coords", "lon,lat,depth", "--geometry", "sphere"]
    by_profile = results(validate(*model, "--group", "site"))
    assert results(validate(*model, "--gap", 1)) == pytest.approx(by_profile, abs=1e-9)
    assert 60 < float(validate(*model).warnings.split("--gap ")[1].split()[0]) < 160


@pytest.mark.parametrize(("noise_sd", "extended"), [(1e-2, False), (1e-6, True)])
@pytest.mark.slow
def test_round_off_is_held_to_the_tolerance(noise_sd, extended):
    """Against predict, whose bounds are proven."""
    xy = np.random.default_rng(0).random((200, 2))
    v = np.sin(5 * xy[:, 0]) + xy[:, 1] ** 2
    model = ["--kernel", "gaussian(variance=1, length=0.2)", "--noise-sd", noise_sd]
    write_points("obs.csv", xy, v=v)
    run = validate(*model, "--gap", 0.25)
    assert ("size, in extended precision" in run.stderr) == extended
    for i in [0, 70, 199]:
        rest = ~hidden_by(xy, gap=0.25)[i]
        call = [write_points("rest.csv", xy[rest], v=v[rest]), "--value", "v", *model]
        want = results(krigo("predict", *call, "--at", write_points("at.csv", xy[[i]])))[:, 0]
        assert run["mean"][i] == pytest.approx(want[0], abs=2e-6, rel=2e-6)
        assert run["sd"][i] ** 2 == pytest.approx(want[1] ** 2, abs=2e-6)
    assert "tolerance" in validate(*model, "--gap", 0.25, "--tolerance", 1e-17, code=4).message


@pytest.mark.parametrize(
    ("engine", "noise_sd", "scheme"),
    [
        ("vecchia", 0.1, ["--gap", 0.08]),
        ("vecchia", 0.5, ["--gap", 0.02, "--neighbors", 12]),
        ("hilbert", 0.5, ["--group", "strip"]),
        ("vecchia", 0.1, ["--group", "half"]),
    ],
)
@pytest.mark.slow
def test_an_approximate_engine_states_its_distance(engine, noise_sd, scheme):
    xy = np.random.default_rng(3).random((900, 2))
    strip, half = np.floor(40 * xy[:, 0]), xy[:, 1] > 0.5
    write_points("obs.csv", xy, v=draw(matern(xy), noise_sd), strip=strip, half=half)
    model = [*kernel(), "--noise-sd", noise_sd, "--mean", "linear"]
    exact = validate(*model, *scheme[:2])
    run = validate(*model, *scheme, "--engine", engine)
    for column in ["mean", "sd"]:
        actual = rms(run[column] - exact[column])
        assert actual / 1.5 <= run.summary["approximation"][column] <= 6 * actual
    assert run.summary["engine"] == "vecchia"
    far = rms((run["mean"] - exact["mean"]) / exact["sd"]) > 0.1
    assert far == ("--neighbors" in scheme) == (verdict(run, "approximation") == "warn")


@pytest.mark.slow
def test_auto_turns_to_the_exact_engine_where_neighbours_fall_short():
    """Ten repeats a site pass the size at which auto approximates, and pool into a small system."""
    sites = np.random.default_rng(0).random((1001, 2))
    k = np.exp(-cdist(sites, sites, "sqeuclidean") / 0.18)
    v = draw(k, 0) + 0.3 * np.random.default_rng(1).normal(size=(10, 1001))
    write_points("obs.csv", np.tile(sites, (10, 1)), v=v.ravel())
    run = validate("--kernel", "gaussian(variance=1, length=0.3)", "--noise-sd", 0.3, "--gap", 0.05)
    assert run.summary["engine"] == "exact" and "took over" in run.stderr
    assert "exact engine" not in run.warnings
    rows, noise = [0, 500, 1000], 0.009 * np.eye(1001)
    want = dense(k, noise, np.ones((1001, 1)), v.mean(0), hidden_by(sites, gap=0.05), rows)
    assert results(run)[:, rows] == pytest.approx(want, abs=1e-6)


@pytest.mark.parametrize("case", ["smooth", "remote sites"])
@pytest.mark.slow
def test_neighbours_do_not_understate_their_error(case):
    rng = np.random.default_rng(12)
    if case == "smooth":
        xy, noise_sd, gap = rng.random((1000, 2)), 0.001, 0.1
        k, stated = np.exp(-cdist(xy, xy, "sqeuclidean") / 0.18), "gaussian(variance=1, length=0.3)"
    else:
        xy = np.r_[0.4 + 0.03 * rng.normal(size=(1180, 2)), rng.random((20, 2))]
        k, stated, noise_sd, gap = matern(xy, 0.1), kernel(0.1)[1], 0.03, 0.004
    write_points("obs.csv", xy, v=draw(k, noise_sd))
    model = ["--kernel", stated, "--noise-sd", noise_sd, "--gap", gap]
    exact, run = validate(*model), validate(*model, "--neighbors", 64 if case == "smooth" else 128)
    claimed, off = run.summary["approximation"], run["mean"] - exact["mean"]
    actual = {
        "mean": rms(off),
        "sd": rms(run["sd"] - exact["sd"]),
        "worst": max(abs(off) / exact["sd"]),
        "worst_sd": max(abs(run["sd"] / exact["sd"] - 1)),
    }
    for name, error in actual.items():
        assert 0.9 * error <= claimed[name] <= 4 * error, name
    assert case != "smooth" or "Use the exact engine" in run.warnings


@pytest.mark.parametrize("engine", ["exact", "vecchia"])
@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["--gap", 2], 2, "smaller gap"),
        (["--group", "one"], 2, "in one group"),
        (["--group", "holed"], 2, "line 4"),
        (["--group", "pair", "--folds", 31], 2, "2 to 30"),
        (["--gap", 1, "--test", "obs.csv"], 2, "--test"),
        (["--group", "pair", "--covariates", "soil"], 3, "group of line 8"),
    ],
)
def test_a_scheme_that_cannot_be_served_names_its_cause(args, code, cause, engine):
    xy, row = np.random.default_rng(0).random((60, 2)), np.arange(60)
    soil, holed = np.where(row // 2 == 3, "peat", "clay"), np.where(row == 2, "", row % 2)
    write_points("obs.csv", xy, v=xy[:, 0], one=0 * row, pair=row // 2, soil=soil, holed=holed)
    run = validate(*kernel(), "--noise-sd", 0.1, "--engine", engine, *args, code=code)
    assert cause in run.message


def layouts():
    rng = np.random.default_rng(0)
    along, scatter = rng.random(600), rng.random((300, 2))
    lines = np.mgrid[0:1:6j, 0:1:100j].reshape(2, -1).T
    plain = np.c_[along, 0.15 * np.sin(4 * np.pi * along)] + 0.02 * rng.random((600, 2))
    plots = np.repeat(scatter[:20], 15, axis=0) + 0.005 * rng.normal(size=(300, 2))
    few = {k: np.mgrid[0 : 1 : k * 1j, 0:1:100j].reshape(2, -1).T for k in (2, 3)}
    blot = 0.01 * rng.normal(size=(300, 2))
    holes = np.c_[np.repeat(scatter[:12], 40, axis=0), np.tile(np.linspace(0, 1, 40), 12)]
    return {
        "two lines": (few[2], 0.02, True),
        "three wobbly lines": (few[3] + 0.3 * blot, 0.02, True),
        "one joined track": (np.r_[few[2], few[2][1:99, ::-1]], 0.02, True),
        "drill holes": (holes, 0.02, True),
        **{
            f"{k} plots": (np.repeat(scatter[:k], 240 // k, axis=0) + blot[:240], 0.02, True)
            for k in (4, 6, 8)
        },
        "one bent transect": (np.c_[along, 0.3 * np.sin(np.pi * along)][:200], 0.02, False),
        "a remote site": (np.r_[scatter, [[5, 3]]], 0.02, False),
        "lines": (lines, 0.02, True),
        "lines under much noise": (lines, 1, False),
        "plots": (plots, 0.02, True),
        "near twins": (np.r_[scatter, scatter + 1e-3], 0.02, True),
        "scattered": (scatter, 0.02, False),
        "winding plain": (plain, 0.02, False),
        "two islands": (scatter + np.repeat([[0, 0], [6, 2]], 150, axis=0), 0.02, False),
    }


@pytest.mark.parametrize("name", layouts())
@pytest.mark.slow
def test_it_warns_where_the_map_is_much_harder_than_the_test(name):
    xy, noise_sd, flattered = layouts()[name]
    columns = dict(zip("xyz", xy.T, strict=False))
    write_table("obs.csv", **columns, v=draw(matern(xy, 0.15), noise_sd))
    model = [*kernel(0.15), "--noise-sd", noise_sd, "--coords", ",".join(columns)]
    run = validate(*model, "--report", "r.html")
    assert ("--gap" in run.warnings) == flattered == ("--gap" in Path("r.html").read_text())
    if flattered:
        gap = float(run.warnings.split("--gap ")[1].split()[0])
        box = np.random.default_rng(0).uniform(xy.min(0), xy.max(0), (4000, xy.shape[1]))
        inside = box[Delaunay(xy).find_simplex(box) >= 0]
        assert 0.7 < gap / np.quantile(cdist(inside, xy).min(1), 0.7) < 1.5
        cured = validate(*model, "--gap", gap)
        assert verdict(cured, "distances") == "pass"
        assert cured.summary["scores"]["rmse"] > 2 * run.summary["scores"]["rmse"]


def test_the_flood_plain_draws_no_warning():
    run = krigo("validate", EXAMPLES / "meuse.csv", "--value", "zinc", "--transform", "log")
    assert verdict(run, "distances") == "pass"


@pytest.mark.parametrize("count", [150, 700])
def test_a_fit_does_not_score_a_reading_by_its_twin(count):
    rng = np.random.default_rng(0)
    xy = np.tile(rng.random((count, 2)), (2, 1))
    write_points("obs.csv", xy, v=draw(np.exp(-cdist(xy, xy) / 0.2), 0.02))
    run = validate("--kernel", "exponential")
    share = float(run.stderr.split("at a reading left out is")[1].split("%")[0]) / 100
    claimed = share * run["v"].std(ddof=1)
    assert claimed == pytest.approx(run.summary["scores"]["rmse"], rel=0.03)


def test_a_learned_model_of_creeks_beside_rivers():
    xy = np.random.default_rng(0).random((16, 2))
    k = np.exp(-cdist(xy, xy) / 0.4)
    flows = np.array([1000 + draw(k, 0.2, seed) for seed in range(120)]) * np.logspace(-2, 2, 16)
    ids = [f"s{j}" for j in range(16)]
    write_table("pilot.csv", time=range(120), **dict(zip(ids, flows.T, strict=True)))
    write_points("obs.csv", xy, id=ids, v=flows[0])
    noise_sd = krigo("learn", "pilot.csv", "--sites", "obs.csv", out="m.json").summary["noise_sd"]
    krigo("covariance", "--model", "m.json", "--at", "obs.csv", out="k.csv")
    k, usual = np.loadtxt("k.csv", delimiter=","), flows.mean(0)
    noise = noise_sd**2 * np.eye(16)
    mean, sd = dense(k, noise, np.empty((16, 0)), flows[0] - usual, hidden_by(xy))
    assert results(validate("--model", "m.json")) == pytest.approx(np.array([mean + usual, sd]))
