"""A host program that has set a locale whose decimal mark is not a point."""

import os
import subprocess

import pytest

CODE = """
import locale, sys, warnings
sys.modules["sklearn"] = None
import numpy as np
import krigo

locale.setlocale(locale.LC_NUMERIC, "")
print(locale.localeconv()["decimal_point"] == ".")
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
X = rng.uniform(size=(12, 2))
series = rng.multivariate_normal(np.zeros(12), np.exp(-abs(X[:, None] - X).sum(axis=2)), 60)
learned = krigo.learn(series, X)
fitted = krigo.Kriging("matern32(length=0.25)", 0.125).fit(X, series[0])
print(learned.audit, fitted.audit_, fitted.model_.kernel)
for model in learned.model, fitted.model_:
    model.save("model.json")
    print(open("model.json").read(), krigo.Model.load("model.json").covariance(X).tolist())
print(locale.localeconv()["decimal_point"] == ".")
"""


@pytest.mark.parametrize("mark", ["<U002C>", "<U066B>"], ids=["German", "Pashto"])
def test_models_files_and_messages_are_the_same(script, tmp_path, mark):
    source = f'LC_NUMERIC\ndecimal_point "{mark}"\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    # It has only this category, which localedef remarks on with exit code 1.
    subprocess.run(["localedef", "-c", "-f", "UTF-8", tmp_path / "own"], input=source, text=True)
    env = {name: value for name, value in os.environ.items() if name != "LC_ALL"}
    plain = script(CODE, env=env | {"LC_NUMERIC": "C"}).splitlines()
    other = script(CODE, env=env | {"LC_NUMERIC": "own", "LOCPATH": str(tmp_path)}).splitlines()
    assert other == ["False", *plain[1:-1], "False"]
