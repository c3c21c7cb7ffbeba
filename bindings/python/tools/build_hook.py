"""Puts the shared library into the wheel: the one at TUFF_LIBRARY, or else a new build."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library = Path(os.environ.get("TUFF_LIBRARY") or self.compile()).resolve(strict=True)
        if version == "editable":
            shutil.copy(library, Path(self.root, "bindings/python/tuff/libtuff.so"))
        else:
            build_data["force_include"][str(library)] = "tuff/libtuff.so"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def compile(self) -> Path:
        if not shutil.which("cargo"):
            raise RuntimeError(
                "building Tuff needs cargo; install Rust, or set TUFF_LIBRARY to a built libtuff.so"
            )
        target = Path(self.root, os.environ.get("CARGO_TARGET_DIR", "target"))
        command = ["cargo", "build", "--release", "--locked", "--target-dir", str(target)]
        subprocess.run(command, cwd=self.root, check=True)
        return target / "release" / "libtuff.so"
