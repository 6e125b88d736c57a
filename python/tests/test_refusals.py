"""check and condition; exceptions, warnings and the audit's displays."""

import pickle
import warnings

import krigo
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

KXX, KSX, KSS, Y = [[2, 1], [1, 2]], [[1, 0], [0.5, 0.25], [0, 0]], np.eye(3) * 2, [1, 3]


def test_condition_follows_the_formulas():
    weights = KSX @ np.linalg.inv(KXX + 0.25 * np.eye(2))
    result = krigo.condition(
        KXX, np.asfortranarray(KSX), KSS, Y, noise_sd=0.5, mean_x=[1, 1], mean_s=[4, 5, 6]
    )
    assert_allclose(result.weights, weights)
    assert_allclose(result.mean, [4, 5, 6] + weights @ [0, 2])
    assert_allclose(result.covariance, KSS - weights @ np.transpose(KSX))
    assert result.claim_agrees is None
    assert 0 < result.roundoff_mean < 1e-12


def test_condition_wants_the_noise_and_shapes_that_fit():
    with pytest.raises(krigo.InvalidInputError, match="noise"):
        krigo.condition(KXX, KSX, KSS, Y)
    with pytest.raises(krigo.InvalidInputError, match="transpose"):
        krigo.condition(KXX, np.transpose(KSX), KSS, Y, noise_sd=0)
    with pytest.raises(krigo.InvalidInputError):
        krigo.condition(KXX, KSX, np.ones((10**6, 1)), Y, noise_sd=0)


def test_labels_that_contradict_positions_are_refused():
    kxx = pd.DataFrame(KXX, index=["a", "b"], columns=["a", "b"])
    with pytest.raises(krigo.InvalidInputError, match="different orders"):
        krigo.condition(kxx, KSX, KSS, pd.Series(Y, index=["b", "a"]), noise_sd=0)
    with pytest.raises(krigo.InvalidInputError, match="different orders"):
        krigo.check(kxx[["b", "a"]])


def test_a_warning_points_at_the_caller():
    noiseless = krigo.condition(KXX, KSX, KSS, Y, noise_sd=0).mean
    with pytest.warns(krigo.AuditWarning, match="^claim: .*noise was left out") as caught:
        result = krigo.condition(KXX, KSX, KSS, Y, noise_sd=0.5, claimed_mean=noiseless)
    assert result.claim_agrees is False
    assert caught[0].filename == __file__


def test_a_warning_of_the_fit_is_not_repeated_by_predict():
    with pytest.warns(krigo.AuditWarning):
        model = krigo.Kriging("exponential(variance=1, length=1)", 0.1).fit([[0], [1]], [0, 500])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        audit = model.predict_all([[0.5]]).audit
    assert model.audit_.warnings[0].message in audit.warnings[0].message


def test_a_refusal_carries_its_audit_and_witness_through_a_pickle():
    matrix = np.array([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]])
    with pytest.raises(krigo.InvalidModelError) as caught:
        krigo.check(matrix)
    error = pickle.loads(pickle.dumps(caught.value))
    assert type(error) is krigo.InvalidModelError
    assert error.witness @ matrix @ error.witness < 0
    assert error.audit == caught.value.audit
    assert str(error) == error.audit.message
    assert error.audit["validity"].status == "fail"


@pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
def test_a_singular_matrix_is_valid():
    checked = krigo.check(np.ones((3, 3), np.float32))
    assert (checked.kind, checked.rank) == ("singular", 1)


def test_what_cannot_be_computed_is_unreliable():
    X = np.linspace(0, 1, 200)[:, None]
    with pytest.raises(krigo.UnreliableError):
        krigo.Kriging("gaussian(variance=1, length=5)", 0).fit(X, np.sin(X[:, 0])).predict([[2]])


def test_text_stays_text_in_a_notebook():
    ids = ["<script>alert(1)</script>", "a&b"]
    with pytest.raises(krigo.InvalidModelError) as caught:
        krigo.check(pd.DataFrame([[1, 2], [2, 1]], index=ids, columns=ids))
    page = caught.value.audit._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "fail    validity" in repr(caught.value.audit)
