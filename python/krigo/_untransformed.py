"""The default model without the transform that its fit chose.

A noise that is given for targets, and an sd before there are readings, have the data's units
only under no transform. The command line knows of such a job before it fits; an estimator learns of
it after.
"""

from collections.abc import Iterable

from ._audit import Audit, Finding, Statement
from ._context import Context, ProcessLock, Settings, announce
from ._model import Model
from ._posterior import Engine, Posterior, Readings, fit, plugged_in

_SAID = Statement(
    "transform_set_aside",
    "pass",
    "The fit chose a transform, under which this result would not be in the data's units. So it "
    "comes from a second fit, with transform='none'.",
)


def set_aside(findings: Iterable[Finding]) -> Audit:
    """The audit of those findings, which says that the second fit was taken."""
    note = Finding("choice", _SAID.status, _SAID.message, _SAID.code, (_SAID,))
    return Context(earlier=(*findings, note)).audit()


class Untransformed:
    """Fits on first use. `screened` is what was found in the readings before any fit."""

    def __init__(
        self,
        stated: Model,
        readings: Readings,
        engine: Engine,
        settings: Settings,
        plug_in: bool,
        screened: Audit,
    ) -> None:
        self._stated, self._readings, self._engine = stated._without_transform(), readings, engine
        self._settings, self._plug_in, self._screened = settings, plug_in, screened
        self._lock = ProcessLock()
        self._posterior: Posterior | None = None

    def posterior(self) -> Posterior:
        with self._lock.own():
            self._posterior = self._posterior or self._fit()
            return self._posterior

    def _fit(self) -> Posterior:
        context = Context(self._settings)
        model = fit(context, self._stated, self._readings, self._engine)
        model = plugged_in(model) if self._plug_in else model
        posterior = Posterior(context, model, self._readings, self._engine, self._settings)
        posterior.audit = set_aside((*self._screened, *announce(posterior.audit)))
        return posterior
