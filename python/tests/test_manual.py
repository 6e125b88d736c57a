"""Runs every `python` block of the manual. scripts/run_page.py says what a page may assert."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [str(page.relative_to(ROOT)) for page in MANUAL if "```python\n" in page.read_text()]
)
def test_the_examples_do_what_the_page_says(page):
    command = [sys.executable, ROOT / "scripts/run_page.py", "--language", "python", ROOT / page]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
