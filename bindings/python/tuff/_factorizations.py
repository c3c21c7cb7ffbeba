"""Linear systems, and the factorisations of matrices."""

from typing import Any, Literal, NamedTuple, overload

from . import _abi as abi
from ._array import Array, ArrayLike, Function, apply, handles, results
from ._errors import ArgumentError
from ._marshal import choice, signed
from ._operands import as_array, as_float, in_type, promote
from ._shapes import matrix_transpose


class SlogdetResult(NamedTuple):
    """A determinant's sign, and the logarithm of its size."""

    sign: Array
    logabsdet: Array


class QRResult(NamedTuple):
    """Q has orthonormal columns, and R is upper triangular."""

    Q: Array
    R: Array


class EighResult(NamedTuple):
    """The rising eigenvalues, and the eigenvectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """The factors of `U @ diag(S) @ Vh`, with the singular values S falling."""

    U: Array
    S: Array
    Vh: Array


class LstsqResult(NamedTuple):
    """The residuals are a sum of squares for each column. The last two describe the matrix."""

    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


def _factors(function: Function, count: int, a: ArrayLike, *options: Any) -> list[Array]:
    x = as_float(a)
    return results(x.context, count, lambda out: function(x._handle, *options, out), [x])


def _is_upper(triangle: str) -> int:
    return choice({"L": 0, "U": 1}, triangle.upper(), "UPLO")


def _tolerance(a: Array, *given: ArrayLike | None) -> Any:
    """A C list of the one relative tolerance, or None for the default."""
    chosen = [as_float(in_type(a.context, one, a.dtype)) for one in given if one is not None]
    if len(chosen) > 1:
        raise ArgumentError("two tolerances are given; keep `rtol` alone")
    return handles(chosen) if chosen else None


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The x with `a @ x == b`, for a vector or matrices `b`. NaN where `a` is singular."""
    return apply(abi.tuff_solve, *promote(a, b, floating=True))


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
) -> Array:
    """As `solve`, with one triangle of `a`, or with its transpose if `trans` is 1 or "T"."""
    a, b = promote(a, b, floating=True)
    if choice({"N": 0, "T": 1, "C": 1}, trans, "trans") if isinstance(trans, str) else trans:
        a, lower = matrix_transpose(a), not lower
    return apply(abi.tuff_solve_triangular, a, b, not lower, bool(unit_diagonal))


def cholesky(a: ArrayLike, *, upper: bool = False) -> Array:
    """The lower triangular L with `a == L @ L.mT`, from the lower triangle of `a`.

    With `upper` it reads the upper triangle, and gives `L.mT`. NaN where `a` is not definite.
    """
    return apply(abi.tuff_cholesky, as_float(a), bool(upper))


def cho_solve(c_and_lower: tuple[ArrayLike, bool] | Array, b: ArrayLike) -> Array:
    """As `solve`, given a Cholesky factor and whether it is the lower, or the lower alone."""
    factor, lower = c_and_lower if isinstance(c_and_lower, tuple | list) else (c_and_lower, True)
    return apply(abi.tuff_cholesky_solve, *promote(factor, b, floating=True), not lower)


def inv(a: ArrayLike) -> Array:
    """The inverse. NaN where `a` is singular to working precision."""
    return apply(abi.tuff_inv, as_float(a))


def det(a: ArrayLike) -> Array:
    """The determinant. It has a gradient at a singular matrix too."""
    return apply(abi.tuff_det, as_float(a))


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size.

    They are NaN where `a` is singular to working precision, or 0 and -inf if a pivot is exactly 0.
    """
    return SlogdetResult(*_factors(abi.tuff_slogdet, 2, a))


@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"]) -> Array: ...
def qr(a: ArrayLike, mode: str = "reduced") -> QRResult | Array:
    """The factors of `a == Q @ R`. In the mode "complete" Q is square, and "r" gives R alone."""
    full = choice({"reduced": 0, "complete": 1, "r": 0}, mode, "mode")
    found = QRResult(*_factors(abi.tuff_qr, 2, a, full))
    return found.R if mode == "r" else found


def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """Of a symmetric matrix, from its lower triangle, or its upper if `UPLO` is "U"."""
    return EighResult(*_factors(abi.tuff_eigh, 2, a, _is_upper(UPLO)))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone."""
    return apply(abi.tuff_eigvalsh, as_float(a), _is_upper(UPLO))


@overload
def svd(a: ArrayLike, full_matrices: bool = ..., compute_uv: Literal[True] = ...) -> SVDResult: ...
@overload
def svd(a: ArrayLike, full_matrices: bool = ..., *, compute_uv: Literal[False]) -> Array: ...
def svd(a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True) -> SVDResult | Array:
    """The singular value decomposition. With `full_matrices`, U and Vh are square."""
    if not compute_uv:
        return svdvals(a)
    return SVDResult(*_factors(abi.tuff_svd, 3, a, bool(full_matrices)))


def svdvals(a: ArrayLike) -> Array:
    """The singular values, falling."""
    return apply(abi.tuff_svdvals, as_float(a))


def pinv(a: ArrayLike, rcond: ArrayLike | None = None, *, rtol: ArrayLike | None = None) -> Array:
    """The pseudo-inverse. Singular values up to `rtol`, or `rcond`, times the greatest count as 0.

    The default is epsilon times the longer side, which in float32 counts up to 128 or the shorter
    side, whichever is more.
    """
    x = as_float(a)
    return apply(abi.tuff_pinv, x, _tolerance(x, rcond, rtol))


def matrix_rank(
    a: ArrayLike, tol: ArrayLike | None = None, *, rtol: ArrayLike | None = None
) -> Array:
    """How many singular values `pinv` keeps, or exceed `tol`; -1 where `a` is not finite."""
    x = as_float(a)
    x = x.reshape(1, x.size) if x.ndim < 2 else x
    if tol is not None and x.size:
        greatest = svdvals(x)[..., 0]
        tol = in_type(x.context, tol, x.dtype) / (greatest + (greatest == 0))
    return apply(abi.tuff_matrix_rank, x, _tolerance(x, tol, rtol))


def lstsq(a: ArrayLike, b: ArrayLike, rcond: ArrayLike | None = None) -> LstsqResult:
    """The shortest x that minimises the length of `a @ x - b`. `rcond` is as for `pinv`.

    The residuals are given at any rank and shape. What is not used is not computed.
    """
    a, b = promote(a, b, floating=True)
    if isinstance(rcond, int | float) and rcond < 0:
        rcond = None
    x = apply(abi.tuff_lstsq, a, b, _tolerance(a, rcond))
    error = a @ x[..., None] - b[:, None] if b.ndim == 1 else a @ x - b
    return LstsqResult(x, (error * error).sum(-2), matrix_rank(a, rtol=rcond), svdvals(a))


def matrix_power(a: ArrayLike, n: int) -> Array:
    """`a` times itself `n` times. A negative power is that of the inverse."""
    x, exponent = as_array(a), signed(n, "n")
    return apply(abi.tuff_matrix_power, as_float(x) if exponent < 0 else x, exponent)
