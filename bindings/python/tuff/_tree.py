"""Nested tuples, lists, dicts, named tuples and dataclasses, as flat lists of their leaves."""

import copy
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ._array import Array
from ._composite import Composite
from ._dtypes import HOST_SCALARS, Untyped
from ._errors import ArgumentError, DTypeError


def children(tree: Any) -> dict[Any, Any] | None:
    """None for a leaf. None itself is a tree with no leaves."""
    if isinstance(tree, Array):
        return None
    if isinstance(tree, tuple | list):
        return dict(enumerate(tree))
    if isinstance(tree, dict):
        return tree
    if dataclasses.is_dataclass(type(tree)):
        return {field.name: getattr(tree, field.name) for field in dataclasses.fields(tree)}
    return {} if tree is None else None


def leaves(tree: Any) -> list[Any]:
    found: list[Any] = []
    _add_leaves(found, tree if type(tree) is tuple else (tree,))
    return found


def _add_leaves(found: list[Any], trees: Iterable[Any]) -> None:
    for tree in trees:
        kind = type(tree)
        if kind is Array:
            found.append(tree)
        elif kind is list or kind is tuple:
            _add_leaves(found, tree)
        elif (parts := children(tree)) is None:
            found.append(tree)
        else:
            _add_leaves(found, parts.values())


def arrays_of(tree: Any) -> list[Array]:
    found = leaves(tree)
    for leaf in found:
        if not isinstance(leaf, Array):
            raise DTypeError(f"expected Tuff arrays, and found a {type(leaf).__name__} object")
    return found


def arrays_among(tree: Any) -> list[Array]:
    """As `arrays_of`, but it passes over host numbers, such as those in a `Vector`."""
    found = leaves(tree)
    for leaf in found:
        if type(leaf) is not Array:
            return arrays_of([leaf for leaf in found if not isinstance(leaf, HOST_SCALARS)])
    return found


def leaves_like(
    model: Any, tree: Any, name: str, is_shared: Callable[[Any], bool] | None = None
) -> list[Any]:
    """What `tree` has in the place of each leaf of `model`.

    A part of `tree` that `is_shared` serves all the leaves in that part of `model`.
    """
    expected = children(model)
    if expected is None:
        return [tree]
    if is_shared and is_shared(tree):
        return [tree] * len(leaves(model))
    if isinstance(model, Composite) and isinstance(tree, Array | np.ndarray):
        tree = model._split(tree)
    found = children(tree)
    if found is None or found.keys() != expected.keys():
        what = "one value" if found is None else f"the entries {list(found)}"
        raise ArgumentError(f"{name} has {what}, where the entries {list(expected)} are needed")
    return [
        leaf
        for key, child in expected.items()
        for leaf in leaves_like(child, found[key], f"{name}[{key!r}]", is_shared)
    ]


def rebuild(model: Any, new_leaves: Iterable[Any]) -> Any:
    """A tree like `model`, with other leaves."""
    return _rebuild(model, iter(new_leaves))


def _rebuild(model: Any, supply: Iterator[Any]) -> Any:
    kind = type(model)
    if kind is list or kind is tuple:
        return kind([_rebuild(part, supply) for part in model])
    parts = None if kind is Array else children(model)
    if parts is None:
        return next(supply)
    return with_children(model, {key: _rebuild(child, supply) for key, child in parts.items()})


def with_children(model: Any, rebuilt: dict[Any, Any]) -> Any:
    if isinstance(model, tuple | list):
        return getattr(model, "_make", type(model))(rebuilt.values())
    # A copy, since a dataclass's constructor may check or change what it is given.
    result = copy.copy(model)
    put: Callable[..., None] = (
        type(model).__setitem__ if isinstance(model, dict) else object.__setattr__
    )
    for key, child in rebuilt.items():
        put(result, key, child)
    return result


def is_numbers(tree: Any) -> bool:
    """Whether it is a list of numbers, or of such lists: one array, and not a structure."""
    if not isinstance(tree, list | tuple) or hasattr(tree, "_fields"):
        return False
    if set(map(type, tree)) <= {float, int, bool}:
        return True
    return all(isinstance(item, HOST_SCALARS) or is_numbers(item) for item in tree)


def whole_vectors(point: Any) -> Any:
    return np.asarray(point).view(Untyped) if is_numbers(point) else point


_ARRAY = object()


class Template:
    """A structure without its arrays, which a callback must not keep alive."""

    def __init__(self, tree: Any) -> None:
        self._leaves = [_ARRAY if isinstance(leaf, Array) else leaf for leaf in leaves(tree)]
        self._tree = rebuild(tree, self._leaves)

    def fill(
        self, arrays: Iterable[Any], constant: Callable[[Any], Any] = lambda leaf: leaf
    ) -> Any:
        supply = iter(arrays)
        filled = (next(supply) if leaf is _ARRAY else constant(leaf) for leaf in self._leaves)
        return rebuild(self._tree, filled)

    def pick(self, tree: Any, name: str) -> list[Any]:
        """What `tree` has in the places of the arrays."""
        is_single = isinstance(self._tree, tuple) and len(self._tree) == 1
        if is_single and not isinstance(tree, tuple | list):
            tree = (tree,)
        found = leaves_like(self._tree, tree, name)
        return [value for leaf, value in zip(self._leaves, found, strict=True) if leaf is _ARRAY]
