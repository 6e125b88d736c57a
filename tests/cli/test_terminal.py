"""A terminal gets the digits that mean something, and progress; a pipe gets all the digits."""

import contextlib
import csv
import os
import pty
import re
import subprocess
import time
from itertools import groupby

import numpy as np
import pytest
from conftest import EXAMPLES, PROGRAM, krigo

MODEL = ["--value", "zinc", "--transform", "log", "--noise-sd", "0.2"]
MODEL += ["--kernel", "exponential(variance=0.6, length=500)"]


def read_all(screen):
    text = b""
    with os.fdopen(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while part := file.read(4096):
            text += part
    return text.decode()


def on_terminal(*call):
    """The columns of the table, and the summary."""
    screen, terminal = pty.openpty()
    done = subprocess.run([PROGRAM, *call], stdout=terminal, stderr=subprocess.PIPE, check=True)
    os.close(terminal)
    columns = zip(*csv.reader(read_all(screen).splitlines()), strict=True)
    return {name: cells for name, *cells in columns}, done.stderr.decode()


def test_a_variogram_is_rounded_by_its_band():
    call = ["variogram", EXAMPLES / "meuse.csv", *MODEL, "--lags", "3"]
    (shown, summary), piped = on_terminal(*call), krigo(*call)
    error = np.array(shown["semivariance"], float) - piped["semivariance"]
    assert (abs(error) > 0).all() and (abs(error) < (piped["upper"] - piped["lower"]) / 80).all()
    assert max(map(len, shown["semivariance"])) <= 5
    assert shown["pairs"] == [row["pairs"] for row in piped.rows]
    assert "rounded for the terminal" in summary and "rounded" not in piped.stderr


def test_predictions_are_rounded_by_their_sd_and_coordinates_are_not():
    call = ["predict", EXAMPLES / "meuse.csv", *MODEL, "--grid", "3x3"]
    (shown, _), piped = on_terminal(*call), krigo(*call)
    assert shown["x"] == [row["x"] for row in piped.rows]
    for name in ("mean", "sd", "upper"):
        assert (abs(np.array(shown[name], float) - piped[name]) < 0.05 * piped["sd"]).all()
        assert max(map(len, shown[name])) <= 4


def test_a_zones_amounts_are_rounded_by_their_own_intervals():
    call = ["predict", EXAMPLES / "meuse.csv", *MODEL, "--above", "500"]
    call += ["--zones", EXAMPLES / "meuse_parcels.geojson"]
    (shown, _), piped = on_terminal(*call), krigo(*call)
    for name in ("total", "area_above"):
        width = piped[f"{name}_upper"] - piped[f"{name}_lower"]
        for column in (name, f"{name}_lower", f"{name}_upper"):
            error = abs(np.array(shown[column], float) - piped[column])
            assert (error <= width / 40).all() and np.median(error / width) > 1e-4


def test_a_file_that_is_read_twice_is_described_once():
    lab = ["--existing", EXAMPLES / "meuse_lab.xlsx", "--value", "zinc", "--missing=-999"]
    done = krigo("place", "-k", "1", "--candidates", EXAMPLES / "meuse.csv", *lab, "--above", "500")
    assert done.stderr.count("holds units") == 1


ZINC = ["--value", "zinc"]
JOBS = {
    "batches": (["predict", *MODEL, "--grid", "600x500", "-o", "o.png"], ["Predicting"]),
    "blocks": (
        ["predict", *ZINC, "--transform", "log", "--block", "--grid", "9x9"],
        ["Fitting", "Conditioning", "Predicting"],
    ),
    "groups": (["predict", *ZINC, "--by", "lime", "--grid", "3x3"], ["Working on the groups"]),
    "draws": (["simulate", *ZINC, "--grid", "5x5", "-n", "9"], ["Conditioning", "Drawing"]),
    "report": (
        ["validate", *ZINC, "--folds", "3", "--report", "r.html"],
        ["Fitting", "Validating", "Making the report"],
    ),
    "variogram": (["variogram", *ZINC], ["Fitting", "Variogram", "The variogram's band"]),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", JOBS)
def test_progress_rises_through_every_stage_of_a_run(name, scratch_folder):
    """The readings come once the program's first, silent half second is over. After that it shows
    every change, however fast the machine."""
    (command, *options), last_stages = JOBS[name]
    os.mkfifo("obs.csv")
    screen, terminal = pty.openpty()
    call = [PROGRAM, command, "obs.csv", *options, "--threads", "1"]
    with subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        with open("obs.csv", "wb") as pipe:
            time.sleep(0.5)
            pipe.write(b"".join((EXAMPLES / "meuse.csv").read_bytes().splitlines(True)[:80]))
        text = read_all(screen)
    assert process.returncode == 0, text
    stages, shown = zip(*re.findall(r"\r([^\r]+?) +(\d+)%\x1b\[K", text), strict=True)
    percent = [int(figure) for figure in shown]
    assert [stage for stage, _ in groupby(stages)][-len(last_stages) :] == last_stages
    assert percent == sorted(percent) and percent[0] == 0 and 60 <= percent[-1] < 100
    assert len(set(percent)) >= 10
