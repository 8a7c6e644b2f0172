"""Kernels: hot loops in plain Python that run as machine code.

Python calls an `@entry`, whose annotations declare its types. An entry calls `@kernel` helpers,
which are compiled into it. A kernel never allocates, so its machine code needs nothing from Numba.
"""

import ctypes
import hashlib
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numpy as np

from skerry.errors import warn
from skerry.runtime import store
from skerry.runtime.lazy import cached_property
from skerry.runtime.loader import load
from skerry.runtime.locks import ProcessLock
from skerry.runtime.signatures import Signature

P = ParamSpec("P")
R = TypeVar("R")

mode = os.environ.get("SKERRY_JIT", "always")
"""`never` interprets every kernel, and `checked` compiles them with bounds checks."""

helpers: dict[Callable[..., Any], str] = {}
"""Each kernel, and the digest that its source file had when it was imported."""

source_digests: dict[str, str] = {}
"""The same by module, with those of the compiler. A wheel records them."""

entries: dict[str, dict[str, "Entry"]] = defaultdict(dict)
"""The entry points, by module and name. Those of one module are compiled together."""

# An edit to any of these files changes the machine code of every kernel.
_COMPILER_MODULES = ("compiler", "primitives", "signatures", "targets")
_MachineFunction = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_void_p)
_loading = ProcessLock()


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that other kernels call. Called from Python, it runs interpreted."""
    helpers[function] = _source_digest(function.__module__, function.__code__.co_filename)
    return function


def entry(*writes: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Mark a kernel that Python calls, and name the arguments whose arrays it changes.

    Arguments are given by position. A call releases the GIL.
    """

    def declare(function: Callable[P, R]) -> Callable[P, R]:
        declared: Any = Entry(kernel(function), writes)
        entries[function.__module__][function.__name__] = declared
        return declared  # type: ignore[no-any-return]

    return declare


class Entry:
    def __init__(self, function: Callable[..., Any], writes: tuple[str, ...]) -> None:
        self.function = function
        self._writes = writes
        self.machine_code: dict[str, Any] = {"never": None}  # By mode.

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function, self._writes)

    def __call__(self, *arguments: Any) -> Any:
        signature = self.signature
        block = signature.pack(arguments)
        if mode not in self.machine_code:
            self._load(mode)
        if (run := self.machine_code[mode]) is None:
            with np.errstate(over="ignore", invalid="ignore"):  # Words wrap, as they do compiled.
                return self.function(*arguments)
        result = signature.result_block()
        if run(block, result):
            raise IndexError(f"the kernel {signature.name} went outside an array")
        return signature.unpack(result)

    def _load(self, mode: str) -> None:
        """Give every entry point of this one's module its machine code."""
        module = self.function.__module__
        with _loading.lock:
            if mode in self.machine_code:
                return
            try:
                code = store.object_code(module, fingerprint(module), mode == "checked")
                addresses = load(code, list(entries[module]))
            except (OSError, store.CompileError) as error:
                warn(f"{module} has no machine code, so it runs far more slowly: {error}")
                addresses = {}
            for name, each in entries[module].items():
                each.machine_code[mode] = _MachineFunction(addresses[name]) if addresses else None


def fingerprint(module: str) -> str:
    """Return a digest of all that decides a module's machine code."""
    folder = os.path.dirname(__file__)
    facts = {
        _source_digest(f"{__package__}.{name}", os.path.join(folder, f"{name}.py"))
        for name in _COMPILER_MODULES
    }
    for name, each in entries[module].items():
        facts.add(f"{name} {each.signature.arguments} {each.signature.result}")
        facts.update(_dependencies(each.function, set()))
    return hashlib.sha256("\n".join(sorted(facts)).encode()).hexdigest()


def _dependencies(function: Any, seen: set[Any]) -> Iterator[str]:
    """Yield the source digest of each kernel that this one reaches, and each constant they use."""
    seen.add(function)
    yield helpers[function]
    names = vars(sys.modules[function.__module__])
    for name in function.__code__.co_names:
        value = names.get(name)
        if isinstance(value, FunctionType) and value in helpers and value not in seen:
            yield from _dependencies(value, seen)
        elif isinstance(value, int | float | tuple) or hasattr(value, "_fields"):
            yield f"{function.__module__}.{name} = {getattr(value, '_fields', value)}"


def _source_digest(module: str, path: str) -> str:
    try:
        digest = _digest_of_version(path, os.stat(path).st_mtime_ns)
    except OSError:  # A bundled program has no source files, and so no edits to them.
        digest = store.packaged_digests().get(module, "")
    source_digests[module] = digest
    return digest


@cache
def _digest_of_version(path: str, modified: int) -> str:
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()
