"""Each way to install gives a package that works outside the checkout, with its own library."""

import os
import shutil
import zipfile

import pytest

from support import ROOT, run_python

PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]

PROGRAM = """
import tuff
x = tuff.variable(tuff.Context("cpu").array([1.0, 2.0]))
print(tuff.grad(tuff.sum(x * x), [x])[0].tolist())
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libtuff" in line})
"""


def install_and_use(source, folder, **variables):
    site = folder / "site"
    run_python(*PIP, "install", *OFFLINE, "--target", site, source, PYTHONPATH=None, **variables)
    printed = run_python("-c", PROGRAM, cwd=folder, PYTHONPATH=site, TUFF_LIBRARY=None).stdout
    assert printed.splitlines() == ["[2.0, 4.0]", str(site / "tuff" / "libtuff.so")]


def test_a_wheel(tmp_path):
    run_python(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("tuff_ad-*-py3-none-linux_*.whl")
    assert {"tuff/py.typed", "tuff/libtuff.so"} <= set(zipfile.ZipFile(wheel).namelist())
    install_and_use(wheel, tmp_path)


def test_the_checkout_is_built_by_cargo(tmp_path):
    """A mock of cargo delivers the library that is already built."""
    cargo = tmp_path / "cargo"
    cargo.write_text(
        '#!/bin/sh -e\ntest "$1 $2 $3 $4" = "build --release --locked --target-dir"\n'
        'test -f Cargo.toml\ninstall -D "$BUILT" "$5/release/libtuff.so"\n'
    )
    cargo.chmod(0o755)
    install_and_use(
        ROOT,
        tmp_path,
        TUFF_LIBRARY=None,
        BUILT=os.environ["TUFF_LIBRARY"],
        CARGO_TARGET_DIR=tmp_path / "target",
        PATH=f"{tmp_path}:{os.environ['PATH']}",
    )


def test_a_git_address(tmp_path):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("this needs git, and a checkout")
    install_and_use(f"git+{ROOT.as_uri()}", tmp_path)
