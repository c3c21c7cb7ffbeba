# Diagonals and triangles. The library sees each matrix as its transpose, so offsets change their sign.

public eye

"""
    Tuff.eye(T = default_float(context), rows, columns = rows; k = 0, context = context())

A matrix of zeros with ones on diagonal `k`, which takes no memory until it is needed.
"""
eye(T::Type, rows::Integer, columns::Integer=rows; k::Integer=0, context::Context=context()) =
    wrap(record(C.tuff_eye, context, dtype(T), columns, rows, -k))
eye(sizes::Integer...; context::Context=context(), options...) =
    eye(default_float(context), sizes...; context, options...)

for (name, entry) in ((:tril, :(C.tuff_triu)), (:triu, :(C.tuff_tril)), (:diag, :(C.tuff_diagonal)))
    @eval LinearAlgebra.$name(A::TuffMatrix, k::Integer=0) = wrap(record($entry, A.handle, -k))
end

function LinearAlgebra.tr(A::TuffMatrix{T}) where {T}
    LinearAlgebra.checksquare(A)
    return wrap(record(C.tuff_trace, TuffArray{accumulator(Base.add_sum, T)}(A).handle, 0))
end

LinearAlgebra.diagm(v::TuffVector) = LinearAlgebra.diagm(0 => v)

function LinearAlgebra.diagm(first::Pair{<:Integer,<:TuffVector}, rest::Pair{<:Integer,<:TuffVector}...)
    side = maximum(((k, v),) -> length(v) + abs(k), (first, rest...))
    matrix((k, v)) = wrap(record(C.tuff_diagonal_matrix, pad(v, 0, side - abs(k) - length(v)).handle, -k))
    return mapreduce(matrix, (a, b) -> a .+ b, (first, rest...))
end
