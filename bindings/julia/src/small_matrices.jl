# LinearAlgebra on host arrays of traced numbers.
#
# Its generic code serves, but for two things. It skips work for an entry that is zero, which would
# lose that entry's derivative; and it branches, which values with many lanes cannot.

using LinearAlgebra: det, dot, norm

const DenseTraced = StridedArray{<:Traced}
const TracedNumber = Union{Traced,TracedComplex}

"Whether `x` is zero nearby too, and not only at this point."
is_always_zero(x::Traced) = !has_lanes(x) && !is_tracked(x) && iszero(x)
is_always_zero(z::TracedComplex) = is_always_zero(real(z)) && is_always_zero(imag(z))

# Every test for a triangular, diagonal or banded matrix ends in one of these.
Base.iszero(x::Union{StridedArray{<:TracedNumber},SubArray{<:TracedNumber}}) = all(is_always_zero, x)
LinearAlgebra._iszero(x::AbstractArray{<:TracedNumber}) = all(is_always_zero, x)
LinearAlgebra._iszero(x::LinearAlgebra.FastContiguousSubArrayStrided{<:TracedNumber}) = all(is_always_zero, x)

"`sum(term, indices)`, with no zero added to the terms."
sum_of(term, indices, T) = isempty(indices) ? zero(T) : mapfoldl(term, +, indices)

function multiply_into!(out, A, B, α, β)
    size(A, 2) == size(B, 1) && (size(out, 1), size(out, 2)) == (size(A, 1), size(B, 2)) ||
        throw(DimensionMismatch("sizes $(size(A)) and $(size(B)) do not multiply to $(size(out))"))
    for j in axes(B, 2), i in axes(A, 1)
        product = sum_of(k -> A[i, k] * B[k, j], axes(A, 2), eltype(out)) * α
        out[i, j] = !(β isa Traced) && iszero(β) ? product : product + out[i, j] * β
    end
    return out
end

LinearAlgebra.mul!(out::StridedMatrix{<:Traced}, A::AbstractVecOrMat, B::AbstractVecOrMat, α::Number, β::Number) =
    multiply_into!(out, A, B, α, β)
LinearAlgebra.mul!(out::StridedVector{<:Traced}, A::AbstractVecOrMat, B::AbstractVector, α::Number, β::Number) =
    multiply_into!(out, A, B, α, β)

for M in (
    AbstractMatrix, LinearAlgebra.UpperTriangular, LinearAlgebra.LowerTriangular,
    LinearAlgebra.UnitUpperTriangular, LinearAlgebra.UnitLowerTriangular, LinearAlgebra.Diagonal,
    LinearAlgebra.Bidiagonal, LinearAlgebra.Tridiagonal, LinearAlgebra.SymTridiagonal,
    LinearAlgebra.UpperHessenberg, LinearAlgebra.RealHermSymComplexHerm, LinearAlgebra.Adjoint,
    LinearAlgebra.Transpose{<:Real},
)
    @eval LinearAlgebra.dot(x::AbstractVector, A::$M, y::StridedVector{<:Traced}) = dot(x, A * y)
end

LinearAlgebra.axpy!(α::Traced, x::AbstractArray, y::DenseTraced) = y .+= α .* reshape(x, size(y))
LinearAlgebra.axpby!(α::Traced, x::AbstractArray, β::Number, y::DenseTraced) = y .= α .* reshape(x, size(y)) .+ β .* y

function euclidean_norm(x)
    length(x) <= 1 && return isempty(x) ? float(zero(eltype(x))) : abs(float(first(x)))
    # Scaling keeps the squares in range. The norm does not depend on it, so it is a constant.
    largest = detach(mapfoldl(abs ∘ float, max, x))
    scale = ifelse(mask(>, largest, 0) & mask(<, largest, Inf), largest, 1)
    return scale * sqrt(mapfoldl(entry -> abs2(entry / scale), +, x))
end

const TracedVector = Union{DenseTraced,Tuple{Traced,Vararg{Traced}}}

LinearAlgebra.norm(x::TracedVector, p::Real=2) = p == 2 || isempty(x) ? euclidean_norm(x) : other_norm(x, p)

LinearAlgebra.norm(z::StridedArray{<:TracedComplex}, p::Real=2) = p == 2 ? norm([real(z); imag(z)]) : norm(abs.(z), p)

