"""The intervals of zones against long sampling, for lognormal fields under a stated model."""

import csv
import json
import os
import subprocess
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Array = NDArray[np.float64]
READINGS, NOISE, DRAWS, LATTICE = 40, 0.2, 10_000, 40
LENGTHS, SIDES, ZONES_A_SIDE = (0.05, 0.15, 0.4), (0.1, 0.3, 0.8), 3
CORRELATIONS = {
    "exponential": lambda r: np.exp(-r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r * r / 3) * np.exp(-(5**0.5) * r),
}


def predict(program: Path, kernel: str, readings: Array, squares: list[Array]) -> Any:
    """A square is its west, south and side."""
    outline = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    rings = [(square[:2] + square[2] * outline).tolist() for square in squares]
    layer = {
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": "EPSG:28992"}},
        "features": [
            {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}}
            for ring in rings
        ],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "obs.csv").open("w") as out:
            csv.writer(out).writerows(["xyv", *readings.tolist()])
        (folder / "zones.geojson").write_text(json.dumps(layer))
        files = ["obs.csv", "--zones", "zones.geojson", "--crs", "EPSG:28992", "-o", "out.csv"]
        model = ["--kernel", kernel, "--noise-sd", str(NOISE), "--mean", "0", "--transform", "log"]
        call = [str(program), "predict", *files, *model, "--value", "v", "--above", "1"]
        subprocess.run([*call, "--missing", "none"], cwd=folder, check=True, capture_output=True)
        return np.genfromtxt(folder / "out.csv", delimiter=",", names=True)


def compare(draws: Array, lower: float, upper: float, unit: float) -> tuple[float, float]:
    """The larger error of the two ends in that unit, and the share of the draws between them."""
    ends = np.quantile(draws, [0.025, 0.975])
    held = np.mean((draws >= lower) & (draws <= upper))
    return float(np.max(abs(ends - [lower, upper])) / unit), float(held)


def measure(program: Path, family: str, sd: float, length: float) -> list[tuple[float, ...]]:
    """For each zone, `compare` of its average, and then of its area above the median."""
    rng = np.random.default_rng([1, int(10 * sd), int(100 * length)])

    def covariance(a: Array, b: Array) -> Array:
        return np.asarray(sd**2 * CORRELATIONS[family](cdist(a, b) / length))

    sites = rng.random((READINGS, 2))
    k = covariance(sites, sites) + NOISE**2 * np.eye(READINGS)
    logs = np.linalg.cholesky(k) @ rng.standard_normal(READINGS)
    squares = [np.append(rng.uniform(0, 1 - side, 2), side) for side in SIDES * ZONES_A_SIDE]
    kernel = f"{family}(variance={sd**2}, length={length})"
    got = predict(program, kernel, np.column_stack([sites, np.exp(logs)]), squares)
    lattice = (np.mgrid[:LATTICE, :LATTICE].reshape(2, -1).T + 0.5) / LATTICE
    normals = rng.standard_normal((DRAWS, len(lattice)))
    found: list[tuple[float, ...]] = []
    for square, own in zip(squares, got, strict=True):
        nodes = square[:2] + square[2] * lattice
        weights = np.linalg.solve(k, covariance(sites, nodes))
        left = covariance(nodes, nodes) - covariance(nodes, sites) @ weights
        root = np.linalg.cholesky(left + 1e-9 * np.eye(len(nodes)))  # far below the sampling error
        fields = logs @ weights + normals @ root.T
        averages = np.exp(fields).mean(1)
        average = compare(averages, own["lower"], own["upper"], averages.std())
        areas = own["area"] * (fields > 0).mean(1)
        ends = own["area_above_lower"], own["area_above_upper"]
        found.append((*average, *compare(areas, *ends, own["area"])))
    return found


def main() -> None:
    program = Path(os.environ.get("KRIGO_BUILD", "build"), "krigo").resolve()
    print("| sd of the logarithm | average: held | worst end | area above: held | worst end |")
    print("|---|---|---|---|---|")
    for sd in 0.5, 1, 1.5:
        cases = product(CORRELATIONS, LENGTHS)
        found = np.concatenate([measure(program, family, sd, length) for family, length in cases])
        least, middle, most = np.quantile(found, [0, 0.5, 1], axis=0)
        held = [f"{middle[j]:.1%} (at least {least[j]:.1%})" for j in (1, 3)]
        print(f"| {sd} | {held[0]} | {most[0]:.2f} sd | {held[1]} | {most[2]:.1%} of the zone |")


if __name__ == "__main__":
    main()
