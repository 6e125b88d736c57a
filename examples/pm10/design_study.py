"""Held-out error against the number of sensors, for designs made from a pilot.

    python examples/pm10/design_study.py docs/tutorials/network-design.png

Needs NumPy, Matplotlib and `krigo` on PATH. Prints the table of docs/tutorials/network.md.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

HERE = Path(__file__).resolve().parent
SITES = "sites.csv"  # those with readings in the pilot
PILOT_DAYS = 181  # January to June; the other days are the test
SIZES = [2, 4, 6, 8, 10, 15, 20, 25, 30]
RANDOM_DESIGNS = 50
MODELS = {"learned": [], "stationary": ["--stationary"]}
DESIGNS = {
    "mi": "mutual information",
    "entropy": "entropy",
    "variance": "mean variance",
    "random": "random",
}


def krigo(folder: Path, *words: str) -> Any:
    command = ["krigo", *words, "--json", "summary.json", "--quiet"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "summary.json").read_text())


def error(sigma: Floats, anomalies: Floats, chosen: list[int]) -> float:
    """The rms error at the other stations, each day from those sensors that reported."""
    is_sensor = np.isin(np.arange(len(sigma)), chosen)
    misses = []
    for day in anomalies:
        seen = is_sensor & ~np.isnan(day)
        solved = np.linalg.solve(sigma[np.ix_(seen, seen)], day[seen])
        misses.append((sigma[:, seen] @ solved - day)[~is_sensor])
    return float(np.sqrt(np.nanmean(np.square(misses))))


def prepare(folder: Path) -> tuple[list[str], Floats]:
    """Writes the pilot's tables. Returns its stations, and their anomalies on the test days."""
    days = np.loadtxt(HERE / "readings.csv", dtype=str, delimiter=",")
    sites = np.loadtxt(HERE / "sites.csv", dtype=str, delimiter=",")
    live = (days[1 : PILOT_DAYS + 1] != "").any(axis=0)
    np.savetxt(folder / "pilot.csv", days[: PILOT_DAYS + 1, live], fmt="%s", delimiter=",")
    np.savetxt(folder / SITES, sites[live], fmt="%s", delimiter=",")
    readings = np.where(days == "", "nan", days)[1:, live][:, 1:].astype(float)
    anomalies = readings[PILOT_DAYS:] - np.nanmean(readings[:PILOT_DAYS], axis=0)
    return days[0, live][1:].tolist(), anomalies


def study(folder: Path) -> dict[tuple[str, str], list[float]]:
    ids, anomalies = prepare(folder)
    curves = {}
    for model, options in MODELS.items():
        summary = krigo(folder, "learn", "pilot.csv", "--sites", SITES, "-o", "m.json", *options)
        krigo(folder, "covariance", "--model", "m.json", "--at", SITES, "-o", "k.csv")
        sigma = np.loadtxt(folder / "k.csv", delimiter=",")
        sigma += summary["noise_sd"] ** 2 * np.eye(len(ids))
        for design in DESIGNS:
            curves[model, design] = [
                float(np.mean([error(sigma, anomalies, c) for c in choose(folder, design, k, ids)]))
                for k in SIZES
            ]
    return curves


def choose(folder: Path, design: str, k: int, ids: list[str]) -> list[list[int]]:
    if design == "random":
        rng = np.random.default_rng(k)
        return [rng.permutation(len(ids))[:k].tolist() for _ in range(RANDOM_DESIGNS)]
    words = ["-k", str(k), "--criterion", design, "--model", "m.json", "--candidates", SITES]
    return [[ids.index(site) for site in krigo(folder, "place", *words)["sites"]]]


def draw(curves: dict[tuple[str, str], list[float]], path: str) -> None:
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
    for panel, model in zip(panels, MODELS, strict=True):
        for design, style in zip(DESIGNS, ["o-C0", "s-C1", "^-C2", ".--C7"], strict=True):
            panel.plot(SIZES, curves[model, design], style, markersize=4, label=DESIGNS[design])
        panel.set(title=f"{model.capitalize()} model", xlabel="sensors")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("rms error at the other stations (µg/m³)")
    panels[1].legend()
    figure.savefig(path, dpi=110)


def main(picture: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        curves = study(Path(folder))
    print("| model | design |", " | ".join(map(str, SIZES)), "|")
    print("|---" * (len(SIZES) + 2) + "|")
    for (model, design), errors in curves.items():
        print(f"| {model} | {DESIGNS[design]} |", " | ".join(f"{e:.2f}" for e in errors), "|")
    draw(curves, picture)


if __name__ == "__main__":
    main(sys.argv[1])
