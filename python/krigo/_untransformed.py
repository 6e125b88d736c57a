"""The default model without the transform that its fit chose.

A noise that is given for targets, a term of a sum, and an sd before there are readings have the
data's units only under no transform. The command line knows of such a job before it fits; an
estimator learns of it after.
"""

import copy
from collections.abc import Iterable

from ._audit import Audit, Finding, Statement, warn
from ._context import Context, ProcessLock, Settings, announce
from ._model import Model
from ._posterior import Engine, Posterior, complete, plugged_in
from ._readings import Readings

_SAID = Statement(
    "transform_set_aside",
    "pass",
    "The fit chose a transform, under which this result would not be in the data's units. So it "
    "comes from a second fit, with transform='none'.",
)
_OF_THIS_FIT = ": This result is from a second fit, without the transform that the first chose. "


def set_aside(findings: Iterable[Finding]) -> Audit:
    """The audit of those findings, which says that the second fit was taken."""
    note = Finding("choice", _SAID.status, _SAID.message, _SAID.code, (_SAID,))
    return Context(earlier=(*findings, note)).audit()


class Untransformed:
    """Fits on first use. `screened` is what was found in the readings before any fit.

    It is always fitted to the first readings. Those of updates are added on the next use.
    """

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
        self._latest = readings

    def updated(self, readings: Readings) -> "Untransformed":
        """A copy for readings that start with its own. It costs nothing."""
        later = copy.copy(self)
        later._latest, later._lock = readings, ProcessLock()
        return later

    def posterior(self) -> Posterior:
        with self._lock.own():
            if self._posterior is None or self._posterior.readings is not self._latest:
                self._posterior = self._condition(self._posterior)
            return self._posterior

    def _condition(self, earlier: Posterior | None) -> Posterior:
        context = Context(self._settings)
        if earlier:
            model = earlier.model
        else:
            model = complete(context, self._stated, self._readings, self._engine)
            model = plugged_in(model) if self._plug_in else model
        posterior = Posterior(context, model, self._latest, self._engine, self._settings, earlier)
        announce(posterior.audit, lambda said: warn(said.replace(": ", _OF_THIS_FIT, 1)))
        posterior.audit = set_aside((*self._screened, *posterior.audit))
        return posterior
