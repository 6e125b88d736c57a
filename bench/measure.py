"""Runs krigo and the peers as processes, in the current folder, and times them."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peers import Array, turns

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("KRIGO_BUILD", BENCH.parent / "build")).resolve()


@dataclass
class Run:
    seconds: float
    megabytes: float
    answer: dict[str, Any]
    sampled: bool = False


def run_process(*call: object) -> Run:
    """GNU time reports the peak memory, which a child of this process would inherit from it."""
    words = ["time", "--format=%M", "--output=memory.txt", *map(str, call)]
    start = time.perf_counter()
    printed = subprocess.check_output(words, text=True)
    seconds = time.perf_counter() - start
    return Run(seconds, int(Path("memory.txt").read_text()) / 1024, {"printed": printed})


def run_krigo(*words: object, out: str = "out.csv", repeats: int = 3) -> Run:
    """The fastest of a few whole runs; its answer is the JSON summary."""
    call = [BUILD / "krigo", *words, "-o", out, "--json", "summary.json", "--quiet"]
    best = min((run_process(*call) for _ in turns(repeats)), key=lambda run: run.seconds)
    best.answer = json.loads(Path("summary.json").read_text())
    return best


def run_peer(name: str, scale: float = 1, **arguments: Any) -> Run:
    """`scale` multiplies the time that grows with the targets, if `at` is a sample of them."""
    np.savez("job.npz", **arguments)
    run = run_process(sys.executable, BENCH / "peers.py", name)
    answer = dict(np.load("answer.npz"))
    if answer["seconds"] <= 0:  # for some peers it is the difference of two calls
        raise RuntimeError(f"{name}'s time is lost in the noise: run it again on a quiet machine")
    seconds = float(answer["setup"] + scale * answer["seconds"])
    return Run(seconds, run.megabytes, answer, sampled=scale > 1)


def write_points(name: str, xy: Array, **columns: Array) -> str:
    pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], **columns}).to_csv(name, index=False)
    return name
