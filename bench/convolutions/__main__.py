"""Times convolutions of f32, with and without their gradients, in Tuff and in JAX."""

from gradbench import race

from . import problems

if __name__ == "__main__":
    race.main(problems, __doc__, tolerance=1e-3)
