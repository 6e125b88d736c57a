"""What reports and warnings say of limits, non-detects, units and scales."""

from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from test_report import KERNEL, REPORT, field, figures, page, summary, table

XY, V = field()
LAB = [f"{v:.3f}" if v > 0.3 else "<0.3" for v in V]
MODEL = ["--value", "v", *KERNEL, "--threads", 1]


def at(count):
    return ["--at", write_points("at.csv", XY[:count] + 0.01)]


@pytest.mark.parametrize("blocks", [[], ["--block-size", 0.05]])
def test_a_limit_below_all_that_can_be_detected_draws_a_warning(blocks):
    def warned(values, limit):
        obs = write_points("obs.csv", XY, v=values)
        return krigo("predict", obs, *MODEL, *at(1), *blocks, "--above", limit).warned

    assert "limit_undetectable" in warned(LAB, 0.1)
    assert "limit_undetectable" not in warned(LAB, 0.3)
    assert "limit_undetectable" not in warned([*LAB[1:], "0.05"], 0.1)


@pytest.mark.parametrize("count", [1, 4])
def test_a_few_places_get_chances_and_non_detects_their_sign(count):
    obs = write_points("obs.csv", XY, v=LAB)
    run = krigo("predict", obs, *MODEL, *at(count), "--above", 0.7, "--crs", "EPSG:28992", *REPORT)
    assert f"{100 * max(run['above']):.0f}" in figures()["Chance above 0.7"]
    assert "% of the places" not in summary()
    assert ("of the 4 places" in summary()) == (count == 4)
    assert table("data")[0][2:4] == ["<0.3", "<0.3"]
    assert float(table("data")[0][6]) == round(V.max(), 3)
    assert f"({LAB.count('<0.3')} of 30) are censored" in page()
    assert " m from the nearest one used" in page()


@pytest.mark.parametrize(("family", "words"), [("binomial", "chance of"), ("poisson", "a rate")])
def test_the_summary_says_what_is_estimated(family, words):
    obs = write_points("obs.csv", XY, v=(V > 0.3).astype(int))
    krigo("predict", obs, "--value", "v", *KERNEL[:2], "--family", family, *at(2), *REPORT)
    assert words in summary().split("An estimate is")[1]


def test_a_design_s_summary_holds_its_result():
    old = ["--existing", write_points("old.csv", XY, v=LAB, id=[f"W{i}" for i in range(30)])]
    sites = ["--candidates", at(9)[1], "--crs", "EPSG:28992", *REPORT]
    run = krigo("place", "-k", 2, "--above", 0.7, *old, *sites, *MODEL)
    assert "limit of 0.7" in summary()
    assert f"left at {run.summary['value']:#.3g}" in summary()
    assert table("data")[0][1] == "30"
    assert "sensor" not in page()
    run = krigo("place", "--drop", 2, *old, *sites, *KERNEL)
    assert " and ".join(run.summary["sites"]) in summary()
    assert f" {run.summary['mean_sd']:#.3g}: a rise" in summary()
    assert "RD New" in page()
    assert "How good is the design?" in page()


def test_a_learned_error_names_its_scale():
    values = np.random.default_rng(0).gamma(4, size=(40, 1)) + np.random.default_rng(1).random(
        (40, 6)
    )
    pilot = write_table("pilot.csv", time=range(40), **dict(zip("abcdef", values.T, strict=True)))
    sites = write_points("sites.csv", XY[:6], id=list("abcdef"))
    krigo("learn", pilot, "--sites", sites, "--transform", "sqrt", *REPORT, out="model.json")
    assert "square root" in summary()
    assert "Typical error" not in figures()


def test_a_noncharacter_in_a_label_is_drawn_as_a_space():
    names = ["a\ufffeb\ufdd0c\U0001ffffd\ufffd"] * 30
    krigo(
        "predict",
        write_points("obs.csv", XY, v=V, n=names),
        *MODEL,
        "--cell",
        0.2,
        "--label",
        "n",
        out="a.svg",
    )
    assert "a b c d\ufffd" in Path("a.svg").read_text(encoding="utf-8")
