"""Times GradBench's problems in Tuff and in JAX."""

from . import problems, race

if __name__ == "__main__":
    race.main(problems, __doc__)
