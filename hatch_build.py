"""The build step that compiles the kernels into a wheel. An editable install compiles on use."""

import os
import subprocess
import sys
import tempfile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging import tags


def platform_tag(supported: list[str]) -> str:
    """Choose the wheel's tag among those that this machine installs, which are best first.

    The kernels link to no library, so on Linux they suit every system that PyPI has a tag for.
    """
    for tag in supported:
        if tag.startswith(("manylinux_2_17_", "musllinux_1_1_")):
            return tag
    return supported[0]  # On macOS, this is the major version with the processor.


class CompileKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        # pip isolates a build through PYTHONPATH, so that must be kept.
        paths = [os.path.join(self.root, "src"), *filter(None, [os.environ.get("PYTHONPATH")])]
        subprocess.run(
            [sys.executable, "-B", "-m", "skerry.runtime.precompile", self._folder.name],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            check=True,
        )
        build_data["force_include"][self._folder.name] = "skerry/runtime/compiled"
        build_data["pure_python"] = False
        # The code is loaded through ctypes, so it suits every version of Python.
        build_data["tag"] = f"py3-none-{platform_tag(list(tags.platform_tags()))}"

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self._folder.cleanup()
