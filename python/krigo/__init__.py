"""Kriging that audits every answer, and says where the next sensors should go.

Each call gives the right answer with a bound on its error, or raises an `Error` that names the
cause and the cure. Start with `Kriging`.
"""

from typing import TYPE_CHECKING

from ._audit import (
    Audit,
    AuditWarning,
    Error,
    FailedError,
    Finding,
    InvalidInputError,
    InvalidModelError,
    Statement,
    UnreliableError,
)
from ._capi import lib as _lib
from ._geo import cells
from ._learn import HeldOut, Learned, learn
from ._matrices import Checked, Conditioned, check, condition
from ._model import Model
from ._named import Coefficient, Parameter
from ._place import Design, place
from ._prediction import Prediction
from ._validate import Scores, Validation
from ._variogram import Variogram
from ._verdict import Verdict, audit

if TYPE_CHECKING:
    from ._kriging import Kriging, variogram
else:

    def __getattr__(name: str) -> object:
        # Kriging imports scikit-learn, which takes a second that a Dask worker can do without.
        if name in ("Kriging", "variogram"):
            from . import _kriging

            return getattr(_kriging, name)
        raise AttributeError(f"module 'krigo' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__version__: str = _lib.krigo_version().decode()
__all__ = [
    "Audit",
    "AuditWarning",
    "Checked",
    "Coefficient",
    "Conditioned",
    "Design",
    "Error",
    "FailedError",
    "Finding",
    "HeldOut",
    "InvalidInputError",
    "InvalidModelError",
    "Kriging",
    "Learned",
    "Model",
    "Parameter",
    "Prediction",
    "Scores",
    "Statement",
    "UnreliableError",
    "Validation",
    "Variogram",
    "Verdict",
    "audit",
    "build_info",
    "cells",
    "check",
    "condition",
    "learn",
    "place",
    "variogram",
]


def build_info() -> dict[str, str]:
    """The version, and the BLAS kernels and vector instructions in use."""
    return {
        "version": __version__,
        "blas": _lib.krigo_blas_name().decode(),
        "simd": _lib.krigo_simd_name().decode(),
    }
