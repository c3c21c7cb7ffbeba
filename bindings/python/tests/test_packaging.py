"""What the build hook puts in a wheel. `make test-wheel` installs one, and installs from git."""

import os
import zipfile
from pathlib import Path

import pytest

from support import ROOT, run_python


def build(folder, **variables):
    run_python("-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT, **variables)


def test_a_wheel_holds_the_named_library_and_claims_only_this_system(tmp_path):
    build(tmp_path)
    (path,) = tmp_path.glob("tuff_ad-*-py3-none-linux_*.whl")
    wheel = zipfile.ZipFile(path)
    assert "tuff/py.typed" in wheel.namelist()
    assert wheel.read("tuff/libtuff.so") == Path(os.environ["TUFF_LIBRARY"]).read_bytes()


def test_a_build_with_no_cargo_names_the_cure(tmp_path):
    with pytest.raises(AssertionError, match="install Rust, or set TUFF_LIBRARY"):
        build(tmp_path, TUFF_LIBRARY=None, PATH=tmp_path)
