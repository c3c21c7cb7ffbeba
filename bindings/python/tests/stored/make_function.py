"""Wrote function.tuff with version 0.2.0. Later versions must open it, so never rewrite it."""

import collections
import sys

import numpy as np

import tuff

Decay = collections.namedtuple("Decay", "last slope")
weights = tuff.array(np.arange(20.0))


def function(x, options):
    """It has a constant, a scan, an iterate, and the reverses of a scan and of a lane's loop."""
    rate, trips = options["rate"], options["trips"]
    last, _ = tuff.scan(lambda s, _: (s / (1 + rate * s), None), x, length=4)
    _, scaled = tuff.iterate(lambda i, s: i < trips, lambda i, s: (i + 1, s * rate), (0, x))

    def slopes(row):
        return tuff.gradient(lambda x, row: tuff.sum(power(x, row)))(x, row)

    def power(x, row):
        def body(i, product):
            return i + 1, product * tuff.gather(x, places)

        places = tuff.arange(20)
        return tuff.while_loop(lambda i, _: i <= trips, body, (tuff.zeros(20, np.int64), row))[1]

    rows = tuff.concatenate([tuff.ones((1, 20)), 2 * tuff.ones((1, 20))])
    return {
        "decay": Decay(last, tuff.grad(weights @ last, x)),
        "powers": [scaled, tuff.vmap(slopes)(rows)],
    }


if __name__ == "__main__":
    sys.stdout.buffer.write(tuff.export_function(function, weights, {"rate": 0.0, "trips": 0}))
