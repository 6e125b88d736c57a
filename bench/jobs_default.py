"""Jobs as most users type them, with no model options. They have no peer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import run_krigo, write_points
from rows import Job, Row, require, rmse
from surveys import PM10, field, pm10_record, survey


def default_map() -> Iterator[Row]:
    """All sizes read one field, so the error must fall from each to the next."""
    grid, before = ["--grid", "300x300", "--bounds", "0,0,1,1"], 1.0
    for n in [200, 2000, 8000, 12_000, 20_000, 100_000, 1_000_000]:
        xy, values = survey(n)
        ours = run_krigo("predict", write_points("obs.csv", xy, v=values), "--value", "v", *grid)
        cells = pd.read_csv("out.csv")
        error = rmse(cells["mean"], field(cells[["x", "y"]].to_numpy()))
        require(error < before, f"the RMSE rose from {before:.4f} to {error:.4f} at {n:,} readings")
        check = f"{ours.answer['engine']}, RMSE {error:.4f}"
        yield Row("a 300 × 300 map, no options", n, "", ours, check)
        before = error


def daily_maps() -> Iterator[Row]:
    files = [PM10 / "readings.csv", "--sites", PM10 / "sites.csv"]
    ours = run_krigo("predict", *files, "--cell", 20, "--times", "2005-03-01/2005-03-31/1d")
    record, maps = pm10_record(), pd.read_csv("out.csv").groupby("time")["mean"].mean()
    correlation = np.corrcoef(maps, record.loc["2005-03-01":"2005-03-31"].mean(axis=1))[0, 1]
    check = f"{ours.answer['engine']}, daily averages correlate {correlation:.3f}"
    require(correlation > 0.95, check)
    yield Row("a month of daily maps, no options", record.count().sum(), "PM10", ours, check)


def satellite(folder: Path) -> Iterator[Row]:
    train, test = folder / "satellite_train.csv", folder / "satellite_test.csv"
    call = ["validate", train, "--test", test, "--value", "temp", "--geometry", "plane"]
    rotated = ["--kernel", "exponential(ratio=fit, azimuth=fit)"]
    for name, model in [("a rotated exponential", rotated), ("no options", [])]:
        ours = run_krigo(*call, *model)
        scores = ours.answer["scores"]
        check = f"RMSE {scores['rmse']:.3f}, {scores['coverage95']:.1%} in the 95% interval"
        yield Row("satellite data", len(pd.read_csv(train)), name, ours, check, headline=False)


JOBS: list[Job] = [default_map, daily_maps]
