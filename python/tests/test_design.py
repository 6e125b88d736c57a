"""place and learn."""

import itertools

import krigo
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
MODEL = krigo.Model("matern32(variance=1, length=3)", noise_sd=0.2)


@pytest.fixture
def sites(field):
    frame = pd.DataFrame(field[0][:12], columns=["x", "y"])
    return frame.assign(id=list("abcdefghijkl"), price=np.arange(12) % 3 + 1)


def information(sigma, chosen):
    rest = [i for i in range(len(sigma)) if i not in chosen]
    logdet = [np.linalg.slogdet(sigma[np.ix_(s, s)])[1] for s in (chosen, rest, range(len(sigma)))]
    return (logdet[0] + logdet[1] - logdet[2]) / 2


def test_a_model_and_its_matrix_give_the_best_design(sites):
    covariance = MODEL.covariance(sites)
    sigma = covariance + 0.04 * np.eye(12)
    best = max(itertools.combinations(range(1, 12), 3), key=lambda a: information(sigma, (0, *a)))
    labelled = pd.DataFrame(covariance, index=sites.id, columns=sites.id)
    for design in (
        krigo.place(sites, 3, model=MODEL, existing=[0]),
        krigo.place(sites, 3, model=[MODEL, MODEL], existing=sites.id == "a"),
        krigo.place(sites, 3, model=MODEL, existing=sites[:1]),
        krigo.place(sites[1:], 3, model=MODEL, existing=sites[:1]),
        krigo.place(k=3, covariance=labelled, noise_sd=0.2, existing=[0]),
        krigo.place(sites, model=MODEL, existing=[0], evaluate=best),
    ):
        assert sorted(design.ids) == list(sites.id[list(best)])
        assert_allclose(design.value, information(sigma, (0, *best)))
        assert design.bound >= design.value


def test_targets_block_sites_only_if_they_are_a_pick_of_them(sites):
    options = {"model": MODEL, "criterion": "variance"}
    assert min(krigo.place(sites, 3, targets=sites[:9], **options).sites) >= 9
    assert len(krigo.place(sites, 3, targets=sites, **options).sites) == 3


def test_budgets_targets_and_a_fitted_estimator(sites, field):
    model = krigo.Kriging("matern32").fit(*field[:2])
    options = {"model": model, "targets": field[2], "criterion": "variance"}
    design = krigo.place(sites, cost="price", budget=5, **options)
    assert design.spent == sites.price[design.sites].sum() <= 5
    assert (design.sd_after < design.sd_before).all()
    assert krigo.place(sites, target_sd=design.mean_sd * 1.01, **options).mean_sd <= (
        design.mean_sd * 1.01
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"existing": [12]}, "row numbers"),
        ({"existing": [1], "targets": [1]}, "both"),
        ({"covariance": np.eye(12)}, "either"),
        ({"cost": [1, 2]}, "each of the 12"),
        ({"criterion": "best"}, "'entropy'"),
    ],
)
def test_wrong_calls_of_place(sites, options, words):
    with pytest.raises(krigo.InvalidInputError, match=words):
        krigo.place(sites, 2, model=MODEL, **options)


def test_a_plane_model_refuses_degrees(sites):
    with pytest.raises(krigo.InvalidInputError, match="in the plane"):
        krigo.place(sites.rename(columns={"x": "lon", "y": "lat"}), 2, model=MODEL)


@pytest.fixture
def pilot(sites):
    rng = np.random.default_rng(3)
    values = rng.multivariate_normal(np.arange(12), MODEL.covariance(sites) + np.eye(12) / 25, 80)
    return pd.DataFrame(values, pd.date_range("2020", periods=80, name="time"), sites.id)


def test_learn_matches_columns_to_sites(sites, pilot):
    for readings, places in [
        (pilot.to_numpy(), sites[["x", "y"]].to_numpy()),
        (pilot.iloc[:, ::-1], sites),
        (pilot.reset_index(), sites.set_index("id")[::-1]),
    ]:
        model = krigo.learn(readings, places, shrinkage=0).model
        covariance = model.covariance(sites) + model.noise_sd**2 * np.eye(12)
        assert_allclose(covariance, pilot.cov(), atol=1e-9)
    with pytest.raises(krigo.InvalidInputError, match="'l' of readings"):
        krigo.learn(pilot, sites[:-1])
    with pytest.raises(krigo.InvalidInputError, match="order of time"):
        krigo.learn(pilot[::-1], sites)


def test_a_learned_model_serves_the_command_line_too(sites, pilot, command):
    pilot.iloc[5, 2], pilot.iloc[9, 4] = np.nan, 900
    learned = krigo.learn(pilot, sites, drop_suspects=True)
    assert learned.suspect[9, 4]
    assert np.isfinite(learned.held_out.rmse)
    learned.save("model.json")
    sites.to_csv("sites.csv", index=False)
    command("place", "-k", 3, "--candidates", "sites.csv", "--model", "model.json", "-o", "new.csv")
    assert_array_equal(pd.read_csv("new.csv").id, krigo.place(sites, 3, model=learned).ids)
    usual = pilot.iloc[:, :3].mean()
    estimator = krigo.Kriging(model=learned.model).fit(sites[:2], usual[:2])
    assert_allclose(estimator.predict(sites[2:3]), usual["c"], atol=0.1)
