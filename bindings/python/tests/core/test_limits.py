"""Limits of docs/limits.md that are too long to spell out in C."""

import ctypes

import pytest

import tuff
from tuff import _abi as abi


def test_too_many_faces_are_refused_before_any_is_read(fresh):
    vertices, faces = fresh.zeros((3, 3), tuff.float32), fresh.zeros((2**25 + 1, 3), tuff.uint32)
    with pytest.raises(tuff.LimitError, match=f"limit of {2**25}"):
        tuff.Mesh(vertices, faces)
    stats = fresh.stats()
    assert stats.kernels_launched == stats.device_bytes == 0


def test_too_long_a_list_is_refused_before_it_is_read(ctx):
    x = ctx.array(1.0)
    assert abi.tuff_eval((ctypes.c_uint64 * 1)(x.handle), 2**30 + 1) == abi.TUFF_ERROR_LIMIT
    abi.tuff_clear_error()


def test_only_vulkan_limits_the_cases_of_a_switch(ctx, device):
    cases = [tuff.positive] * 16_383 + [tuff.negative]
    chosen = tuff.switch(ctx.array([3, 16_383]), cases, ctx.array([1, 2]))
    if device == "cpu":
        assert chosen.tolist() == [1, -2]
    else:
        with pytest.raises(tuff.LimitError, match="16383 cases"):
            chosen.numpy()
