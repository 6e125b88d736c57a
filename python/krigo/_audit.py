"""The audit, and the exceptions and warnings that carry it."""

import sys
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from types import FrameType

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_COLOURS = {"pass": "#1a7f4b", "warn": "#9a6700", "fail": "#c0392b", "skipped": "#6e7781"}


@dataclass(frozen=True)
class Statement:
    """One thing that a check found. `code` names it for programs; the message may change."""

    code: str
    status: str
    message: str


@dataclass(frozen=True)
class Finding:
    """One line of an audit. `status` is "pass", "warn", "fail" or "skipped": the worst among its
    `statements`, of which the first with that status gives the `code`."""

    name: str
    status: str
    message: str
    code: str
    statements: tuple[Statement, ...]


@dataclass(frozen=True, repr=False)
class Audit:
    """What was checked, as in the command line's JSON summary. `audit["fit"]` is one finding.

    `status` is "ok", "failed", "invalid_input", "invalid_model" or "unreliable", and `message`
    gives a refusal's cause and cure.
    """

    status: str
    message: str
    checks: tuple[Finding, ...]

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self if finding.status == "warn")

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.checks)

    def __contains__(self, name: object) -> bool:
        return any(finding.name == name for finding in self)

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self}[name]

    def _headline(self) -> str:
        if self.status != "ok":
            return f"Refused ({self.status.replace('_', ' ')}). {self.message}"
        count = len(self.warnings)
        return f"Passed with {count} warning{'s' * (count > 1)}." if count else "Passed."

    def __repr__(self) -> str:
        width = max((len(finding.name) for finding in self), default=0)
        lines = [textwrap.fill(self._headline(), 100)]
        for finding in self:
            lead = f"  {finding.status:8}{finding.name:{width}}  "
            lines.append(
                textwrap.fill(
                    finding.message, 100, initial_indent=lead, subsequent_indent=" " * len(lead)
                )
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return self._html(self._headline())

    def _html(self, headline: str) -> str:
        cell = "text-align:left;vertical-align:top;padding:.25em .6em"
        rows = "".join(
            f'<tr><td style="{cell}"><span style="color:#fff;border-radius:.3em;padding:.1em .5em;'
            f'white-space:nowrap;background:{_COLOURS[finding.status]}">{finding.status}</span>'
            f'</td><th style="{cell}">{escape(finding.name)}</th>'
            f'<td style="{cell}">{escape(finding.message)}</td></tr>'
            for finding in self
        )
        # The classes keep a notebook from typesetting text between dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em">'
            f"<p><strong>{escape(headline)}</strong></p><table>{rows}</table></div>"
        )


class Error(Exception):
    """A refusal. Its text names the cause and the cure, and `audit` holds every check so far.

    Where a matrix K was found invalid, `witness` is a vector v with vᵀKv < 0.
    """

    status = "failed"

    def __init__(
        self, message: str, audit: Audit | None = None, witness: Floats | None = None
    ) -> None:
        super().__init__(message)
        said = Statement(self.status, "fail", message)
        refusal = Finding("input", "fail", message, self.status, (said,))
        self.audit = audit or Audit(self.status, message, (refusal,))
        self.witness = witness


class FailedError(Error, RuntimeError):
    """The system failed, as when memory runs out."""


class InvalidInputError(Error, ValueError):
    """A wrong call, shapes that do not fit, or a stated limit passed."""

    status = "invalid_input"


class InvalidModelError(Error, ValueError):
    """The model is impossible, leaves the trend open, or gives the data probability zero."""

    status = "invalid_model"


class UnreliableError(Error, ArithmeticError):
    """The model is valid, but no answer could be computed to the tolerance."""

    status = "unreliable"


ERRORS = {
    kind.status: kind
    for kind in (FailedError, InvalidInputError, InvalidModelError, UnreliableError)
}


class AuditWarning(UserWarning):
    """A finding with the status "warn". Its text is the finding's name, a colon, and those of its
    statements that warn."""


def warn(message: str, category: type[Warning] = AuditWarning) -> None:
    """Warns at the first line outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
