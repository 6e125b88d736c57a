import pickle

import numpy as np
import pytest
from krigo import AuditWarning, InvalidInputError, Kriging
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

X = np.random.default_rng(0).random((20, 2))
STATED = {"kernel": "exponential(variance=2, length=1)", "noise_sd": 0.1}


@pytest.mark.parametrize("engine", ["auto", "vecchia", "hilbert"])
def test_no_readings_give_the_prior(engine):
    prior = Kriging(**STATED, mean=3, engine=engine).fit(X[:0], [])
    mean, covariance = prior.predict(X, return_cov=True)
    assert_allclose(mean, 3)
    assert_allclose(covariance, 2 * np.exp(-cdist(X, X)))
    assert_allclose(prior.predict(X, return_std=True)[1], np.sqrt(2))
    assert prior.sample_y(X[:1], 4000).var() == pytest.approx(2, rel=0.1)


def test_an_unknown_mean_has_no_prior():
    with pytest.raises(InvalidInputError, match="mean as a number"):
        Kriging(**STATED).fit(X[:0], [])


def test_flat_readings_give_their_value_and_no_sd():
    with pytest.warns(AuditWarning, match="Every reading is 7.3"):
        flat = Kriging().fit(X, np.full(20, 7.3))
    mean, sd = pickle.loads(pickle.dumps(flat)).predict(X + 1, return_std=True)
    assert (mean == 7.3).all() and np.isnan(sd).all()
    with pytest.raises(InvalidInputError, match="all the same"):
        flat.sample_y(X)
