"""Running the command line on the same tables, to compare with it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose


def program(*words, code=0, out="out.csv", **tables):
    """The result and the summary. Each of `tables` is first written to NAME.csv."""
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    line = [Path(sys.executable).with_name("krigo"), *map(str, words), "-o", out, "--json=s.json"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    summary = json.loads(Path("s.json").read_text())
    return pd.read_csv(out) if code == 0 and out.endswith("csv") else None, summary


def codes(summary):
    return {said["code"] for check in summary["checks"] for said in check["statements"]}


def own_codes(audit):
    return {said.code for finding in audit for said in finding.statements}


def scatter(count, names="xy", seed=0, low=0, high=10):
    numbers = np.random.default_rng(seed).uniform(low, high, (count, len(names)))
    return pd.DataFrame(numbers, columns=list(names))


def spelt(keywords):
    """As the command line's options."""
    for name, value in keywords.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield ",".join(map(str, np.ravel(value)))


def assert_same_columns(result, table, first="mean"):
    columns = result if isinstance(result, pd.DataFrame) else result.to_dict()
    for name in table.loc[:, first:]:
        assert_allclose(columns[name], table[name], rtol=1e-12, err_msg=name)
