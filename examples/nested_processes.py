"""Workers take inner derivatives, and their parent differentiates through the results.

Each worker gives the acceleration of an oscillator, sin(frequency * time), at one time. The parent
then asks how the sum of those changes with the frequency.
"""

import math
import multiprocessing

import tuff


def acceleration(frequency: tuff.Array, moment: float) -> tuff.Array:
    time = tuff.variable(frequency.context.array(moment))
    velocity = tuff.grad(tuff.sin(frequency * time), time)
    return tuff.grad(velocity, time)


if __name__ == "__main__":
    moments = [0.5, 1.0, 1.5, 2.0]
    frequency = tuff.variable(3.0)
    # The workers use the CPU, whichever device the parent has.
    with multiprocessing.get_context("spawn").Pool(2, tuff.set_worker_device, ["cpu"]) as pool:
        accelerations = pool.starmap(acceleration, [(frequency, moment) for moment in moments])
    print(f"through the workers: {tuff.grad(tuff.sum(accelerations), frequency):.12f}")
    exact = sum(-6 * math.sin(3 * t) - 9 * t * math.cos(3 * t) for t in moments)
    print(f"by hand:             {exact:.12f}")
