"""One job in the library: its settings, Ctrl-C, its audit, and the objects that it makes."""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from . import _capi as c
from ._audit import ERRORS, Audit, FailedError, Finding, InvalidInputError, Statement, warn
from ._capi import lib


def choice(name: str, value: object, words: Sequence[str]) -> int:
    if not isinstance(value, str) or value not in words:
        listed = ", ".join(map(repr, words))
        raise InvalidInputError(f"{name} takes one of {listed}, not {value!r}.")
    return words.index(value)


def whole(name: str, value: Any, least: int = 1, bits: int = 63) -> int:
    """The value for an integer field, where ctypes would wrap a wrong one round. None gives 0."""
    if value is None:
        return 0
    if not isinstance(value, Integral) or not least <= int(value) < 2**bits:
        raise InvalidInputError(
            f"{name} takes a whole number from {least} to below 2^{bits}, not {value!r}."
        )
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InvalidInputError(f"{name} takes True or False, not {value!r}.")
    return bool(value)


def number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise InvalidInputError(f"{name} takes one number, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """The value for a field in which 0 means "not stated", as None does here."""
    if value is not None and not 0 < number(name, value) < np.inf:
        raise InvalidInputError(f"{name} takes a finite number above 0, not {value!r}.")
    return float(value or 0)


@dataclass(frozen=True)
class Settings:
    threads: int | None = None
    seed: int = 0
    tolerance: float = 1e-6


class Owned:
    """An object of the library's, which is freed with this one."""

    def __init__(self, free: Callable[[ctypes.c_void_p], None]) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self.slot = ctypes.pointer(self._as_parameter_)
        # At exit a daemon thread may still be using it.
        weakref.finalize(self, free, self._as_parameter_).atexit = False


class ProcessLock:
    """A lock for each process, since a forked child might inherit one that another thread held."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ProcessLock, ()

    def own(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())


def _watch(caught: list[BaseException]) -> Generator[bool, None, None]:
    """The progress callback: True until a signal handler raises.

    Python runs pending handlers as soon as it is entered. A function would meet their exception
    before its `try`, and ctypes would discard it; a generator resumes inside its own.
    """
    try:
        yield True
        while True:
            yield True
    except GeneratorExit:
        raise
    except BaseException as error:
        caught.append(error)
    while True:
        yield False


_WORDING = c.Wording(b"=", b"'", b"=", None, c.words(["--value a,b", "y=['a', 'b']", None]))


def _worded(text: bytes) -> str:
    """The library's cures name the command line's options, which are keywords here."""
    out = ctypes.create_string_buffer(lib.krigo_reword(text, _WORDING, None, 0) + 1)
    lib.krigo_reword(text, _WORDING, out, len(out))
    return c.decoded(out.value)


def _finding(native: Any) -> Finding:
    statements = tuple(
        Statement(c.decoded(said.code), c.VERDICTS[said.verdict], _worded(said.sentence))
        for said in native.statements[: native.statement_count]
    )
    name, code = c.decoded(native.name), c.decoded(native.code)
    return Finding(name, c.VERDICTS[native.verdict], _worded(native.message), code, statements)


class Context:
    """Makes calls that share one audit, which starts from the `earlier` findings."""

    def __init__(self, settings: Settings | None = None, earlier: Iterable[Finding] = ()) -> None:
        settings = settings or Settings()
        native = c.Settings(
            threads=whole("threads", settings.threads, bits=31),
            seed=whole("seed", settings.seed, least=0, bits=64),
            tolerance=positive("tolerance", settings.tolerance),
        )
        self._caught: list[BaseException] = []
        if threading.current_thread() is threading.main_thread():  # no other handles signals
            watch = _watch(self._caught)
            next(watch)
            native.progress = self._callback = c.Progress(watch.__next__)
        self.native = Owned(lib.krigo_context_free)
        self.native.slot[0] = lib.krigo_context_new(native)
        if not self.native.slot[0]:
            raise FailedError(c.decoded(lib.krigo_message(None)))
        for finding in earlier:
            for said in finding.statements:
                verdict = c.VERDICTS.index(said.status)
                copy = c.Statement(c.encoded(said.code), verdict, c.encoded(said.message))
                lib.krigo_add_statement(self.native, c.encoded(finding.name), copy)

    def note(self, code: str, sentence: str) -> None:
        """`code` is one of those in src/base/codes.def."""
        lib.krigo_note_code(self.native, c.encoded(code), c.encoded(sentence))

    def guarded(self, callback: Callable[..., None]) -> Callable[..., int]:
        """A callback for the library, whose exception ends the call and is raised by it."""
        caught = self._caught

        def run(*arguments: Any) -> int:
            try:
                callback(*arguments)
            except BaseException as error:
                caught.append(error)
            return c.STATUSES.index("cancelled" if caught else "ok")

        return run

    def call(self, function: Callable[..., int], *arguments: Any) -> None:
        """Calls the library, with the GIL released, and raises its refusal."""
        status = c.STATUSES[function(self.native, *arguments)]
        if self._caught:
            raise self._caught.pop()
        if status != "ok":
            message = _worded(lib.krigo_message(self.native))
            length = ctypes.c_size_t()
            vector = lib.krigo_witness(self.native, length)
            witness = np.array(vector[: length.value]) if vector else None
            raise ERRORS[status](message, Audit(status, message, self._findings()), witness)

    def _findings(self) -> tuple[Finding, ...]:
        count = lib.krigo_finding_count(self.native)
        return tuple(_finding(lib.krigo_finding_at(self.native, index)) for index in range(count))

    def audit(self) -> Audit:
        return Audit("ok", "", self._findings())


def announce(audit: Audit, say: Callable[[str], None] = warn) -> Audit:
    for finding in audit.warnings:
        warned = (said.message for said in finding.statements if said.status == "warn")
        say(f"{finding.name}: {' '.join(warned)}")
    return audit
