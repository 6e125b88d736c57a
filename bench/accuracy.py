"""The Vecchia engine's distance from the exact one, on surveys that are hard for it."""

import os
import tempfile

import numpy as np
import pandas as pd
from measure import run_krigo, write_points
from peers import Array

COUNT = 4000
MODELS = [("exponential", 0.5, 0.1), ("matern32", 1.5, 0.01), ("matern52", 2.5, 0.04)]


def surveys(rng: np.random.Generator) -> dict[str, Array]:
    even, normal = rng.random((COUNT, 2)), rng.standard_normal((COUNT, 2))
    return {
        "even": even,
        "a town and 20 farms": np.r_[0.5 + 0.03 * normal[20:], even[:20]],
        "a plot and 20 farms": np.r_[0.5 + 0.003 * normal[20:], even[:20]],
        "half in one plot": np.r_[0.3 + 0.004 * normal[::2], even[::2]],
        "25 clusters": even[rng.integers(25, size=COUNT)] + 0.01 * normal,
        "10 lines": np.c_[rng.integers(10, size=COUNT) / 9, even[:, 0]],
    }


def matern_field(xy: Array, nu: float, rng: np.random.Generator) -> Array:
    """Of length 0.2, from random waves."""
    scales = np.sqrt(2 * nu / rng.chisquare(2 * nu, 1500)) / 0.2
    phases = xy @ (rng.standard_normal((2, 1500)) * scales) + rng.uniform(0, 2 * np.pi, 1500)
    return np.asarray(np.sqrt(2 / 1500) * np.cos(phases).sum(axis=1))


def compare(call: list[object], exact: pd.DataFrame, *options: object) -> str:
    stated = run_krigo(*call, *options, repeats=1).answer["approximation"]
    got = pd.read_csv("out.csv")
    mean = (abs(got["mean"] - exact["mean"]) / exact["sd"]).max()
    sd = abs(got["sd"] / exact["sd"] - 1).max()
    return f"{mean:.2f} ({stated['worst']:.2f}), {sd:.0%} ({stated['worst_sd']:.0%})"


def main() -> None:
    rng = np.random.default_rng(1)
    lattice = (np.mgrid[0:45, 0:45].reshape(2, -1).T + 0.5) / 45
    print("The worst error of a mean, in sds, and of an sd; in brackets, as stated.\n")
    print("| survey | kernel | default | 30 neighbours | 120 |\n|---|---|---|---|---|")
    for name, xy in surveys(rng).items():
        for kernel, nu, noise_sd in MODELS:
            v = matern_field(xy, nu, rng) + noise_sd * rng.standard_normal(COUNT)
            call: list[object] = ["predict", write_points("obs.csv", xy, v=v), "--value", "v"]
            call += ["--at", write_points("at.csv", np.r_[lattice, xy[:100]])]
            call += ["--kernel", f"{kernel}(variance=1, length=0.2)", "--noise-sd", noise_sd]
            run_krigo(*call, repeats=1)
            exact = pd.read_csv("out.csv")
            ways = [("--engine", "vecchia"), ("--neighbors", 30), ("--neighbors", 120)]
            cells = [name, kernel, *(compare(call, exact, *way) for way in ways)]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
