"""Columns of readings and of times, however they are written. The rules are the library's."""

from typing import Any, NamedTuple

import numpy as np

from . import _capi as c
from ._arrays import as_array, floats, labels
from ._audit import Floats
from ._capi import lib
from ._context import Context

_EPOCH = np.datetime64(0, "us")


def read_values(name: str, column: Any) -> tuple[Floats, Floats]:
    """The values and their other ends, as in krigo_readings. Text such as "<0.5" is censored."""
    array = as_array(name, column)
    cells = array.tolist() if array.dtype.kind in "OUT" else []
    is_text = np.array([isinstance(cell, str) for cell in cells], bool)
    if not is_text.any():
        values = floats(name, array).copy()
        return values, values.copy()
    # A number is never spelt out and read back, since the text may have a decimal comma.
    numbers = floats(name, np.where(is_text, np.nan, array.astype(object)))
    texts = [
        cell.strip() if isinstance(cell, str) else None if np.isnan(number) else "0"
        for cell, number in zip(cells, numbers, strict=True)
    ]
    values, others = np.empty(len(texts)), np.empty(len(texts))
    arguments = len(texts), c.words(texts), c.pointer(values), c.pointer(others)
    Context().call(lib.krigo_read_values, c.encoded(name), *arguments)
    return np.where(is_text, values, numbers), np.where(is_text, others, numbers)


def flag_cells(column: Any) -> list[str | None]:
    return [cell and cell.strip() for cell in labels(column)]


def censor(name: str, flags: Any, values: Floats, others: Floats) -> None:
    """Sets the other ends of the readings that are flagged."""
    arguments = len(values), c.words(flag_cells(flags)), c.pointer(values), c.pointer(others)
    Context().call(lib.krigo_read_flags, c.encoded(name), *arguments)


def read_intervals(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    values, others = np.empty(len(low)), np.empty(len(low))
    arrays = map(c.pointer, (low, high, values, others))
    Context().call(lib.krigo_read_intervals, b"interval", len(low), None, *arrays)
    return values, others


class TimeAxis(NamedTuple):
    """A krigo_time_axis: 0 is not known yet."""

    kind: int = 0
    order: int = 0

    @property
    def in_days(self) -> bool:
        return c.TIMES[self.kind] == "days"


def _may_be_compact_dates(numbers: Floats) -> bool:
    return bool(numbers.size) and all(
        not np.isnan(lib.krigo_parse_compact_date(b"%.17g" % end))
        for end in (numbers.min(), numbers.max())
    )


def read_times(name: str, column: Any, axis: TimeAxis, plain: bool) -> tuple[Floats, TimeAxis]:
    """Numbers as they are, and dates as days since 1970 in UTC; and the completed axis.

    In a `plain` array, which cannot hold dates beside numbers, a number stands for those days.
    """
    zoned = getattr(getattr(column, "dtype", None), "tz", None) is not None
    array = np.asarray(column, "datetime64[us]") if zoned else as_array(name, column)
    numbers, days = c.TIMES.index("numbers"), c.TIMES.index("days")
    if array.dtype.kind == "M" and axis.kind != numbers and not np.isnat(array).any():
        seconds = (array.astype("datetime64[us]") - _EPOCH) / np.timedelta64(1, "s")
        return seconds / c.SECONDS_A_DAY, TimeAxis(days, axis.order)
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "D")
    if array.dtype.kind in "iuf" and (plain or axis.kind != days):
        times = floats(name, array)
        if axis.kind == numbers or not _may_be_compact_dates(times):
            return times, TimeAxis(axis.kind or numbers, axis.order)
    if array.dtype.kind == "M":
        array = np.where(np.isnat(array), "", np.datetime_as_string(array, "auto"))
    times, native = np.empty(len(array)), c.TimeAxis(*axis)
    cells = c.words(cell and cell.strip() for cell in labels(array))
    Context().call(
        lib.krigo_read_times, c.encoded(name), len(times), cells, native, c.pointer(times)
    )
    return times, TimeAxis(native.kind, native.order)


def as_dates(days: Floats) -> Any:
    return _EPOCH + np.rint(days * c.SECONDS_A_DAY * 1e6).astype("timedelta64[us]")


def read_duration(length: Any, axis: TimeAxis | None) -> Any:
    """A length of time on the axis. For dates that is days, or a timedelta, or text such as 6h."""
    if axis is None or not axis.in_days:
        return length
    if isinstance(length, str):
        seconds = lib.krigo_parse_duration(c.encoded(length), True)
        return length if np.isnan(seconds) else seconds / c.SECONDS_A_DAY
    if hasattr(length, "total_seconds") or isinstance(length, np.timedelta64):
        return np.timedelta64(length) / np.timedelta64(1, "D")
    return length
