"""Runs every `python` block of the manual, page by page."""

import re
from pathlib import Path

import pytest


@pytest.mark.filterwarnings("ignore::krigo.AuditWarning", "ignore:Consolidated metadata")
@pytest.mark.parametrize("page", ["reference/python.md", "guides/translating.md"])
def test_the_examples_run(root, page):
    Path("examples").symlink_to(root / "examples")
    blocks = re.findall(r"^```python\n(.*?)^```", (root / "docs" / page).read_text(), re.M | re.S)
    assert len(blocks) > 3
    exec(compile("".join(blocks), page, "exec"), {})
