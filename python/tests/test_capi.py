"""The C compiler checks each struct, enumeration and prototype that the package declares."""

import ctypes
import gc
import subprocess
import weakref
from pathlib import Path

import numpy as np
from krigo import _capi

STRUCTS = [kind for kind in vars(_capi).values() if getattr(kind, "_fields_", None)]
ENUMERATIONS = {
    "STATUSES": "",
    "VERDICTS": "",
    "GEOMETRIES": "",
    "NOISES": "NOISE_",
    "MEANS": "MEAN_",
    "TRANSFORMS": "TRANSFORM_",
    "QUANTITIES": "OF_",
    "METHODS": "",
    "ENGINES": "ENGINE_",
    "MATRIX_KINDS": "",
    "CRITERIA": "",
    "ROLES": "",
    "PARTS": "PART_",
    "TIMES": "TIME_",
}
SPELLINGS = {"mi": "mutual_information", "variance": "mean_variance"}
SCALARS = {
    "?": "bool",
    "c": "char",
    "d": "double",
    "i": "int",
    "L": "size_t",
    "z": "char *",
    "P": "void *",
}

# Types compare equal if ctypes cannot tell them apart: constness goes, enumerations are ints, and
# pointers to opaque objects are void pointers.
PRELUDE = """
#include <krigo/krigo.h>
#include <type_traits>
template <class T, class = void> struct Plain { using type = T; };
template <class T> using plain = typename Plain<std::remove_const_t<T>>::type;
template <class T> struct Plain<T, std::enable_if_t<std::is_enum_v<T>>> { using type = int; };
template <class T> struct Plain<T *> { using type = plain<T> *; };
template <class R, class... A> struct Plain<R(A...)> { using type = plain<R>(plain<A>...); };
template <> struct Plain<krigo_context> { using type = void; };
template <> struct Plain<krigo_model> { using type = void; };
template <> struct Plain<krigo_posterior> { using type = void; };
template <> struct Plain<krigo_variogram *> { using type = void *; };
template <> struct Plain<krigo_design *> { using type = void *; };
template <> struct Plain<char **> { using type = void **; };
#define SAME(thing, ...) static_assert(std::is_same_v<plain<decltype(thing)>, plain<__VA_ARGS__>>)
"""


def spelt(kind):
    if kind is None:
        return "void"
    if kind is _capi.Progress:
        return "krigo_progress"
    if kind is _capi.Sampler:
        return f"{spelt(kind._restype_)}(*)({', '.join(map(spelt, kind._argtypes_))})"
    if issubclass(kind, ctypes.Structure):
        return kind.__name__
    if issubclass(kind, ctypes.Array):
        return f"{spelt(kind._type_)}[{kind._length_}]"
    if isinstance(kind._type_, str):
        return "const " * (kind is ctypes.c_char_p) + SCALARS[kind._type_]
    return spelt(kind._type_) + " *"


def assertions():
    for struct in STRUCTS:
        name = struct.__name__
        yield f"static_assert(sizeof({name}) == {ctypes.sizeof(struct)})"
        for field, kind in struct._fields_:
            yield f"static_assert(offsetof({name}, {field}) == {getattr(struct, field).offset})"
            yield f"SAME({name}::{field}, {spelt(kind)})"
        # This fails if a field is missing, even one that would fit in the padding.
        fields = ", ".join(f"_{field}" for field, _ in struct._fields_)
        yield f"void unpack({name} whole) {{ auto [{fields}] = whole; }}"
    for table, prefix in ENUMERATIONS.items():
        for value, word in enumerate(getattr(_capi, table)):
            yield f"static_assert(KRIGO_{prefix}{SPELLINGS.get(word, word).upper()} == {value})"
    for limit in (
        "MAX_CODES",
        "MAX_DIMENSIONS",
        "MAX_PROBES",
        "MAX_TERMS",
        "METRES_A_DEGREE",
        "SECONDS_A_DAY",
    ):
        yield f"static_assert(KRIGO_{limit} == {getattr(_capi, limit)})"
    for name, (result, *arguments) in _capi.PROTOTYPES.items():
        yield f"SAME({name}, {spelt(result)}({', '.join(map(spelt, arguments))}))"


def test_the_declarations_match_the_headers(root):
    assert len(STRUCTS) > 20
    Path("check.cpp").write_text(PRELUDE + ";\n".join(assertions()) + ";\n")
    compiler = ["c++", "-std=c++17", "-fsyntax-only", f"-I{root}/include", "check.cpp"]
    done = subprocess.run(compiler, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[:3000]


def test_a_struct_keeps_its_arrays_alive():
    array = np.ones(3)
    alive = weakref.ref(array)
    sites = _capi.array_of(_capi.Sites, [_capi.Sites(noise_sd=_capi.pointer(array))])
    options = _capi.PlaceOptions(engine=_capi.EngineOptions(probes=sites))
    del array, sites
    gc.collect()
    assert alive() is not None
    del options
    gc.collect()
    assert alive() is None
