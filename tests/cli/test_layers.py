"""The files of each folder of the library lie in layers: none calls another in a circle."""

import graphlib
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

OBJECTS = Path(PROGRAM).parent / "src/CMakeFiles/krigo_objects.dir"


def symbols(names, which):
    """Each file's external symbols, from lines that read "FILE.o: SYMBOL TYPE ..."."""
    listing = ["nm", "-A", "-P", "-g", which, *(f"{name}.o" for name in names)]
    found = {name: set() for name in names}
    for line in subprocess.check_output(listing, cwd=OBJECTS, text=True).splitlines():
        file, symbol = line.split()[:2]
        found[file.removesuffix(".o:")].add(symbol)
    return found


def circle(defined, used):
    """The calls round one circle, each with the symbols that make it; empty if there is none."""
    calls = {a: [b for b in defined if used[a] & defined[b]] for a in used}
    try:
        graphlib.TopologicalSorter(calls).prepare()
    except graphlib.CycleError as error:
        ring = error.args[1][::-1]
        return {(a, b): used[a] & defined[b] for a, b in zip(ring, ring[1:], strict=False)}
    return {}


def test_a_circle_is_found_and_named():
    defined = {"a.c": {"f"}, "b.c": {"g"}, "c.c": {"h"}}
    used = {"a.c": {"g"}, "b.c": {"h"}, "c.c": {"malloc"}}
    assert not circle(defined, used)
    found = circle(defined, used | {"c.c": {"f"}})
    assert found == {("a.c", "b.c"): {"g"}, ("b.c", "c.c"): {"h"}, ("c.c", "a.c"): {"f"}}


@pytest.mark.skipif(not OBJECTS.is_dir(), reason="the program is not in its build folder")
def test_no_folder_has_a_circle_of_calls():
    folders = defaultdict(list)
    for source in sorted((ROOT / "src").rglob("*.c")):
        name = str(source.relative_to(ROOT / "src"))
        if (OBJECTS / f"{name}.o").exists():  # some are for other processors
            folders[source.parent].append(name)
    assert "kg_tasks_run" in symbols(folders[ROOT / "src/base"], "--defined-only")["base/tasks.c"]
    circles = {}
    for names in folders.values():
        circles |= circle(symbols(names, "--defined-only"), symbols(names, "--undefined-only"))
    assert not circles
