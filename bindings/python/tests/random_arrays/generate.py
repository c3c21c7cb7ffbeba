"""Writes a random program, one step at a time, keeping each step that the reference can decide."""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from . import reference
from .program import Program, names_in, random_input

Shape = tuple[int, ...]
FLOATS = ["float32"] * 6 + ["float64"] * 4 + ["float16"]
INTEGERS = ["int32", "int32", "uint32", "int64", "uint64", "int8", "uint8", "int16", "uint16"]


class Unsuitable(Exception):
    """The chosen kind of step does not apply to the chosen array."""


def require(condition: object) -> None:
    if not condition:
        raise Unsuitable


def on_axis(axis: int, item: str) -> str:
    return f"[{':, ' * axis}{item}]"


class Writer(random.Random):
    """Each kind of step is a method, which takes an array's name and gives an expression."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        # Some passes and some variants of a kernel start only at 65,536 lanes.
        self.is_large = self.chance(0.06)
        self.most_elements = 400_000 if self.is_large else 70_000
        self.inputs: dict[str, str] = {}
        self.steps: dict[str, str] = {}
        self.values: dict[str, reference.Array] = {}
        self.variables: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def short(self) -> int:
        if self.chance(0.04):
            return self.choice([32, 64, 65])
        return self.choice([1, 2, 2, 3, 3, 3, 3, 4, 4, 5, 7, 8, 9, 10, 16, 17])

    def first_shape(self) -> Shape:
        some, many = self.randint(5, 70), self.choice([256, 1024, self.randint(200, 4000)])
        tiny = self.randint(2, 4)
        if self.is_large:
            side, rows = self.randint(256, 300), self.randint(65_536, 70_000)
            return self.choice(
                [(rows, tiny), (side, side, tiny), (side, 4 * side), (side * 32, 4, 4)]
            )
        shapes = [
            tuple(self.short() for _ in range(self.randint(1, 3))),
            (many,),
            (some, self.short()),
            *[(many, self.short())] * 4,
            (self.short(), many),
            (some, self.randint(18, 900)),
            (many, tiny, self.choice([tiny, 3])),
            (some, self.randint(5, 70), tiny),
            (tiny, 2 * self.short(), 2 * self.short(), tiny),
        ]
        return self.choice([s for s in shapes if math.prod(s) <= self.most_elements])

    def new_input(self, shape: Shape, dtype: Any, limit: int = 0) -> str:
        require(math.prod(shape) <= self.most_elements)
        name = f"x{len(self.values)}"
        limit = limit or 3 * self.chance(0.1)
        self.inputs[name] = random_input(len(self.values), shape, dtype, limit)
        self.values[name] = reference.Array(eval(self.inputs[name], {"np": np}))
        if self.values[name].is_float and self.chance(0.5 if self.variables else 1):
            return self.add(f"xp.variable({name})")
        return name

    def add(self, expression: str) -> str:
        value = eval(expression, {"xp": reference}, self.values)
        require(value.size <= self.most_elements and value.ndim <= 6)
        name = f"v{len(self.values)}"
        self.steps[name], self.values[name] = expression, value
        if expression.startswith("xp.variable"):
            self.variables.append(name)
        return name

    def recent(self) -> str:
        names = list(self.steps or self.inputs)
        return names[-1 - int(self.expovariate(0.7)) % len(names)]

    def matching(self, shape: Shape, dtype: Any) -> str:
        """An array that the program has, or else a new input."""
        names = [n for n, x in self.values.items() if (x.shape, x.dtype) == (shape, dtype)]
        return self.choice(names) if names and self.chance(0.8) else self.new_input(shape, dtype)

    def partner(self, a: str, dtype: Any = None) -> str:
        """An array that broadcasts with `a`."""
        shape, dtype = self.values[a].shape, dtype or self.values[a].dtype

        def fits(x: reference.Array) -> bool:
            pairs = list(zip(shape[::-1], x.shape[::-1], strict=False))
            size = x.size * math.prod(shape) // max(1, math.prod(min(pair) for pair in pairs))
            agree = all(m == n or 1 in (m, n) for m, n in pairs)
            return x.dtype == dtype and agree and size <= self.most_elements

        names = [name for name, x in self.values.items() if name != a and fits(x)]
        if names and self.chance(0.7):
            return self.choice(names)
        thinner = tuple(1 if self.chance(0.3) else n for n in shape)
        return self.new_input(thinner[self.chance(0.3) :], dtype)

    def axis(self, a: str) -> tuple[int, int]:
        """An axis, most often the last, and its length."""
        shape = self.values[a].shape
        require(shape)
        axis = len(shape) - 1 if self.chance(0.4) else self.randrange(len(shape))
        return axis, shape[axis]

    def index(self, shape: Shape, length: int) -> str:
        require(length)
        dtype = np.dtype(self.choice([name for name in INTEGERS if length <= np.iinfo(name).max]))
        if self.chance(0.3):
            return f"{self.matching(shape, dtype)} % {length}"
        return self.new_input(shape, dtype, length)

    def elementwise(self, a: str) -> str:
        forms = ["{a} + {b}", "{a} - {b}", "{a} * {b}", "{b} * {a} + {a}", "{a} * {a}", "2 * {a}"]
        forms += ["xp.maximum({a}, {b})", "xp.maximum({a}, 0)", "{a} < {b}"]
        forms += ["xp.where({a} >= {b}, {b}, 1)", "xp.where({mask}, {a}, {b})"]
        kind = self.values[a].dtype.kind
        if kind == "f":
            forms += ["xp.sin({a})", "xp.cos({a}) * {b}", "xp.exp(-({a} * {a}))", "{a} * {b}"]
            forms += ["{a} / (1 + {b} * {b})", "{b} / xp.sqrt(1 + {a} * {a})", "0.25 * {a} - 1"]
        elif kind == "b":
            forms = ["~{a}", "{a} ^ {b}", "{a} & {b}", "xp.where({a}, {number}, 0)"]
        else:
            forms += ["{a} ^ {b}", "{a} % 7"]
        form = self.choice(forms)
        dtypes = {"b": None, "mask": np.dtype(bool), "number": np.dtype(self.choice(FLOATS))}
        used = {
            key: self.partner(a, dtype) for key, dtype in dtypes.items() if f"{{{key}}}" in form
        }
        # Two partners may each broadcast with `a`, and yet not with each other.
        lengths = zip(*(self.values[name].shape[::-1] for name in used.values()), strict=False)
        require(all(len(set(axis) - {1}) <= 1 for axis in lengths))
        return form.format(a=a, **used)

    def cast(self, a: str) -> str:
        dtypes = FLOATS if self.values[a].is_float else [*FLOATS, *INTEGERS, "bool"]
        return f"{a}.astype('{self.choice(dtypes)}')"

    def counted(self, a: str) -> str:
        """Adds a range along an axis; the range has no memory."""
        x, (axis, length) = self.values[a], self.axis(a)
        require(x.dtype.kind != "b")
        shape = (length, *[1] * (x.ndim - 1 - axis))
        return f"{a} + (xp.arange({length}).reshape({shape}) % 5).astype('{x.dtype}')"

    def sliced(self, a: str) -> str:
        def item(length: int) -> str:
            if not length or self.chance(0.35):
                return ":"
            if self.chance(0.25):
                return str(self.randrange(-length, length))
            start = self.choice([0, 1 % length, self.randrange(length)])
            last = self.choice([length - 1, self.randrange(start, length)])
            step = self.choice([1, 1, 1, 1, 2, 3, -1, -1, -2])
            if self.chance(0.02):
                return "0:0"
            if step < 0:
                return f"{last}:{start - 1 if start else ''}:{step}"
            return f"{start}:{last + 1}:{step}"

        items = [item(length) for length in self.values[a].shape]
        if not items or self.chance(0.2):
            items.insert(self.randint(0, len(items)), "None")
        return f"{a}[{', '.join(items)}]"

    def transposed(self, a: str) -> str:
        rank = self.values[a].ndim
        require(rank > 1)
        return f"xp.transpose({a}, {tuple(self.sample(range(rank), rank))})"

    def reshaped(self, a: str) -> str:
        shape, (axis, length) = self.values[a].shape, self.axis(a)
        if self.chance(0.4):
            merged = math.prod(shape[axis : axis + 2])
            return f"{a}.reshape({(*shape[:axis], merged, *shape[axis + 2 :])})"
        if self.chance(0.3):
            shape, axis, length = (), 0, math.prod(shape)
        part = self.choice([n for n in range(2, 18) if length % n == 0] or [1])
        parts = self.sample([length // part, part], 2)
        return f"{a}.reshape({(*shape[:axis], *parts, *shape[axis + 1 :])})"

    def broadcast(self, a: str) -> str:
        shape = list(self.values[a].shape)
        axis = self.randint(0, len(shape))
        shape.insert(axis, self.choice([self.short(), self.randint(20, 600)]))
        require(math.prod(shape) <= self.most_elements)
        return f"xp.broadcast_to({a}{on_axis(axis, 'None')}, {tuple(shape)})"

    def pairs(self, a: str) -> str:
        x = self.values[a]
        require(x.ndim and x.dtype.kind != "b")
        most = math.isqrt(self.most_elements * x.shape[0] // (x.size + 1))
        rows = f":{min(self.randint(2, 400), most)}"
        return f"{a}[{rows}, None] - {self.matching(x.shape, x.dtype)}[None, {rows}]"

    def stencil(self, a: str) -> str:
        x = self.values[a]
        require(x.ndim and x.dtype.kind != "b")
        reaches = [self.randint(0, min(2, max(n - 1, 0))) for n in x.shape]

        def shifted() -> str:
            starts = [self.randint(0, reach) for reach in reaches]
            ends = [s + n - r for s, n, r in zip(starts, x.shape, reaches, strict=True)]
            return f"{a}[{', '.join(map('{}:{}'.format, starts, ends))}]"

        terms = [f" {self.choice('+-+*')} {shifted()}" for _ in range(self.randint(1, 4))]
        return shifted() + "".join(terms)

    def joined(self, a: str) -> str:
        x, (axis, length) = self.values[a], self.axis(a)
        cut = self.choice([1, length - 1, self.randint(0, length)])
        head, tail = a + on_axis(axis, f":{cut}"), a + on_axis(axis, f"{cut}:")
        if self.chance(0.5):
            parts = self.choice([[tail, head], [f"xp.zeros_like({head})", a], [tail, a, head]])
        else:
            other = (*x.shape[:axis], self.choice([length, self.short()]), *x.shape[axis + 1 :])
            parts = self.sample([a, self.matching(other, x.dtype)], 2)
        return f"xp.concatenate([{', '.join(parts)}], {axis})"

    def stacked(self, a: str) -> str:
        x = self.values[a]
        if x.ndim and self.chance(0.4):
            axis, length = self.axis(a)
            require(length)
            parts = [a + on_axis(axis, str(self.randrange(length))) for _ in range(self.short())]
            return f"xp.stack([{', '.join(parts[:5])}], {self.choice([0, -1, -1])})"
        parts = [a, *(self.matching(x.shape, x.dtype) for _ in range(self.randint(0, 3)))]
        return f"xp.stack([{', '.join(parts)}], {self.choice([-1, self.randint(0, x.ndim)])})"

    def reduction(self, a: str, keepdims: bool) -> str:
        x, (axis, _) = self.values[a], self.axis(a)
        names = {"f": ["sum", "sum", "sum", "mean", "min", "max"], "b": ["any", "all", "sum"]}
        name = self.choice(names.get(x.dtype.kind, ["sum", "min", "max", "any"]))
        several = tuple(sorted(self.sample(range(x.ndim), self.randint(1, x.ndim))))
        require(x.size or name not in ("min", "max"))
        axes = several if self.chance(0.25) else axis
        return f"xp.{name}({a}, {axes}{', keepdims=True' * keepdims})"

    def reduced(self, a: str) -> str:
        return self.reduction(a, self.chance(0.4))

    def tested(self, a: str) -> str:
        """Tests that few elements pass, or few fail, so that long rows differ too."""
        require(self.values[a].is_float)
        axis, length = self.axis(a)
        limit = 1 - 1.5 / (length + 1)
        mask = self.choice([f"xp.any({a} >= {limit:.4f}, ", f"xp.all({a} < {limit:.4f}, "])
        return f"xp.where({self.add(f'{mask}{axis}, keepdims=True)')}, {a}, 0)"

    def normalised(self, a: str) -> str:
        """A reduction that is broadcast back, as in a softmax."""
        x = self.values[a]
        require(x.is_float)
        total = self.add(self.reduction(a, True))
        return self.choice([f"{a} - {total}", f"{a} * {total}", f"{a} / (1 + {total} * {total})"])

    def running(self, a: str) -> str:
        return f"xp.cumsum({a}, {self.axis(a)[0]})"

    def gathered(self, a: str) -> str:
        x, (axis, length) = self.values[a], self.axis(a)
        if self.chance(0.25):
            require(x.size)
            index = f"xp.argmax({a}, {axis}, keepdims=True)"
            if self.chance(0.7):
                shape = (*x.shape[:axis], self.randint(1, 2), *x.shape[axis + 1 :])
                index = self.index(shape, length)
            return f"xp.take_along_axis({self.matching(x.shape, x.dtype)}, {index}, {axis})"
        axis = axis if self.chance(0.25) else 0
        count = self.choice([self.short(), x.shape[axis], self.randint(100, 9000)])
        shape = self.choice([(count,), (count,), (count, 2)])
        require(math.prod(shape) * x.size <= self.most_elements * x.shape[axis])
        return a + on_axis(axis, self.index(shape, x.shape[axis]))

    def scattered(self, a: str) -> str:
        x, rows = self.values[a], self.choice([self.short(), self.randint(20, 2000)])
        require(x.ndim and x.dtype.kind != "b")
        target = self.matching((rows, *x.shape[1:]), x.dtype)
        return f"xp.scatter_add_slices({target}, {self.index(x.shape[:1], rows)}, {a})"

    def product(self, a: str) -> str:
        x, columns = self.values[a], self.short()
        require(x.ndim > 1 and x.is_float and x.size * columns <= 4 * self.most_elements)
        *batch, rows, inner = x.shape
        if self.chance(0.25):
            flipped = f"xp.transpose({a}, {(*range(len(batch)), x.ndim - 1, x.ndim - 2)})"
            require(x.size * min(rows, inner) <= 4 * self.most_elements)
            return f"{a} @ {flipped}" if rows <= inner else f"{flipped} @ {a}"
        batch = batch if self.chance(0.6) else []
        if self.chance(0.3):
            return f"{self.matching((*batch, columns, rows), x.dtype)} @ {a}"
        return f"{a} @ {self.matching((*batch, inner, columns), x.dtype)}"

    def varied(self, a: str) -> str:
        require(self.values[a].is_float)
        return f"xp.variable({a})"

    def derivative(self, a: str) -> str:
        y = self.values[a]
        births = {x.birth for x in reference.ancestors(y)}
        variables = [v for v in self.variables if v != a and self.values[v].birth in births]
        require(variables and len(births) < 400)
        v = self.choice(variables)
        x, mode = self.values[v], self.random()
        if mode < 0.3:
            return f"xp.jvp({a}, {v}, {self.matching(x.shape, x.dtype)})"
        if mode < 0.55:
            return f"xp.vjp({a}, {v}, {self.matching(y.shape, y.dtype)})"
        loss = self.add(self.choice([f"xp.sum({a} * {a})", f"xp.sum(xp.sin({a}))", f"xp.sum({a})"]))
        if self.chance(0.4):
            self.add(f"xp.grad({loss}, {self.choice(variables)})")
        return f"xp.grad({loss}, {v})"

    def try_step(self, kinds: list[Callable[[str], str]]) -> None:
        """Adds a step of one of the kinds, unless several tries find none that applies."""
        for _ in range(10):
            before = dict(self.inputs), dict(self.steps), dict(self.values), list(self.variables)
            try:
                self.add(self.choice(kinds)(self.recent()))
                return
            except (Unsuitable, reference.Undecided):
                self.inputs, self.steps, self.values, self.variables = before


def generate(seed: int) -> Program:
    w = Writer(seed)
    w.new_input(w.first_shape(), w.choice([*FLOATS, *FLOATS, *INTEGERS, "bool"]))
    kinds = [w.sliced, w.sliced, w.transposed, w.reshaped, w.broadcast, w.pairs, w.stencil]
    kinds += [w.joined, w.stacked, w.reduced, w.reduced, w.normalised, w.normalised, w.running]
    kinds += [w.gathered, w.scattered, w.product, w.product, w.cast, w.counted, w.tested, w.varied]
    # A program that uses only some kinds has them meet more often.
    kinds = w.sample(kinds, w.randint(3, 12))
    kinds += [w.elementwise] * (1 + len(kinds) // 2)
    for _ in range(w.randint(2, 10)):
        w.try_step(kinds)
    for _ in range(w.choice([0, 1, 1, 2, 2])):
        w.try_step([w.derivative])
        for _ in range(w.choice([0, 0, 1, 2])):
            w.try_step(kinds)
    used = {name for text in w.steps.values() for name in names_in(text)}
    outputs = [name for name in w.steps if name not in used or w.chance(0.08)]
    return Program(w.inputs, w.steps, outputs).pruned()
