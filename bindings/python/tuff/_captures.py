"""Finds the Python state that a frozen function can reach.

The walk follows closures, defaults, containers, and those globals and attributes that the code
names, through all the user's functions and classes. It stops at the code of Python's own library,
Tuff, and some well-known packages, such as NumPy.
"""

import array
import collections
import contextvars
import dataclasses
import functools
import inspect
import io
import operator
import sys
import threading
import types
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._array import Array
from ._dtypes import CODES
from ._holders import (
    MISSING,
    Attributes,
    Cell,
    Check,
    Entries,
    Getter,
    Holder,
    Items,
    Namespace,
    Variables,
    reference,
)
from ._number_tracers import is_input
from ._usage import Usage, usage_of, usage_of_locals

# Immutable values, which stand for themselves.
ATOMS = (str, bytes, int, complex, range, np.dtype, np.bool_, np.number, types.NoneType)
ATOMS += (types.EllipsisType, types.CodeType)  # type: ignore[assignment]
BUFFERS = (np.ndarray, bytearray, array.array)

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "tuff"}
# These only test or show, and have much state of their own.
_LIBRARIES |= {"IPython", "_pytest", "matplotlib", "pytest", "tqdm"}
# Walking these would take seconds, and their own state is only caches and settings.
_LIBRARIES |= {"drjit", "einops", "jax", "jaxlib", "torch"}
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
# Special methods that no computation calls. They tend to name every attribute.
_IGNORED_METHODS = {"__annotate_func__", "__del__", "__format__", "__init_subclass__", "__repr__"}
_IGNORED_METHODS |= {"__getstate__", "__reduce__", "__replace__", "__setstate__", "__str__"}
# The read-only attributes in which Python's wrappers keep what they call.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    functools.singledispatchmethod: ("dispatcher",),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
}
_VIEWS: tuple[type[Any], ...] = type({}.keys()), type({}.values()), type({}.items())
# The modules of random generators and queues.
_STREAM_MODULES = ("_queue", "multiprocessing.queues", "numpy.random", "queue", "random")
# A longer list of numbers counts as one constant, and not as an input for each number.
_MOST_NUMBERS = 64


def input_kind(value: Any) -> type | None:
    """Its type, if `value` can be an input of a recording."""
    kind = type(value)
    if kind is np.ndarray:
        return kind if value.dtype in CODES else None
    return kind if kind is Array or kind is float or is_input(value) else None


class Identity:
    """Compares an object by identity, through a weak reference if the object allows one."""

    __slots__ = ("_address", "get")

    def __init__(self, thing: Any) -> None:
        self._address, self.get = id(thing), reference(thing)

    def __hash__(self) -> int:
        return self._address

    def __eq__(self, other: object) -> bool:
        return type(other) is Identity and self.get() is other.get() is not None


class Place(NamedTuple):
    """Under a key of the holder with this number, and then down `path` through tuples."""

    holder: int
    key: Any
    path: tuple[int, ...] = ()


class Leaf(NamedTuple):
    """A number or an array. It has no place if no tracer can be put where it is stored."""

    value: Any
    place: Place | None


def _is_library(module: Any) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _is_users(kind: type) -> bool:
    # A class that `exec` defines claims to be among the builtins, but those are immutable.
    is_mutable = not kind.__flags__ & 1 << 8
    return is_mutable and (kind.__module__ == "builtins" or not _is_library(kind.__module__))


def _is_transparent(kind: type) -> bool:
    """Whether the attributes of an instance are all that there is to it."""
    return kind is not object and all(
        base in (object, types.SimpleNamespace)
        or base.__module__ in ("abc", "typing")
        or (_is_users(base) and not isinstance(vars(base).get("__new__"), types.BuiltinMethodType))
        for base in kind.__mro__
    )


def _is_stream(thing: Any) -> bool:
    """Whether using it gives another value each time."""
    if isinstance(thing, Iterator):
        return not isinstance(thing, io.IOBase) and not _is_users(type(thing))
    modules = {str(base.__module__) for base in type(thing).__mro__}
    return any(name in _STREAM_MODULES or name.startswith("numpy.random.") for name in modules)


def _referent(proxy: Any) -> Any:
    try:
        return proxy.__sizeof__.__self__
    except (ReferenceError, AttributeError):
        return None


def _is_data(items: Any) -> bool:
    return len(items) > _MOST_NUMBERS and all(map(is_input, items))


def _holds_counts(table: Any) -> bool:
    return all(type(item) is int for item in (table.values() if isinstance(table, dict) else table))


