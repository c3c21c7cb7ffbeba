"""What the check needs to know of a module."""

import struct
from collections.abc import Iterator
from pathlib import Path

HEADER_WORDS, TYPE_ARRAY, TYPE_POINTER, FUNCTION_CLASS = 5, 28, 32, 7
# OpExecutionMode %1 LocalSize 256. A software driver's code has smaller work groups.
GPU_WORK_GROUP = struct.pack("<4I", 6 << 16 | 16, 1, 17, 256)


def is_for_gpu(module: Path) -> bool:
    return GPU_WORK_GROUP in module.read_bytes()


def instructions(module: Path) -> Iterator[tuple[int, list[int]]]:
    """Each one's opcode and operands."""
    words, at = memoryview(module.read_bytes()).cast("I").tolist(), HEADER_WORDS
    while at < len(words):
        end = at + (words[at] >> 16)
        yield words[at] & 0xFFFF, words[at + 1 : end]
        at = end


def has_private_array(module: Path) -> bool:
    code = list(instructions(module))
    arrays = {operands[0] for opcode, operands in code if opcode == TYPE_ARRAY}
    pointers = (operands for opcode, operands in code if opcode == TYPE_POINTER)
    return any(kind == FUNCTION_CLASS and pointee in arrays for _, kind, pointee in pointers)
