import os

import pytest

import tuff

DEVICES = os.environ.get("TUFF_TEST_DEVICES", "cpu,vulkan").split(",")


@pytest.fixture(params=DEVICES, scope="session")
def device(request):
    return request.param


@pytest.fixture(scope="session")
def ctx(device):
    """Shared between tests, so that each kernel compiles once."""
    return tuff.Context(device)


@pytest.fixture
def fresh(device):
    """For a test that resets its context, or counts what is in it."""
    with tuff.Context(device) as context:
        yield context


@pytest.fixture(scope="session")
def cpu():
    """For a test of geometry, whose large kernels a software driver would compile slowly."""
    return tuff.Context("cpu")
