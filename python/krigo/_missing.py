"""Codes for no value: those that `missing=` declares, and those that it should have."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from ._arrays import as_array, floats, is_missing
from ._audit import Floats, InvalidInputError
from ._capi import lib
from ._context import Context

Mask = NDArray[np.bool_]


def _as_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan


@dataclass(frozen=True)
class Missing:
    """`complete` says that no other number is to be suspected."""

    numbers: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    complete: bool = False
    takes_nan: bool = False

    @classmethod
    def of(cls, missing: Any) -> "Missing":
        codes = [] if missing is None else list(missing) if np.ndim(missing) else [missing]
        if not all(isinstance(code, str | Real) and not isinstance(code, bool) for code in codes):
            raise InvalidInputError(
                f"missing takes codes such as [-9999, 'MM'], or 'none', not {missing!r}."
            )
        numbers = [_as_number(code) for code in codes]
        words = [str(code).lower() for code, x in zip(codes, numbers, strict=True) if np.isnan(x)]
        return cls(
            tuple(x for x in numbers if np.isfinite(x)),
            tuple(word for word in words if word not in ("none", "nan")),
            "none" in words,
            "nan" in words,
        )

    def blank(self, name: str, column: Any) -> tuple[Any, Mask]:
        """The column with NaN for each code, and where those were."""
        array = as_array(name, column)
        if not (self.numbers or self.words or self.takes_nan) or array.dtype.kind not in "iufOUT":
            return column, np.zeros(array.shape, bool)
        if array.dtype.kind in "iuf":
            numbers, coded = array.astype(float, order="C"), np.zeros(array.shape, bool)
        else:
            array = array.astype(object)
            numbers = np.array(np.vectorize(_as_number, [float])(array), order="C")
            coded = np.vectorize(lambda cell: str(cell).strip().lower() in self.words, [bool])(
                array
            )
        known, codes = ~np.isnan(numbers), np.array(self.numbers, float)
        lib.krigo_blank_codes(len(codes), c.pointer(codes), numbers.size, c.pointer(numbers))
        coded = coded | (known & np.isnan(numbers))
        if self.takes_nan:
            coded |= np.vectorize(is_missing, [bool])(array) if array.dtype == object else ~known
        return np.where(coded, np.nan, array), coded

    def leaves_text(self, column: Any) -> bool:
        """Whether it holds text other than codes, and the numbers that those made text of."""
        cells, coded = self.blank("A covariate", column)
        return any(
            isinstance(cell, str) and (not coded.any() or np.isnan(_as_number(cell)))
            for cell in np.asarray(cells)
        )

    def screen(self, name: str, values: Floats, sound: Floats | None = None) -> None:
        """Refuses `values` if some look like codes. A matrix is a pilot's record, whose stuck
        sensors are left to the search for faults."""
        if self.complete:
            return
        values, found = floats(name, values), c.Codes()
        known = (0, None) if sound is None else (sound.size, c.pointer(sound))
        try:
            Context().call(lib.krigo_screen_codes, values.size, c.pointer(values), *known, found)
        except InvalidInputError as error:
            if found.stuck and values.ndim == 2:
                return
            row = np.unravel_index(found.first, values.shape)[0] + 1
            stated = [*self.numbers, *self.words, *["nan"] * self.takes_nan]
            codes = [float(f"{code:.10g}") for code in found.codes[: found.count]]
            raise InvalidInputError(
                f"{name}, row {row}: {error} Give missing={stated + codes}, or if the numbers are "
                f"true, missing={[*stated, 'none'] if stated else 'none'!r}."
            ) from None
