"""pip builds and installs the package from the sdist ($SDIST) and from git."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CODE = """
import krigo
print(krigo.Kriging("gaussian(variance=1, length=1)", 0).fit([[0], [2]], [1, 3]).predict([[1]]))
"""


def test_the_sdist_holds_no_example_data():
    with tarfile.open(os.environ["SDIST"]) as archive:
        assert [name for name in archive.getnames() if "/examples/" in name] == []


def test_the_sdist_is_under_krigos_own_licence_alone():
    with tarfile.open(os.environ["SDIST"]) as archive:
        name = next(name for name in archive.getnames() if name.endswith("PKG-INFO"))
        assert b"\nLicense-Expression: MIT\n" in archive.extractfile(name).read()


@pytest.mark.parametrize(
    "source", [os.environ["SDIST"], f"git+{ROOT.as_uri()}"], ids=["sdist", "git"]
)
def test_it_installs_into_a_clean_environment(source, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "-q", "--no-cache-dir", source)
    assert run("env/bin/python", "-c", CODE) == b"[2.]\n"
    data = ROOT / "examples/meuse.csv"
    assert b"mean" in run("env/bin/krigo", "predict", data, "--value", "zinc", "--at", data)
