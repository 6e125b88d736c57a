"""Prints the manual's page on the C interface, from the comments in include/krigo/*.h.

A comment that starts a line describes the declarations from there to the next such comment or
empty line. Comments within a declaration stay in it.
"""

import re
from collections.abc import Iterator
from pathlib import Path

HEADERS = Path(__file__).resolve().parents[1] / "include/krigo"
FIRST = ["context", "data", "model", "engine", "fit", "predict"]  # as a program meets them
OPENING = """\
<!-- `make docs` writes this page from the comments in include/krigo/. Edit those. -->
# The C interface

This page lists every type and call of the library, header by header. `<krigo/krigo.h>` includes
them all. [The C library](c.md) explains how to install it, and has a first program.
"""
COMMENT = r"/\*(?s:.*?)\*/"
PREPROCESSOR = r"^#(?:if|else|endif|include|define KRIGO_(?:API|\w+_H)\b).*\n"
# An entry goes on over an empty line only into an indented one, as within a struct.
ENTRY = rf"^({COMMENT}\n)?((?:(?!/\*).+\n|\n(?= ))*)"
NAME = r"^(?:(?:KRIGO_API[^(]*?|typedef .*?|\} )\b(krigo_\w+)(?:[(;]|\)\()|#define (\w+))"


def prose(comment: str) -> str:
    """A comment as Markdown, in which the library's names are code and nothing else is markup."""
    lines = re.sub(r"(?m)^ \*(?: +|$)", "", comment.strip()[2:-2]).strip()
    pieces = re.split(r"(`[^`]*`|\*?\b(?:krigo|KRIGO)_\w+(?:\(\))?|(?<!\S)\*\w+)", lines)
    pieces[::2] = [re.sub(r"[\\*_<\[]", r"\\\g<0>", piece) for piece in pieces[::2]]
    pieces[1::2] = [f"`{piece.strip('`')}`" for piece in pieces[1::2]]
    return "".join(pieces)


def entries(header: Path) -> Iterator[tuple[str, str]]:
    """Each comment with its declarations. The first is the header's own, and has none."""
    for comment, code in re.findall(
        ENTRY, re.sub(f"(?m){PREPROCESSOR}", "", header.read_text()), re.M
    ):
        if comment or code.strip():
            yield prose(comment), code.strip()


def section(header: Path) -> Iterator[str]:
    yield f"## {header.name}"
    for comment, code in entries(header):
        if names := re.findall(NAME, code, re.M):
            yield "### " + ", ".join(f"`{name or macro}`" for name, macro in names)
        if code:
            yield f"```c\n{unexported(code)}\n```"
        if comment:
            yield comment


def unexported(code: str) -> str:
    """The declarations without KRIGO_API, and with their parameters still aligned."""
    indent = "\n" + " " * len("KRIGO_API ")
    return re.sub(r"KRIGO_API\s([^;]*;)", lambda call: call[1].replace(indent, "\n"), code)


def page() -> str:
    others = sorted({path.stem for path in HEADERS.glob("*.h")} - {*FIRST, "krigo"})
    headers = [HEADERS / f"{name}.h" for name in FIRST + others]
    contents = ["| Header | For |", "|---|---|"]
    for header in headers:
        sentence = re.split(r"(?<=\.)\s", next(entries(header))[0])[0].replace("\n", " ")
        contents.append(f"| [`{header.name}`](#{header.stem}h) | {sentence} |")
    parts = [part for header in headers for part in section(header)]
    return "\n\n".join([OPENING.strip(), "\n".join(contents), *parts])


if __name__ == "__main__":
    print(page())
