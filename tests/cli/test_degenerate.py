"""Degenerate data on every command and engine: the dense formulas' answer, or a named refusal."""

import itertools
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_matrix, write_table

N, TARGETS, NOISE = 14, 3, 0.3
RADIUS = 6371.0088
ENGINES = ["exact", "vecchia", "hilbert"]
_random = np.random.default_rng(8)
SCATTER = _random.random((N + TARGETS, 2))
VALUES = 2 + np.sin(4 * SCATTER[:N, 0]) + 0.2 * _random.standard_normal(N)


@dataclass
class Case:
    """Sites end with the targets. The field's sd is `unit`, and its length `length`."""

    sites: np.ndarray
    values: np.ndarray
    unit: float = 1.0
    length: float = 0.5
    sphere: bool = False

    @property
    def names(self):
        if self.sphere:
            return ["lon", "lat"]
        return ["x", "y", *(f"c{k}" for k in range(2, self.sites.shape[1]))]

    def write(self, name, rows, **columns):
        return write_table(
            name, **dict(zip(self.names, self.sites[rows].T, strict=True)), **columns
        )

    def write_all(self):
        n = len(self.values)
        self.write("obs.csv", slice(n), v=self.values * self.unit)
        self.write("at.csv", slice(n, None))
        self.write("all.csv", slice(None))

    @property
    def coords(self):
        return ["--coords", ",".join(self.names), "--threads", 1]

    @property
    def model(self):
        kernel = f"gaussian(variance={self.unit**2!r}, length={self.length!r})"
        return [*self.coords, "--kernel", kernel, "--noise-sd", NOISE * self.unit]

    @property
    def distances(self):
        """In lengths."""
        x = self.sites
        if self.sphere:
            lon, lat = np.radians(x.T)
            x = RADIUS * np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
        return np.linalg.norm((x[:, None] - x) / self.length, axis=2)

    @property
    def correlation(self):
        return np.exp(-(self.distances**2) / 2)


def along(direction):
    return np.r_[SCATTER[:N, :1] * direction, SCATTER[N:]]


POLAR = np.c_[
    np.r_[0, 77, -180, 180, 180, -180, 360 * SCATTER[6:N, 0] - 180, 123, -45, 0],
    np.r_[90, 90, -90, -90, 88, 88, 90 - 60 * SCATTER[6:N, 1], 90, -90, 89.999999],
]
CASES = {
    "one point": Case(SCATTER[N - 1 :], VALUES[:1]),
    "constant": Case(SCATTER, np.full(N, 0.1)),
    "on a line": Case(along([1, 0.5]), VALUES),
    "on an axis": Case(along([0, 1]), VALUES),
    "one site": Case(along([0, 0]), VALUES),
    "huge values": Case(SCATTER, VALUES / 4, unit=1e150),
    "large values": Case(SCATTER, VALUES, unit=1e99),
    "small values": Case(SCATTER, VALUES, unit=1e-99),
    "tiny values": Case(SCATTER, VALUES, unit=1e-150),
    "huge coordinates": Case(SCATTER * 1e150, VALUES, length=5e149),
    "tiny coordinates": Case(SCATTER * 1e-150, VALUES, length=5e-151),
    "poles": Case(POLAR, VALUES, length=4000.0, sphere=True),
    "50 coordinates": Case(_random.random((N + TARGETS, 50)), VALUES, length=3.0),
}

# Every refusal that is allowed: patterns for the command, the case and the engine, with its exit
# code and a pattern for its message. The first that fits holds.
REFUSALS = [
    ("predict|validate|simulate|fit|variogram|condition", "huge values", ".*", 2, "±1e100"),
    ("predict|validate|simulate|condition", "tiny values", "exact|", 2, "1e-200 to 1e200"),
    ("fit", "tiny values", ".*", 2, "smaller units"),
    (".*", "50 coordinates", "hilbert", 2, "more than three coordinates"),
    ("validate|fit", "one point", ".*", 2, "Give more"),
    ("fit", "constant", ".*", 2, "all the same"),
    ("validate|fit|variogram", "one site|one point", ".*", 2, "at one site"),
    ("learn", "one point|one site", "", 2, "Learning (takes|needs)"),
    ("learn", "constant", "", 2, "No site's readings change"),
    ("learn", "(huge|large|small|tiny) .*", "", 2, "1e-?60.* units|units.*1e60"),
]


