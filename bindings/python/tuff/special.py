"""Special functions under SciPy's names. `scipy.special` records these for Tuff's arrays."""

from ._elementary import erf, erfinv
from ._elementary import lgamma as gammaln
from ._elementary import sigmoid as expit
from ._special import entr, logit

__all__ = ["entr", "erf", "erfinv", "expit", "gammaln", "logit"]
