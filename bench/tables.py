"""Sets out the rows: in full for docs/benchmarks.md, and as ranges over sizes for the README."""

from collections.abc import Callable
from pathlib import Path

from peers import UNIT_FLOPS
from rows import Row

HEADER = """| job | readings | krigo | units | peak MB | share of dgemm | peer | its time | its MB | krigo is faster by | check |
|---|--:|--:|--:|--:|--:|---|--:|--:|--:|---|"""  # noqa: E501
SUMMARY_HEADER = """| work | readings | krigo | peer | krigo is faster by |
|---|--:|--:|---|--:|"""


def table_line(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.0f}" if value >= 9.95 else f"{value:#.2g}"


def full_line(row: Row, unit: float, previous: Row | None) -> str:
    """`unit` is in seconds. A run of krigo is shown once, however many peers stand beside it."""
    ours, theirs = row.ours, row.theirs
    own, other = [""] * 6, [""] * 4
    if not previous or previous.ours is not ours:
        units = ours.seconds / unit
        own = [
            f"{row.work}: {row.detail}" if row.detail else row.work,
            f"{row.readings:,}",
            f"{ours.seconds:.3g} s",
            two_digits(units),
            f"{ours.megabytes:.0f}",
            f"{row.flops / UNIT_FLOPS / units:.0%}" if row.flops else "",
        ]
    if theirs:
        ratio = theirs.seconds / ours.seconds
        verdict = f"{ratio:.1f}×" if ratio >= 1 else f"**slower: {ratio:.2f}×**"
        peer = row.peer + " †" * theirs.sampled
        other = [peer, f"{theirs.seconds:.3g} s", f"{theirs.megabytes:.0f}", verdict]
    return table_line([*own, *other, row.check])


def full_table(rows: list[Row], unit: float) -> str:
    pairs = zip(rows, [None, *rows], strict=False)
    return "\n".join([HEADER, *(full_line(row, unit, previous) for row, previous in pairs)])


def span(values: list[float], show: Callable[[float], str] = two_digits) -> str:
    least, greatest = show(min(values)), show(max(values))
    return least if least == greatest else f"{least}–{greatest}"


def summary(rows: list[Row]) -> str:
    """For each kind of work and each peer, the least and the greatest figure over the sizes."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if row.headline:
            groups.setdefault((row.work, row.peer), []).append(row)
    lines, previous = [SUMMARY_HEADER], ""
    for (work, peer), group in groups.items():
        sizes = span([row.readings for row in group], "{:,}".format)
        seconds = span([row.ours.seconds for row in group]) + " s"
        ratios = [row.theirs.seconds / row.ours.seconds for row in group if row.theirs]
        lead = span(ratios) + "×" if ratios else ""
        lines.append(table_line([work if work != previous else "", sizes, seconds, peer, lead]))
        previous = work
    return "\n".join(lines)


def rewrite(page: Path, text: str) -> None:
    before, start, rest = page.read_text().partition("<!-- measured -->\n")
    page.write_text(before + start + text + rest[rest.index("\n<!-- end -->") :])
