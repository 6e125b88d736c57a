"""Seeded random fields, and kriging by the dense formulas."""

import numpy as np
from conftest import krigo, write_points
from scipy.spatial.distance import cdist


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def matern32(a, b, length=0.3):
    s = np.sqrt(3) * cdist(np.divide(a, length), np.divide(b, length))
    return (1 + s) * np.exp(-s)


def survey(count, seed=0, noise=0.1, length=0.3):
    """Sites in the unit square, and noisy readings of a Matérn field of variance 1."""
    rng = np.random.default_rng(seed)
    xy = rng.random((count, 2))
    root = np.linalg.cholesky(matern32(xy, xy, length) + noise**2 * np.eye(count))
    return xy, root @ rng.standard_normal(count)


def patchy(xy, waves=(5, 6)):
    """Readings of a smooth surface, and their noise sds: eight times larger in the east."""
    errors = np.random.default_rng(1).standard_normal(len(xy))
    noise = np.where(xy[:, 0] < 0.5, 0.04, 0.32)
    return np.sin(xy * waves).sum(axis=1) + noise * errors, noise


def krige(xy, values, at, variance=1, length=0.3, noise=0.1):
    """Ordinary kriging's mean and sd of the field, from the bordered system."""
    k = variance * matern32(xy, xy, length) + noise**2 * np.eye(len(xy))
    system = np.pad(k, (0, 1), constant_values=1)
    system[-1, -1] = 0
    sides = np.r_[variance * matern32(xy, at, length), np.ones((1, len(at)))]
    weights = np.linalg.solve(system, sides)
    return values @ weights[:-1], np.sqrt(variance - np.sum(weights * sides, axis=0))


def run_on(command, xy, values, *options, at=None, columns=None, threads=1, **settings):
    """Reading i is on line i + 2 of obs.csv."""
    obs = write_points("obs.csv", xy, v=values, **columns or {})
    targets = [] if at is None else ["--at", write_points("at.csv", at)]
    return krigo(command, obs, "--value", "v", *targets, *options, "--threads", threads, **settings)