@pytest.fixture(params=CASES)
def case(request, scratch_folder):
    chosen = CASES[request.param]
    chosen.name = request.param
    chosen.write_all()
    return chosen


def attempt(case, command, *args, engine="", **options):
    """The run, or None if it is refused as REFUSALS says."""
    key = (command, case.name, engine)
    fitting = (r[3:] for r in REFUSALS if all(map(re.fullmatch, r[:3], key)))
    code, words = next(fitting, (0, ""))
    engine_option = ["--engine", engine] if engine else []
    run = krigo(command, *args, *engine_option, code=code, **options)
    assert not re.search(r"\b(nan|inf)\b", run.stdout + run.stderr, re.IGNORECASE), run.stderr
    assert re.search(words, run.message)
    return None if code else run


def krige(k, noise, values, known, wanted):
    """Ordinary kriging's mean and sd, from the bordered system."""
    n = len(known)
    system = np.ones((n + 1, n + 1))
    system[:n, :n] = k[np.ix_(known, known)] + noise**2 * np.eye(n)
    system[n, n] = 0
    sides = np.r_[k[np.ix_(known, wanted)], np.ones((1, len(wanted)))]
    weights = np.linalg.solve(system, sides)
    variance = np.diag(k)[wanted] - np.sum(weights * sides, axis=0)
    return values[known] @ weights[:n], np.sqrt(variance)


def at_targets(case, k, noise):
    n = len(case.values)
    return krige(k, noise, case.values, range(n), range(n, n + TARGETS))


def slack(engine):
    """In prior sds. Vecchia's neighbours are all the points here, so it is exact too."""
    return 0.02 if engine == "hilbert" else 1e-6


@pytest.mark.parametrize("engine", ENGINES)
def test_predict(case, engine):
    words = ["obs.csv", "--value", "v", "--at", "at.csv", *case.model]
    if run := attempt(case, "predict", *words, engine=engine):
        got = np.array([run["mean"], run["sd"]]) / case.unit
        assert got == pytest.approx(
            np.array(at_targets(case, case.correlation, NOISE)), abs=slack(engine)
        )


@pytest.mark.parametrize("engine", ENGINES)
def test_validate(case, engine):
    if run := attempt(case, "validate", "obs.csv", "--value", "v", *case.model, engine=engine):
        rest = [np.flatnonzero(case.correlation[i, :N] < 1 - 1e-12) for i in range(N)]
        want = np.hstack(
            [krige(case.correlation, NOISE, case.values, rest[i], [i]) for i in range(N)]
        )
        got = np.array([run["mean"], run["sd"]]) / case.unit
        assert got == pytest.approx(want, abs=slack(engine))
        rmse = np.sqrt(np.mean((got[0] - case.values) ** 2))
        assert run.summary["scores"]["rmse"] / case.unit == pytest.approx(rmse)
        assert None not in run.summary["scores"].values()


@pytest.mark.parametrize("engine", ENGINES)
def test_simulate(case, engine):
    count = 200
    words = ["obs.csv", "--value", "v", "--at", "at.csv", "-n", count, *case.model]
    if run := attempt(case, "simulate", *words, engine=engine):
        draws = np.array([[float(row[f"sim_{j + 1}"]) for row in run.rows] for j in range(count)])
        mean, sd = at_targets(case, case.correlation, NOISE)
        scores = (draws / case.unit - mean) / sd
        assert np.abs(scores.mean(axis=0)).max() < 4 / np.sqrt(count)
        assert np.abs(scores.std(axis=0) - 1).max() < 4 / np.sqrt(2 * count)


def log_likelihood(k, values):
    """The Gaussian log-density, at the best constant mean."""
    weights = np.linalg.solve(k, np.ones(len(values)))
    rest = values - weights @ values / weights.sum()
    return -(np.linalg.slogdet(2 * np.pi * k)[1] + rest @ np.linalg.solve(k, rest)) / 2


