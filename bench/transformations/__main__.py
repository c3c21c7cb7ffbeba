"""Times loops over whole arrays, and dense derivatives, in Tuff and in JAX."""

from gradbench import race

from . import problems

if __name__ == "__main__":
    race.main(problems, __doc__)
