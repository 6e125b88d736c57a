"""Runs every `sh` block of the manual, page by page.

A command that ends in `# exit 3` must be refused with that code. `# exit 3: words` and
`# says: words` also require those words on standard error.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import EXAMPLES, PROGRAM, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXPECTATION = re.compile(r"(.*?)\s+# (?:exit (\d)|says)(?:: (.*))?")
PRELUDE = """
judge() {
  [[ $code == "$1" ]] && tr -s ' \\n' ' ' <said.txt | grep -qF -- "$2" && return
  echo "wanted exit $1 and '$2', got exit $code:" >&2; cat said.txt >&2; exit 1
}
"""


def script_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = []
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        if match := EXPECTATION.fullmatch(line):
            command, code, words = match.groups()
            line = f"code=0; {command} 2>said.txt || code=$?; "
            line += f"judge {code or 0} {shlex.quote(words or '')}"
        lines.append(line)
    return "\n".join(lines)


@pytest.mark.parametrize("page", [p for p in PAGES if script_of(p)], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_commands_do_what_the_page_says(page):
    shutil.copytree(EXAMPLES, "examples")
    Path("build").mkdir()
    Path("build/krigo").symlink_to(PROGRAM)
    path = f"{Path('build').resolve()}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", PRELUDE + script_of(page)],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if str(page.relative_to(ROOT)) not in readme] == []
