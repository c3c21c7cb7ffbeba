"""A valid call of each C function, from which the tests of misuse start.

Most follow from the parameters' names and types. `VALID` has the rest: a function for which these
give no valid call fails its test until it has a line there.
"""

import ctypes as c
import functools
import itertools

import numpy as np
from header import CALLBACKS, STRUCTS

from tuff import _abi as abi
from tuff._dtypes import BY_CODE
from vulkan_host import GENERAL, R32_SFLOAT, Host

F32, I32 = abi.TUFF_F32, abi.TUFF_I32
ROOM = 1 << 16


def listed(values, ctype=c.c_uint64):
    return (ctype * len(values))(*values)


def sized(name, **fields):
    struct = getattr(abi, name)
    return struct(size=c.sizeof(struct), **fields)


def _sum_as_loss(payload, parameters, count, loss):
    loss[0] = abi.tuff_sum(abi.tuff_mul(parameters[0], parameters[0]))
    return abi.TUFF_OK


def _sines(payload, key, inputs, input_count, outputs, output_count):
    output_count[0] = min(input_count, output_count[0])
    for index in range(output_count[0]):
        outputs[index] = abi.tuff_sin(inputs[index])
    return abi.tuff_last_status()


_WORKING = {"tuff_loss_callback": _sum_as_loss, "tuff_frozen_callback": _sines}
_CALLBACKS = {
    name: getattr(abi, name)(_WORKING.get(name, lambda *_: abi.TUFF_OK)) for name in CALLBACKS
}

# It may be wrapped, so it lasts.
_ZEROS = listed([0, 0])


