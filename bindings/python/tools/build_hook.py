"""Puts the shared library into the wheel: the one at TUFF_LIBRARY, or else a new build."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

PACKAGE = Path(__file__).parents[1] / "tuff"
# Importing the package would load the library that is yet to be built.
LIBRARY_FILE: str = runpy.run_path(str(PACKAGE / "_platform.py"))["LIBRARY_FILE"]


class LibraryHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library = Path(os.environ.get("TUFF_LIBRARY") or self.compile()).resolve(strict=True)
        if version == "editable":
            shutil.copy(library, PACKAGE / LIBRARY_FILE)
        else:
            build_data["force_include"][str(library)] = f"tuff/{LIBRARY_FILE}"
        build_data["pure_python"] = False
        # Only auditwheel can tell whether a library deserves the wider tags.
        own = next(tag for tag in platform_tags() if not tag.startswith(("manylinux", "musllinux")))
        build_data["tag"] = f"py3-none-{own}"

    def compile(self) -> Path:
        if not shutil.which("cargo"):
            raise RuntimeError(
                "building Tuff needs cargo; install Rust, or set TUFF_LIBRARY to a built "
                + LIBRARY_FILE
            )
        target = Path(self.root, os.environ.get("CARGO_TARGET_DIR", "target"))
        command = ["cargo", "build", "--release", "--locked", "--target-dir", str(target)]
        subprocess.run(command, cwd=self.root, check=True)
        return target / "release" / LIBRARY_FILE
