"""Prints a line for each thing that a program may rely on in the Python package."""

import inspect
from collections.abc import Iterator
from typing import Any

import tuff


def parameters(path: str, function: Any) -> Iterator[str]:
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_named = parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD)
        default = parameter.default
        shown = "..." if callable(default) else repr(default)
        ending = "" if default is parameter.empty else f" = {shown}"
        yield f"{path} {'named' if is_named else place}: {parameter.name}{ending}"


def facts(path: str, thing: Any) -> Iterator[str]:
    yield path
    if inspect.ismodule(thing):
        for name in thing.__all__:
            yield from facts(f"{path}.{name}", getattr(thing, name))
    elif inspect.isclass(thing):
        yield from (f"{path} is a {base.__name__}" for base in thing.__mro__ if is_public(base))
        own = [base for base in thing.__mro__ if base.__module__.startswith("tuff")]
        members = {name for base in own for name in [*vars(base), *inspect.get_annotations(base)]}
        for name in members:
            member = getattr(thing, name, None)
            if not name.startswith("_") or (name.endswith("__") and inspect.isfunction(member)):
                yield from facts(f"{path}.{name}", member)
    elif inspect.isfunction(thing) and (path.endswith("__init__") or not path.endswith("__")):
        yield from parameters(path, thing)


def is_public(base: type) -> bool:
    return base.__module__ == "builtins" or getattr(tuff, base.__name__, None) is base


print("\n".join(sorted(set(facts("tuff", tuff)))))
