"""Prints how often the variogram's points keep to their 95% band, and how often it warns."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from alarms import KERNELS, SIZES
from league_fields import matern
from league_forecasts import KRIGO
from numpy.typing import NDArray
from peers import Array

CASES = ["fitted", "default model", "variance stated 4 times too small"]
SHARES = ["of points in the band", "of surveys warned of"]


def variogram(x: Array, v: Array, slope: bool, model: list[str]) -> NDArray[np.void]:
    model = [*model, "--mean", "linear" if slope else "constant", "--directions", "4"]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "v.csv"), np.c_[x, v], delimiter=",", header="x,y,v", comments="")
        call = ["variogram", "v.csv", "--value", "v", *model, "--cutoff", "0.45", "--threads", "1"]
        done = subprocess.run([str(KRIGO), *call], cwd=folder, check=True, capture_output=True)
    return np.genfromtxt(done.stdout.splitlines(), delimiter=",", names=True)


def shares(table: NDArray[np.void], points: Array) -> Array:
    """`points` has a row for each survey."""
    inside = (table["lower"] <= points) & (points <= table["upper"])
    beyond = (points < table["least"]) | (points > table["most"])
    return np.array([inside.mean(), beyond.any(axis=1).mean()])


def survey(case: str, readings: int, seed: int) -> Array:
    """Of a field whose smoothness, length and noise are random. Every other one has a slope."""
    rng = np.random.default_rng([readings, seed])
    x, nu = rng.random((readings, 2)), rng.choice(list(KERNELS))
    length, noise = rng.uniform(0.05, 0.4), 10 ** rng.uniform(-1.5, -0.3)
    v = matern(rng, x, nu, length) + noise * rng.normal(size=readings) + seed % 2 * 3 * x[:, 0]
    stated = [f"--kernel={KERNELS[nu]}(variance=0.25, length={length})", f"--noise-sd={noise}"]
    model = {"fitted": ["--kernel", KERNELS[nu]], "default model": []}.get(case, stated)
    table = variogram(x, v, seed % 2 == 1, model)
    return shares(table, table["semivariance"][None])


def true_model(readings: int, seed: int) -> Array:
    """A stated model's band needs no values, so one call serves 1,000 surveys of the same sites."""
    rng = np.random.default_rng([readings, seed])
    x, nu = rng.random((readings, 2)), rng.choice(list(KERNELS))
    length, noise = rng.uniform(0.05, 0.4), 10 ** rng.uniform(-1.5, -0.3)
    lags = x[:, None] - x
    distance = np.hypot(lags[..., 0], lags[..., 1])
    r = np.sqrt(2 * nu) * distance / length
    c = (1 + (nu > 1) * r + (nu > 2) * r**2 / 3) * np.exp(-r) + noise**2 * np.eye(readings)
    v = np.linalg.cholesky(c) @ rng.normal(size=(readings, 1000))
    stated = [f"--kernel={KERNELS[nu]}(variance=1, length={length})", f"--noise-sd={noise}"]
    table = variogram(x, v[:, 0], seed % 2 == 1, stated)
    trend = np.c_[np.ones(readings), x][:, : 3 if seed % 2 else 1]
    v -= trend @ np.linalg.lstsq(trend, v, rcond=None)[0]
    sector = np.round(np.arctan2(lags[..., 0], lags[..., 1]) / (np.pi / 4)) % 4 * 45
    points = []
    for row in table:
        paired = np.ceil(distance / 0.03) == np.ceil(row["distance"] / 0.03)
        i, j = np.nonzero(np.triu(paired & (np.isnan(row["azimuth"]) | (sector == row["azimuth"]))))
        points.append(np.mean((v[i] - v[j]) ** 2, axis=0) / 2)
    assert np.allclose(np.array(points)[:, 0], table["semivariance"])
    return shares(table, np.array(points).T)


def rows(case: str, one: Callable[[int, int], Array], runs: int) -> None:
    means = [np.mean([one(n, seed) for seed in range(runs)], axis=0) for n in SIZES]
    for k, share in enumerate(SHARES):
        cells = " | ".join(f"{100 * mean[k]:.1f}" for mean in means)
        print(f"| {case} | {share} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=60, help="of each size, if sound")
    surveys = parser.parse_args().surveys
    print("| model | share |", " | ".join(map(str, SIZES)), "|\n|---|---|" + "--:|" * len(SIZES))
    rows("true", true_model, surveys // 6)
    for case, runs in zip(CASES, [surveys, surveys // 2, surveys // 4], strict=True):
        rows(case, partial(survey, case), runs)


if __name__ == "__main__":
    main()
