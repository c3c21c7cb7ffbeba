# LinearAlgebra on device arrays.

public matmul

"The arrays on one device, with one type."
promoted(a::AbstractArray, b::AbstractArray) = (promoted_list(Any[a, b])...,)

# Julia compiles anew for each length of tuple, and slowly for a long one.
function promoted_list(arrays::Vector{Any})
    context = context_of(arrays)
    T = mapreduce(element, promote_type, arrays)
    return Any[TuffArray{T}(x; context) for x in arrays]
end

"""
    matmul(A, B)

The matrix product over the first two axes. Any further axes broadcast. For two, write `A * B`.
"""
function matmul(A::AbstractArray, B::AbstractArray)
    ndims(A) >= 2 && size(A, 2) == size(B, 1) ||
        throw(DimensionMismatch("sizes $(size(A)) and $(size(B)) do not multiply"))
    a, b = promoted(A, B)
    element(a) === Bool && return matmul(TuffArray{Int}(a), b)
    # The library sees each matrix as its transpose.
    return wrap(record(C.tuff_matmul, b.handle, a.handle))
end

const HostMatrix = Union{Matrix,LinearAlgebra.AdjOrTrans{<:Real,<:Matrix}}

for (A, B) in (
    (TuffMatrix, TuffMatrix), (TuffMatrix, TuffVector), (HostMatrix, TuffMatrix), (HostMatrix, TuffVector),
    (TuffMatrix, HostMatrix), (TuffMatrix, Vector),
)
    @eval Base.:*(a::$A, b::$B) = matmul(a, b)
end

for (A, B) in ((TuffArray, TuffArray), (TuffArray, Array), (Array, TuffArray))
    @eval function LinearAlgebra.dot(x::$A, y::$B)
        length(x) == length(y) || throw(DimensionMismatch("the lengths are $(length(x)) and $(length(y))"))
        a, b = promoted(vec(x), vec(y))
        return element(a) === Bool ? count(a .& b) : wrap(record(C.tuff_dot, a.handle, b.handle))
    end
end

LinearAlgebra.dot(x::AbstractVector, A::AbstractMatrix, y::TuffVector) = dot(x, A * y)

function LinearAlgebra.norm(x::TuffArray, p::Real=2)
    (p == 2 || isempty(x)) && return reduced(C.TUFF_REDUCE_NORM, float(x), :)
    return wrap(record(C.tuff_vector_norm, vec(float(x)).handle, Float64(p), Int64[0], 1, false))
end

LinearAlgebra.normalize(x::TuffArray, p::Real=2) = x ./ norm(x, p)
