"""place under a trend that is still to be estimated."""

import krigo
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose


def table(count, seed):
    rng = np.random.default_rng(seed)
    numbers = pd.DataFrame(rng.random((count, 4)), columns=["x", "y", "height", "v"])
    return numbers.assign(soil=np.array(["clay", "sand"])[np.arange(count) % 2])


def test_the_sds_are_those_of_predict():
    sites, old = table(25, 0), table(6, 1)
    kriging = krigo.Kriging(
        "exponential(variance=1, length=0.3)",
        noise_sd=0.1,
        coords=["x", "y"],
        covariates=["height", "soil"],
    ).fit(old, old.v)
    design = krigo.place(sites, 4, model=kriging, existing=old, criterion="variance")
    assert_allclose(design.sd_before, kriging.predict(sites, return_std=True)[1], rtol=1e-9)
    known = krigo.place(sites[["x", "y"]], 4, model=kriging, existing=old, known_mean=True)
    assert (known.sd_before < design.sd_before).all()
    with pytest.raises(krigo.InvalidInputError, match="known_mean"):
        krigo.place(sites[["x", "y"]], 4, model=kriging)
    built = pd.concat([old, sites.iloc[design.sites]], ignore_index=True)
    sd = kriging.fit(built, built.v).predict(sites, return_std=True)[1]
    assert_allclose(design.sd_after, sd, rtol=1e-9)
