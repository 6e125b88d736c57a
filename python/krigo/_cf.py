"""What the attributes of an xarray grid say, by the CF conventions and those of raster readers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._audit import Floats, InvalidInputError


def _numbers(name: Any, attributes: dict[Any, Any], key: str, count: int | None = None) -> Any:
    """An attribute as a vector, in its own type, which tells whether it is in packed units."""
    given = np.ravel(attributes.get(key, ()))
    try:
        numbers = given if given.dtype.kind in "iuf" else given.astype(float)
    except ValueError:
        numbers = None
    if numbers is None or (count and len(numbers) not in (0, count)):
        raise InvalidInputError(
            f"The attribute {key} of {name} is {attributes[key]!r}, but must be "
            f"{'two numbers' if count == 2 else 'a number'}. Correct it, or delete it."
        )
    if str(attributes.get("_Unsigned")).lower() == "true" and numbers.dtype.kind == "i":
        return numbers.astype(f"u{np.dtype(attributes['dtype']).itemsize}")
    return numbers


@dataclass(frozen=True)
class Validity:
    """Which values are data. The codes and limits speak of the numbers in the file, which xarray
    may since have unpacked as stored·scale + offset."""

    codes: Any
    lower: Any  # one number or none
    upper: Any
    stored: Any  # the type in the file
    scale: float
    offset: float

    def _outside(self, values: Floats, packed: Floats, limit: Any, beyond: Any) -> Any:
        if not len(limit):
            return False
        if self.stored.kind == "f":
            # Limits in a short integer type, on fractions, have outlived the scale they belong to.
            if limit.dtype.kind in "iu" and limit.itemsize <= 2 and (packed % 1 > 0).any():
                return False
            return beyond(packed.astype(self.stored), limit[0].astype(self.stored))
        if limit.dtype.kind == "f":  # on packed integers, so in unpacked units
            return beyond(values, limit[0]) & ~np.isclose(values, limit[0], rtol=1e-6, atol=0)
        return beyond(packed, limit[0])

    def masked(self, values: Any) -> Floats:
        values = np.asarray(values, float)
        with np.errstate(all="ignore"):
            packed = (values - self.offset) / self.scale
            if self.stored.kind != "f" and (self.scale, self.offset) != (1, 0):
                packed = np.rint(packed)
            # A code is often written with more or fewer digits than a float32 holds.
            absent = np.isin(packed, [*self.codes, *self.codes.astype(np.float32)])
            absent |= self._outside(values, packed, self.lower, np.less)
            absent |= self._outside(values, packed, self.upper, np.greater)
        return np.where(absent, np.nan, values)


def decoded(name: Any, variable: Any, limited: bool) -> Any:
    """The variable unpacked, and NaN where it has a code for no data or, if `limited`, lies outside
    its valid range. It stays lazy if it was."""
    import xarray as xr

    if variable.dtype.kind == "b":  # a comparison may keep the attributes of what it compared
        return variable
    alone = xr.Dataset({"_": (variable.dims, variable.data, variable.attrs)})
    plain = xr.decode_cf(alone, decode_times=False, decode_coords=False, decode_timedelta=False)
    result = plain.variables["_"]
    if result.dtype.kind not in "iuf":
        return result
    about = {"dtype": variable.dtype, **variable.encoding, **variable.attrs}
    codes = np.concatenate([_numbers(name, about, key) for key in ("nodata", "nodatavals")])
    lower = upper = np.empty(0)
    if limited and "valid_range" in about:
        lower, upper = np.split(_numbers(name, about, "valid_range", 2), 2)
    elif limited:
        lower, upper = (_numbers(name, about, key, 1) for key in ("valid_min", "valid_max"))
    if not len(codes) + len(lower) + len(upper):
        return result
    scale, offset = about.get("scale_factor", 1), about.get("add_offset", 0)
    validity = Validity(
        codes, lower, upper, np.dtype(about["dtype"]), *np.hstack([scale, offset]).tolist()
    )
    return xr.apply_ufunc(validity.masked, result, dask="parallelized", output_dtypes=[float])


def reference_system(grid: Any, preferred: Iterable[Any]) -> tuple[dict[Any, Any], dict[str, Any]]:
    """The grid's variables that state its reference system, and the attributes that tie a result to
    it. What the `preferred` variables name comes first."""
    variables = [*preferred, *grid.variables.values()]
    stated = [{**variable.encoding, **variable.attrs} for variable in variables] + [grid.attrs]
    marks = {"grid_mapping_name", "crs_wkt", "spatial_ref"}
    mappings = [str(about["grid_mapping"]) for about in stated if "grid_mapping" in about]
    mappings += ["spatial_ref", "crs"]
    mappings += [str(name) for name, held in grid.variables.items() if marks & set(held.attrs)]
    tie = next(({"crs": about["crs"]} for about in stated if "crs" in about), {})
    for mapping in mappings:
        # The long form is "osgb: x y wgs84: lat lon".
        names = [word[:-1] for word in mapping.split() if word.endswith(":")] or [mapping]
        if all(name in grid.variables for name in names):
            # Only their attributes matter, but joining files along time gives them that axis.
            held = {name: grid.variables[name] for name in names}
            scalars = {name: v.to_base_variable()[(0,) * v.ndim] for name, v in held.items()}
            return scalars, tie | {"grid_mapping": mapping}
    return {}, tie
