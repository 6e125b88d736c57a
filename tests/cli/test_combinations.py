"""Runs every cell of the manual's table of what goes with what."""

import csv
import re

import numpy as np
from conftest import ROOT, call, write_matrix, write_table

# Each feature's options, and the words by which a refusal names it.
FEATURES = {
    "time": ({"--time": "t"}, "time"),
    "groups": ({"--by": "g"}, "--by"),
    "solids": ({"--coords": "x,y,z"}, "coordinates"),
    "blocks": ({"--block-size": 0.1}, "block"),
    "variables": ({"--value": "a,b"}, "variable"),
    "censoring": ({}, "censored"),
    "limits": ({"--min": 1}, "minimum|--min"),
    "counts": ({"--family": "poisson"}, "poisson|counts|--family"),
    "Student": ({"--family": "student(df=4)"}, "Student|--family"),
    "noise by row": ({"--noise-sd-column": "e"}, "noise"),
    "noise matrix": ({"--noise-cov": "noise.csv"}, "noise"),
    "learned": ({"--model": ROOT / "tests/data/models/learned-2.json"}, "model"),
}


def cells():
    section = (ROOT / "docs/reference/variables.md").read_text().split("## What goes with what")[1]
    lines = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")]
    head, _, *rows = ([re.sub(r"\[(.*)\].*", r"\1", cell.strip()) for cell in r] for r in lines)
    assert [head[1], *(row[0] for row in rows)] == list(FEATURES)
    assert head[1:] == list(FEATURES)[:-1]
    return [(row[0], head[j], row[j]) for i, row in enumerate(rows) for j in range(1, i + 2)]


def options_of(pair):
    options = {"--value": "a", "--coords": "x,y"}
    for name in pair:
        options |= FEATURES[name][0]
    if "learned" not in pair:
        variance = [[1, 0.5], [0.5, 1]] if "variables" in pair else 1
        lag = ", time_length=2" if "time" in pair else ""
        options["--kernel"] = f"matern32(variance={variance}, length=0.5{lag})"
        if not any(name.startswith("noise") for name in pair):
            options["--noise-sd"] = 0.5
    return [word for option in options.items() for word in option]


def test_every_cell_holds():
    rng = np.random.default_rng(0)
    x, y, z = rng.random((3, 12))
    a = [1, *rng.integers(2, 5, 11)]
    places = {"x": x, "y": y, "z": z, "t": np.arange(12) % 3, "e": [0.5] * 12}
    others = {"g": np.arange(12) % 2, "b": a[::-1]}
    write_table("plain.csv", **places, **others, a=a)
    write_table("censored.csv", **places, **others, a=[*a[:-1], "<3"])
    write_table("at.csv", x=[0.5], y=[0.5], z=[0.5], t=[1], e=[0.5])
    write_matrix("noise.csv", 0.2 * np.eye(12) + 0.05)
    wrong = []
    for one, other, cell in cells():
        if cell == "–":  # one option has both, so they cannot be asked for together
            assert FEATURES[one][0].keys() == FEATURES[other][0].keys()
            continue
        table = "censored.csv" if "censoring" in (one, other) else "plain.csv"
        done = call("predict", table, "--at", "at.csv", "--threads", 1, *options_of((one, other)))
        if cell == "yes":
            rows = csv.DictReader(done.stdout.splitlines())
            sds = [value for row in rows for name, value in row.items() if name.endswith("sd")]
            holds = done.returncode == 0 and sds and all(sds)
        else:
            names = f"{FEATURES[one][1]}|{FEATURES[other][1]}"
            holds = cell == "no" and done.returncode == 2 and re.search(names, done.stderr)
        if not holds:
            wrong.append(f"{one} with {other} is '{cell}': {done.returncode} {done.stderr[-150:]}")
    assert not wrong, "\n".join(wrong)
