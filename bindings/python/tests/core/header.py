"""The functions that the C headers declare, with their parameters' C types."""

import re
from dataclasses import dataclass

from support import ROOT

_TEXT = "".join(path.read_text() for path in sorted((ROOT / "include").glob("*.h")))
_CODE = " ".join(re.sub(r"//.*|/\*.*?\*/|#.*|\bstruct (?=\w+ [*\w])", "", _TEXT).split())

HANDLES = set(re.findall(r"typedef uint64_t (tuff_\w+);", _CODE))
ENUMS = set(re.findall(r"typedef uint32_t (tuff_\w+);", _CODE))
CALLBACKS = set(re.findall(r"typedef \w+ \(\*(tuff_\w+)\)", _CODE))


@dataclass(frozen=True)
class Parameter:
    """Or a struct's field."""

    name: str
    base: str
    is_pointer: bool
    is_output: bool


def _parameter(text):
    const, base, star, name, length = re.fullmatch(
        r"(const )?(\w+) (\**)(\w+)(\[\w+\])?", text.strip()
    ).groups()
    is_pointer = bool(star or length)
    return Parameter(name, base, is_pointer, is_pointer and not const and name != "payload")


STRUCTS = {
    name: [_parameter(field) for field in fields.split(";")]
    for name, fields in re.findall(r"typedef struct (\w+) \{(.*?); \}", _CODE)
}


@dataclass(frozen=True)
class Function:
    name: str
    result: str
    parameters: tuple


FUNCTIONS = [
    Function(name, result, tuple(map(_parameter, listed.split(","))) if listed != "void" else ())
    for result, name, listed in re.findall(r"(\w+) \*?(tuff_\w+)\((.*?)\);", _CODE)
]
