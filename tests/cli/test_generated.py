"""The pages that `make docs` writes must be those of today's options and headers."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

REFERENCE = ROOT / "docs/reference"
GENERATORS = {
    "options.md": [Path(PROGRAM).with_name("write_manual"), "markdown"],
    "c-api.md": [sys.executable, ROOT / "scripts/c_reference.py"],
    "python-api.md": [sys.executable, ROOT / "scripts/python_reference.py"],
}


@pytest.mark.parametrize("page", GENERATORS)
def test_the_page_is_up_to_date(page):
    made = subprocess.check_output(GENERATORS[page], text=True)
    assert made == (REFERENCE / page).read_text(), "run `make docs`"


def test_every_public_call_has_a_heading():
    headers = "".join(path.read_text() for path in (ROOT / "include/krigo").glob("*.h"))
    calls = set(re.findall(r"^KRIGO_API[^(]*?(\w+)\(", headers, re.M))
    headings = re.findall(r"^### .*", (REFERENCE / "c-api.md").read_text(), re.M)
    assert "krigo_predict" in calls
    assert calls - set(re.findall(r"\w+", " ".join(headings))) == set()
