"""Prepared functions and images. ffi-tests/vulkan has the cases that are not about Python."""

import numpy as np
import pytest

import tuff
from conftest import DEVICES
from tuff import vulkan
from vulkan_host import BGRA8_SRGB, D32_SFLOAT, GENERAL, R32_SFLOAT, UNDEFINED, Host

pytestmark = pytest.mark.skipif("vulkan" not in DEVICES, reason="needs Vulkan")


@pytest.fixture
def own():
    with tuff.Context("vulkan") as context:
        yield context


@pytest.fixture
def host(own):
    made = Host(vulkan.describe(own))
    yield made
    own.sync()
    made.close()


def floats(context, values):
    return context.array(np.array(values, np.float32))


def contents(context, lent):
    return vulkan.wrap(context, lent.buffer, lent.nbytes // 4, tuff.float32, offset=lent.offset)


def test_an_imported_gradient_step_runs_in_place(own, host):
    def step(state, rate):
        slope = tuff.grad(tuff.sum((state["x"] - 1) ** 2), state["x"])
        return {"x": state["x"] - rate * slope}

    cpu = tuff.Context("cpu")
    data = tuff.export_function(step, {"x": floats(cpu, [0, 0])}, 0.5)
    prepared = vulkan.prepare(
        tuff.import_function(data, own), inputs=[vulkan.BUFFER, vulkan.SCALAR]
    )
    assert (prepared.outputs, prepared.dispatches) == ([(tuff.float32, (2,))], 1)
    x, commands = vulkan.export(floats(own, [5, 9])), host.begin()
    own.sync()
    for rate in (0.25, 0.125):
        prepared.record(commands, [x, rate], [(x.buffer, x.offset)])
    host.run(commands)
    prepared.check()
    assert contents(own, x).tolist() == [2.5, 4]


def test_an_array_or_a_short_export_is_refused(own, host):
    x = floats(own, [1, 2, 3])
    prepared, commands = vulkan.prepare(lambda x: 2 * x, x), host.begin()
    whole, short = vulkan.export(x), vulkan.export(floats(own, [0, 0]))
    with pytest.raises(tuff.ArgumentError, match="result 0: it takes 12 bytes, and is given 8"):
        prepared.record(commands, [whole], [short])
    with pytest.raises(tuff.ArgumentError, match="not arrays"):
        prepared.record(commands, [own.array(7)], [whole])


def test_images_pass_through_evaluation_and_recorded_commands(own, host):
    colours = np.linspace(0, 1, 24, dtype=np.float32).reshape(2, 3, 4)
    source, target = host.image(BGRA8_SRGB, 3, 2), host.image(R32_SFLOAT, 3, 2)
    fresh = {"layout": UNDEFINED, "final_layout": GENERAL}
    vulkan.eval_into_image(own.array(colours), vulkan.Image(source, BGRA8_SRGB, 3, 2, **fresh))
    red = tuff.freeze(lambda image: image[..., 0])
    prepared = vulkan.prepare(red, own.array(colours), inputs=[BGRA8_SRGB], outputs=[R32_SFLOAT])
    commands = host.begin()
    prepared.record(
        commands,
        [vulkan.Image(source, BGRA8_SRGB, 3, 2, layout=GENERAL)],
        [vulkan.Image(target, R32_SFLOAT, 3, 2, **fresh)],
    )
    host.run(commands)
    found = vulkan.read_image(own, vulkan.Image(target, R32_SFLOAT, 3, 2, layout=GENERAL))
    # Half a level, where the curve is steepest.
    np.testing.assert_allclose(found.numpy(), colours[..., :1], atol=0.0045)
    with pytest.raises(tuff.UnsupportedError, match="VK_FORMAT_D32_SFLOAT"):
        vulkan.read_image(own, vulkan.Image(target, D32_SFLOAT, 3, 2, layout=GENERAL))


def test_what_needs_the_host_is_refused_by_name(own):
    x = own.ones(100, tuff.float32)
    adam = tuff.optim.Adam(x, rate=0.1)
    for name, function in {
        "iterate": lambda x: tuff.iterate(lambda x: tuff.sum(x) < 1e3, lambda x: 2 * x, x),
        "compress": lambda x: tuff.compress(x > 0, x),
        "eigh": lambda x: tuff.linalg.eigh(x.reshape(10, 10)),
        "changes an optimiser": lambda x: adam.descend(tuff.sum(adam.parameters * x)),
    }.items():
        with pytest.raises(tuff.Error, match=name):
            vulkan.prepare(function, x)
    assert tuff.sum(x).item() == 100
