"""The empirical variogram, beside the model's."""

from dataclasses import dataclass, field, fields
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from . import _capi as c
from . import _plot
from ._audit import Audit, Floats
from ._capi import lib
from ._cells import TimeAxis, read_duration
from ._context import Context, Owned, positive, whole
from ._model import Model
from ._readings import Readings


@dataclass(frozen=True, eq=False)
class Variogram:
    """One entry in each array for a class of distance, direction and time lag that has pairs.

    `semivariance` is that of the residuals from the trend, on the model's scale, which `scale`
    names unless it is that of the readings. `model` is the model's, `expected` allows for the
    fitted trend, and `lower` to `upper` is its central 95%. A point beyond `least` or `most` draws
    a warning. `azimuth` is NaN for any direction. With several variables, `first` and `second` name
    the pair, and there is no band.
    """

    first: Any
    second: Any
    time_lag: Floats | None
    azimuth: Floats | None
    distance: Floats
    pairs: Any
    semivariance: Floats
    model: Floats
    expected: Floats
    lower: Floats
    upper: Floats
    least: Floats
    most: Floats
    scale: str | None
    audit: Audit = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The arrays that apply, by name, as `pandas.DataFrame` takes them."""
        every = {own.name: getattr(self, own.name) for own in fields(self)}
        return {name: value for name, value in every.items() if isinstance(value, np.ndarray)}

    def plot(self) -> Any:
        """A Matplotlib figure of the points, the model and its band."""
        return _plot.variogram(self)


def options(
    axis: TimeAxis | None, lags: Any, cutoff: Any, directions: Any, time_lags: Any, time_step: Any
) -> Any:
    """A krigo_variogram_options, without groups."""
    return c.VariogramOptions(
        lags=whole("lags", lags),
        cutoff=positive("cutoff", cutoff),
        directions=whole("directions", directions),
        time_lags=whole("time_lags", time_lags),
        time_step=positive("time_step", read_duration(time_step, axis)),
    )


def estimate(context: Context, model: Model, readings: Readings, asked: Any) -> Variogram:
    variables = model.variables
    given = model._native, readings.native()
    asked.band = not variables
    rows: list[dict[str, Any]] = []
    timed = False
    for pair in combinations_with_replacement(range(len(variables or "_")), 2):
        made = Owned(lib.krigo_variogram_free)
        if variables:
            context.call(lib.krigo_cross_variogram_new, *given, *pair, asked, made.slot)
        else:
            context.call(lib.krigo_variogram_new, *given, asked, made.slot)
        if made.slot[0]:
            found = c.Variogram.from_address(made.slot[0])
            timed = found.time_step > 0
            names = [variables[v] if variables else None for v in pair]
            rows += [
                {name: getattr(lag, name) for name, _ in c.Lag._fields_}
                | dict(zip(("first", "second"), names, strict=True))
                for lag in found.lags[: found.count]
            ]
    applies = {"first": variables, "second": variables, "time_lag": timed}
    applies["azimuth"] = asked.directions
    columns: dict[str, Any] = {
        name: np.array([row[name] for row in rows]) if applies.get(name, True) else None
        for name in ("first", "second", *(name for name, _ in c.Lag._fields_))
    }
    scale = "each variable's scale" if variables else lib.krigo_scale_of(model._spec)
    scale = c.decoded(scale) if isinstance(scale, bytes) else scale
    return Variogram(**columns, scale=scale, audit=context.audit())
