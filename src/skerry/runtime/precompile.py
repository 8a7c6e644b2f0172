"""Compiling every kernel without running a job.

`python -m skerry.runtime.precompile FOLDER` writes what a wheel ships: the code for each of the
platform's targets. With no folder, it fills the user's cache for this processor.
"""

import sys
from importlib import import_module
from pathlib import Path

from skerry.runtime import kernels, store
from skerry.runtime.limits import usable_cores
from skerry.runtime.targets import TARGETS
from skerry.runtime.threads import WorkerPool


def kernel_modules() -> list[str]:
    """Return the modules that have entry points, the longest first."""
    package = Path(__file__).parent.parent
    sources = {path: path.read_bytes() for path in package.rglob("*.py")}
    return [
        ".".join(path.relative_to(package.parent).with_suffix("").parts)
        for path in sorted(sources, key=lambda path: -len(sources[path]))
        if b"\n@entry(" in sources[path]
    ]


def fill_cache() -> None:
    def compile_module(module: str) -> None:
        store.object_code(module, kernels.fingerprint(module), kernels.mode == "checked")

    modules = [import_module(name).__name__ for name in kernel_modules()]
    WorkerPool(usable_cores()).each(compile_module, modules)


def write_packaged(folder: str) -> None:
    def compile_module(module: str) -> None:
        variants = store.run_compiler(module, [target.name for target in TARGETS], False)
        for variant, stored in variants.items():
            Path(store.packaged_path(folder, module, variant)).write_bytes(stored)

    modules = kernel_modules()
    WorkerPool(usable_cores()).each(compile_module, modules)
    for module in modules:
        import_module(module)
        kernels.fingerprint(module)
    lines = [f"{module} {digest}\n" for module, digest in sorted(kernels.source_digests.items())]
    Path(folder, store.SOURCE_DIGESTS).write_text("".join(lines))


if __name__ == "__main__":
    if sys.argv[1:]:
        write_packaged(sys.argv[1])
    else:
        fill_cache()
