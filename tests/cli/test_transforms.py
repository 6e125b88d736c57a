"""The square root and the Box–Cox power, stated or chosen."""

import numpy as np
import pytest
from conftest import krigo, write_points
from fields import krige, run_on, survey
from numpy.testing import assert_allclose
from scipy.stats import norm

XY, V = survey(60)
SKEWED = 40 * np.exp(1.5 * V)
WITH_ZEROS = np.maximum(V - np.quantile(V, 0.25), 0) ** 2
AT = np.array([[0.5, 0.5], [0.1, 0.9], [1.2, 1.2], XY[V.argmin()]])
STATED = ["--kernel", "matern32(variance=1, length=0.3)", "--noise-sd", 0.1]
GRID = ["--grid", "8x8", "--bounds", "-0.4,-0.4,1.4,1.4"]


@pytest.mark.parametrize("of, noise", [("field", 0), ("reading", 0.1)])
def test_the_square_root_against_the_dense_formulas(of, noise):
    options = ["--transform", "sqrt", "--of", of, "--above", 0.5, "--quantiles", 0.3]
    run = run_on("predict", XY, WITH_ZEROS, *STATED, *options, at=AT)
    mean, sd = krige(XY, np.sqrt(WITH_ZEROS), AT)
    law = norm(mean, np.hypot(sd, noise))
    for name, p in {"median": 0.5, "lower": 0.025, "upper": 0.975, "q0.3": 0.3}.items():
        assert_allclose(run[name], np.maximum(law.ppf(p), 0) ** 2, atol=1e-9)
    assert_allclose(run["above"], law.sf(np.sqrt(0.5)), atol=1e-9)
    z = np.linspace(-9, 9, 20001)

    def moments(noise):
        values = np.maximum(mean + np.outer(z, np.hypot(sd, noise)), 0) ** 2
        first, second = (np.average(values**k, 0, norm.pdf(z)) for k in (1, 2))
        return first, np.sqrt(second - first**2)

    want = [moments(noise)[0], moments(0)[1], moments(0.1)[1]]
    assert_allclose([run["mean"], run["sd"], run["sd_obs"]], want, rtol=1e-6)


@pytest.mark.parametrize("power", [0, 0.4, 1])
def test_boxcox_recovers_a_power(power):
    xy, x = survey(150, seed=1, noise=0.3)
    x -= x.min()
    values = (0.5 + x) ** (1 / power) if power else np.exp(x)
    run = run_on("fit", xy, values, "--kernel", "matern32", "--transform", "boxcox")
    found = run.parameters["boxcox.power"]
    assert found["lower"] <= power <= found["upper"] < found["lower"] + 0.6
    assert found["lower"] <= found["value"] <= found["upper"]


@pytest.mark.parametrize("model", [[], ["--kernel", "matern32"], STATED], ids=str)
def test_boxcox_takes_zeros(model):
    run = run_on("predict", XY, WITH_ZEROS, *model, "--transform", "boxcox", at=XY)
    assert run.summary["transform"] == "boxcox" and run["lower"].min() == 0
    assert run["mean"].mean() == pytest.approx(WITH_ZEROS.mean(), rel=0.05)
    assert run["median"][WITH_ZEROS == 0].max() < WITH_ZEROS.mean() / 5


def test_boxcox_fits_only_its_power_under_a_stated_kernel():
    model = [*STATED, "--transform", "boxcox"]
    run = run_on("fit", XY, SKEWED / 40, *model, out="m.json")
    assert (run.summary["kernel"], run.summary["noise_sd"]) == (STATED[1], 0.1)
    assert [name for name, p in run.parameters.items() if p["upper"]] == ["boxcox.power"]
    saved = run_on("predict", XY, SKEWED / 40, "--model", "m.json", at=AT)
    assert saved.stdout == run_on("predict", XY, SKEWED / 40, *model, at=AT).stdout


def test_the_logarithm_refers_zeros_to_boxcox():
    message = run_on("fit", XY, WITH_ZEROS, "--transform", "log", code=3).message
    assert "boxcox" in message and "small" not in message


@pytest.mark.parametrize("transform", ["sqrt", "boxcox"])
def test_a_negative_value_is_refused_by_line(transform):
    values = np.r_[SKEWED[:7], -1, SKEWED[8:]]
    assert "line 9" in run_on("fit", XY, values, "--transform", transform, code=3).message


@pytest.mark.parametrize("values", [SKEWED, WITH_ZEROS, np.exp(5 * V)], ids=["1.5", "zeros", "5"])
def test_a_chosen_transform_is_never_negative_and_never_explodes(values):
    run = run_on("predict", XY, values, *GRID, "--quantiles", 1e-6)
    assert "transform_chosen" in run.codes and run.summary["transform"] == "boxcox"
    assert run["q1e-06"].min() >= 0 and run["mean"].min() >= 0
    assert run["mean"].max() < 2 * values.max()
    draws = run_on("simulate", XY, values, *GRID, "-n", 20).rows
    assert np.array([list(row.values())[2:] for row in draws], float).min() >= 0


def test_above_is_in_the_datas_units():
    first = run_on("predict", XY, SKEWED, "--quantiles", 0.8, at=AT[:1])
    run = run_on("predict", XY, SKEWED, "--above", first["q0.8"][0], at=AT[:1])
    assert "transform_chosen" in run.codes and run["above"] == pytest.approx([0.2])


def test_a_block_under_the_default_model_is_the_average_of_its_points():
    bounds = ["--bounds", "0,0,0.4,0.4"]
    block = run_on("predict", XY, SKEWED, *bounds, "--grid", "1x1", "--block")
    points = run_on("predict", XY, SKEWED, *bounds, "--grid", "12x12")
    assert "transform_chosen" in block.codes and block["sd"][0] < points["sd"].mean()
    assert block["mean"][0] == pytest.approx(points["mean"].mean(), abs=0.05 * block["sd"][0])


def test_place_is_in_the_datas_units():
    assert "transform_chosen" in run_on("fit", XY, SKEWED, out="m.json").codes
    sites = write_points("sites.csv", survey(20, seed=1)[0])
    place = ["place", "--candidates", sites, "--existing", "obs.csv", "--criterion", "variance"]
    chosen = krigo(*place, "--value", "v", "-k", 2)
    assert chosen.stdout == krigo(*place, "--value", "v", "-k", 2, "--transform", "none").stdout
    refusal = krigo(*place, "--model", "m.json", "--target-sd", 20, code=2)
    assert "--transform none" in refusal.message


def test_a_known_mean_has_no_place_on_a_scale_that_is_still_to_be_fitted():
    xy, field = survey(30)
    run = run_on("fit", xy, np.exp(field), "--transform", "boxcox", "--mean", 1, code=2)
    assert "constant mean" in run.message


def test_an_average_of_logarithms_keeps_the_sd_of_tiny_values():
    xy, field = survey(20)
    model = ["--transform", "log", "--kernel", "matern32"]
    plain, tiny = (
        run_on("predict", xy, np.exp(field) * unit, *model, at=[[0.5, 0.5]]) for unit in [1, 1e-170]
    )
    assert tiny["sd"] * 1e170 == pytest.approx(plain["sd"], rel=1e-6)
