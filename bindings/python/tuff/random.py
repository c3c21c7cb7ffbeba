"""Random numbers that can be drawn again, from Philox4x32-10.

Each is a function of `seed`, `stream` and `counter` alone, on any device and inside a body. Those
are integers that broadcast: a stream for each lane, say, and a counter for each draw. With `count`,
a function returns a tuple of that many independent arrays for the price of one: up to 4, or 2 of a
64-bit type.
"""

from ._random import bits, normal, uniform

__all__ = ["bits", "normal", "uniform"]
