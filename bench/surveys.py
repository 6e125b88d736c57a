"""The readings of the benchmarks: simulated ones, house prices and station records."""

import subprocess

import numpy as np
import pandas as pd
from measure import BENCH
from peers import LENGTH, NOISE_VARIANCE, Array

PM10 = BENCH.parent / "examples/pm10"


def field(xy: Array, smoothness: float = 1.5, seed: int = 0) -> Array:
    """A Matérn field of variance 1, as a sum of waves. Their frequencies are evenly spaced in the
    logarithm, so that the densest survey still has detail to find."""
    rng, total = np.random.default_rng(seed), np.zeros(len(xy))
    edges = np.geomspace(0.1, 3000, 301)
    above = (1 + edges**2 / (2 * smoothness)) ** -smoothness  # the spectrum's mass past each edge
    for frequency, variance in zip(edges[1:], -np.diff(above), strict=True):
        angle, phase = rng.uniform(0, 2 * np.pi, 2)
        wave = frequency / LENGTH * np.array([np.cos(angle), np.sin(angle)])
        total += np.sqrt(2 * variance) * np.cos(xy @ wave + phase)
    return total


def survey(n: int, smoothness: float = 1.5) -> tuple[Array, Array]:
    """Noisy readings of that field, at random sites in the unit square."""
    rng = np.random.default_rng(n)
    xy = rng.random((n, 2))
    return xy, field(xy, smoothness) + NOISE_VARIANCE**0.5 * rng.standard_normal(n)


def scattered_targets(count: int) -> Array:
    return np.random.default_rng(0).random((count, 2)).round(6)


def house_prices() -> tuple[Array, Array]:
    """The logarithms of 25,357 prices in Lucas County, Ohio, in random order."""
    export = """data(house, package = "spData")
        write.csv(cbind(sp::coordinates(house), log(house$price)), "h.csv", row.names = FALSE)"""
    subprocess.run(["Rscript", "-e", "library(sp)", "-e", export], check=True)
    table = pd.read_csv("h.csv").sample(frac=1, random_state=0).to_numpy()
    return table[:, :2], table[:, 2]


def pm10_record() -> pd.DataFrame:
    """A row for each day, and a column for each station."""
    return pd.read_csv(PM10 / "readings.csv", index_col="time")


def complete_record(stations: int, days: int) -> tuple[Array, Array]:
    """x, y and day, and the readings, of the PM10 stations with the fewest gaps. Those are filled
    along time. The station runs fastest."""
    record = pm10_record()[:days]
    record = record[record.count().nlargest(stations).index].interpolate(limit_direction="both")
    sites = pd.read_csv(PM10 / "sites.csv", index_col="id").loc[record.columns].to_numpy()
    return on_each_day(sites, days), record.to_numpy().ravel()


def on_each_day(sites: Array, days: int) -> Array:
    return np.column_stack([np.tile(sites, (days, 1)), np.arange(days).repeat(len(sites))])
