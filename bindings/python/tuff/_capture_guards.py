"""Guards, which tell at each call whether the state that a frozen function captures has changed.

A captured number or array starts as a constant of the recording, and becomes an input once it is
seen to change. So after `self.gain = 2.0` the function is traced once more, and later values of
`gain` reuse that recording. Any other change, such as a longer list, gives a new *signature*,
which has recordings of its own.
"""

import itertools
import threading
import weakref
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from ._array import Array
from ._captures import BUFFERS, Captures, Identity, Leaf, Place, has_attributes, input_kind
from ._cleanup import keep_weakly
from ._errors import ArgumentError
from ._holders import Check, Getter
from ._platform import after_fork
from ._usage import Usage

# How many recordings, signatures and sets of guards a function keeps; the oldest goes first.
MOST_KEPT = 64


class _Shared:
    """While a function is traced, tracers sit in the user's objects; this keeps other calls out."""

    lock = threading.RLock()


shared = _Shared()
after_fork(lambda: setattr(shared, "lock", threading.RLock()))


def _is_read_only(buffer: Any) -> bool:
    if not isinstance(buffer, np.ndarray) or buffer.flags.writeable:
        return False
    return not isinstance(buffer.base, BUFFERS) or _is_read_only(buffer.base)


def fingerprint(value: Any) -> Hashable:
    """Equal for two values if either can replace the other as a constant of a recording."""
    if type(value) is Array:
        return value._handle
    if not isinstance(value, BUFFERS):
        return repr(value)  # Text tells -0.0 from 0.0, and finds NaN equal to itself.
    if _is_read_only(value):
        return Identity(value)
    data = np.asarray(value)
    return data.dtype, data.shape, data.tobytes()


class Specializer:
    """Decides which leaves of one signature are constants, and which are inputs."""

    def __init__(self, signature: tuple[Hashable, ...]) -> None:
        self._identities = [part for part in signature if type(part) is Identity]
        self._latest: list[Hashable] = []
        self._inputs: set[int] = set()
        # Leaves that the function computes with on the host, and so can never be inputs.
        self._constants: set[int] = set()
        self._specializations: dict[tuple[Hashable, ...], weakref.ref[Specialization]] = {}

    @property
    def is_dead(self) -> bool:
        return any(identity.get() is None for identity in self._identities)

    def keep_constant(self, leaf: int) -> None:
        self._constants.add(leaf)
        self._inputs.discard(leaf)

    def specialize(self, leaves: list[Leaf]) -> "Specialization":
        found = [
            None if at in self._inputs else fingerprint(x.value) for at, x in enumerate(leaves)
        ]
        for at, earlier in enumerate(self._latest):
            if earlier != found[at] and leaves[at].place and at not in self._constants:
                self._inputs.add(at)
                found[at] = None
        self._latest = found
        known = self._specializations.get(tuple(found))
        if not (result := known() if known else None):
            keep_weakly(self._specializations, tuple(found), result := Specialization(self, found))
        return result


class Specialization:
    """A signature and the values of its constants: a key to recordings that is quick to hash."""

    def __init__(self, specializer: Specializer, constants: list[Hashable]) -> None:
        # `constants` has None for each input.
        self.specializer, self.constants = specializer, constants


def _has_fingerprint(value: Any, expected: Hashable) -> bool:
    return fingerprint(value) == expected


def _itself(value: Any) -> Any:
    return value


class CaptureGuards:
    """Quick checks that a function's `Captures` are unchanged, and getters for its inputs."""

    def __init__(self, captures: Captures, specialization: Specialization) -> None:
        self.specialization = specialization
        self.holders, self.counters, self.objects = (
            captures.holders,
            captures.counters,
            captures.objects,
        )
        self.logs, self.varied_logs, self.streams = (
            captures.logs,
            captures.varied_logs,
            captures.streams,
        )
        self.addresses = {holder.address for holder in captures.holders}
        # The number of each leaf that is an input, and its place.
        self.inputs: list[tuple[int, Place]] = []
        self._getters: list[Getter] = []
        self._kinds: list[type] = []
        self._checks: list[Check] = captures.checks
        free = list(map(set.union, captures.counters, captures.unread))
        for at, (value, place) in enumerate(captures.leaves):
            if specialization.constants[at] is not None or place is None:
                if isinstance(value, BUFFERS):
                    self._checks.append(
                        (partial(_has_fingerprint, value, specialization.constants[at]), True)
                    )
                continue
            self.inputs.append((at, place))
            self._kinds.append(type(value))
            if place.path:
                self._getters.append(partial(_itself, value))
            else:
                self._getters.append(self.holders[place.holder].getter(place.key))
                free[place.holder].add(place.key)
        for holder, keys in zip(self.holders, free, strict=True):
            self._checks += holder.checks(keys)
        self.root_references: list[Any] = []

    def read(self) -> list[Any] | None:
        """The present values of the inputs, or None if anything else has changed."""
        try:
            for get, expected in self._checks:
                if get() is not expected:
                    return None
            if not self._getters:
                return []
            with shared.lock:
                values = [get() for get in self._getters]
        except (LookupError, ValueError, ReferenceError, RuntimeError):
            return None  # The place has gone, or another thread is changing it.
        return values if list(map(input_kind, values)) == self._kinds else None

    def keep_constant(self, chosen: list[bool]) -> None:
        """Takes the chosen inputs for constants from now on, which makes these guards fail."""
        for leaf, _ in itertools.compress(self.inputs, chosen):
            self.specialization.specializer.keep_constant(leaf)
        self._checks = [(lambda: False, True)]


class GuardCache:
    """One function's guards, keyed by the addresses of the objects among its arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.by_roots: dict[tuple[int, ...], CaptureGuards] = {}
        self._function, self._usage = function, Usage()
        self._specializers: dict[tuple[Hashable, ...], Specializer] = {}

    def renew(self, roots: list[Any]) -> tuple[CaptureGuards, list[Any]]:
        """New guards, and the values of their inputs."""
        for root in roots:
            if type(root).__hash__ is None and not has_attributes(root):
                raise ArgumentError(
                    "a frozen function's arguments are arrays, numbers, structures of them, "
                    f"objects with attributes, or hashable, and not a {type(root).__name__}"
                )
        with shared.lock:
            while not (captures := Captures(self._function, roots, self._usage)).is_complete:
                pass
            signature, specializers = tuple(captures.signature), self._specializers
            if not (specializer := specializers.pop(signature, None)):
                self._specializers = specializers = {
                    k: f for k, f in specializers.items() if not f.is_dead
                }
                specializer = Specializer(signature)
            _keep(specializers, signature, specializer)
            guards, key = (
                CaptureGuards(captures, specializer.specialize(captures.leaves)),
                tuple(map(id, roots)),
            )
            _keep(self.by_roots, key, guards)
        # Another object may get the address of a root that has gone.
        forget = partial(_forget, weakref.ref(self), key)
        for root in roots:
            is_weak = type(root).__weakrefoffset__
            guards.root_references.append(weakref.ref(root, forget) if is_weak else root)
        return guards, [captures.leaves[at].value for at, _ in guards.inputs]


def _keep(table: dict[Any, Any], key: Any, value: Any) -> None:
    table[key] = value
    if len(table) > MOST_KEPT:
        table.pop(next(iter(list(table))), None)


def _forget(owner: "weakref.ref[GuardCache]", key: tuple[int, ...], _: Any) -> None:
    if cache := owner():
        cache.by_roots.pop(key, None)