class World:
    """Makes objects of each kind in one context. The caller has a scope open."""

    def __init__(self, context):
        self.context = context
        info = sized("tuff_device_info")
        assert abi.tuff_context_describe(context, info) == abi.TUFF_OK
        self.is_on_cpu = info.name == b"cpu"

    def array(self, *dims, dtype=F32, values=(0, 1)):
        data = np.resize(values, dims).astype(BY_CODE[dtype])
        flat = abi.tuff_from_host(self.context, dtype, data.ctypes.data, data.size)
        return abi.tuff_reshape(flat, listed(dims), len(dims))

    def variable(self):
        return abi.tuff_variable(self.array(2))

    def integers(self):
        return self.array(2, dtype=I32)

    def bools(self):
        return self.array(2, dtype=abi.TUFF_BOOL)

    def contents(self, blob):
        size = c.c_uint64()
        assert abi.tuff_blob_size(blob, size) == abi.TUFF_OK
        data = c.create_string_buffer(size.value)
        assert abi.tuff_blob_read(blob, data, size.value) == abi.TUFF_OK
        return {"data": data.raw, "bytes": size.value}

    def exported(self):
        return self.contents(abi.tuff_export(listed([self.variable(), self.variable()]), 2, 1))

    def exported_function(self):
        examples = listed([self.variable(), self.variable()])
        return self.contents(abi.tuff_frozen_export(self.tuff_frozen(), 0, examples, 2))

    def imported_function(self):
        return {"frozen": abi.tuff_frozen_import(self.context, *self.exported_function().values())}

    def loop(self):
        state = listed([self.variable(), self.variable()])
        body = abi.tuff_loop_begin(state, 2, state)
        return {"body": body, "condition": abi.tuff_lt(*state), "next": list(state)}

    def mapped(self):
        inside = listed([self.variable(), self.variable()])
        body = abi.tuff_vmap_begin(inside, None, 2, inside)
        return {"body": body, "results": list(inside), "axes": [0, 0]}

    def scan(self):
        state, inside = listed([self.variable(), self.variable()]), listed([0, 0])
        body = abi.tuff_scan_begin(self.context, state, 2, None, 0, 3, 0, inside)
        return {"body": body, "next": list(inside), "rows": list(inside)}

    def iteration(self):
        state = listed([self.variable(), self.variable()])
        body = abi.tuff_iterate_begin(state, 2, state)
        condition = abi.tuff_lt(*map(abi.tuff_sum, state))
        return {"body": body, "condition": condition, "next": list(state)}

    def equation(self, begin, *more):
        """The open body of a solver, and its unknowns."""
        x = listed([self.variable(), self.variable()])
        return begin(x, *more, 2, None, x), list(x)

    def fixed_point(self):
        body, x = self.equation(abi.tuff_fixed_point_begin)
        return {"body": body, "next": x}

    def root(self):
        body, x = self.equation(abi.tuff_root_begin)
        return {"body": body, "residuals": x}

    def linear_system(self):
        body, x = self.equation(abi.tuff_conjugate_gradients_begin, None)
        return {"body": body, "images": x, "preconditioned": x}

    def switch(self):
        results = [self.variable(), self.variable()]
        body = abi.tuff_switch_begin(self.array(2, dtype=I32, values=[0, 0]))
        return {"body": body, "results": results}

    def accumulation(self):
        variables = [self.variable(), self.variable()]
        targets = listed([abi.tuff_shared(self.array(2)) for _ in variables])
        assert abi.tuff_loop_begin(targets, 2, targets)
        outputs = [abi.tuff_sin(variable) for variable in variables]
        return {"outputs": outputs, "variables": variables, "targets": list(targets)}

    def descent(self):
        optimizer = self.tuff_optimizer()
        loss = abi.tuff_sum(abi.tuff_optimizer_parameter(optimizer, 0))
        return {"optimizer": optimizer, "loss": loss}

    def triangle(self):
        vertices = self.array(3, 3, values=[0, 0, 1, 1, 0, 1, 0, 1, 1])
        return {"vertices": vertices, "faces": self.array(1, 3, dtype=I32, values=[0, 1, 2])}

    def points(self):
        return {
            "values": self.array(3, 2),
            "corners": self.triangle()["faces"],
            "face": self.array(2, dtype=abi.TUFF_U32, values=[0]),
        }

    def vulkan_device(self):
        device = sized("tuff_vulkan_device")
        assert abi.tuff_vulkan_context_describe(self.context, device) == abi.TUFF_OK
        return device

    def vulkan_range(self):
        """Tuff's own buffers have every usage, so an export can stand for the host's."""
        info = sized("tuff_vulkan_buffer_info")
        assert abi.tuff_vulkan_buffer_describe(self.tuff_vulkan_buffer(), info) == abi.TUFF_OK
        return {"buffer": info.buffer, "offset": info.offset, "bytes": info.bytes}

    @functools.cached_property
    def semaphore(self):
        device, pointer, made = self.vulkan_device(), c.c_void_p, c.c_uint64()
        find = c.CFUNCTYPE(pointer, pointer, c.c_char_p)(device.get_instance_proc_addr)
        create = c.CFUNCTYPE(c.c_int32, *[pointer] * 4)(find(device.instance, b"vkCreateSemaphore"))
        # VkSemaphoreTypeCreateInfo for a timeline, and VkSemaphoreCreateInfo, as words.
        timeline = listed([1000207002, 0, 1, 0])
        info = listed([9, c.addressof(timeline), 0])
        assert create(device.device, info, None, c.byref(made)) == 0
        return made.value

    @functools.cached_property
    def host(self):
        return Host(self.vulkan_device())

    @functools.cached_property
    def image(self):
        form = {"format": R32_SFLOAT, "width": 2, "height": 2, "layout": GENERAL}
        return sized("tuff_vulkan_image", image=self.host.image(R32_SFLOAT, 2, 2), **form)

    @functools.cached_property
    def commands(self):
        """They are never submitted."""
        return self.host.begin()

    def recording(self):
        def argument():
            place = self.vulkan_range()
            return sized("tuff_vulkan_argument", buffer=place["buffer"], offset=place["offset"])

        lists = {"inputs": argument(), "input_count": 1, "outputs": argument(), "output_count": 1}
        return {"commands": self.commands, **lists}

    # One method for each kind of handle, under its type's name.

    def tuff_array(self):
        return self.variable()

    def tuff_context(self):
        return self.context

    def tuff_blob(self):
        return abi.tuff_graph_text(listed([self.variable()]), 1)

    def tuff_scope(self):
        return abi.tuff_scope_begin()

    def tuff_body(self):
        return self.switch()["body"]

    def tuff_texture(self):
        return abi.tuff_texture_create(self.array(2, 2, 2), None)

    def tuff_vulkan_buffer(self):
        return abi.tuff_vulkan_export(self.array(2))

    def tuff_vulkan_prepared(self):
        examples = listed([self.array(2)])
        return abi.tuff_vulkan_prepare(self.tuff_frozen(), 0, examples, 1, None, 0, None, 0)

    def tuff_frozen(self):
        function = _CALLBACKS["tuff_frozen_callback"]
        return abi.tuff_freeze(self.context, function, None, abi.tuff_destructor())

    def tuff_mesh(self):
        return abi.tuff_mesh_create(*self.triangle().values())

    def tuff_optimizer(self):
        optimizer = abi.tuff_optimizer_create(self.context, abi.TUFF_METHOD_ADAM)
        for _ in range(2):
            assert abi.tuff_optimizer_add(optimizer, self.array(2), 0.5) == abi.TUFF_OK
        return optimizer


