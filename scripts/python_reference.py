"""Prints docs/reference/python-api.md from the package's signatures and docstrings.

It reads the source, and so needs neither the library nor NumPy.
"""

import ast
import copy
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "python/krigo"
HEAD = """# The Python interface

<!-- Written by `make docs` from the docstrings in python/krigo/. -->

Everything that `import krigo` gives. [Python](python.md) shows how the parts go together."""

Definition = ast.ClassDef | ast.FunctionDef


def public() -> dict[str, Definition]:
    """What `__all__` names."""
    trees = {path.stem: ast.parse(path.read_text()) for path in PACKAGE.glob("*.py")}
    homes: dict[str, str | None] = {}
    names = []
    for node in ast.walk(trees["__init__"]):
        if isinstance(node, ast.ImportFrom) and node.level:
            homes |= {alias.name: node.module for alias in node.names}
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            names = ast.literal_eval(node.value)
    classes = {
        node.name: node
        for tree in trees.values()
        for node in tree.body
        if isinstance(node, ast.ClassDef)
    }
    for base in map(ast.unparse, classes["Kriging"].bases):  # which hold most of its methods
        classes["Kriging"].body += classes[base].body if base in classes else []
    return {
        name: node
        for name in names
        for node in trees[homes.get(name) or "__init__"].body
        if isinstance(node, Definition) and node.name == name
    }


def signature(name: str, function: ast.FunctionDef) -> str:
    arguments = copy.deepcopy(function.args)
    arguments.args = [arg for arg in arguments.args if arg.arg not in ("self", "cls")]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    call = f"{name}({ast.unparse(arguments)})".replace("'", '"')
    return f"```text\n{textwrap.fill(call, 96, subsequent_indent='    ')}\n```"


def prose(node: Definition) -> Iterator[str]:
    """A section such as Parameters becomes a table."""
    for paragraph in filter(None, (ast.get_docstring(node) or "").split("\n\n")):
        if section := re.match(r"(\w+)s\n-+\n(.*)", paragraph, re.S):
            entries = [
                line.split(" : ", 1) for line in re.sub(r"\n +", " ", section[2]).split("\n")
            ]
            rows = [f"| `{name}` | {text} |" for name, text in entries]
            yield "\n".join([f"| {section[1]} | |", "|---|---|", *rows])
        else:
            yield paragraph


def describe_class(name: str, node: ast.ClassDef) -> Iterator[str]:
    functions = {
        f.name: f for f in node.body if isinstance(f, ast.FunctionDef)
    }  # the last overload
    if "__init__" in functions and name in ("Kriging", "Model"):
        yield signature(f"krigo.{name}", functions["__init__"])
    yield from prose(node)
    fields = [ast.unparse(f.target) for f in node.body if isinstance(f, ast.AnnAssign)]
    if node.decorator_list or "NamedTuple" in map(ast.unparse, node.bases):
        yield textwrap.fill(
            "Fields: " + ", ".join(f"`{f}`" for f in fields if f[0] != "_") + ".", 100
        )
    told = [f for f in functions.values() if f.name[0] != "_" and ast.get_docstring(f)]
    properties = [f for f in told if "property" in map(ast.unparse, f.decorator_list)]
    if properties:
        rows = [f"| `{f.name}` | {' '.join(' '.join(prose(f)).split())} |" for f in properties]
        yield "\n".join(["| Property | |", "|---|---|", *rows])
    for method in told:
        if method not in properties:
            yield f"### {name}.{method.name}"
            yield signature(method.name, method)
            yield from prose(method)


def page() -> Iterator[str]:
    """The estimator comes first, then the functions, and then what they give."""
    yield HEAD
    definitions = public()
    for name in sorted(definitions, key=lambda name: (name != "Kriging", name[0].isupper(), name)):
        yield f"## {name}"
        if isinstance(node := definitions[name], ast.ClassDef):
            yield from describe_class(name, node)
        else:
            yield signature(f"krigo.{name}", node)
            yield from prose(node)


if __name__ == "__main__":
    print("\n\n".join(page()))
