"""What is asked of a prediction, and what it gives."""

import ctypes
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from . import _capi as c
from ._arrays import floats, index_of, require_same_order
from ._audit import Audit, Floats, InvalidInputError
from ._context import Context, choice, number
from ._missing import Mask
from ._table import Sites, listed

COLUMNS = ("mean", "sd", "sd_obs", "median", "lower", "upper", "mean_bound", "variance_bound")


def _column(level: float) -> str:
    return f"q{level!r}"


def quantity(of: str | None) -> int:
    """A krigo_quantity."""
    return 0 if of is None else 1 + choice("of", of, c.QUANTITIES[1:])


def levels(quantiles: Any) -> tuple[float, ...]:
    given = floats("quantiles", () if quantiles is None else quantiles)
    if given.ndim > 1 or not ((given > 0) & (given < 1)).all():
        raise InvalidInputError(
            f"quantiles takes levels between 0 and 1, as in [0.05, 0.95], not {quantiles!r}."
        )
    if len(np.unique(given)) < given.size:
        raise InvalidInputError("quantiles has a level twice. Give it once.")
    return tuple(given.ravel().tolist())


def block_sides(block: Any, places: int, dimensions: int) -> tuple[float, ...]:
    """One a coordinate. A block is of one instant, unless it has a length of time too."""
    if block is None:
        return ()
    sides = floats("block", block)
    if sides.ndim > 1 or (sides.ndim == 1 and len(sides) not in (places, dimensions)):
        raise InvalidInputError("block takes one length, or one for each coordinate.")
    sides = sides if sides.ndim else np.full(places or 1, sides)
    return (*sides.tolist(), *[0.0] * (dimensions - len(sides)))


def spread(results: Floats, blank: Mask | None) -> Floats:
    """Gives the targets that were left out a row of NaN each."""
    if blank is None:
        return results
    every = np.full((len(blank), *results.shape[1:]), np.nan)
    every[~blank] = results
    return every


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry a target in each array, in the data's units; the bounds are on the model's scale.

    `sd` is the field's and `sd_obs` a new reading's (NaN where its noise is unknown). The rest
    describe what the estimator's `of` names: `lower` and `upper` enclose it with probability 0.95,
    `above` is the probability that it exceeds the threshold, and `quantiles` has an array a level.

    The exact engine proves `mean_bound` and `variance_bound` on the round-off. An approximate one
    leaves them NaN. For it and for blocks, the `approximation_` figures estimate the rms distance
    of `mean` and `sd` from exact, and the worst error of a mean in its own sds.

    Several `variables` have a column each in every array.
    """

    mean: Floats
    sd: Floats
    sd_obs: Floats
    median: Floats
    lower: Floats
    upper: Floats
    mean_bound: Floats
    variance_bound: Floats
    above: Floats | None
    quantiles: dict[float, Floats]
    approximation_mean: float
    approximation_sd: float
    approximation_worst: float
    variables: list[str] | None
    audit: Audit = field(repr=False)

    def to_dict(self) -> dict[str, Floats]:
        """The arrays by name, as `pandas.DataFrame` takes them. Quantiles are called q0.05, …,
        and several variables give zinc_mean, zinc_sd, …."""
        every = {own.name: getattr(self, own.name) for own in fields(self)}
        every |= {_column(level): values for level, values in self.quantiles.items()}
        arrays = {name: value for name, value in every.items() if isinstance(value, np.ndarray)}
        return by_variable(arrays, self.variables)


def by_variable(arrays: dict[str, Any], variables: list[str] | None) -> dict[str, Any]:
    """The arrays' last axis split up, under the command line's names."""
    return {
        f"{variable}_{name}": array[..., v]
        for v, variable in enumerate(variables or ())
        for name, array in arrays.items()
    } or arrays


@dataclass(frozen=True)
class Request:
    """What to predict."""

    columns: tuple[str, ...]
    of: int = 0
    above: Any = None
    levels: tuple[float, ...] = ()
    block: tuple[float, ...] = ()
    terms: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """Of the arrays that answer it."""
        above = ["above"] * (self.above is not None)
        return tuple(dict.fromkeys([*self.columns, *above, *map(_column, self.levels)]))

    def for_each(self, variables: list[str] | None) -> "list[Request]":
        """One a variable, each with its own threshold."""
        if not variables or not np.ndim(self.above):
            return [self] * len(variables or "_")
        if len(self.above) != len(variables):
            raise InvalidInputError(f"above takes one number, or one for each of {variables}.")
        limits = self.above
        require_same_order("The variables", variables, "above", index_of(limits))
        return [replace(self, above=limit) for limit in limits]

    def for_terms(self, terms: Any) -> "Request":
        names = listed(terms)
        if not names or not all(isinstance(name, str) for name in names):
            raise InvalidInputError(f"terms takes one or more names from terms_, not {terms!r}.")
        return replace(self, terms=tuple(names))

    def averaging(self, context: Context, sites: Sites) -> tuple[Any, Any]:
        """The `block` and the `regions` of a krigo_predictions."""
        if self.block and sites.regions:
            raise InvalidInputError("Zones have their own extent. Drop block.")
        block = c.pointer(np.array(self.block)) if self.block else None
        return block, sites.regions and sites.regions.native(context, sites)

    def native(self, context: Context, sites: Sites) -> tuple[dict[str, Floats], Any]:
        """Those arrays, and the krigo_predictions that fills them."""
        arrays = {name: np.empty(len(sites)) for name in self.names}
        pointers = {name: c.pointer(array) for name, array in arrays.items()}
        quantiles = [pointers.pop(_column(level)) for level in self.levels]
        out = c.Predictions(
            of=self.of,
            quantile_count=len(quantiles),
            levels=c.array_of(ctypes.c_double, self.levels),
            quantiles=c.array_of(c.doubles, quantiles),
            **pointers,
        )
        if self.above is not None:
            out.threshold = number("above", self.above)
        out.block, out.regions = self.averaging(context, sites)
        return arrays, out

    def parts(
        self, arrays: dict[str, Floats], tally: Any, variables: list[str] | None
    ) -> dict[str, Any]:
        """All that makes a `Prediction` but its audit."""
        figures = "approximation_mean", "approximation_sd", "approximation_worst"
        return {
            **{name: arrays[name] for name in COLUMNS},
            **{name: getattr(tally, name) for name in figures},
            "variables": variables,
            "above": arrays.get("above"),
            "quantiles": {level: arrays[_column(level)] for level in self.levels},
        }
