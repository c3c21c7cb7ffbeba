# LinearAlgebra's solves and factorisations of device arrays.
#
# The matrices are the first two axes, and any further axes are a batch. The library sees each matrix as
# its transpose, so each operand and result passes through `turned`, which copies nothing.

using LinearAlgebra: Cholesky, Eigen, Hermitian, SVD, Symmetric
using LinearAlgebra: LowerTriangular, UnitLowerTriangular, UnitUpperTriangular, UpperTriangular

function turned(A::TuffArray)
    ndims(A) >= 2 || throw(DimensionMismatch("an array of size $(size(A)) has no matrices"))
    return permutedims(A, [2; 1; 3:ndims(A)])
end

"The result of an entry point on the matrices of `A`."
of_matrices(entry, A::TuffArray, options...) = wrap(record(entry, turned(float(A)).handle, options...))
factors_of(entry, count::Int, A::TuffArray, options...) =
    map(wrap, record_list(entry, count, turned(float(A)).handle, options...))

function solved(entry, A::AbstractArray, B::AbstractArray, options...)
    size(A, 1) == size(B, 1) || throw(DimensionMismatch("sizes $(size(A)) and $(size(B)) do not make a system"))
    a, b = map(float, promoted(A, B))
    ndims(b) == 1 && return wrap(record(entry, turned(a).handle, b.handle, options...))
    return turned(wrap(record(entry, turned(a).handle, turned(b).handle, options...)))
end

const TuffSymmetric = Union{Symmetric{<:Traced,<:TuffMatrix},Hermitian{<:Traced,<:TuffMatrix}}

left_divide(A, B) = size(A, 1) == size(A, 2) ? solved(C.tuff_solve, A, B) : solved(C.tuff_lstsq, A, B, C_NULL)

for B in (TuffVector, TuffMatrix, TuffArray, Vector, Matrix)
    @eval Base.:\(A::TuffMatrix, B::$B) = left_divide(A, B)
    @eval Base.:\(A::TuffArray, B::$B) = left_divide(A, B)
    B <: TuffArray && @eval Base.:\(A::HostMatrix, B::$B) = left_divide(A, B)
    @eval Base.:\(A::TuffSymmetric, B::$B) = whole(A) \ B
    for (T, upper, unit) in (
        (LowerTriangular, false, false), (UpperTriangular, true, false),
        (UnitLowerTriangular, false, true), (UnitUpperTriangular, true, true),
    )
        @eval Base.:\(A::$T{<:Traced,<:TuffMatrix}, B::$B) =
            solved(C.tuff_solve_triangular, parent(A), B, $upper, $unit)
    end
    @eval Base.:\(F::Cholesky{<:Traced,<:TuffMatrix}, B::$B) =
        solved(C.tuff_cholesky_solve, F.factors, B, F.uplo == 'U')
end

Base.:/(A::TuffMatrix, B::TuffMatrix) = (B' \ A')'

