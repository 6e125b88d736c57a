"""A model without readings: what the command line keeps in a model file."""

import codecs
import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _capi as c
from ._audit import Floats, InvalidInputError, warn
from ._capi import lib
from ._context import Context, Owned, choice, flag, number, whole
from ._layout import settle_coordinates, site_columns, timed_points, with_places
from ._named import Named, Parameter
from ._table import Sites, Table, listed
from ._units import Unit

FilePath = str | os.PathLike[str]


def _transform(transform: str | None, log: bool) -> int:
    if flag("log", log):
        if transform is not None:
            raise InvalidInputError("log=True and transform= both state the transform. Keep one.")
        transform = "log"
    if transform is None:
        return c.TRANSFORMS.index("choose")
    return choice("transform", transform, c.TRANSFORMS[:-1])


def describe(
    kernel: str | None,
    noise_sd: float | None,
    mean: float | str,
    geometry: str,
    transform: str | None = None,
    log: bool = False,
    family: str | None = None,
) -> Any:
    """A krigo_model_spec, as yet without its columns."""
    if kernel is not None and not isinstance(kernel, str):
        raise InvalidInputError(
            f"kernel takes an expression such as 'matern32(length=300)', not {kernel!r}."
        )
    spec = c.ModelSpec(
        kernel=c.encoded(kernel),
        geometry=choice("geometry", geometry, c.GEOMETRIES),
        transform=_transform(transform, log),
        family=c.FAMILIES.index("choose"),
    )
    if family is not None:
        Context().call(lib.krigo_read_family, c.encoded(str(family)), spec)
    if noise_sd is not None:
        spec.noise, spec.noise_sd = c.NOISES.index("sd"), number("noise_sd", noise_sd)
    if isinstance(mean, str):
        spec.mean = choice("Apart from a number, mean", mean, c.MEANS[:2])
    else:
        spec.mean, spec.known_mean = c.MEANS.index("known"), number("mean", mean)
    return spec


