"""Runs the examples of the manual's pages, and checks what each page says of them.

The blocks of one language on a page run as one program, in a folder of their own that has the
repository's `examples`. Both `krigo` and `build/krigo` are the command on PATH.

- A command that ends in `# exit 3` must be refused with that code. `# exit 3: words` and
  `# says: words` also require those words on standard error.
- An `output` block shows part of what the block before it prints, on either stream. Spacing does
  not count, `…` stands for any text, and a number may be rounded.
- A picture that the page shows from docs/pictures/ is drawn by the block that has its name.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXPECTATION = re.compile(r"(.*?)\s+# (?:exit (\d)|says)(?:: (.*))?")
NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?")
TOKEN = re.compile(rf"{NUMBER.pattern}|[^\W\d]+|\S")
END = "-- end of a block --"
JUDGE = """
judge() {
  cat said.txt
  [[ $code == "$1" ]] && tr -s ' \\n' ' ' <said.txt | grep -qF -- "$2" && return
  echo "wanted exit $1 and '$2', got exit $code"; exit 1
}
"""


@dataclass
class Example:
    code: str
    shown: str = ""


def examples_of(text: str, language: str) -> list[Example]:
    examples: list[Example] = []
    current = None
    for kind, body in FENCE.findall(text):
        if kind != "output":
            current = kind
            if kind == language:
                examples.append(Example(body))
        elif current == language:
            examples[-1].shown += "…" + body
    return examples


def judged(line: str) -> str:
    if not (match := EXPECTATION.fullmatch(line)):
        return line
    command, code, words = match.groups()
    return f"code=0; {command} 2>said.txt || code=$?; judge {code or 0} {shlex.quote(words or '')}"


def write_program(examples: list[Example], language: str, folder: Path) -> list[str]:
    """Returns the command that runs it."""
    if language == "python":
        (folder / "page.py").write_text("".join(f"{e.code}print({END!r})\n" for e in examples))
        return [sys.executable, "-u", "page.py"]
    lines = "".join(f"{e.code}echo {END}\n" for e in examples).replace("\\\n", " ").splitlines()
    (folder / "page.sh").write_text(JUDGE + "\n".join(map(judged, lines)))
    return ["bash", "-e", "page.sh"]


def agrees(shown: str, printed: str) -> bool:
    if not (NUMBER.fullmatch(shown) and NUMBER.fullmatch(printed)):
        return shown == printed
    # On another CPU a decimal's last digit may round the other way.
    last_digit = Decimal(1).scaleb(int(Decimal(shown).as_tuple().exponent))
    return abs(Decimal(shown) - Decimal(printed)) <= (0.5 if shown.isdigit() else last_digit)


def first_missing(shown: str, printed: str) -> str | None:
    """The first passage of `shown` that `printed` does not have, after the passages before it."""
    tokens, start = TOKEN.findall(printed), 0
    for passage in shown.split("…"):
        wanted = TOKEN.findall(passage)
        for at in range(start, len(tokens) - len(wanted) + 1):
            if all(map(agrees, wanted, tokens[at : at + len(wanted)])):
                start = at + len(wanted)
                break
        else:
            return passage
    return None


def keep(drawn: Path) -> None:
    """Stores a picture for the screen: at most 1,320 pixels wide, and in 256 colours."""
    picture = Image.open(drawn).convert("RGB")
    if picture.width > 1320:
        picture = picture.reduce(2)
    picture = picture.quantize(
        method=Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE
    )
    picture.save(ROOT / "docs/pictures" / drawn.name, optimize=True)


def run(page: Path, language: str, folder: Path, keep_pictures: bool) -> None:
    text = page.read_text()
    if not (examples := examples_of(text, language)):
        return
    shutil.copytree(ROOT / "examples", folder / "examples")
    if program := shutil.which("krigo"):
        (folder / "build").symlink_to(Path(program).absolute().parent)
    done = subprocess.run(
        write_program(examples, language, folder),
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{page}: an example fails:\n{done.stdout[-3000:]}")
    faults = [
        f"{page} shows\n{missing}\nbut the example prints\n{printed[:6000]}"
        for example, printed in zip(examples, done.stdout.split(END)[:-1], strict=True)
        if (missing := first_missing(example.shown, printed))
    ]
    for name in re.findall(r"pictures/([\w-]+\.png)\)", text):
        if any(name in example.code for example in examples):
            if not (folder / name).exists():
                faults.append(f"{page}: no example draws {name}")
            elif keep_pictures:
                keep(folder / name)
    if faults:
        sys.exit("\n".join(faults))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--language", choices=["sh", "python"], help="default: both")
    parser.add_argument("--keep-pictures", action="store_true", help="in docs/pictures/")
    options = parser.parse_args()
    for page in options.pages:
        for language in [options.language] if options.language else ["sh", "python"]:
            with tempfile.TemporaryDirectory() as folder:
                run(page, language, Path(folder), options.keep_pictures)


if __name__ == "__main__":
    main()
