"""Jobs for the exact engine. A peer gets the same model, and must give the same answer."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from measure import run_krigo, run_peer, write_points
from peers import LENGTH, NOISE_VARIANCE
from rows import Job, Row, agreement, require
from surveys import complete_record, field, on_each_day, scattered_targets, survey

NOISE = ["--noise-sd", NOISE_VARIANCE**0.5]
MODEL = ["--kernel", f"matern32(variance=1, length={LENGTH})", *NOISE]
EXACT = ["--engine", "exact"]


def against_peers(
    work: str, detail: str, n: int, targets: list[object], peers: dict[str, int]
) -> Iterator[Row]:
    """`peers` gives each one the share of the targets that it predicts: one in so many."""
    xy, values = survey(n)
    call = ["predict", write_points("obs.csv", xy, v=values), "--value", "v", *MODEL, *EXACT]
    ours = run_krigo(*call, "--mean", 0, *targets)
    table = pd.read_csv("out.csv")
    flops = n**3 / 3 + n**2 * len(table)
    for peer, share in peers.items():
        sample = table.sample(len(table) // share, random_state=0)
        at = sample[["x", "y"]].to_numpy()
        theirs = run_peer(peer.lower().replace("-", "_"), share, x=xy, y=values, at=at)
        if peer == "PyKrige":
            run_krigo(*call, "--at", write_points("sample.csv", at), repeats=1)
            sample = pd.read_csv("out.csv")
        check = agreement(sample[["mean", "sd"]].to_numpy(), theirs)
        yield Row(work, n, detail, ours, check, peer, theirs, flops)


def scattered(n: int, count: int, peers: dict[str, int]) -> Iterator[Row]:
    at = write_points("at.csv", scattered_targets(count))
    return against_peers("exact kriging at points", f"{count:,} targets", n, ["--at", at], peers)


def small() -> Iterator[Row]:
    return scattered(500, 250_000, {"scikit-learn": 1, "GPyTorch": 10, "PyKrige": 10, "gstat": 25})


def medium() -> Iterator[Row]:
    return scattered(4000, 20_000, {"scikit-learn": 1, "GPyTorch": 4, "PyKrige": 4, "gstat": 40})


def large() -> Iterator[Row]:
    return scattered(10_000, 10_000, {"scikit-learn": 1})


def exact_map() -> Iterator[Row]:
    grid: list[object] = ["--grid", "1000x1000", "--bounds", "0,0,1,1"]
    for n in [1000, 4000]:
        yield from against_peers("exact map of a million cells", "", n, grid, {"scikit-learn": 50})


def exact_fit() -> Iterator[Row]:
    """krigo fits each peer's own model: libKriging's kernels are products over the axes."""
    models = [
        ("scikit-learn", "scikit_learn_fit", "isotropic", "matern32", "0"),
        ("libKriging", "libkriging_fit", "by axis", "matern32(on=x) * matern32(on=y)", "constant"),
    ]
    for peer, name, detail, kernel, mean in models:
        for n in [500, 1000, 2000]:
            xy, values = survey(n)
            readings = [write_points("obs.csv", xy, v=values), "--value", "v"]
            model = ["--kernel", kernel, "--mean", mean, "--method", "ml"]
            ours = run_krigo("fit", *readings, *model, *EXACT, out="model.json")
            theirs = run_peer(name, x=xy, y=values)
            gain = ours.answer["log_likelihood"] - theirs.answer["value"]
            require(gain > -1e-2, f"{peer}'s log-likelihood is {-gain:.3g} higher")
            check = f"log-likelihood {gain:+.0e}"
            yield Row("exact ML fit", n, detail, ours, check, peer, theirs)


def cokriging() -> Iterator[Row]:
    """Two variables with a correlation of 0.8; the first is read at a quarter of the sites."""
    at = scattered_targets(20_000)
    kernel = f"exponential(variance=[[1, 0.8], [0.8, 1]], length={LENGTH})"
    for sites, share in [(400, 5), (2000, 40)]:
        xy, first = survey(sites, smoothness=0.5)
        second = 0.8 * first + 0.6 * field(xy, smoothness=0.5, seed=1)
        first[sites // 4 :] = np.nan
        files = [write_points("obs.csv", xy, a=first, b=second), "--at", write_points("at.csv", at)]
        ours = run_krigo("predict", *files, "--value", "a,b", "--kernel", kernel, *NOISE, *EXACT)
        theirs = run_peer("gstat_cokriging", share, x=xy, y=np.c_[first, second], at=at[::share])
        sample = pd.read_csv("out.csv")[["a_mean", "b_mean", "a_sd", "b_sd"]][::share]
        check = agreement(sample.to_numpy(), theirs)
        n = sites + sites // 4
        yield Row("exact co-kriging", n, f"{len(at):,} targets", ours, check, "gstat", theirs)


def space_time() -> Iterator[Row]:
    """A separable model of a table without gaps, which gstat solves as a Kronecker product."""
    in_time = "exponential(variance=1, length=2, on=time)"
    in_space = ["exponential(variance=162, length=300, on=space)", "nugget(variance=18, on=space)"]
    model = ["--kernel", f"({' + '.join(in_space)}) * {in_time}", "--noise-sd", 0]
    for days, share in [(10, 1), (30, 1), (90, 5)]:
        x, values = complete_record(50, days)
        low, high = x[:, :2].min(axis=0), x[:, :2].max(axis=0)
        places = low + (high - low) * scattered_targets(500)
        at = on_each_day(places, days)
        readings = write_points("obs.csv", x, day=x[:, 2], v=values)
        targets = ["--at", write_points("at.csv", at, day=at[:, 2])]
        ours = run_krigo(
            "predict", readings, "--value", "v", "--time", "day", *targets, *model, *EXACT
        )
        theirs = run_peer("gstat_space_time", share, x=x, y=values, at=at[::share])
        check = agreement(pd.read_csv("out.csv")[["mean", "sd"]][::share].to_numpy(), theirs)
        detail = f"{len(at):,} targets"
        yield Row("exact space-time kriging", len(x), detail, ours, check, "gstat", theirs)


def placement() -> Iterator[Row]:
    for n in [2048, 4096]:
        xy = scattered_targets(n)
        options = ["--candidates", write_points("sites.csv", xy), *MODEL, *EXACT]
        ours = run_krigo("place", "-k", 50, "--search", "greedy", *options)
        theirs = run_peer("numpy_placement", x=xy)
        gap = abs(ours.answer["value"] - theirs.answer["value"])
        require(gap < 1e-6, f"numpy's design is {gap} nats away")
        yield Row("greedy placement", n, "50 sensors", ours, f"within {gap:.0e}", "numpy", theirs)


JOBS: list[Job] = [small, medium, large, exact_map, exact_fit, cokriging, space_time, placement]
