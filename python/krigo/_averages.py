"""Tables of zones, and of grade and tonnage."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import _capi as c
from ._arrays import floats
from ._audit import InvalidInputError
from ._capi import lib
from ._context import Context
from ._fit import Fit
from ._prediction import Request
from ._table import Table

_SHARES = "share_above", "share_lower", "share_upper"
_ENDS = "", "_lower", "_upper"


def _at_times(fit: Fit, zones: Any, times: Any) -> Any:
    """The zones again for each time."""
    import pandas as pd

    if not fit.layout.time:
        raise InvalidInputError("times needs a model with a time. Fit with time=, or drop times.")
    moments = pd.Index(times if np.ndim(times) else [times])
    repeated = zones.iloc[np.tile(np.arange(len(zones)), len(moments))]
    name = fit.layout.names[fit.layout.coordinates[-1]]
    return repeated.assign(**{name: moments.repeat(len(zones))})


def zone_table(fit: Fit, zones: Any, request: Request, times: Any, rasters: Any) -> Any:
    if Table("zones", zones).shapes is None:
        raise InvalidInputError("zones must be a GeoDataFrame of polygons.")
    zones = zones if hasattr(zones, "columns") else zones.to_frame("geometry")
    zones = zones if times is None else _at_times(fit, zones, times)
    sites = fit.zones(Table("zones", zones), rasters)
    shares = _SHARES * (request.above is not None)
    found, _, audit = fit.posterior.predict(
        sites, replace(request, columns=("mean", "sd", "lower", "upper", *shares))
    )
    area = sites.regions.areas
    columns = {"area": area} | {name: found.pop(name) for name in ("mean", "sd", "lower", "upper")}
    for end, name in zip(_ENDS, ("mean", "lower", "upper"), strict=True):
        columns[f"total{end}"] = area * columns[name]
    if shares:
        columns["above"] = found.pop("above")
        for end, name in zip(_ENDS, shares, strict=True):
            columns[f"area_above{end}"] = area * found.pop(name)
    result = zones.assign(**columns, **found)
    result.attrs["audit"] = repr(fit.posterior.whole_audit(fit.announce(audit)))
    return result


def cutoff_table(
    fit: Fit, X: Any, cutoffs: Any, request: Request, density: Any, rasters: Any
) -> Any:
    import pandas as pd

    posterior, grades = fit.posterior, floats("cutoffs", cutoffs).ravel()
    if not grades.size or not np.isfinite(grades).all():
        raise InvalidInputError(f"cutoffs takes grades, as in [0.2, 0.4], not {cutoffs!r}.")
    sites = fit.targets(X, rasters=rasters)
    times = sites.coordinates[:, -1] if fit.layout.time else np.zeros(1)
    if posterior.model.variables or not len(sites) or times.min() != times.max():
        raise InvalidInputError("grade_tonnage is for some targets of one variable at one time.")
    sizes = Table("X", X).per_row("density", density).copy()
    if not (np.isfinite(sizes) & (sizes > 0)).all():
        raise InvalidInputError("density takes finite numbers above 0.")
    context = Context(posterior.settings)
    if sites.regions:
        sizes *= sites.regions.areas
    elif request.block:
        boxes, sides = np.empty(len(sites)), c.pointer(np.array(request.block))
        arguments = posterior.model._native, sites.native(), sides, c.pointer(boxes)
        context.call(lib.krigo_block_sizes, *arguments)
        sizes *= boxes
    count = lib.krigo_cutoff_draws(len(sites.rest()), bool(sites.regions or request.block))
    draws = posterior.simulate(context, sites, request, count)
    known = ~np.isnan(draws[:, 0])
    sizes, draws = sizes[known], draws[known]
    rows = c.array_of(c.Cutoff, [c.Cutoff(grade) for grade in grades])
    given = len(sizes), c.pointer(sizes), count, c.pointer(draws)
    context.call(lib.krigo_grade_tonnage, *given, len(rows), rows)
    columns = {"cutoff": grades, "share": [min(row.size.mean / sizes.sum(), 1) for row in rows]}
    for name, part in ("tonnage", "size"), ("grade", "grade"), ("content", "content"):
        for end, figure in zip(_ENDS, ("mean", "lower", "upper"), strict=True):
            columns[name + end] = [getattr(getattr(row, part), figure) for row in rows]
    result = pd.DataFrame(columns)
    result.attrs["audit"] = repr(posterior.whole_audit(fit.announce(context.audit())))
    return result
