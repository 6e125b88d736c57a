"""Conditioning on matrices of the caller's own."""

import krigo
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

PRIOR = np.array([[4.0, 1], [1, 9]])


@pytest.mark.parametrize(
    ("kxx", "ksx", "y"),
    [
        (PRIOR[:0, :0], PRIOR[:, :0], np.empty(0)),
        ([], [[], []], []),
        (pd.DataFrame(), pd.DataFrame(index=[0, 1]), pd.Series()),
    ],
)
def test_no_observations_give_the_prior(kxx, ksx, y):
    for noise in {}, {"noise_sd": 0.1}, {"noise_cov": kxx}:
        result = krigo.condition(kxx, ksx, PRIOR, y, mean_s=[5, -6], **noise)
        assert_array_equal(result.mean, [5, -6])
        assert_array_equal(result.covariance, PRIOR)
        assert result.weights.shape == (2, 0)
    with pytest.raises(krigo.InvalidInputError, match="y is 1 × 1 but must be empty"):
        krigo.condition(kxx, ksx, PRIOR, [1])
