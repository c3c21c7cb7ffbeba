# Products over axes of one's choice. The library numbers the axes from the other end.

public einsum, tensordot, outer

"""
    einsum(subscripts, arrays...)

Einstein's summation: `einsum("ij,jk->ik", A, B)` is `A * B`. The result's subscripts must be given.
`...` stands for axes that broadcast. The arrays are multiplied in a cheap order.
"""
function einsum(subscripts::AbstractString, arrays::AbstractArray...)
    sides = split(subscripts, "->")
    length(sides) == 2 || throw(ArgumentError("\"$subscripts\" needs one `->`, and then the result's subscripts"))
    turned = join(map(reverse, split(sides[1], ',')), ',') * "->" * reverse(sides[2])
    return wrap(record(C.tuff_einsum, turned, handles_of(promoted_list(Any[arrays...])), length(arrays)))
end

"""
    tensordot(A, B, dims_A, dims_B)

The sum of products over each axis in `dims_A` and its partner in `dims_B`. The result has the other axes
of `A`, and then those of `B`.
"""
function tensordot(A::AbstractArray, B::AbstractArray, dims_A, dims_B)
    length(dims_A) == length(dims_B) || throw(DimensionMismatch("the axes $dims_A and $dims_B do not pair up"))
    a, b = promoted(A, B)
    axes_a, axes_b = Int64[one_axis(a, axis) for axis in dims_A], Int64[one_axis(b, axis) for axis in dims_B]
    return wrap(record(C.tuff_tensordot, b.handle, a.handle, axes_b, axes_a, length(axes_a)))
end

"The matrix of each element of `x` times each of `y`."
outer(x::AbstractArray, y::AbstractArray) = product_by(C.tuff_outer, y, x)

function product_by(entry, x::AbstractArray, y::AbstractArray)
    a, b = promoted(x, y)
    element(a) === Bool && return TuffArray{Bool}(product_by(entry, TuffArray{Int32}(a), b))
    return wrap(record(entry, a.handle, b.handle))
end

for (X, Y) in ((TuffArray, TuffArray), (TuffArray, Array), (Array, TuffArray)), M in 1:2, N in 1:2
    @eval Base.kron(a::$X{<:Any,$M}, b::$Y{<:Any,$N}) = product_by(C.tuff_kron, a, b)
end

function LinearAlgebra.cross(a::TuffVector, b::TuffVector)
    length(a) == length(b) == 3 || throw(DimensionMismatch("a cross product takes vectors of 3 elements"))
    return product_by(C.tuff_cross, a, b)
end
