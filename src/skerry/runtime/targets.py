"""The processors that kernels are compiled for, and which of those this one can stand in for."""

import os
import sys
from functools import cache
from importlib import import_module
from typing import NamedTuple

_WINDOWS_MACHINE = "x86_64" if "AMD64" in sys.version else ""
_MACHINE = os.uname().machine if hasattr(os, "uname") else _WINDOWS_MACHINE
PLATFORM = f"{sys.platform}-{_MACHINE}-{sys.maxsize.bit_length() + 1}"


class Target(NamedTuple):
    """A processor as LLVM names it, and the flags by which NumPy and LLVM report its features."""

    name: str
    cpu: str
    features: str = ""
    numpy_flags: str = ""
    llvm_flags: str = ""


_V3 = "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sahf sse3 sse4.1 sse4.2 ssse3 xsave"
_V4 = f"{_V3} avx512bw avx512cd avx512dq avx512f avx512vl avx512vpopcntdq"
TARGETS = [Target("baseline", "generic")]
"""This platform's targets, fastest first. The last runs on every processor of the platform."""
if PLATFORM.endswith(("x86_64-64", "amd64-64")):
    TARGETS = [
        Target("avx512", "x86-64-v4", "+avx512vpopcntdq", "X86_V3 X86_V4 AVX512VPOPCNTDQ", _V4),
        Target("avx2", "x86-64-v3", "", "X86_V3", _V3),
        Target("baseline", "x86-64"),
    ]


@cache
def supported_targets() -> list[Target]:
    """Return the targets whose every instruction this processor and its system can run."""
    if len(TARGETS) == 1:
        return TARGETS
    flags = getattr(import_module("numpy._core._multiarray_umath"), "__cpu_features__", {})
    if "X86_V3" in flags:  # NumPy 2.4 and later know the levels, which spares loading LLVM.
        return [each for each in TARGETS if all(map(flags.get, each.numpy_flags.split()))]
    from llvmlite import binding

    try:
        flags = binding.get_host_cpu_features()
    except RuntimeError:
        flags = {}
    return [each for each in TARGETS if all(map(flags.get, each.llvm_flags.split()))]