class Model:
    """A kernel, noise, a trend and a transform. It never changes, and pickles as its model file.

    State one here, read one with `load`, or take the `model_` of a fitted `Kriging`.
    """

    def __init__(
        self,
        kernel: str,
        noise_sd: float | None = None,
        mean: float | str = "constant",
        *,
        dimensions: int = 2,
        geometry: str = "plane",
        transform: str | None = None,
        log: bool = False,
    ) -> None:
        spec = describe(kernel, noise_sd, mean, geometry, transform, log)
        spec.dimensions = whole("dimensions", dimensions)
        self._native = Owned(lib.krigo_model_free)
        Context().call(lib.krigo_model_new, spec, self._native.slot)

    @classmethod
    def _empty(cls) -> "Model":
        """A model for the library to fill, through `_native.slot`."""
        model = cls.__new__(cls)
        model._native = Owned(lib.krigo_model_free)
        return model

    @classmethod
    def _of(cls, context: Context, spec: Any) -> "Model":
        model = cls._empty()
        context.call(lib.krigo_model_new, spec, model._native.slot)
        return model

    @classmethod
    def from_json(cls, json: str | bytes) -> "Model":
        """From the text of a model file."""
        data = json.encode() if isinstance(json, str) else json
        model = cls._empty()
        Context().call(lib.krigo_model_from_json, data, len(data), model._native.slot)
        return model

    def to_json(self) -> str:
        """The text of its model file."""
        json = Owned(lib.krigo_free)
        Context().call(lib.krigo_model_to_json, self._native, json.slot)
        return ctypes.string_at(json.slot[0]).decode()

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        """Reads a file from `save`, `krigo fit` or `krigo learn`."""
        return cls.from_json(Path(path).read_bytes().removeprefix(codecs.BOM_UTF8))

    def save(self, path: FilePath) -> None:
        """Writes the file that the command line takes as --model. It holds no readings."""
        Path(path).write_text(self.to_json(), "utf-8")

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.to_json(),)

    def __repr__(self) -> str:
        transform = f", transform={self.transform!r}" * (self.transform != "none")
        return f"Model({self.kernel!r}, noise_sd={self.noise_sd!r}{transform})"

    @property
    def _spec(self) -> Any:
        return lib.krigo_model_describe(self._native).contents

    @property
    def kernel(self) -> str | None:
        """The expression, with every fitted parameter; for a learned model, a description."""
        return c.decoded(self._spec.kernel) if self._spec.kernel else None

    def _for_each(self, read: Callable[[Any], Any]) -> Any:
        """What is read from its spec, or a list of that from each of several variables'."""
        each = [
            read(lib.krigo_model_describe(lib.krigo_model_variable(self._native, v)).contents)
            for v in range(self._spec.variable_count)
        ]
        return each or read(self._spec)

    def _column(self, part: str) -> str | None:
        """The name that it has for the column of the "value", "noise", "exposure", …"""
        name = getattr(self._spec, f"{part}_name")
        return c.decoded(name) if name else None

    @property
    def variables(self) -> list[str] | None:
        """Their names, if it is of several."""
        spec = self._spec
        return [c.decoded(spec.variable_names[v]) for v in range(spec.variable_count)] or None

    @property
    def noise_sd(self) -> Any:
        """None if it is still to be fitted, or comes with the readings. Several variables have a
        list."""
        return self._for_each(lambda spec: spec.noise_sd if c.NOISES[spec.noise] == "sd" else None)

    @property
    def transform(self) -> Any:
        """The scale of the kernel, the noise and the trend: "none", "log", "sqrt" or "boxcox".
        Several variables have a list."""
        return self._for_each(lambda spec: c.TRANSFORMS[spec.transform].replace("choose", "none"))

    @property
    def family(self) -> str:
        """That of a reading: "gaussian", "student", "poisson", "negbin" or "binomial"."""
        return c.FAMILIES[int(self._spec.family)].replace("choose", "gaussian")

    @property
    def members(self) -> int:
        """How many models its results average, for the uncertainty of the fit."""
        return int(lib.krigo_model_members(self._native))

    @property
    def spread_varies(self) -> bool:
        """Whether its fit let the size of the errors vary from place to place."""
        return bool(lib.krigo_model_spread_varies(self._native))

    @property
    def parameters(self) -> Named[Parameter]:
        """Each `Parameter` by name, in a list that `pandas.DataFrame` takes."""
        count = ctypes.c_size_t()
        rows = lib.krigo_model_parameters(self._native, count)[: count.value]
        return Named(
            Parameter(c.decoded(row.name), row.value, row.lower, row.upper) for row in rows
        )

    @property
    def terms(self) -> list[str]:
        """The names of the parts whose sum is the field: "trend", and the kernel's summands."""
        terms = (c.Term * c.MAX_TERMS)()
        return [
            c.decoded(term.name) for term in terms[: lib.krigo_model_terms(self._native, terms)]
        ]

    @property
    def unit(self) -> str | None:
        """That of the first two coordinates on the plane, if it is known."""
        return c.decoded(self._spec.unit_name) if self._spec.unit_name else None

    @property
    def geometry(self) -> str:
        """Either "plane" or "sphere"."""
        return c.GEOMETRIES[int(self._spec.geometry)]

    @property
    def coords(self) -> list[str] | None:
        """The coordinates' column names, if it was made from a table."""
        names = self._spec.coordinate_names
        return [c.decoded(name) for name in names[: self._spec.dimensions]] if names else None

    @property
    def covariates(self) -> list[str]:
        """The columns of its trend."""
        spec = self._spec
        return [c.decoded(spec.covariate_names[index]) for index in range(spec.covariate_count)]

    def _without_transform(self) -> "Model":
        """Of one that is still to be fitted."""
        spec = c.ModelSpec.from_buffer_copy(self._spec)
        spec.transform = c.TRANSFORMS.index("none")
        return Model._of(Context(), spec)

    def _refuse_restating(self, keyword: str, part: str) -> None:
        if not lib.krigo_may_restate(self._native, c.PARTS.index(part)):
            raise InvalidInputError(
                f"model already settles what {keyword} states. Keep one of the two."
            )

    def _on(self, geometry: str | None) -> "Model":
        """The same model on the stated geometry, if that is another."""
        if geometry in (None, self.geometry):
            return self
        self._refuse_restating("geometry", "geometry")
        return self._for_columns(geometry)

    def _for_columns(
        self,
        geometry: str | None,
        unit: Unit | None = None,
        names: Sequence[str] | None = None,
        spec: Any = None,
    ) -> "Model":
        """A copy for coordinates of which that is known, and with the other columns' names in
        `spec`. Another unit than its own is refused."""
        columns = spec or c.ModelSpec.from_buffer_copy(self._spec)
        columns.geometry = choice("geometry", geometry, c.GEOMETRIES)
        if names:
            columns.dimensions, columns.coordinate_names = len(names), c.words(names)
        if unit:
            columns.unit_name, columns.unit_metres = c.encoded(unit.name), unit.metres
        model = Model._empty()
        Context().call(lib.krigo_model_for_columns, self._native, columns, model._native.slot)
        return model

    def _require_unit(self, unit: Unit | None) -> None:
        if unit:
            name = c.encoded(unit.name)
            Context().call(lib.krigo_model_require_unit, self._native, name, unit.metres)

    def _locate(self, table: Table, coords: Any, geometry: str | None, crs: Any = None) -> Floats:
        """A GeoDataFrame's points are brought into the system `crs`, if that is known."""
        keys = listed(coords) or (self.coords if table.names or table.shapes is not None else None)
        time: Any = None
        if self._spec.time:
            keys = keys or list(range(self._spec.dimensions))
            if len(keys) < self._spec.dimensions:
                keys = [*keys, self.coords[-1] if self.coords and table.names else -1]
            *keys, time = keys
        places: list[int] = []
        if time is None or keys:
            table, keys = with_places(table, keys, crs, self.geometry == "sphere")
            columns = site_columns(table, keys, self.geometry)
            axes = settle_coordinates(table, columns, bool(keys), geometry, self._native)
            self._require_unit(axes.unit)
            places = axes.columns
        if time is None:
            return table.coordinates(places)
        return timed_points(table, places, time, self._spec.time)

    def covariance(
        self,
        X: Any,
        Y: Any = None,
        *,
        coords: Sequence[str | int] | None = None,
        geometry: str | None = None,
    ) -> Floats:
        """The field's covariance, without noise, between the sites `X` and `Y` (by default `X`).

        It is the best model's, on the scale of its `transform`.
        """
        if lib.krigo_model_chose_transform(self._native):
            warn(
                "target: The fit chose a transform, so this covariance is not in the data's units. "
                "For those, fit with transform='none'; to keep it, state transform='boxcox'."
            )
        model = self._on(geometry)
        rows, crs = Sites(model._locate(Table("X", X), coords, geometry)), getattr(X, "crs", None)
        columns = rows if Y is None else Sites(model._locate(Table("Y", Y), coords, geometry, crs))
        out = np.empty((len(rows), len(columns)))
        Context().call(
            lib.krigo_covariance, model._native, rows.native(), columns.native(), c.pointer(out)
        )
        return out


def _unpickle(json: str) -> Model:
    # cloudpickle would try to copy a class method's code, and the library with it.
    return Model.from_json(json)


def as_model(source: Any) -> Model:
    """A model, or that of a fitted `Kriging`, of the result of `learn`, or in a file."""
    if isinstance(source, str | os.PathLike):
        return Model.load(source)
    for model in (source, getattr(source, "model_", None), getattr(source, "model", None)):
        if isinstance(model, Model):
            return model
    raise InvalidInputError(
        f"model takes a Model, a fitted Kriging, the result of learn or a path, not {source!r}."
    )
