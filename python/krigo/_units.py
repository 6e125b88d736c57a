"""The unit of the coordinates, where a GeoDataFrame or a grid states its reference system."""

from typing import Any, NamedTuple

import numpy as np

from . import _capi as c
from ._audit import Floats


class Unit(NamedTuple):
    name: str
    metres: float


DEGREE = Unit("degree", c.METRES_A_DEGREE)

# As CF and UDUNITS spell those that projections use.
_SPELLINGS = {
    Unit("metre", 1): "m metre metres meter meters",
    Unit("kilometre", 1000): "km kilometre kilometres kilometer kilometers",
    Unit("foot", 0.3048): "ft foot feet international_foot international_feet",
    Unit("US survey foot", 1200 / 3937): "us_survey_foot us_survey_feet",
    DEGREE: "degree degrees degree_east degrees_east degree_e degrees_e",
}


def of_system(crs: Any) -> Unit | None:
    if crs is None:
        return None
    if crs.is_projected:
        return Unit(crs.axis_info[0].unit_name, crs.axis_info[0].unit_conversion_factor)
    return DEGREE if crs.is_geographic else None


def system_of(source: Any, points: Floats) -> Any:
    """A system is that of the geometry, which `to_crs` moves and the columns may not follow."""
    crs = getattr(source, "crs", None)
    if not hasattr(crs, "axis_info") or points.shape[1] < 2 or len(points) != len(source):
        return None
    bounds = np.asarray(source.geometry.bounds, float)
    slack = 1e-4 * np.abs(points[:, :2])
    outside = (points[:, :2] < bounds[:, :2] - slack) | (points[:, :2] > bounds[:, 2:] + slack)
    return None if outside.any() else crs


def of_frame(source: Any, points: Floats) -> Unit | None:
    return of_system(system_of(source, points))


def of_grid(axis: Any, system: dict[Any, Any], tie: dict[str, Any]) -> Unit | None:
    """By the `units` of the first coordinate, or else by the system, which takes pyproj."""
    word = str(axis.attrs.get("units")).lower().replace(" ", "_")
    for unit, spellings in _SPELLINGS.items():
        if word in spellings.split():
            return unit
    texts = [held.attrs.get(key) for held in system.values() for key in ("crs_wkt", "spatial_ref")]
    if text := next(filter(None, [*texts, tie.get("crs")]), None):
        try:
            import pyproj

            return of_system(pyproj.CRS.from_user_input(text))
        except (ImportError, RuntimeError):  # of which pyproj's errors are a kind
            pass
    return None
