"""Threads, processes and signals."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import krigo
import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
def test_threads_share_a_fitted_model(field):
    X, y, targets = field
    model = krigo.Kriging("matern32").fit(X, y)
    batches = [np.tile(targets, (40, 1)) + shift for shift in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(model.predict, batches)), list(map(model.predict, batches))
        )


def test_the_gil_is_released():
    """With no forced switches, this thread can only go on if the call lets go."""
    context, matrix = krigo._context.Context(), krigo._arrays.matrix("matrix", np.eye(200) + 1)
    went_on, seen = [], []

    def work():
        for _ in range(5000):
            if not went_on:
                context.call(krigo._capi.lib.krigo_check_matrix, matrix, None)
        seen.extend(went_on)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        went_on.append(True)
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen == [True]


def test_ctrl_c_cancels_the_library(script):
    code = """
import os, signal, sys, threading
sys.modules["sklearn"] = None
import numpy as np
import krigo

signal.signal(signal.SIGINT, signal.default_int_handler)
lib, X = krigo._capi.lib, np.random.default_rng(0).uniform(size=(2500, 2))
fit = lib.krigo_fit

def interrupted(*arguments):
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    status = fit(*arguments)
    print(krigo._capi.STATUSES[status])
    return status

lib.krigo_fit = interrupted
model = krigo.Kriging(engine="exact")
try:
    model.fit(X, np.sin(9 * X).sum(axis=1) + X[::-1, 0])
except KeyboardInterrupt:
    print("interrupted", hasattr(model, "model_"), krigo.check([[1]]).rank)
"""
    assert script(code).split() == ["cancelled", "interrupted", "False", "1"]


def test_processes_after_a_fit(script):
    """A forked child inherits the factor, and none of the threads that made it."""
    code = """
import multiprocessing, sys
sys.modules["sklearn"] = None
import numpy as np
import krigo

def inherited(X):
    return model.predict(X)

if __name__ == "__main__":
    X = np.random.default_rng(0).uniform(size=(600, 2))
    model = krigo.Kriging("matern32(variance=1, length=0.3)", 0.1, threads=2).fit(X, X[:, 0])
    expected = model.predict(X)
    for method, work in ("fork", inherited), ("fork", model.predict), ("spawn", model.predict):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print((pool.apply_async(work, [X]).get(60) == expected).all())
"""
    assert script(code).split() == ["True"] * 3


def test_a_fork_while_another_thread_factors(script):
    """The other thread spends most of its time in the library, on the children's model."""
    code = """
import os, pickle, signal, sys, threading, time
sys.modules["sklearn"] = None
import numpy as np
import krigo

X = np.random.default_rng(0).uniform(size=(900, 2))
fitted = krigo.Kriging("exponential(variance=1, length=1)", 0.1, threads=2).fit(X, X[:, 0])
saved, expected, done = pickle.dumps(fitted), fitted.predict(X[:5]), threading.Event()
model = pickle.loads(saved)

def factor():
    global model
    while not done.is_set():
        model = pickle.loads(saved)
        model.predict(X[:5])

other = threading.Thread(target=factor)
other.start()
for _ in range(10):
    time.sleep(0.01)
    if os.fork() == 0:
        signal.alarm(10)
        os._exit(int((model.predict(X[:5]) != expected).any()))
    print(os.wait()[1])
done.set()
other.join()
"""
    assert script(code).split() == ["0"] * 10


def test_callers_with_different_threads_get_their_own_answers():
    X = np.random.default_rng(0).uniform(size=(400, 2))
    K = np.exp(-np.linalg.norm(X[:, None] - X, axis=2)) + np.eye(400) / 100
    weights = np.linalg.solve(K[:350, :350], K[:350, 350:]).T

    def worst_error(threads):
        blocks = K[:350, :350], K[350:, :350], K[350:, 350:], X[:350, 0]
        results = (krigo.condition(*blocks, noise_sd=0, threads=threads) for _ in range(25))
        return max(abs(result.weights - weights).max() for result in results)

    with ThreadPoolExecutor(3) as pool:
        assert max(pool.map(worst_error, [8, 2, 1])) < 1e-9


def test_no_room_under_a_cap_on_addresses_is_an_error_that_passes(script):
    code = """
import resource
import krigo

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for room in (50, 200):
    resource.setrlimit(resource.RLIMIT_AS, (used + (room << 20), -1))
    try:
        print(krigo.check([[2, 1], [1, 2]]).rank)
    except krigo.FailedError as error:
        print("ulimit -v" in str(error))
"""
    assert script(code).split() == ["True", "2"]


def test_numpy_is_all_that_it_needs(script):
    code = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "scipy", "pandas", "dask", "xarray"]))
import krigo
model = krigo.Kriging("exponential(variance=1, length=1)", 0)
try:
    model.predict([[0]])
except ValueError as error:
    print(type(error).__name__)
print(model.fit({"t": [0, 2]}, [1, 3]).predict([[1]]).round(9))
"""
    assert script(code).split() == ["NotFittedError", "[2.]"]
