"""The manual's commands, links and figures. scripts/run_page.py says what a page may assert."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EXAMPLES, PROGRAM, ROOT

DOCS = ROOT / "docs"
MANUAL = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "cli/README.md", *sorted(EXAMPLES.rglob("*.md"))]
LESSONS = [page for page in MANUAL if page.parent.name in ("tutorials", "guides")]
BLOCK = re.compile(r"^```.*?^```", re.M | re.S)
NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?!\w)")


def name(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """The file and the anchor of each link that is not to the web."""
    for target in re.findall(r"\]\((?!https://)([^)]*)\)", re.sub("`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run(page):
    return subprocess.run(
        [sys.executable, ROOT / "scripts/run_page.py", "--language", "sh", page],
        env=os.environ | {"PATH": f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


@pytest.mark.parametrize("page", [p for p in MANUAL if "```sh\n" in p.read_text()], ids=name)
@pytest.mark.slow
def test_the_commands_do_what_the_page_says(page):
    done = run(page)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("command", "shown", "holds"),
    [
        ("echo sd 1.2345, n 20", "sd  1.23, … 20", True),
        ("echo sd 1.2345, n 20", "sd 1.25", False),
        ("echo sd 1.2345, n 20", "n 21", False),
        ("echo sd 1.2345, n 20", "n 20 … sd", False),
        ("echo sd -1.2", "sd 1.2", False),
        ("false", "", False),
        ("true # exit 2", "", False),
        ("true # says: words", "", False),
        ("true map.png", "", False),
    ],
)
def test_a_page_that_is_wrong_fails(command, shown, holds):
    page = f"```sh\n{command}\n```\n```output\n{shown}\n```\n![](pictures/map.png)"
    Path("page.md").write_text(page)
    assert (run("page.md").returncode == 0) == holds


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings_of_the_project(page):
    for path, anchor in links(page):
        assert path.is_relative_to(ROOT) and not path.is_relative_to(ROOT / "build"), path
        assert path.exists(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"


def test_the_front_page_lists_every_page():
    listed = {path for path, _ in links(DOCS / "README.md")} | {DOCS / "README.md"}
    assert [name(page) for page in MANUAL[1:] if page not in listed] == []


def test_each_picture_is_drawn_by_the_page_that_shows_it():
    drawn = {
        path
        for page in MANUAL
        for path, _ in links(page)
        if path.suffix == ".png" and path.name in "".join(BLOCK.findall(page.read_text()))
    }
    assert drawn == set(DOCS.rglob("*.png"))


@pytest.mark.parametrize("page", LESSONS, ids=name)
def test_a_lesson_quotes_only_figures_of_its_examples(page):
    """So each is checked when the page runs, and thresholds stay in the reference."""
    checked = NUMBER.findall("".join(BLOCK.findall(page.read_text())))
    quoted = NUMBER.findall(re.sub(r"`[^`\n]*`|\]\([^)]*\)|95%|^\|.*", "", prose(page), flags=re.M))
    assert set(quoted) <= set(checked)
