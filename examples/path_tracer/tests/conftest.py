import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(params=os.environ.get("TUFF_TEST_DEVICES", "cpu,vulkan").split(","))
def device(request):
    return request.param


@pytest.fixture
def run(tmp_path):
    """Runs a program of the example. Gives its NAME=VALUE fields, or its one line of error."""

    def run(program, *arguments, device="cpu", fails=False):
        path = Path(os.environ["TRACER_BUILD"]) / program
        command = [path, "--device", device, "--out", tmp_path, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == fails, done.stderr
        if fails:
            assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1
            return done.stderr
        fields = (word.split("=") for word in done.stdout.split() if "=" in word)
        return {name: float(value) for name, value in fields}

    return run
