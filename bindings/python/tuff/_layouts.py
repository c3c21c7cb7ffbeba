"""How an exported function nests its arguments and results, as plain data that JSON can hold.

The layout of `({"gain": x}, None)` is `{"tuple": [{"dict": [["gain", "array"]]}, null]}`.
docs/compatibility.md lists the forms, which every language shares.
"""

import dataclasses
import functools
import operator
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from ._errors import ArgumentError, DTypeError
from ._tree import children
from ._vectors import Vector

Layout: TypeAlias = Any

ARRAY = "array"
_KEYS = (str, int, float, type(None))


class Record(tuple[Any, ...]):
    """A named tuple or a dataclass that has been stored. It acts as a named tuple."""

    __slots__ = ()

    _fields: tuple[str, ...] = ()

    @classmethod
    def _make(cls, values: Iterable[Any]) -> "Record":
        return cls(values)

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def _replace(self, **changes: Any) -> "Record":
        if unknown := changes.keys() - self._fields:
            raise ArgumentError(f"a {type(self).__name__} has no fields {sorted(unknown)}")
        return self._make((self._asdict() | changes).values())

    def __reduce__(self) -> tuple[Any, ...]:
        return _record, (type(self).__name__, self._fields, tuple(self))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{type(self).__name__}({fields})"


@functools.lru_cache(1024)
def _record_type(name: str, fields: tuple[str, ...]) -> type[Record]:
    """`collections.namedtuple` would compile the names as source code."""
    taken = (name for name in fields if name.startswith("__") or name in vars(Record))
    members = {field: property(operator.itemgetter(at)) for at, field in enumerate(fields)}
    for field in taken:
        members.pop(field, None)
    return type(name, (Record,), {**members, "__slots__": (), "_fields": fields})


def _record(name: str, fields: tuple[str, ...], values: Iterable[Any]) -> Record:
    return _record_type(name, fields)(values)


def layout_of(tree: Any) -> Layout:
    parts = children(tree)
    if parts is None or tree is None:
        return None if tree is None else ARRAY
    if isinstance(tree, Vector):
        return {"vector": len(tree)}
    layouts = list(map(layout_of, parts.values()))
    if isinstance(tree, dict):
        for key in (key for key in parts if not isinstance(key, _KEYS)):
            raise DTypeError(f"a stored dict has strings or numbers as its keys, and not {key!r}")
        return {"dict": list(map(list, zip(parts, layouts, strict=True)))}
    if dataclasses.is_dataclass(tree) or hasattr(tree, "_fields"):
        fields = zip(getattr(tree, "_fields", parts), layouts, strict=True)
        return {"record": list(map(list, fields)), "name": type(tree).__name__}
    return {"list" if isinstance(tree, list) else "tuple": layouts}


def count_arrays(layout: Layout) -> int:
    """Raises `ValueError` unless it is a layout."""
    if layout is None or layout == ARRAY:
        return int(layout is not None)
    match layout:
        case {"tuple": [*parts]} | {"list": [*parts]} if len(layout) == 1:
            return sum(map(count_arrays, parts))
        case {"vector": int(count)} if len(layout) == 1 and count > 0:
            return count
        case {"dict": [*pairs]} if len(layout) == 1:
            return _count_in_pairs(pairs, _KEYS)
        case {"record": [*pairs], "name": str(name)} if len(layout) == 2 and name.isprintable():
            return _count_in_pairs(pairs, (str,))
    raise ValueError("it has an unknown form")


def _count_in_pairs(pairs: list[Any], kinds: tuple[type, ...]) -> int:
    are_pairs = all(type(it) is list and len(it) == 2 and isinstance(it[0], kinds) for it in pairs)
    if not are_pairs or len(dict(pairs)) != len(pairs):
        raise ValueError("it has an invalid key")
    return sum(count_arrays(part) for _, part in pairs)


def _parts(layout: Layout) -> tuple[str, dict[Any, Layout]]:
    kind = next(key for key in layout if key != "name")
    parts: Any = [ARRAY] * layout[kind] if kind == "vector" else layout[kind]
    return kind, dict(parts if kind in ("dict", "record") else enumerate(parts))


def build(layout: Layout, arrays: Iterator[Any]) -> Any:
    """The structure with this layout, filled from `arrays`."""
    if layout is None or layout == ARRAY:
        return None if layout is None else next(arrays)
    kind, parts = _parts(layout)
    values = [build(part, arrays) for part in parts.values()]
    if kind == "record":
        return _record(layout["name"], tuple(parts), values)
    if kind == "dict":
        return dict(zip(parts, values, strict=True))
    return Vector(*values) if kind == "vector" else tuple(values) if kind == "tuple" else values


def pick(layout: Layout, tree: Any, name: str) -> list[Any]:
    """What `tree` has in the place of each array. A record's fields go by name or by place."""
    if layout == ARRAY:
        return [tree]
    if layout is None:
        if tree is not None:
            raise ArgumentError(f"{name} was None when the function was exported, and must be")
        return []
    kind, parts = _parts(layout)
    found = None if tree is None else children(tuple(tree) if isinstance(tree, Vector) else tree)
    if kind == "record" and isinstance(tree, tuple | list) and len(tree) == len(parts):
        found = dict(zip(getattr(tree, "_fields", parts), tree, strict=True))
    if found is None or found.keys() != parts.keys():
        what = "one value" if found is None else f"the entries {list(found)}"
        raise ArgumentError(
            f"{name} has {what}, and the function was exported for the entries {list(parts)}"
        )
    return [x for key, part in parts.items() for x in pick(part, found[key], f"{name}[{key!r}]")]
