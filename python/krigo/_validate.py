"""Predictions of readings that the model has not seen, and their scores."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from . import _capi as c
from . import _plot
from ._audit import Floats, InvalidInputError
from ._capi import lib
from ._context import Context, choice, number, whole
from ._fit import Fit
from ._missing import Mask
from ._prediction import Prediction, Request, spread
from ._readings import Readings
from ._setup import Rows

_JUDGED = "crps", "interval_score", "covered", "log_score", "error", "normal_score", "rank_span"


@dataclass(frozen=True, eq=False)
class Scores(Mapping[str, float]):
    """Mean scores, as attributes and as a mapping.

    All but `rmse` and `mae` judge the forecast of a reading, and are NaN if its noise is unknown.
    `brier` is for readings of presence, and otherwise None and no key.
    """

    rmse: float
    mae: float
    crps: float
    interval_score: float
    coverage95: float
    log_score: float
    brier: float | None = None

    def __getitem__(self, name: str) -> float:
        return {key: float(x) for key, x in asdict(self).items() if x is not None}[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name, score in asdict(self).items() if score is not None)

    def __len__(self) -> int:
        return len(list(iter(self)))


@dataclass(frozen=True, eq=False)
class Validation(Prediction):
    """The `Prediction` of each reading, with what was `observed` and its `normal_score`: its rank
    in the forecast, as a standard normal quantile. Counts stay counts in `observed`, while their
    predictions are rates.

    `scores` are the `Scores`, or for several variables a dict of them by name.
    """

    observed: Floats
    normal_score: Floats
    scores: Any
    _drawn: dict[str, Any] = field(repr=False)

    def plot(self) -> Any:
        """A Matplotlib figure: the readings against their predictions, and how often each central
        interval held them."""
        return _plot.validation(self)


def _scores(context: Context, fit: Fit, flat: Readings, out: Any, counted: Mask) -> Scores:
    count = len(counted)
    found = lib.krigo_score_predictions(
        context.native, count, out, c.pointer(counted, ctypes.c_bool)
    )
    presence = lib.krigo_is_presence(fit.posterior.model._native, flat.native())
    brier = lib.krigo_score_chances(context.native, count, out) if presence else None
    return Scores(**{name: getattr(found, name) for name, _ in c.Scores._fields_}, brier=brier)


def _scores_by_name(
    context: Context, fit: Fit, flat: Readings, out: Any, counted: Mask
) -> dict[str, Scores]:
    scores = {}
    for variable, name in enumerate(fit.posterior.model.variables or ()):
        if (own := counted & (flat.sites.variables == variable)).any():
            apart = Context()
            scores[name] = _scores(apart, fit, flat, out, own)
            for finding in apart.audit():
                if finding.statements:
                    context.note(finding.code, f"For '{name}': {finding.message}")
    return scores


def _validation(
    context: Context,
    fit: Fit,
    request: Request,
    tested: Readings,
    kept: Mask,
    counted: Mask,
    predict: Callable[[Context, Any, Any], None],
) -> Validation:
    """`predict` fills a krigo_predictions and a krigo_tally for the `tested` readings, which are
    the `kept` rows of a table. Only those that are `counted` are scored."""
    flat, tally, variables = tested.flat(), c.Tally(), fit.posterior.model.variables
    first, *others = request.for_each(variables)
    arrays, out = replace(first, columns=(*first.columns, *_JUDGED)).native(context, flat.sites)
    out.observed, out.observed_other_ends = c.pointer(flat.values), c.pointer(flat.other_ends)
    predict(context, out, tally)
    for variable, own in enumerate(others, 1):
        if own.above != first.above:  # a call has one limit
            apart = Context(fit.posterior.settings)
            chances, again = Request((), own.of, own.above).native(apart, flat.sites)
            predict(apart, again, c.Tally())
            np.copyto(arrays["above"], chances["above"], where=flat.sites.variables == variable)
    scores = (_scores_by_name if variables else _scores)(context, fit, flat, out, counted)

    def by_row(values: Floats) -> Floats:
        if variables:
            cells = np.full(tested.values.shape, np.nan)
            cells[flat.sites.samples, flat.sites.variables] = values
            values = cells
        return spread(values, ~kept)

    arrays = {name: by_row(values) for name, values in arrays.items()}
    exposure = 1 if flat.sites.exposure is None else flat.sites.exposure
    return Validation(
        **request.parts(arrays, tally, variables),
        audit=fit.posterior.whole_audit(fit.announce(context.audit())),
        observed=by_row(flat.values),
        normal_score=arrays["normal_score"],
        scores=scores,
        _drawn={
            "observed": by_row(flat.values / exposure),  # a rate, as the mean is
            "censored": by_row((flat.ends != flat.values) * 1.0) == 1,
            "span": arrays["rank_span"],
        },
    )


def left_out(
    fit: Fit, request: Request, folds: Any, groups: Any, gap: Any, hide: Any
) -> Validation:
    posterior = fit.posterior
    holdout = c.Holdout(
        posterior.readings.labelled(groups, fit.kept, fit.index), whole("folds", folds)
    )
    holdout.gap = 0 if gap is None else number("gap", gap)
    if hide is not None and not posterior.model.variables:
        raise InvalidInputError("hide takes one of several variables, and y had one.")
    if hide is not None:
        holdout.only = 1 + choice("hide", hide, posterior.model.variables or ())
    flat, context = posterior.readings.flat(), Context(posterior.settings)
    given = posterior.model._native, flat.native()
    options = replace(fit.engine, targets=0, averages=0).native()
    counted = np.ones(len(flat.values), bool)
    if lib.krigo_model_noise_was_fitted(posterior.model._native):
        context.call(lib.krigo_counted_readings, *given, c.pointer(counted, ctypes.c_bool))
    if holdout.only:
        counted &= flat.sites.variables == holdout.only - 1

    def predict(context: Context, out: Any, tally: Any) -> None:
        context.call(lib.krigo_validate, *given, options, holdout, out, tally, None)

    return _validation(context, fit, request, posterior.readings, fit.kept, counted, predict)


def on_test_set(fit: Fit, request: Request, X: Any, rows: Rows) -> Validation:
    context = Context(fit.posterior.settings)
    tested, kept = fit.further(context, X, rows)
    flat = tested.flat()
    if not len(flat.values) or not np.isfinite(flat.values).all():
        raise InvalidInputError("y needs at least one value, and none that is infinite.")

    def predict(context: Context, out: Any, tally: Any) -> None:
        fit.posterior.fill(context, [(flat.sites, out)], tally)

    return _validation(
        context, fit, request, tested, kept, np.ones(len(flat.values), bool), predict
    )