@pytest.mark.parametrize("engine", ["auto", *ENGINES[1:]])
def test_fit_and_its_model(case, engine):
    kernel = [] if engine == "auto" else ["--kernel", "gaussian"]
    words = ["obs.csv", "--value", "v", "--method", "ml", *kernel, *case.coords]
    if not (run := attempt(case, "fit", *words, engine=engine, out="model.json")):
        return
    krigo("covariance", "--at", "all.csv", "--model", "model.json", out="k.npy")
    k, noise = np.load("k.npy") / case.unit**2, run.summary["noise_sd"] / case.unit
    want = log_likelihood(k[:N, :N] + noise**2 * np.eye(N), case.values) - N * np.log(case.unit)
    assert run.summary["log_likelihood"] == pytest.approx(
        want, abs=0.5 if engine == "hilbert" else 1e-3
    )
    words = ["obs.csv", "--at", "at.csv", "--model", "model.json", "--plug-in", "--threads", 1]
    run = krigo("predict", *words)
    got = np.array([run["mean"], run["sd"]]) / case.unit
    assert got == pytest.approx(np.array(at_targets(case, k, noise)), abs=1e-5)


READINGS = ["obs.csv", "--value", "v", "--missing", "none"]
SHAPES = {
    "plain": lambda v: v,
    "skewed": lambda v: (v / v.max()) ** 8 * v.max(),
    "zeros": lambda v: np.where(v < np.median(v), 0, (v / v.max()) ** 8 * v.max()),
}


def default_forecasts(case, command):
    """In the case's unit: mean, sd, sd_obs, median, lower and upper; or draws."""
    at = [] if command == "validate" else ["--at", "at.csv"]
    draws = ["-n", 50] if command == "simulate" else []
    run = krigo(command, *READINGS, "--model", "model.json", *at, *draws, "--threads", 1)
    names = [name for name in run.rows[0] if name not in [*case.names, "v"]]
    got = np.array([[row[name] or "nan" for row in run.rows] for name in names], float) / case.unit
    assert np.isfinite(got).all() and None not in run.summary.get("scores", {}).values()
    assert got.min() >= 0 or run.summary["transform"] == "none"
    return got


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow
def test_the_default_model(case, shape):
    shaped = replace(case, values=SHAPES[shape](case.values))
    shaped.write_all()
    if not attempt(case, "fit", *READINGS, *case.coords, out="model.json"):
        return
    most = shaped.values.max()
    got = {name: default_forecasts(shaped, name) for name in ("predict", "validate")}
    for mean, sd, sd_obs, median, lower, upper in got.values():
        assert np.all((lower <= median) & (median <= upper) & (lower < mean) & (mean < upper))
        assert np.all((sd > 0) & (sd <= sd_obs) & (sd_obs < 2 * most) & (mean < 2 * most))
    draws, (*_, lower, upper) = default_forecasts(shaped, "simulate"), got["predict"]
    assert np.mean((lower <= draws) & (draws <= upper)) > 0.85
    if re.search("(values|(huge|tiny) coordinates)$", case.name):
        ordinary = Case(SCATTER, shaped.values)
        ordinary.write_all()
        krigo("fit", *READINGS, *ordinary.coords, out="model.json")
        assert got["predict"] == pytest.approx(default_forecasts(ordinary, "predict"), abs=1e-4)


def test_variogram(case):
    cutoff = 40 * case.length
    words = ["obs.csv", "--value", "v", "--lags", 1, "--cutoff", cutoff, *case.model]
    if run := attempt(case, "variogram", *words):
        i, j = np.triu_indices(N, 1)
        halves = (case.values[i] - case.values[j]) ** 2 / 2
        assert run["semivariance"] / case.unit**2 == pytest.approx([halves.mean()], abs=1e-12)
        assert run["distance"] / case.length == pytest.approx([case.distances[i, j].mean()])


def test_covariance_check_and_condition(case):
    n = len(case.values)
    attempt(case, "covariance", "--at", "all.csv", *case.model[:-2], out="k.npy")
    k, r = np.load("k.npy"), case.correlation
    assert k / case.unit**2 == pytest.approx(r, abs=1e-12)
    attempt(case, "check", "k.npy")
    blocks = {"kxx": k[:n, :n], "ksx": k[n:, :n], "kss": k[n:, n:], "y": case.values * case.unit}
    files = [w for name, a in blocks.items() for w in (f"--{name}", write_matrix(name + ".csv", a))]
    if run := attempt(case, "condition", *files, "--noise-sd", NOISE * case.unit):
        weights = np.linalg.solve(r[:n, :n] + NOISE**2 * np.eye(n), r[:n, n:]).T
        mean, covariance = (np.array(run.summary[key]) for key in ("mean", "covariance"))
        assert mean / case.unit == pytest.approx(weights @ case.values, abs=1e-9)
        assert covariance / case.unit**2 == pytest.approx(r[n:, n:] - weights @ r[:n, n:], abs=1e-9)


