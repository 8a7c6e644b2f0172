"""Runs kernels: interpreted while the work is small, compiled by Numba once it is not.

Kernels never allocate. Python hands them their arrays, so they compile without reference
counting, which makes helpers free to call and compilation short. Bit fields are `int64`
throughout; the primitives at the end of this file treat them as 64 plain bits.
"""

import os
import sys
import threading
import zlib
from collections.abc import Callable
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# A step is one turn of a kernel's inner loop: a few microseconds when interpreted.
_STEPS_WORTH_LOADING = 150_000
_STEPS_WORTH_COMPILING = 3_000
_SMALL_JOBS_BEFORE_COMPILING = 4
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

mode = os.environ.get("SKERRY_JIT", "auto")
"""`always` or `never` overrides the choice by size."""

on_compile: Callable[[], None] | None = None
"""Called before a kernel is compiled for want of a cached copy."""

_kernels: set[Callable[..., Any]] = set()
_registered: set[Callable[..., Any]] = set()
_compiled: dict[Callable[..., Any], Any] = {}
_interpreted_steps = 0.0
_is_worth_loading = False
_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Record a function as one that Numba may compile, and return it unchanged."""
    _kernels.add(function)
    return function


def expect(steps: float) -> None:
    """Announce a job that comes in parts, none of which might be worth loading Numba alone."""
    global _is_worth_loading
    _is_worth_loading |= steps > _STEPS_WORTH_LOADING


def sized(function: Callable[P, R], steps: float) -> Callable[P, R]:
    """Return the kernel in the form that suits a job of about so many steps."""
    global _interpreted_steps
    if mode != "never":
        worth = _STEPS_WORTH_COMPILING if _compiled or _is_worth_loading else _STEPS_WORTH_LOADING
        many_small_jobs = _interpreted_steps > _SMALL_JOBS_BEFORE_COMPILING * _STEPS_WORTH_LOADING
        if mode == "always" or function in _compiled or steps > worth or many_small_jobs:
            compiled: Callable[P, R] = _compiled.get(function) or _compile(function)
            return compiled
        _interpreted_steps += steps

    def interpreted(*args: P.args, **kwargs: P.kwargs) -> R:
        with np.errstate(over="ignore", invalid="ignore"):  # Words wrap, as they do compiled.
            return function(*args, **kwargs)

    return interpreted


def _compile(function: Any) -> Any:
    import numba
    from numba.extending import register_jitable

    with _lock:
        if function in _compiled:
            return _compiled[function]
        if not _compiled:
            _teach_primitives()
            _announce_compiling()
        called = _called_from(function)
        for helper in called - _registered:
            register_jitable(forceinline=True, **_OPTIONS)(helper)
            _registered.add(helper)
        entry = FunctionType(function.__code__, function.__globals__)
        try:
            # Numba's cache watches one file. A name that changes with any of them renews it.
            entry.__qualname__ += f"_{_fingerprint(called):08x}{numba.config.BOUNDSCHECK or 0}"
            _compiled[function] = numba.njit(cache=True, nogil=True, **_OPTIONS)(entry)
        except (RuntimeError, OSError):  # No cache folder is writable.
            _compiled[function] = numba.njit(nogil=True, **_OPTIONS)(entry)
        return _compiled[function]


def _called_from(entry: Any) -> set[Any]:
    """Return a kernel and all the kernels that it reaches."""
    found, waiting = {entry}, [entry]
    while waiting:
        function = waiting.pop()
        for name in function.__code__.co_names:
            value = function.__globals__.get(name)
            if isinstance(value, FunctionType) and value in _kernels and value not in found:
                found.add(value)
                waiting.append(value)
    return found


def _fingerprint(functions: set[Any]) -> int:
    """Return a checksum of every source file in the functions' packages, and of this one."""
    folders = {os.path.dirname(sys.modules[each.__module__].__file__ or "") for each in functions}
    paths = [entry.path for folder in folders for entry in os.scandir(folder)]
    checksum = 0
    for path in sorted({__file__, *(path for path in paths if path.endswith(".py"))}):
        with open(path, "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    return checksum


def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            if on_compile:
                on_compile()

        def on_end(self, _: Any) -> None:
            """Nothing is said at the end."""

    event.register("numba:compile", Announcer())


_WORD = (1 << 64) - 1


def bit(index: int) -> Any:
    """Return the word in which only this bit is set."""
    return np.int64(1) << np.int64(index)


def count_bits(word: int) -> int:
    """Return how many bits of a word are set."""
    return (int(word) & _WORD).bit_count()


def lowest_bit(word: int) -> int:
    """Return the index of the lowest set bit of a word that is not 0."""
    return (int(word) & -int(word)).bit_length() - 1


def shift_down(word: int, places: int) -> Any:
    """Shift a word right by 0 to 63 places, filling with zeros."""
    return np.uint64((int(word) & _WORD) >> int(places)).view(np.int64)


def nonzero_bits(octets: Any, start: int) -> Any:
    """Return the word that has a bit for each of 64 consecutive bytes that is not 0."""
    return np.packbits(octets[start : start + 64], bitorder="little").view("<i8")[0]


def prefetch(array: Any, index: int) -> None:
    """Hint that an element of a flat array is about to be read."""


def _teach_primitives() -> None:
    """Give Numba the machine instruction behind each primitive above."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils
    from numba.extending import lower_builtin, type_callable

    def teach(function: Any, typer: Any, emit: Any, *kinds: Any) -> None:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, signature.args, strict=True)
            return emit(builder, *(context.cast(builder, *pair, types.int64) for pair in pairs))

        type_callable(function)(lambda _: typer)
        lower_builtin(function, *kinds)(lower)

    whole = types.Integer
    teach(bit, lambda index: types.int64, lambda b, index: b.shl(index.type(1), index), whole)
    teach(count_bits, lambda word: types.int64, lambda b, word: b.ctpop(word), whole)
    true = ir.IntType(1)(1)
    teach(lowest_bit, lambda word: types.int64, lambda b, word: b.cttz(word, true), whole)
    teach(shift_down, lambda word, places: types.int64, lambda b, w, n: b.lshr(w, n), whole, whole)

    def element(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())

    def lower_nonzero_bits(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        octets = builder.load(element(context, builder, signature, args, vector), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", octets, vector(None)), ir.IntType(64))

    type_callable(nonzero_bits)(lambda _: lambda octets, start: types.int64)
    lower_builtin(nonzero_bits, types.Array, whole)(lower_nonzero_bits)

    def lower_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = element(context, builder, signature, args, ir.IntType(8))
        flag = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # Read, keep, data.
        return context.get_dummy_value()

    type_callable(prefetch)(lambda _: lambda array, index: types.none)
    lower_builtin(prefetch, types.Array, whole)(lower_prefetch)
