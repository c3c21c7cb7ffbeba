import inspect
import os
import re
import subprocess
import sys

import pytest

import tuff
from support import PACKAGE, ROOT, run_python


def test_the_raw_layer_is_generated_from_the_current_header():
    generated = run_python(PACKAGE / "tools" / "generate_abi.py").stdout
    assert (PACKAGE / "tuff" / "_abi.py").read_text() == generated, "run `make python-abi`"


def test_the_package_uses_every_function_and_status():
    header = re.sub("//.*", "", "".join(path.read_text() for path in ROOT.glob("include/*.h")))
    declared = set(re.findall(r"\b(tuff_\w+(?=\()|TUFF_ERROR_\w+)", header))
    sources = "".join(p.read_text() for p in PACKAGE.glob("tuff/*.py") if p.name != "_abi.py")
    assert "tuff_add" in declared
    assert declared - set(re.findall(r"abi\.(\w+)", sources)) == set()


def test_the_versions_agree():
    assert ".".join(map(str, tuff.library_version())) == tuff.__version__


def test_everything_public_has_a_docstring():
    members = [getattr(tuff, name) for name in tuff.__all__]
    members += [getattr(m, name) for m in members if inspect.ismodule(m) for name in m.__all__]
    for owner in list(filter(inspect.isclass, members)):
        members += [member for name, member in vars(owner).items() if not name.startswith("_")]
    kinds = (inspect.isfunction, inspect.isclass, lambda member: isinstance(member, property))
    assert [m for m in members if any(is_a(m) for is_a in kinds) and not inspect.getdoc(m)] == []


@pytest.mark.parametrize(
    ("library", "cause"), [("absent.so", "cannot load"), ("libm.so.6", "lacks tuff_version")]
)
def test_a_wrong_library_is_named(library, cause):
    environment = os.environ | {"TUFF_LIBRARY": library, "PYTHONPATH": str(PACKAGE)}
    command = [sys.executable, "-c", "import tuff"]
    message = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert re.search(f"ImportError: .*{cause}.*TUFF_LIBRARY", message)


@pytest.mark.parametrize(
    "module", [tuff, tuff.linalg, tuff.optim, tuff.random, tuff.special, tuff.vulkan]
)
def test_a_module_shows_only_what_it_offers(module):
    assert {name for name in vars(module) if not name.startswith("_")} == set(module.__all__)
    owners = {getattr(getattr(module, name), "__module__", "") for name in module.__all__}
    assert [owner for owner in owners if owner.startswith("tuff._")] == []
