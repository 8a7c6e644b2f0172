"""The build step that compiles the kernels into a wheel. An editable install compiles on use."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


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
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self._folder.cleanup()
