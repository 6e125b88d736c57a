"""One table means the same to Python and to the command line."""

import krigo
import numpy as np
import pandas as pd
import pytest
from front_ends import assert_same_columns, codes, own_codes, program, scatter, spelt
from numpy.testing import assert_allclose

KERNEL = "matern32(variance=1, length=3)"


def test_longitude_and_latitude_lead_a_depth_onto_the_sphere():
    obs = scatter(40, ["depth", "lat", "lon", "v"], low=60, high=70)
    at = obs[:5].rename(columns={"lon": "longitude", "lat": "latitude"}) + 0.3
    kernel = "matern32(variance=30, length=[300, 5])"
    options = "--value", "v", "--coords", "depth,lat,lon", "--kernel", kernel, "--noise-sd", 1
    got, summary = program("predict", "obs.csv", "--at", "at.csv", *options, obs=obs, at=at)
    fitted = krigo.Kriging(kernel, 1).fit(obs.drop(columns="v"), obs.v)
    assert (fitted.model_.geometry, fitted.model_.coords) == ("sphere", ["lon", "lat", "depth"])
    result = fitted.predict_all(at)
    assert_allclose(result.mean, got["mean"], rtol=1e-12)
    assert own_codes(result.audit) == codes(summary)
    chosen = krigo.Kriging(kernel, 1, coords=["depth", "lat", "lon"]).fit(obs, obs.v)
    assert_allclose(chosen.predict(at.to_numpy()[:, :3]), got["mean"], rtol=1e-12)


def test_a_place_given_twice_is_refused():
    obs = scatter(20, ["x", "y", "lon", "lat", "v"])
    options = "--value", "v", "--coords", "x,y,lon,lat"
    assert (
        "twice" in program("fit", "obs.csv", *options, out="m.json", code=2, obs=obs)[1]["message"]
    )
    with pytest.raises(krigo.InvalidInputError, match="twice"):
        krigo.Kriging().fit(obs.drop(columns="v"), obs.v)


@pytest.mark.parametrize(
    ("names", "geometry"),
    [(["north", "east"], "plane"), (["east", "north", "lat", "lon"], "sphere")],
)
def test_east_and_north_are_coordinates_unless_there_are_degrees(names, geometry):
    sites = scatter(6, names)
    model = krigo.Model(
        "matern32(variance=1, length=[3, 9])"
        if geometry == "plane"
        else "matern32(variance=1, length=500)",
        geometry=geometry,
    )
    program("covariance", "--at", "sites.csv", "--kernel", model.kernel, out="k.npy", sites=sites)
    assert_allclose(model.covariance(sites), np.load("k.npy"), rtol=1e-14)


@pytest.mark.parametrize(("geometry", "names"), [("plane", ["lon", "lat"]), ("sphere", ["x", "y"])])
def test_columns_that_contradict_a_saved_model_need_the_geometry_stated(geometry, names):
    model, sites = krigo.Model(KERNEL, 0.1, geometry=geometry), scatter(6, names)
    model.save("m.json")
    call = "covariance", "--at", "sites.csv", "--model", "m.json"
    assert f"--geometry {geometry}" in program(*call, code=2, sites=sites)[1]["message"]
    with pytest.raises(krigo.InvalidInputError, match=f"geometry='{geometry}'"):
        model.covariance(sites)
    for stated in ("plane", "sphere"):
        program(*call, "--geometry", stated, out="k.npy")
        assert_allclose(model.covariance(sites, geometry=stated), np.load("k.npy"), rtol=1e-14)


@pytest.mark.parametrize(
    ("words", "keywords", "allowed"),
    [
        (["--covariates", "H"], {"covariates": ["H"]}, True),
        (["--covariates", "soil"], {"covariates": ["soil"]}, True),
        (["--covariates", "s"], {"covariates": ["s"]}, False),
        (["--noise-sd", 2], {"noise_sd": 2}, True),
        (["--geometry", "sphere"], {"geometry": "sphere"}, True),
        (["--kernel", KERNEL], {"kernel": KERNEL}, False),
        (["--mean", "linear"], {"mean": "linear"}, False),
    ],
)
def test_what_may_be_restated_beside_a_model(words, keywords, allowed):
    obs = scatter(30, "xyhsv").assign(soil=np.arange(30) % 3)
    stated = krigo.Kriging(KERNEL, "s", coords=["x", "y"], covariates=["h", "factor(soil)"])
    stated.fit(obs, obs.v).save("m.json")
    call = "predict", "obs.csv", "--at", "obs.csv", "--model", "m.json", *words
    got, _ = program(*call, code=0 if allowed else 2, obs=obs)
    again = krigo.Kriging(model="m.json", **keywords)
    if allowed:
        assert_allclose(again.fit(obs, obs.v).predict(obs), got["mean"], rtol=1e-12)
    else:
        with pytest.raises(krigo.InvalidInputError, match=r"already settles|no covariate"):
            again.fit(obs, obs.v)


def test_the_same_targets_and_seed_give_the_same_probes():
    """The choice of a kernel states how deep in gaps the probes lie, and the errors there."""
    obs, at = scatter(1010, "xyv"), scatter(3000, seed=1, high=25)
    obs["v"] = np.sin(obs.x) + np.cos(obs.y) + obs.v / 10
    said = []
    for seed in (0, 7):
        call = "predict", "obs.csv", "--value", "v", "--at", "at.csv", "--seed", seed
        checks = program(*call, obs=obs, at=at)[1]["checks"]
        choice = krigo.Kriging(seed=seed).fit(obs[["x", "y"]], obs.v, targets=at).audit_["choice"]
        assert choice.message in [check["message"] for check in checks]
        said += [one.message for one in choice.statements if one.code == "choice_errors_in_gaps"]
    assert len(set(said)) == 2


