from . import __doc__ as description
from . import race

if __name__ == "__main__":
    race.main(description)
