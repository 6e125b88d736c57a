"""Sampling for a limit, thinning a network and learning on a scale, against the command line."""

from pathlib import Path

import krigo
import numpy as np
import pandas as pd
import pytest
from front_ends import program, scatter
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")


@pytest.fixture
def network():
    wells = scatter(20).assign(id=[f"w{i}" for i in range(20)])
    wells["v"] = np.exp(np.sin(wells.x)).round(2).astype(str).where(np.sin(wells.x) > -0.8, "<0.45")
    cells = scatter(30, seed=1).assign(id=[f"c{i}" for i in range(30)])
    kernel = "matern32(variance=1, length=3)"
    fitted = krigo.Kriging(kernel, 0.1, coords=["x", "y"], transform="log").fit(wells, "v")
    fitted.save("m.json")
    return wells, cells, fitted


def assert_same(design, words, **tables):
    got, summary = program("place", "--model", "m.json", *words.split(), **tables)
    assert design.ids == list(got.id)
    assert_allclose([design.values, design.mean_sds], got[["value", "mean_sd"]].T, rtol=1e-10)
    assert design.value_before == pytest.approx(summary["value_before"])
    return got


def test_sampling_for_a_limit(network):
    wells, cells, fitted = network
    words = "-k 3 --above 1.5 --existing wells.csv --value v --candidates cells.csv"
    for keywords in {"model": fitted}, {"model": "m.json", "existing": wells, "value": "v"}:
        design = krigo.place(cells, 3, above=1.5, **keywords)
        got = assert_same(design, words, wells=wells, cells=cells)
        assert_allclose(design.above[design.sites], got.above)
    targets = scatter(9, seed=2)
    design = krigo.place(cells, 3, above=1.5, model=fitted, targets=targets)
    assert_same(design, words + " --targets targets.csv", targets=targets)


def test_thinning_a_network(network):
    wells, cells, fitted = network
    words = "--drop 3 --existing wells.csv"
    alone = krigo.place(wells, drop=3, model=fitted)
    assert_same(alone, words, wells=wells, cells=cells)
    assert krigo.place(drop=3, existing=wells, model=fitted).ids == alone.ids
    for more, keywords in (
        (f" --keep {alone.ids[0]}", {"sites": wells, "keep": alone.ids[0]}),
        (" --candidates cells.csv", {"sites": cells, "existing": wells}),
        (
            " --targets cells.csv --target-sd 0.9",
            {"sites": wells, "targets": cells, "target_sd": 0.9},
        ),
    ):
        design = krigo.place(drop=3, model=fitted, **keywords)
        assert_same(design, words + more)
        assert design.dropped and list(wells.id[design.sites]) == design.ids


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"k": 2, "above": 1}, "readings so far"),
        ({"k": 2, "above": 1, "criterion": "mi"}, "criterion"),
        ({"k": 2, "keep": "w1"}, "keep goes with drop"),
        ({"drop": 2, "keep": ["w99"]}, "'w99'"),
    ],
)
def test_contradictions_are_refused(network, keywords, words):
    with pytest.raises(krigo.InvalidInputError, match=words):
        krigo.place(network[0], model="m.json", **keywords)


def test_learning_on_a_scale():
    sites = scatter(8).assign(id=list("abcdefgh"))
    covariance = krigo.Model("exponential(variance=1, length=5)").covariance(sites)
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(8), covariance, 50)
    record = pd.DataFrame(np.exp(draws), columns=sites.id).assign(time=range(50))
    call = "learn", "record.csv", "--sites", "sites.csv", "--transform", "log"
    program(*call, out="m.json", record=record, sites=sites)
    learned = krigo.learn(record, sites, transform="log").model
    assert learned.transform == "log"
    theirs = krigo.Model.from_json(Path("m.json").read_text())
    assert_allclose(learned.covariance(sites), theirs.covariance(sites), rtol=1e-12)