@pytest.fixture
def tables(skewed):
    X, y, targets = skewed
    obs = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "v": y, "line": np.arange(60) // 10})
    # Few digits, so that both sides read the same doubles.
    return obs.round(6), pd.DataFrame(targets, columns=["x", "y"]).round(6)


@pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
@pytest.mark.parametrize(
    "options",
    [{}, {"of": "field", "plug_in": True}, {"transform": "sqrt"}, {"transform": "boxcox"}],
)
def test_forecasts_and_draws_are_the_same(tables, options):
    obs, at = tables
    fitted = krigo.Kriging(coords=["x", "y"], **options).fit(obs, obs.v, targets=at)
    call = "obs.csv", "--value", "v", "--at", "at.csv", *spelt(options)
    more = {"above": 100, "quantiles": [0.5, 0.05, 1e-4, 1e-5, 2.5e-12]}
    got, summary = program("predict", *call, *spelt(more), obs=obs, at=at)
    result = fitted.predict_all(at, **more)
    assert_same_columns(result, got)
    assert own_codes(result.audit) == codes(summary)
    assert (fitted.transform_, fitted.model_.members) == (summary["transform"], summary["members"])
    draws = program("simulate", *call, "-n", 2)[0]
    assert_allclose(fitted.sample_y(at, 2), draws[["sim_1", "sim_2"]], rtol=1e-12)


@pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
def test_blocks_are_the_same_under_a_chosen_transform(tables):
    obs, at = tables
    call = "predict", "obs.csv", "--value", "v", "--at", "at.csv", "--block-size", 1
    fitted = krigo.Kriging(coords=["x", "y"]).fit(obs, obs.v, targets=at[:4])
    assert fitted.transform_ == "boxcox"
    assert_same_columns(fitted.predict_all(at[:4], block=1), program(*call, obs=obs, at=at[:4])[0])


@pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
@pytest.mark.parametrize("of", ["field", "reading"])
def test_validation_is_the_same(tables, of):
    obs = pd.concat([tables[0][:50], tables[0][:12]], ignore_index=True)  # some are pasted twice
    test = tables[0][50:]
    fitted = krigo.Kriging(coords=["x", "y"], of=of).fit(obs, obs.v)
    fitted.save("m.json")
    call = "validate", "obs.csv", "--model", "m.json", "--of", of, "--quantiles", 0.9
    for words, keywords in (
        ([], {}),
        (["--folds", 4, "--gap", 0.5], {"folds": 4, "gap": 0.5}),
        (["--group", "line"], {"groups": obs.line}),
        (["--test", "test.csv"], {"X": test, "y": test.v}),
    ):
        got, summary = program(*call, *words, obs=obs, test=test)
        result = fitted.validate(quantiles=[0.9], **keywords)
        assert_same_columns(result, got)
        assert dict(result.scores) == pytest.approx(summary["scores"], rel=1e-12)
        assert own_codes(result.audit) >= codes(summary)


def both_place(sites, model, *words, tables=None, **keywords):
    model.save("m.json")
    tables = tables or {}
    files = [word for name in tables for word in (f"--{name}", f"{name}.csv")]
    call = "place", "--candidates", "sites.csv", "--model", "m.json", "-k", 3, *files, *words
    got, summary = program(*call, sites=sites, **tables)
    design = krigo.place(sites, 3, model=model, **tables, **keywords)
    assert design.ids == list(got.id)
    assert design.value == pytest.approx(summary["value"], rel=1e-12)
    assert own_codes(design.audit) == codes(summary)
    return design


def test_sensors_and_targets_meet_the_same_candidates():
    sites = scatter(20).assign(id=[f"s{i}" for i in range(20)])
    model = krigo.Model(KERNEL, 0.1)
    exact = both_place(sites, model, tables={"existing": sites[:3]})
    reprojected = sites[:3].assign(x=sites.x[:3] + 1e-6)
    for existing in (reprojected, sites[["id"]][:3]):
        assert both_place(sites, model, tables={"existing": existing}).value == exact.value
    strangers = reprojected.assign(id=["a", "b", "c"])
    assert both_place(sites, model, tables={"existing": strangers}).value != exact.value
    both_place(sites, model, tables={"existing": sites[:3], "targets": sites[2:9]})


@pytest.mark.filterwarnings("ignore:input")
def test_place_screens_for_codes():
    sites = scatter(30, "xyhs").assign(id=range(100, 130))
    model = krigo.Kriging(KERNEL, 3, coords=["x", "y"], covariates=["h"]).fit(sites, sites.s).model_
    model.save("m.json")
    call = "place", "--candidates", "sites.csv", "--model", "m.json", "-k", 3
    for column in "hs":
        coded = sites.copy()
        coded.loc[[0, 4], column] = 9999
        _, summary = program(*call, "--noise-sd-column", "s", code=2, sites=coded)
        assert "--missing=9999" in summary["message"]
        with pytest.raises(krigo.InvalidInputError, match=r"missing=\[9999"):
            krigo.place(coded, 3, model=model, noise_sd="s")
        words = "--missing", 9999, "--noise-sd-column", "s", "--criterion", "variance"
        options = {"missing": 9999, "noise_sd": "s", "criterion": "variance"}
        design = both_place(coded, model, *words, tables={"existing": coded[3:7]}, **options)
        assert list(np.flatnonzero(np.isnan(design.sd_after))) == [0, 4] * (column == "h")
        assert list(coded.id[design.sites]) == design.ids