def _each(names, make):
    return {f"tuff_{name}": make for name in names.split()}


_RISING = itertools.count(1)

VALID = {
    **_each("and or xor shl shr mul_high", lambda w: {"a": w.integers(), "b": w.integers()}),
    **_each("not popcount leading_zeros", lambda w: {"x": w.integers()}),
    **_each("reshape broadcast_to", lambda w: {"dims": [1, 2], "rank": 2}),
    **_each("tril triu diagonal trace", lambda w: {"x": w.array(2, 2)}),
    **_each(
        "pad pad_with",
        lambda w: {"x": w.array(2, 2), "value": w.array(), "before": [1, 0], "after": [0, 1]},
    ),
    "tuff_conv": lambda w: {"x": w.array(2, 2), "weights": w.array(2, 2, 2)},
    "tuff_separable_filter": lambda w: {"x": w.array(3, 3), "axes": [0, 1]},
    **_each(
        "nan_reduce variance deviation average quantile softmax log_softmax",
        lambda w: {"x": w.array(2, 2), "axes": [0, 1]},
    ),
    **_each("covariance correlation", lambda w: {"x": w.array(2, 2)}),
    "tuff_bin_edges": lambda w: {"low": w.array(), "high": w.array()},
    "tuff_cross": lambda w: {"a": w.array(3), "b": w.array(3)},
    "tuff_einsum": lambda w: {"subscripts": b"i,i"},
    "tuff_finite_difference": lambda w: {"edge_order": 1},
    "tuff_put_slice": lambda w: {
        "target": w.array(2, 2),
        "value": w.array(1, 1),
        "starts": [0, 1],
        "steps": [1, 1],
    },
    "tuff_tensordot": lambda w: {
        "a": w.array(2, 2),
        "b": w.array(2, 2),
        "a_axes": [0, 1],
        "b_axes": [1, 0],
    },
    **_each(
        "solve solve_triangular cholesky inv det slogdet qr eigh eigvalsh svd svdvals matrix_power"
        " matrix_norm",
        lambda w: {"a": w.array(2, 2)},
    ),
    **_each("pinv lstsq matrix_rank", lambda w: {"a": w.array(2, 2), "rtol": [w.array()]}),
    **_each(
        "det_entries solve_entries", lambda w: {"a": [w.variable() for _ in "abcd"], "count": 4}
    ),
    "tuff_cholesky_solve": lambda w: {"factor": w.array(2, 2)},
    "tuff_vector_norm": lambda w: {"x": w.array(2, 2), "axes": [0, 1]},
    "tuff_tile": lambda w: {"counts": [1, 2]},
    "tuff_repeat_each": lambda w: {"counts": w.integers(), "total": 1},
    **_each("import import_count", World.exported),
    **_each("switch_next switch_end", World.switch),
    **_each("texture_create texture_set_texels", lambda w: {"texels": w.array(2, 2, 2)}),
    **_each(
        "random_uniform random_normal",
        lambda w: {name: w.integers() for name in ("seed", "stream", "counter")},
    ),
    **_each("mesh_create mesh_set_vertices", World.triangle),
    **_each("mesh_interpolate mesh_interpolate_indexed mesh_normal", World.points),
    **_each(
        "mesh_intersect mesh_occluded",
        lambda w: {name: [w.variable() for _ in "xyz"] for name in ("origin", "direction")},
    ),
    "tuff_mesh_edge_gradients": lambda w: (
        VALID["tuff_mesh_intersect"](w) | {"image": w.array(2, 2, 1)}
    ),
    "tuff_mesh_laplacian": lambda w: {"values": w.array(3)},
    "tuff_mesh_sample_silhouette": lambda w: {"viewpoint": [w.variable() for _ in "xyz"]},
    "tuff_mesh_smooth": lambda w: {"values": w.array(3), "weight": w.array()},
    "tuff_accumulate": World.accumulation,
    "tuff_attach_rule": lambda w: {
        "rule": sized("tuff_rule", forward=_CALLBACKS["tuff_rule_callback"])
    },
    "tuff_frequency_encoding": lambda w: {"octaves": 1, "features": 4},
    "tuff_frozen_call": lambda w: {"output_count": listed([2])},
    **_each(
        "frozen_describe frozen_describe_input frozen_describe_output", World.imported_function
    ),
    "tuff_frozen_import": World.exported_function,
    **_each("grad hessian", lambda w: {"y": abi.tuff_sum(w.variable())}),
    "tuff_hash_grid_encode": lambda w: {
        "grid": sized("tuff_hash_grid", dimensions=2, levels=1, table_size=2),
        "table": w.array(2, 2),
    },
    "tuff_host_call": lambda w: {
        "function": sized("tuff_host_function", call=_CALLBACKS["tuff_host_callback"])
    },
    "tuff_conjugate_gradients_end": World.linear_system,
    "tuff_fixed_point_end": World.fixed_point,
    "tuff_iterate_end": World.iteration,
    "tuff_loop_end": World.loop,
    "tuff_optimizer_descend": World.descent,
    "tuff_optimizer_import": lambda w: w.contents(abi.tuff_optimizer_export(w.tuff_optimizer())),
    **_each("optimizer_moment optimizer_set_moment", lambda w: {"moment": 1}),
    "tuff_optimizer_take_rows": lambda w: {"indices": [0, 1], "rows": [w.integers(), w.bools()]},
    "tuff_random_bits": lambda w: VALID["tuff_random_normal"](w) | {"dtype": I32},
    "tuff_reduce": lambda w: {"x": w.array(2, 2), "axes": [0, 1]},
    "tuff_root_end": World.root,
    "tuff_scan_end": World.scan,
    "tuff_spherical_harmonics": lambda w: {
        "coordinates": [w.variable() for _ in "xyz"],
        "count": 3,
        "degree": 0,
        "features": 1,
    },
    "tuff_switch_begin": lambda w: {"selector": w.integers()},
    **_each(
        "texture_sample_points texture_sample_points_level", lambda w: {"points": w.array(2, 2)}
    ),
    "tuff_transpose": lambda w: {"x": w.array(2, 2), "axes": [1, 0]},
    "tuff_unwrap": lambda w: {
        "array": abi.tuff_wrap_host(w.context, F32, _ZEROS, 2, None, abi.tuff_destructor())
    },
    "tuff_vmap_begin": lambda w: {"axes": [0, 0]},
    "tuff_vmap_end": World.mapped,
    **_each("vulkan_wrap vulkan_eval_into", World.vulkan_range),
    # An empty VkDeviceCreateInfo, as words.
    "tuff_vulkan_add_features": lambda w: {
        "device": w.vulkan_device(),
        "info": listed([3] + [0] * 8),
    },
    "tuff_vulkan_context_create": lambda w: {"device": w.vulkan_device()},
    **_each(
        "vulkan_read_image vulkan_eval_into_image",
        lambda w: {"array": w.array(2, 2), "image": w.image},
    ),
    "tuff_vulkan_prepare": lambda w: {"input_kinds": [0, 0], "output_kinds": [0, 0]},
    "tuff_vulkan_record": World.recording,
    "tuff_vulkan_signal": lambda w: {"semaphore": w.semaphore, "value": next(_RISING)},
    "tuff_vulkan_wait": lambda w: {"semaphore": w.semaphore, "value": 0},
    # The package has called it first, so this has no effect.
    "tuff_watch_signals": lambda w: {"thread": 1, "signals": [2, 15], "count": 2},
}

_NUMBERS = {"bytes": ROOM, "index": 0, "start": 0, "axis": 0, "step": 1}


def _by_convention(world, parameter):
    """Lists, and so counts, have 2 entries. An output is None, since its test makes room for it."""
    name, base = parameter.name, parameter.base
    if parameter.is_output or name == "payload":
        return None
    if base in STRUCTS:
        return sized(base)
    if base in CALLBACKS:
        return _CALLBACKS[base]
    if base == "char":
        return b"cpu" if name == "device" else "<é>".encode()
    if base == "void":
        return _ZEROS
    if base == "tuff_array" and name in ("mask", "index"):
        return world.bools() if name == "mask" else world.integers()
    kind = "tuff_array" if name in ("handle", "keep") else base
    if make := getattr(world, kind, None):
        return [make(), make()] if parameter.is_pointer else make()
    if base == "tuff_dtype":
        return F32
    return 1 if base.startswith("tuff_") else _NUMBERS.get(name, 2)


def valid_arguments(world, function):
    given = VALID.get(function.name, lambda w: {})(world)
    return {
        p.name: given[p.name] if p.name in given else _by_convention(world, p)
        for p in function.parameters
    }