"A norm other than the Euclidean."
function other_norm(x, p::Real)
    p == 0 && return float(mapfoldl(entry -> mask(!=, entry, 0), +, x))
    isinf(p) && return mapfoldl(abs ∘ float, p > 0 ? max : min, x)
    return p == 1 ? mapfoldl(abs ∘ float, +, x) : mapfoldl(entry -> abs(float(entry))^p, +, x)^inv(p)
end

LinearAlgebra.normalize(x::Union{TracedVector,StridedArray{<:TracedComplex}}, p::Real=2) = x ./ norm(x, p)

"Bird's algorithm, which neither divides nor branches, and so is right at a singular matrix too."
function determinant_by_products(A::AbstractMatrix{T}) where {T}
    n = LinearAlgebra.checksquare(A)
    n == 0 && return one(T)
    X = Matrix{T}(A)
    for _ in 2:n
        later(i) = sum_of(k -> X[k, k], (i + 1):n, T)
        X = T[sum_of(k -> X[i, k] * A[k, j], (i + 1):n, T) - later(i) * A[i, j] for i in 1:n, j in 1:n]
    end
    return isodd(n) ? X[1, 1] : -X[1, 1]
end

# The library has no complex numbers.
function LinearAlgebra.det(A::StridedMatrix{T}) where {T<:TracedComplex}
    n = LinearAlgebra.checksquare(A)
    (n <= 2 || any(is_symbolic, leaves_of(A))) && return determinant_by_products(A)
    # The values choose the pivots. None is divided by if it is all rounding error, and the last never is.
    plain = LinearAlgebra.generic_lufact!(float(value(A)); check=false)
    (; L, U, p) = plain
    noise = sqrt(eps(real(eltype(U))))
    all(k -> abs(U[k, k]) > noise * sum(abs, L[k, :] .* U[:, k]), 1:(n - 1)) || return determinant_by_products(A)
    rows = Matrix{float(T)}(A[p, :])
    for k in 1:n, i in (k + 1):n
        factor = rows[i, k] / rows[k, k]
        foreach(j -> rows[i, j] -= factor * rows[k, j], (k + 1):n)
    end
    product = prod(LinearAlgebra.diag(rows))
    return iseven(count(k -> plain.ipiv[k] != k, 1:n)) ? product : -product
end

"Whether the library should get the entries one by one. A lane's own cannot be stacked."
goes_by_entries(A) = size(A, 1) <= 6 || any(has_lanes, A)

function LinearAlgebra.det(A::StridedMatrix{<:Traced})
    LinearAlgebra.checksquare(A) == 0 && return one(eltype(A))
    T = element(A) === Bool ? Int : element(A)
    T <: Float && !goes_by_entries(A) && return det(TuffArray(A))
    entries = handles_of(vec(Matrix{Traced{T}}(A)))
    return Traced{T}(record(C.tuff_det_entries, entries, length(entries)))
end

function solve_traced(A::AbstractMatrix, B::AbstractVecOrMat)
    size(B, 1) == LinearAlgebra.checksquare(A) ||
        throw(DimensionMismatch("sizes $(size(A)) and $(size(B)) do not make a system"))
    T = float(operand_type(eltype(A), eltype(B)))
    isempty(B) && return similar(B, T)
    goes_by_entries(A) || any(has_lanes, B) || return collect(TuffArray(Matrix{T}(A)) \ TuffArray(Array{T}(B)))
    a, b = vec(Matrix{T}(permutedims(A))), vec(Matrix{T}(permutedims(B[:, :])))
    context = context_of([a; b])
    lists = handles_of(a, context), length(a), handles_of(b, context), length(b)
    x = record_list(C.tuff_solve_entries, length(b), lists...)
    return reshape(permutedims(reshape(T[T(entry) for entry in x], size(B, 2), :)), size(B))
end

LinearAlgebra.factorize(A::StridedMatrix{<:Traced}) = allequal(size(A)) ? LinearAlgebra.lu(A) : LinearAlgebra.qr(A)

Base.inv(A::StridedMatrix{T}) where {T<:Traced} = solve_traced(A, Matrix{T}(LinearAlgebra.I, size(A)))

function Base.:\(A::StridedMatrix{<:Traced}, B::StridedVecOrMat)
    allequal(size(A)) && eltype(B) <: Real && return solve_traced(A, B)
    return invoke(\, Tuple{AbstractMatrix,AbstractVecOrMat}, A, B)
end