"The symmetric matrix that a wrapper stands for."
function whole(A::TuffSymmetric)
    x = A.uplo == 'U' ? parent(A) : parent(A)'
    numbers = TuffArray(axes(x, 1); context=context(x))
    return ifelse.(numbers .<= reshape(numbers, 1, :), x, x')
end

for X in (TuffMatrix, TuffArray)
    @eval begin
        Base.inv(A::$X) = turned(of_matrices(C.tuff_inv, A))
        LinearAlgebra.det(A::$X) = of_matrices(C.tuff_det, A)
        LinearAlgebra.logabsdet(A::$X) = Tuple(reverse(factors_of(C.tuff_slogdet, 2, A)))
        function LinearAlgebra.logdet(A::$X)
            logarithm, sign = LinearAlgebra.logabsdet(A)
            # The second term is NaN for a negative determinant, and otherwise 0.
            return logarithm .+ sqrt.(min.(sign, 0))
        end
        LinearAlgebra.svdvals(A::$X) = of_matrices(C.tuff_svdvals, A)
        LinearAlgebra.pinv(A::$X; rtol=nothing) = turned(with_tolerance(C.tuff_pinv, A, rtol))
        LinearAlgebra.rank(A::$X; rtol=nothing) = with_tolerance(C.tuff_matrix_rank, A, rtol)
    end
end

for f in (:(Base.inv), :(LinearAlgebra.det), :(LinearAlgebra.logabsdet), :(LinearAlgebra.logdet)),
    S in (Symmetric, Hermitian)
    @eval $f(A::$S{<:Traced,<:TuffMatrix}) = $f(whole(A))
end

function with_tolerance(entry, A::TuffArray, rtol)
    rtol === nothing && return of_matrices(entry, A, C_NULL)
    return of_matrices(entry, A, Handle[handle_in(context(A), float(rtol))])
end

for P in (Integer, Int)
    @eval function Base.:^(A::TuffMatrix, p::$P)
        return wrap(record(C.tuff_matrix_power, (p < 0 ? float(A) : A).handle, p))
    end
end

# An indefinite matrix gives NaN and no exception, since nothing is computed until it is read.
upper_factor(A::TuffArray) = wrap(record(C.tuff_cholesky, float(A).handle, false))

LinearAlgebra.cholesky(A::TuffMatrix, ::LinearAlgebra.NoPivot=LinearAlgebra.NoPivot(); check::Bool=true) =
    Cholesky(upper_factor(A), 'U', 0)
LinearAlgebra.cholesky(A::TuffSymmetric, ::LinearAlgebra.NoPivot=LinearAlgebra.NoPivot(); check::Bool=true) =
    LinearAlgebra.cholesky(A.uplo == 'U' ? parent(A) : parent(A)')
LinearAlgebra.cholesky(A::TuffArray; check::Bool=true) = (U = upper_factor(A); (; L=turned(U), U))

function Base.getproperty(F::Cholesky{<:Traced,<:TuffMatrix}, name::Symbol)
    name in (:U, :UL) && return UpperTriangular(getfield(F, :factors))
    return name === :L ? LowerTriangular(getfield(F, :factors)') : getfield(F, name)
end

LinearAlgebra.logdet(F::Cholesky{<:Traced,<:TuffMatrix}) = 2sum(log.(LinearAlgebra.diag(F.factors)))
LinearAlgebra.det(F::Cholesky{<:Traced,<:TuffMatrix}) = exp(LinearAlgebra.logdet(F))
Base.inv(F::Cholesky{<:Traced,<:TuffMatrix}) = F \ Matrix{element(F.factors)}(LinearAlgebra.I, size(F))

for (T, Turned) in ((LowerTriangular, UpperTriangular), (UpperTriangular, LowerTriangular))
    Wrapped = T{<:Traced,<:TuffMatrix}
    @eval begin
        TuffArray(A::$Wrapped) = triangle_of(A)
        Base.adjoint(A::$Wrapped) = $Turned(parent(A)')
        LinearAlgebra.diag(A::$Wrapped) = LinearAlgebra.diag(parent(A))
    end
    for B in (TuffVector, TuffMatrix, Vector, Matrix)
        @eval Base.:*(A::$Wrapped, B::$B) = triangle_of(A) * B
    end
end

triangle_of(A::LowerTriangular) = LinearAlgebra.tril(parent(A))
triangle_of(A::UpperTriangular) = LinearAlgebra.triu(parent(A))

"The factors of `qr`. Q is an ordinary array."
struct QR{A<:TuffArray}
    Q::A
    R::A
end

Base.iterate(F::QR, field::Int=1) = field > 2 ? nothing : (getfield(F, field), field + 1)
Base.:\(F::QR{<:TuffMatrix}, B::AbstractVecOrMat) =
    UpperTriangular(F.R[axes(F.R, 2), :]) \ (F.Q[:, axes(F.R, 2)]' * B)

for X in (TuffMatrix, TuffArray)
    @eval LinearAlgebra.qr(A::$X; full::Bool=false) = QR(map(turned, factors_of(C.tuff_qr, 2, A, full))...)
    @eval function LinearAlgebra.svd(A::$X; full::Bool=false)
        # The transpose has the same factors, in the other order.
        Vt, S, U = map(wrap, record_list(C.tuff_svd, 3, float(A).handle, full))
        return ndims(A) == 2 ? SVD(U, S, Vt) : (; U, S, Vt)
    end
end

function LinearAlgebra.eigen(A::TuffSymmetric)
    values, vectors = factors_of(C.tuff_eigh, 2, parent(A), A.uplo == 'U')
    return Eigen(values, turned(vectors))
end

LinearAlgebra.eigvals(A::TuffSymmetric) = of_matrices(C.tuff_eigvalsh, parent(A), A.uplo == 'U')

public eigh

"""
    eigh(A)

The `values` and `vectors` of each symmetric matrix of a batch, from its upper triangle.
For one matrix, write `eigen(Symmetric(A))`.
"""
eigh(A::TuffArray) = ((values, vectors) = factors_of(C.tuff_eigh, 2, A, true); (; values, vectors=turned(vectors)))

function LinearAlgebra.opnorm(A::TuffMatrix, p::Real=2)
    norms = Dict(1 => C.TUFF_NORM_MAX_COLUMN, 2 => C.TUFF_NORM_MAX_SINGULAR, Inf => C.TUFF_NORM_MAX_ROW)
    haskey(norms, p) || throw(ArgumentError("the order of `opnorm` is 1, 2 or Inf, not $p"))
    return of_matrices(C.tuff_matrix_norm, A, norms[p])
end

function LinearAlgebra.cond(A::TuffMatrix, p::Real=2)
    p == 2 && return (values = LinearAlgebra.svdvals(A); values[1] / values[end])
    own, of_inverse = LinearAlgebra.opnorm(A, p), LinearAlgebra.opnorm(inv(A), p)
    # A singular matrix has an inverse of NaNs, and an infinite condition number.
    return ifelse(isnan(of_inverse) & !isnan(own), one(own) / 0, own * of_inverse)
end
