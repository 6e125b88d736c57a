"""A terminal gets the digits that mean something; a pipe gets them all."""

import contextlib
import csv
import os
import pty
import subprocess

import numpy as np
from conftest import EXAMPLES, PROGRAM, krigo

MODEL = ["--value", "zinc", "--transform", "log", "--noise-sd", "0.2"]
MODEL += ["--kernel", "exponential(variance=0.6, length=500)"]


def on_terminal(*call):
    """The columns of the table, and the summary."""
    screen, terminal = pty.openpty()
    done = subprocess.run([PROGRAM, *call], stdout=terminal, stderr=subprocess.PIPE, check=True)
    os.close(terminal)
    text = b""
    with os.fdopen(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while part := file.read(4096):
            text += part
    columns = zip(*csv.reader(text.decode().splitlines()), strict=True)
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
