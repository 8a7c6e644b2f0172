"""Where a module's object code comes from: the package, the user's cache, or the compiler.

A stored file is a digest, then the code. The digest covers the code, its target and the fingerprint
of its sources, so a file that is damaged, stale or for another processor is never run.
"""

import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from skerry.errors import InputError
from skerry.runtime.atomic import replacing
from skerry.runtime.children import python_command
from skerry.runtime.targets import PLATFORM, supported_targets

PACKAGED = os.path.join(os.path.dirname(__file__), "compiled")
SOURCE_DIGESTS = "sources.txt"
_DIGEST_BYTES = 32
_SECONDS_KEPT = 30 * 86_400

on_compile: Callable[[], None] | None = None
"""Called before a module is compiled for want of stored code."""


class CompileError(Exception):
    """The compiler could not run, or refused a kernel."""


def object_code(module: str, fingerprint: str, checked: bool) -> bytes:
    """Return code that this processor can run. If none is stored, compile it and try to keep it."""
    suffix = "-checked" if checked else ""
    for target in supported_targets():
        path = packaged_path(PACKAGED, module, target.name + suffix)
        with suppress(OSError), open(path, "rb") as file:
            if code := unseal(file.read(), fingerprint, target.name + suffix):
                return code
    target = supported_targets()[0]
    variant = target.name + suffix
    path = os.path.join(cache_folder(), f"{module}.{variant}.{fingerprint[:16]}.bin")
    if code := unseal(_read_if_own(path), fingerprint, variant):
        return code
    if on_compile:
        on_compile()
    stored = run_compiler(module, [target.name], checked)[variant]
    if not (code := unseal(stored, fingerprint, variant)):
        raise CompileError("its source changed after it was imported; start Python again")
    with suppress(OSError, InputError):
        _keep(path, stored)
    return code


def packaged_digests() -> dict[str, str]:
    """Return the digest that each module's source had when the package's code was compiled."""
    with suppress(OSError, ValueError), open(os.path.join(PACKAGED, SOURCE_DIGESTS)) as file:
        return dict(line.split() for line in file)
    return {}


def packaged_path(folder: str, module: str, variant: str) -> str:
    return os.path.join(folder, f"{module}.{variant}.bin")


def seal(code: bytes, fingerprint: str, variant: str) -> bytes:
    return hashlib.sha256(f"{fingerprint} {PLATFORM} {variant} ".encode() + code).digest() + code


def unseal(stored: bytes, fingerprint: str, variant: str) -> bytes | None:
    code = stored[_DIGEST_BYTES:]
    return code if seal(code, fingerprint, variant) == stored else None


def run_compiler(module: str, targets: list[str], checked: bool) -> dict[str, bytes]:
    """Return a module's sealed code by variant.

    The compiler has a process of its own, so the caller never loads Numba or shares its settings.
    """
    import json
    import subprocess

    settings = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    # Numba only translates. The code is optimized afterwards, once for each target.
    settings |= {"NUMBA_OPT": "0", "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    settings |= {"NUMBA_BOUNDSCHECK": str(int(checked))}
    program = (
        "import json, sys; sys.path[:], *job = json.load(sys.stdin); "
        "from skerry.runtime.compiler import main; main(*job)"
    )
    if (python := python_command()) is None:
        raise CompileError("Python is embedded in another program; install Skerry from a wheel")
    done = subprocess.run(
        [*python, "-c", program],
        input=json.dumps([list(map(str, sys.path)), module, targets, checked]).encode(),
        capture_output=True,
        env=settings,
        start_new_session=True,  # Ctrl-C must not look like a failure to compile.
    )
    if done.returncode:
        raise CompileError(done.stderr.decode(errors="replace")[-3000:].strip())
    variants = json.loads(done.stdout.splitlines()[-1])
    return {variant: bytes.fromhex(stored) for variant, stored in variants.items()}


def cache_folder() -> str:
    if folder := os.environ.get("SKERRY_CACHE_DIR"):
        return folder
    bases = map(os.environ.get, ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"))
    return os.path.join(next(filter(None, bases), os.path.expanduser("~/.cache")), "skerry")


def _is_own(status: os.stat_result) -> bool:
    """Return whether only this user can change a file or folder. Windows keeps its own rules."""
    if not hasattr(os, "geteuid"):
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _read_if_own(path: str) -> bytes:
    with suppress(OSError):
        if _is_own(os.stat(os.path.dirname(path))) and os.path.isfile(path):
            with open(path, "rb") as file:
                if _is_own(os.fstat(file.fileno())):
                    return file.read()
    return b""


def _keep(path: str, stored: bytes) -> None:
    """Write a file whole or not at all, and remove its versions that are over a month old."""
    folder, name = os.path.split(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    if not _is_own(os.stat(folder)):
        return
    with replacing(path, mode=0o600) as draft, open(draft, "wb") as file:
        file.write(stored)
    for other in os.scandir(folder):
        is_version = other.name.startswith(name.rsplit(".", 2)[0] + ".")
        if is_version and other.stat().st_mtime < time.time() - _SECONDS_KEPT:
            os.remove(other.path)
