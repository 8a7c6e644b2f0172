"""Rendering SVG in a child process, since a small file can take any time, memory or stack."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from skerry.errors import InputError, TooLargeError, require
from skerry.formatting import in_bytes
from skerry.runtime.children import python_command

MOST_SECONDS = 30
MOST_BYTES = 2 * 10**9

_STACK_BYTES = 1 << 27  # The renderer goes one call deeper for each nested element.
_REFUSED = 2
_REMEDY = "simplify its filters and patterns, or export it as a PNG"
_PROGRAM = (
    "import json, sys; sys.path[:], *job = json.load(sys.stdin); "
    "from skerry.io.artwork.renderer import serve; serve(*job)"
)


def render(documents: list[str], options: dict[str, Any]) -> list[bytes]:
    """Return each SVG document as a PNG."""
    require("resvg_py", "stencil", "reading SVG")
    if (python := python_command()) is None:
        return _render_here(documents, options)
    job = [list(map(str, sys.path)), documents, options]
    try:
        done = subprocess.run(
            [*python, "-c", _PROGRAM],
            input=json.dumps(job).encode(),
            capture_output=True,
            timeout=MOST_SECONDS,
            env=os.environ | {"RUST_MIN_STACK": str(_STACK_BYTES), "MALLOC_ARENA_MAX": "2"},
        )
    except subprocess.TimeoutExpired:
        raise TooLargeError(f"the SVG takes over {MOST_SECONDS} s to draw; {_REMEDY}") from None
    if done.returncode == _REFUSED:
        raise InputError(done.stdout.decode(errors="replace").strip())
    if done.returncode:
        raise TooLargeError(
            f"the SVG cannot be drawn in {in_bytes(MOST_BYTES)} of memory; {_REMEDY}"
        )
    return list(map(bytes.fromhex, json.loads(done.stdout)))


def _render_here(documents: list[str], options: dict[str, Any]) -> list[bytes]:
    resvg = require("resvg_py", "stencil", "reading SVG")
    try:
        return [bytes(resvg.svg_to_bytes(svg_string=each, **options)) for each in documents]
    except ValueError as error:
        raise InputError(f"the SVG cannot be drawn: {error}") from error


def serve(documents: list[str], options: dict[str, Any]) -> None:
    """Be the child process: print the pictures, or the cause of a refusal."""
    from concurrent.futures import ThreadPoolExecutor

    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have no such limit.
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (2 * MOST_SECONDS, 2 * MOST_SECONDS))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    threading.stack_size(_STACK_BYTES)
    try:
        pictures = ThreadPoolExecutor(1).submit(_render_here, documents, options).result()
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(_REFUSED)
    print(json.dumps([picture.hex() for picture in pictures]))
