"""What a job reports, and how it checks an answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from measure import Run
from peers import Array


@dataclass
class Row:
    work: str  # the README gives a range over the rows that share this and a peer
    readings: int
    detail: str
    ours: Run
    check: str = ""
    peer: str = ""
    theirs: Run | None = None
    flops: float = 0  # of the textbook method
    headline: bool = True


Job = Callable[[], Iterator[Row]]


class WrongAnswer(Exception):
    pass


def require(condition: object, what: str) -> None:
    if not condition:
        raise WrongAnswer(what)


def rmse(mean: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((mean - truth) ** 2)))


def agreement(ours: Array, theirs: Run) -> str:
    """`ours` has the means and the sds, in a column each."""
    gap = np.abs(ours - np.c_[theirs.answer["mean"], theirs.answer["sd"]]).max()
    require(gap < 1e-6, f"the peer's predictions are {gap:.1e} away")
    return f"within {gap:.0e}"