def criterion_values(case, criterion):
    """Of each pair of the readings' sites, or of the only one."""
    n = len(case.values)
    k = case.correlation[:n, :n]
    sigma = k + NOISE**2 * np.eye(n)
    for a in map(list, itertools.combinations(range(n), min(n, 2))):
        block = np.ix_(a, a)
        if criterion == "variance":
            yield case.unit**2 * (1 - np.trace(k[a].T @ np.linalg.solve(sigma[block], k[a])) / n)
        elif criterion == "entropy":
            yield np.linalg.slogdet(2 * np.pi * np.e * sigma[block])[1] / 2 + len(a) * np.log(
                case.unit
            )
        else:
            yield np.linalg.slogdet(sigma[block] @ np.linalg.inv(sigma)[block])[1] / 2


@pytest.mark.parametrize(
    "criterion, engine", [("mi", "exact"), ("mi", "vecchia"), ("entropy", ""), ("variance", "")]
)
def test_place(case, criterion, engine):
    words = ["--candidates", "obs.csv", "-k", min(len(case.values), 2), "--criterion", criterion]
    if run := attempt(case, "place", *words, *case.model, engine=engine):
        best = (min if criterion == "variance" else max)(criterion_values(case, criterion))
        floor = 0 if criterion == "variance" else 1e-9
        assert run.summary["value"] == pytest.approx(best, rel=1e-6, abs=floor)
        assert run.summary["bound"] == pytest.approx(best, rel=1e-5, abs=floor)


@pytest.mark.parametrize("options", [["--shrinkage", 0], ["--stationary"], []], ids=str)
def test_learn(case, options):
    n, times = len(case.values), 30
    root = np.linalg.cholesky(case.correlation[:n, :n] + NOISE**2 * np.eye(n))
    swings = np.random.default_rng(1).standard_normal((times, n)) @ root.T
    record = case.values + (swings if np.ptp(case.values) or n == 1 else 0 * swings)
    ids = [f"s{j}" for j in range(n)]
    write_table("pilot.csv", time=range(times), **dict(zip(ids, record.T * case.unit, strict=True)))
    case.write("sites.csv", slice(n), id=ids)
    words = ["pilot.csv", "--sites", "sites.csv", *case.coords, *options]
    if not (run := attempt(case, "learn", *words, out="model.json")):
        return
    assert json.loads(Path("model.json").read_text())["learned"]
    krigo("covariance", "--at", "all.csv", "--model", "model.json", out="k.npy")
    k = np.load("k.npy")
    assert np.linalg.eigvalsh(k).min() > -1e-9 * np.trace(k)
    if "--shrinkage" in options:
        alone = np.flatnonzero(np.sum(case.distances[:n, :n] < 1e-9, axis=0) == 1)
        got = k[np.ix_(alone, alone)] + run.summary["noise_sd"] ** 2 * np.eye(len(alone))
        assert got == pytest.approx(np.cov(record[:, alone].T), abs=1e-8)


def test_a_likelihood_that_the_engine_gets_wrong_is_not_passed_off_as_the_models():
    """The basis takes what it cannot hold for noise, which readings at one site do not share."""
    case = Case(np.repeat(SCATTER[: N // 2], 2, axis=0), VALUES)
    case.write_all()
    words = ["--kernel", "matern52(variance=1, length=0.5)", "--noise-sd", 0.1, "--method", "ml"]
    run = krigo("fit", "obs.csv", "--value", "v", *words, "--engine", "hilbert", "--threads", 1)
    s = np.sqrt(5) * case.distances
    exact = log_likelihood((1 + s + s * s / 3) * np.exp(-s) + np.eye(N) / 100, VALUES)
    assert abs(run.summary["log_likelihood"] - exact) > 1
    assert float(
        re.search(r"The exact log-likelihood is (\S+)\. ", run.warnings)[1]
    ) == pytest.approx(exact)
