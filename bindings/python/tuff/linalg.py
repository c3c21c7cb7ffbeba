"""Linear algebra on the last two axes of arrays. The other axes are a batch, and broadcast.

These are the functions of the Array API standard and of `numpy.linalg`, for real matrices. A matrix
that is singular, or not definite where it must be, gives NaN, and spares the rest of its batch.
"""

from ._contractions import tensordot
from ._factorizations import (
    EighResult,
    LstsqResult,
    QRResult,
    SlogdetResult,
    SVDResult,
    cho_solve,
    cholesky,
    det,
    eigh,
    eigvalsh,
    inv,
    lstsq,
    matrix_power,
    matrix_rank,
    pinv,
    qr,
    slogdet,
    solve,
    solve_triangular,
    svd,
    svdvals,
)
from ._linalg_products import diagonal, multi_dot, outer, trace
from ._linear import cross, matmul, vecdot
from ._norms import cond, matrix_norm, norm, vector_norm
from ._shapes import matrix_transpose

__all__ = [
    "EighResult", "LstsqResult", "QRResult", "SVDResult", "SlogdetResult", "cho_solve", "cholesky",
    "cond", "cross", "det", "diagonal", "eigh", "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm",
    "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr",
    "slogdet", "solve", "solve_triangular", "svd", "svdvals", "tensordot", "trace", "vecdot",
    "vector_norm",
]  # fmt: skip
