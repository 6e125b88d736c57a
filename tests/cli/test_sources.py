"""What the sources promise: cli/'s layers, POSIX, and the audit's codes as the manual has them."""

import re

from conftest import ROOT

CLI = ROOT / "cli"
LAYERS = re.findall(r"^\| `(\w+)/`", (CLI / "README.md").read_text(), re.M)
CODES = re.findall(
    r"^KG_CODE\((\w+), (\w+), (\w+)\)", (ROOT / "src/base/codes.def").read_text(), re.M
)


def sources(folder, pattern="*.[ch]"):
    return {path: path.read_text() for path in folder.rglob(pattern)}


def test_a_folder_uses_only_the_layers_below():
    assert sorted(LAYERS) == sorted(path.name for path in CLI.iterdir() if path.is_dir())
    for depth, layer in enumerate(LAYERS):
        # A header below may declare what a folder above defines, so includes do not tell all.
        above = {
            name
            for higher in LAYERS[depth + 1 :]
            for text in sources(CLI / higher, "*.c").values()
            for name in re.findall(
                r"^(?!static|typedef)\w[\w *]*[ *]([a-z]+_\w+)(?:\(|\[\] =| =)", text, re.M
            )
        }
        for path, text in sources(CLI / layer).items():
            included = set(re.findall(r'#include "([^/"]+)', text))
            assert included <= {"krigo", *LAYERS[: depth + 1]}, path
            code = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
            assert sorted(above & set(re.findall(r"\w+", code))) == [], path


def test_only_the_two_system_files_ask_for_more_than_posix():
    """Without a feature macro the compiler refuses most such calls. These are the others."""
    beyond = r"""(?x) _(GNU|DEFAULT|BSD)_SOURCE | __linux | __GLIBC | "/(proc|sys|dev/fd)/
        | <(linux/\w+|malloc|stdio_ext|execinfo|sys/(prctl|syscall|sysinfo|sendfile|auxv))\.h>"""
    files = sources(ROOT / "src") | sources(CLI) | sources(ROOT / "include")
    files[ROOT / "CMakeLists.txt"] = (ROOT / "CMakeLists.txt").read_text()
    found = {str(path.relative_to(ROOT)) for path in files if re.search(beyond, files[path])}
    assert found == {"src/base/system.c", "cli/base/system.c"}


def test_the_codes_in_use_are_those_of_the_table():
    files = sources(ROOT / "src") | sources(CLI) | sources(ROOT / "python/krigo", "*.py")
    text = "".join(files.values())
    known = [code for code, _, _ in CODES]
    assert len(set(known)) == len(known)
    arguments = re.findall(r"(?:(?:kg|cli)_note\([^,]+,|context\.note\()([^,]+),", text)
    assert set(re.findall(r'"(\w+)"', "".join(arguments))) <= set(known)
    assert set(known) <= set(re.findall(r'"(\w+)"', text))


def test_the_manual_lists_each_warning_under_its_finding():
    page = (ROOT / "docs/reference/audit.md").read_text().split("## Codes")[1]
    listed = set()
    for finding, codes in re.findall(r"^\| `(\w+)` \|([^|]+)\|", page, re.M):
        listed |= {(code, finding) for code in re.findall(r"`(\w+)`", codes)}
    assert listed == {(code, finding) for code, finding, verdict in CODES if verdict == "WARN"}
