"""Jobs beside GPBoost, where each side approximates in its own way, and the largest jobs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from measure import BUILD, Run, run_krigo, run_peer, run_process, write_points
from peers import Array
from rows import Job, Row, require, rmse
from surveys import field, house_prices, survey

# GPBoost's default kernel. With no options krigo also chooses a model, which GPBoost does not.
SAME_KERNEL = ["--kernel", "matern32"]
FITS = {"fit and predict, the same kernel": SAME_KERNEL, "fit and predict, no options": []}


def against_gpboost(
    peer: str, fits: dict[str, list[str]], xy: Array, values: Array, truth: Array, data: str = ""
) -> Iterator[Row]:
    """Both are scored against `truth` at the sites after the last value."""
    seen, unseen = xy[: len(values)], xy[len(values) :]
    files = [write_points("obs.csv", seen, v=values), "--at", write_points("at.csv", unseen)]
    theirs = run_peer(peer, x=seen, y=values, at=unseen)
    other = rmse(theirs.answer["mean"], truth)
    for work, options in fits.items():
        ours = run_krigo("predict", *files, "--value", "v", *options)
        own = rmse(pd.read_csv("out.csv")["mean"], truth)
        check = f"RMSE {own:.4f} against {other:.4f}"
        require(own <= 1.01 * other, check)
        detail = f"{data}{len(unseen):,} targets"
        yield Row(work, len(seen), detail, ours, check, "GPBoost", theirs)


def houses() -> Iterator[Row]:
    xy, prices = house_prices()
    seen, unseen = np.split(prices, [17_751])
    return against_gpboost("gpboost_fit", FITS, xy, seen, unseen, "house prices, ")


def held_out() -> Iterator[Row]:
    for n in [5000, 100_000]:
        xy, values = survey(n + n // 10)
        yield from against_gpboost("gpboost_fit", FITS, xy, values[:n], values[n:])


def presence() -> Iterator[Row]:
    fits = {"fit and predict presence, the same kernel": [*SAME_KERNEL, "--family", "binomial"]}
    for n in [2500, 10_000]:
        rng = np.random.default_rng(n)
        xy = rng.random((n + 2000, 2))
        chance = 1 / (1 + np.exp(-2 * field(xy)))
        present = 1.0 * (rng.random(n) < chance[:n])
        yield from against_gpboost("gpboost_presence", fits, xy, present, chance[n:])


def stage(name: str, xy: Array, values: Array) -> Run:
    np.c_[xy, values].tofile("points.bin")
    run = run_process(BUILD / "bench_stages", name, len(xy), "points.bin")
    run.seconds, run.answer["value"] = map(float, run.answer["printed"].split())
    return run


def stages() -> Iterator[Row]:
    xy, values = survey(100_000, smoothness=0.5)
    ours, theirs = stage("likelihood", xy, values), run_peer("gpboost_likelihood", x=xy, y=values)
    gap = abs(ours.answer["value"] - theirs.answer["value"]) / len(xy)
    require(gap < 1e-2, f"GPBoost's log-likelihood is {gap} a reading away")
    work, check = "Vecchia likelihood and gradient ‡", f"within {gap:.0e} a reading"
    peer = "GPBoost, no gradient"
    yield Row(work, len(xy), "30 neighbours", ours, check, peer, theirs, headline=False)
    xy = np.random.default_rng(0).random((1_000_000, 2))
    ours = stage("neighbors", xy, np.zeros(len(xy)))
    yield Row("ordering and neighbours ‡", len(xy), "", ours, headline=False)


def growth() -> Iterator[Row]:
    for n, side in [(100_000, 316), (1_000_000, 1000)]:
        xy, values = survey(n)
        options = ["--value", "v", *SAME_KERNEL, "--grid", f"{side}x{side}"]
        ours = run_krigo("predict", write_points("obs.csv", xy, v=values), *options)
        yield Row("fit and map", n, "as many cells", ours, ours.answer["engine"], headline=False)


JOBS: list[Job] = [houses, held_out, presence, stages, growth]
