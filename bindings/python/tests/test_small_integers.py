"""The integers of 8 and 16 bits, where the tables and the random programs do not reach."""

import itertools
import operator
import pickle

import numpy as np
import pytest

import tuff
from support import assert_close, assert_same

SMALL = [np.int8, np.uint8, np.int16, np.uint16]


def test_an_image_becomes_floats_and_a_texture(ctx):
    pixels = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    image = ctx.array(pixels)
    assert image.nbytes == pixels.size
    assert_close(image / 255, pixels / 255)
    assert_same(image.sum((0, 1)), pixels.sum((0, 1)))
    assert_same(tuff.round(image / 255 * 255).astype(tuff.uint8), pixels)
    assert_close(tuff.Texture(image / 255).sample([0.03, 0.0625]), pixels[2, 1] / 255, 1e-9)
    counts = tuff.scatter_add(ctx.zeros(256, int), image, 1)
    assert_same(counts, np.bincount(pixels.ravel(), minlength=256))


def test_promotion_is_numpys(ctx):
    for a, b in itertools.product(SMALL, [*SMALL, bool, "i4", "u4", "u8", "f2", "f4"]):
        assert (ctx.ones(2, a) + ctx.ones(2, b)).dtype == np.promote_types(a, b)


def test_a_number_beyond_the_type_compares_and_is_no_operand(ctx):
    data = np.uint8([0, 200, 255])
    for compare, number in (operator.lt, 256), (operator.gt, -1), (operator.eq, 456):
        assert_same(compare(ctx.array(data), number), compare(data.astype(int), number))
    assert_same(ctx.array(data) > ctx.array(np.int8([-1, 127, -1])), np.ones(3, bool))
    with pytest.raises(ValueError, match="cannot hold 256"):
        ctx.array(data) + 256


def test_floats_saturate_and_bits_are_kept(ctx):
    floats = ctx.array([-1e9, -128.9, -0.5, 255.9, 7e4, np.nan], np.float32)
    assert floats.astype(tuff.int8).tolist() == [-128, -128, 0, 127, 127, 0]
    assert floats.astype(tuff.uint16).tolist() == [0, 0, 0, 255, 65535, 0]
    assert_same(ctx.array(np.float16([1, -2])).view(tuff.int16), np.float16([1, -2]).view("i2"))
    assert (~ctx.array(np.uint8([0, 2])).view(bool)).tolist() == [True, False]


@pytest.mark.parametrize("dtype", [np.int8, np.uint16])
def test_neighbours_in_a_word_are_scattered_apart(ctx, dtype):
    index = np.random.default_rng(1).permutation(3000) % 11
    values = np.random.default_rng(2).integers(np.iinfo(dtype).min, 128, 3000, dtype)
    target = np.arange(11, dtype=dtype)
    for ours, theirs in (tuff.scatter_add, np.add), (tuff.scatter_min, np.minimum):
        theirs.at(expected := target.copy(), index, values)
        assert_same(ours(ctx.array(target), index, values), expected)
    written = tuff.scatter(ctx.array(target), np.int8([1, 2, 10]), dtype([100, 101, 102]))
    assert_same(written, dtype([0, 100, 101, 3, 4, 5, 6, 7, 8, 9, 102]))


def test_small_indices_reach_long_axes_and_fault(ctx):
    table = np.arange(900.0).reshape(300, 3)
    for index in np.int8([-1, 127, -128]), np.uint8([255, 0]):
        assert_same(ctx.array(table)[ctx.array(index)], table[index])
        assert_same(ctx.array(table)[ctx.array(index), 1], table[index, 1])
    with pytest.raises(IndexError):
        tuff.gather(ctx.array(table), np.int8([-1])).numpy()


def test_programs_carry_them(ctx):
    def checksum(row):
        def step(total, byte):
            return total * 31 + byte, total

        return tuff.scan(step, row[0] * 0, row)[0]

    data = np.random.default_rng(3).integers(0, 256, (5, 9), np.uint8)
    expected = (data.astype(int) @ 31 ** np.arange(9)[::-1]).astype(np.uint8)
    x, mapped = ctx.array(data), tuff.vmap(checksum)
    imported = tuff.import_function(tuff.export_function(mapped, x), ctx)
    for function in mapped, tuff.freeze(mapped), imported:
        assert_same(function(x), expected)
    assert_same(pickle.loads(pickle.dumps(x.astype(tuff.int8) - 1)), data.astype("i1") - 1)


def test_random_bits_are_the_low_ones_of_a_word(ctx):
    streams = ctx.arange(100)
    words = tuff.random.bits(7, streams).numpy()
    assert_same(
        tuff.random.bits(7, streams.astype(tuff.uint8), dtype=tuff.int8), words.astype("i1")
    )


def test_a_kernel_prints_them(fresh, capsys):
    tuff.eval(tuff.debug_print(fresh.array(np.int8([-128, 5])) + 1, "x"))
    fresh.sync()
    assert capsys.readouterr().out.splitlines() == ["x[0] = -127", "x[1] = 6"]