def has_attributes(thing: Any) -> bool:
    return hasattr(thing, "__dict__") or hasattr(thing, "__slots__")


class Captures:
    """What `function` and the `roots` among its arguments lead to, at one moment.

    Two instances with equal signatures differ only in the values of their leaves, and number their
    holders, objects, logs and leaves alike. `usage` collects the names in the code that the walk
    meets. If it gained any, `is_complete` is false: walk again, since new names may lead further.
    """

    def __init__(self, function: Any, roots: list[Any], usage: Usage) -> None:
        self.signature: list[Any] = []
        self.leaves: list[Leaf] = []
        self.holders: list[Holder] = []
        # For each holder, the keys of counters, and those whose values nothing reads.
        self.counters: list[set[Any]] = []
        self.unread: list[set[Any]] = []
        self.checks: list[Check] = []
        self.objects: list[Getter] = []
        # Lists that the code only appends to.
        self.logs: list[list[Any]] = []
        # The addresses of the logs that are given anything but literals.
        self.varied_logs: set[int] = set()
        self.streams: list[Any] = []
        self.is_complete = True

        self._usage, self._roots = usage, set(map(id, roots))
        self._is_reflective = usage.is_reflective
        self._loaded = usage.read | usage.counted | usage.appended | {n for n, _ in usage.items}
        self._numbers: dict[int, int] = {}
        self._counting: set[Place] = set()
        self._claimed: set[tuple[int, Any]] = set()
        # With each value, its place, and whether it is part of an argument.
        self._queue = collections.deque[tuple[Any, Place | None, bool]]()
        # The `self` of a bound method or of a callable object is an argument as any other.
        own = [function.__self__] if inspect.ismethod(function) else []
        self._queue += [(root, None, True) for root in (*roots, *own)]
        self._queue.append((function, None, _is_users(type(function))))
        while self._queue:
            self._visit(*self._queue.popleft())

    def _visit(self, value: Any, place: Place | None, is_argument: bool) -> None:
        if type(value) in weakref.ProxyTypes:
            value, place = _referent(value), None
        kind = input_kind(value)
        if kind or isinstance(value, BUFFERS):
            if isinstance(value, BUFFERS):
                self.objects.append(lambda: value)
            self._add_leaf(value, place if kind else None)
        elif isinstance(value, ATOMS) and not _is_users(type(value)):
            self.signature.append((type(value), value))
        elif isinstance(value, tuple | frozenset):
            self._visit_tuple(value, place if isinstance(value, tuple) else None, is_argument)
        elif self._counting and place in self._counting:
            self.signature.append(("unread", type(value)))
            self.logs += [value] if isinstance(value, list) else []
        elif id(value) in self._numbers:
            self.signature.append(self._numbers[id(value)])
            if isinstance(value, type):
                self._visit_class(value, with_constructors=True)
        else:
            self._numbers[id(value)] = len(self.objects)
            # What is kept for an argument must not keep it alive.
            self.objects.append(reference(value) if id(value) in self._roots else lambda: value)
            self._visit_object(value, is_argument)

    def _add_leaf(self, value: Any, place: Place | None) -> None:
        self.signature.append((type(value), place is None))
        self.leaves.append(Leaf(value, place))

    def _follow(self, *values: Any) -> None:
        self.signature.append(len(values))
        self._queue += [(value, None, False) for value in values]

    def _visit_tuple(self, items: Any, place: Place | None, is_argument: bool) -> None:
        if _is_data(items):
            return self._add_leaf(items, None)
        self.signature.append((type(items), len(items)))
        for at, item in enumerate(items):
            self._queue.append(
                (item, place and place._replace(path=(*place.path, at)), is_argument)
            )
        self._visit_class(type(items))

    def _visit_object(self, thing: Any, is_argument: bool) -> None:
        kind = type(thing)
        if kind is types.FunctionType:
            self._visit_function(thing)
        elif kind in _WRAPPERS:
            self.signature.append(kind)
            self._follow(*(getattr(thing, name) for name in _WRAPPERS[kind]))
        elif isinstance(thing, type):
            self.signature.append(Identity(thing))
            self._visit_class(thing, with_constructors=True)
        elif isinstance(thing, types.ModuleType):
            self.signature.append(Identity(thing))
            if not _is_library(thing.__name__):
                self._visit_holder(Namespace(vars(thing), self._usage.named.__contains__, None))
        elif kind is types.BuiltinMethodType and thing.__name__ != "append":
            self.signature.append(thing.__qualname__)
            self._follow(thing.__self__)
        elif kind is weakref.ref:
            self.signature.append(kind)
            self._follow(thing())
        elif isinstance(thing, _VIEWS):
            self.signature.append(kind)
            self._follow(thing.mapping)
        elif kind is contextvars.ContextVar:
            self.signature.append(Identity(thing))
            self.checks.append((functools.partial(thing.get, MISSING), thing.get(MISSING)))
            self._follow(thing.get(MISSING))
        else:
            self._visit_contents(thing, is_argument)
            if kind.__module__ != "builtins" or _is_users(kind):
                self._visit_attributes(thing, is_argument)
                self._visit_class(kind)

    def _visit_contents(self, thing: Any, is_argument: bool) -> None:
        kind = type(thing)
        if isinstance(thing, dict | list | set | collections.deque | types.MappingProxyType):
            self.signature.append(kind)
            if id(thing) in self._roots:
                return  # The call takes its entries apart.
            if isinstance(thing, types.MappingProxyType):
                self.checks += Entries(thing).checks(())
                self._follow(*thing.items())
            elif isinstance(thing, dict):
                self._visit_holder(Entries(thing), is_argument, has_names=False)
            elif isinstance(thing, set) or _is_data(thing):
                self._add_holder(Items(thing))
                self._visit_tuple(tuple(thing), None, False)
            else:
                self._visit_holder(Items(thing), is_argument, has_names=False)
        elif _is_transparent(kind) or (dataclasses.is_dataclass(kind) and not _is_users(kind)):
            self.signature.append(kind)
        else:
            self.signature.append(_by_value(thing))
            if _is_stream(thing):
                self.streams.append(thing)
            elif kind in (operator.attrgetter, operator.methodcaller):
                self._learn(Usage(named={kind.__name__}))
            elif callable(thing) and not _is_users(kind):
                # A wrapper such as `functools.cache` keeps the user's function in an attribute.
                self._follow(*filter(inspect.isfunction, getattr(thing, "__dict__", {}).values()))

    def _visit_attributes(self, thing: Any, is_argument: bool) -> None:
        kind, named, is_root = type(thing), self._usage.named, id(thing) in self._roots
        fields = set(getattr(kind, "__dataclass_fields__", ()))
        # Code that the walk does not enter reads these, as Tuff does a dataclass's fields.
        package = str(kind.__module__).partition(".")[0]
        is_open = isinstance(thing, Mapping | Sequence) or package == "scipy"
        is_open = is_open or any(
            str(base.__module__).startswith("torch.nn") for base in kind.__mro__
        )
        is_open = is_open or (self._is_reflective and _is_transparent(kind))

        def wanted(name: str) -> bool:
            return not is_root if name in fields else is_open or name in named

        has_names = not (is_open or fields)
        slots = [
            name
            for base in kind.__mro__
            if "__slots__" in vars(base)
            for name, member in vars(base).items()
            if type(member) is types.MemberDescriptorType and wanted(name)
        ]
        if slots:
            self._visit_holder(Attributes(thing, slots, is_root), is_argument, has_names)
        is_sealed = package == "tuff" and not fields
        has_dict = kind.__dictoffset__ or isinstance(thing, threading.local)
        if has_dict and not is_sealed and vars(thing) is not thing:
            self.checks += Attributes(thing, ["__dict__"], is_root).checks(())
            self._visit_holder(Namespace(vars(thing), wanted, None), is_argument, has_names)

    def _visit_class(self, kind: type, with_constructors: bool = False) -> None:
        for base in filter(_is_users, kind.__mro__):
            if self._claim(base, "methods"):
                special = {
                    name
                    for name, member in vars(base).items()
                    if isinstance(member, (types.FunctionType, *_WRAPPERS))
                    and (name in self._usage.named or name not in _IGNORED_METHODS | _CONSTRUCTORS)
                }
                wanted = functools.partial(
                    _is_wanted, special, self._usage.named, self._is_reflective
                )
                self._visit_holder(Namespace(vars(base), wanted, base))
                if "__getattr__" in special:
                    self._learn(Usage(named={"__getattr__"}))
            if with_constructors and self._claim(base, "constructors"):
                self._visit_holder(Namespace(vars(base), _CONSTRUCTORS.__contains__, base))

    def _visit_function(self, function: types.FunctionType) -> None:
        code, space = function.__code__, function.__globals__
        cells = list(map(Cell, function.__closure__ or (), code.co_freevars))
        if _is_library(space.get("__name__")):
            # A decorator such as `tuff.gradient` keeps the user's function in its closure.
            self.signature.append(Identity(function))
            held = [value for cell in cells for value in cell.read().values()]
            held = [x for x in held if callable(x) and type(x) is not weakref.ref]
            # `functools.singledispatch` keeps them in its registry.
            return self._follow(*held, vars(function).get("registry"))
        usage = usage_of(code)
        self._learn(usage)
        self.signature += code, id(space)
        parts = [name for name in ("__defaults__", "__kwdefaults__") if getattr(function, name)]
        is_root = id(function) in self._roots
        self._note_counting_defaults(function, len(self.holders))
        self._visit_holder(Attributes(function, ["__code__", *parts], is_root), has_names=False)
        for cell in cells:
            self._visit_holder(cell)
        names = usage.named if usage.globals & {"eval", "globals"} else usage.globals
        self._visit_holder(
            Variables(space, [name for name in sorted(names) if self._claim(space, name)])
        )
        if vars(function):
            self._visit_holder(Namespace(vars(function), self._usage.named.__contains__, None))
        imported = [name for name in sorted(usage.imports) if not _is_library(name)]
        self._visit_holder(Variables(sys.modules, imported), has_names=False)

    def _note_counting_defaults(self, function: types.FunctionType, holder: int) -> None:
        """Defaults that count tracings, as in `def f(x, traced=traced): traced.append(1)`."""
        code, defaults = function.__code__, function.__defaults__ or ()
        names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
        for at, (name, value) in enumerate(zip(names, defaults, strict=False)):
            if isinstance(value, list | dict):
                usage = usage_of_locals(code)
                if name in usage.read or usage.keys_read_of(name):
                    continue
                if name in usage.appended or _holds_counts(value):
                    self._counting.add(Place(holder, "__defaults__", (at,)))
                if name in usage.logged:
                    self.varied_logs.add(id(value))

    def _learn(self, usage: Usage) -> None:
        if self._usage.include(usage):
            self.is_complete = False

    def _claim(self, owner: Any, key: Any) -> bool:
        is_new = (id(owner), key) not in self._claimed
        self._claimed.add((id(owner), key))
        return is_new

    def _add_holder(self, holder: Holder) -> int:
        self.holders.append(holder)
        self.counters.append(set())
        self.unread.append(set())
        return len(self.holders) - 1

    def _visit_holder(
        self, holder: Holder, is_argument: bool = False, has_names: bool = True
    ) -> None:
        """Goes on to the values. `has_names` says that the code reaches them only by their keys."""
        number, contents = self._add_holder(holder), holder.read()
        self.signature.append(len(contents))
        for key, value in contents.items():
            if type(key) in (str, int):
                self.signature.append(key)
            else:
                self._follow(key)
            is_plain = not has_names or key in self._usage.read or key.startswith("__")
            if is_plain or not self._skip_unread(number, key, value, is_argument):
                self._queue.append((value, Place(number, key), is_argument))

    def _skip_unread(self, holder: int, name: str, value: Any, is_argument: bool) -> bool:
        """Skips a value that the code only increments, appends to or replaces; false for any other.

        Programs count their tracings in those ways, and a replay must not add to the count.
        """
        usage, keys = self._usage, self._usage.keys_read_of(name)
        is_counter = name in usage.counted and not is_argument
        if is_counter and type(value) is int:
            self.counters[holder].add(name)
        elif is_counter and isinstance(value, dict):
            others = [key for key, entry in value.items() if type(entry) is not int]
            guarded = list(dict.fromkeys([*sorted(keys, key=repr), *others]))
            self._visit_holder(Variables(value, guarded), has_names=False)
        elif keys:
            return False
        elif is_counter and type(value) is list and _holds_counts(value):
            pass
        elif name in usage.appended and name not in usage.counted and type(value) is list:
            self.logs.append(value)
            if name in usage.logged:
                self.varied_logs.add(id(value))
        elif name in self._loaded or self._is_reflective or isinstance(value, (float, *ATOMS)):
            return False
        else:
            self.unread[holder].add(name)
        self.signature.append(("unread", type(value)))
        return True


def _is_wanted(special: set[str], named: set[str], is_open: bool, name: str) -> bool:
    """Whether to guard a member of a class. Python calls the `special` methods implicitly."""
    return name in special if name.startswith("__") else is_open or name in named


def _by_value(thing: Any) -> Any:
    """A key for an object: its value if it defines `==`, as `Fraction` does, else its identity."""
    if any("__eq__" in vars(base) for base in type(thing).__mro__[:-1]):
        try:
            hash(thing)
        except TypeError:
            return Identity(thing)
        return type(thing), thing
    return Identity(thing)
