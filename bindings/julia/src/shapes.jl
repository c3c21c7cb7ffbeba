# Rearranging device arrays. None of these copies: each fuses into the kernel that reads it.

"The library's number for an axis of `x`."
c_axis(x::TuffArray, axis::Integer) = Int64(ndims(x) - axis)

function Base.reshape(x::TuffArray{T}, dims::Dims) where {T}
    dims == size(x) && return x
    prod(dims) == length(x) && all(>=(0), dims) ||
        throw(DimensionMismatch("an array of size $(size(x)) cannot take the size $dims"))
    return as_array(T, reshaped(x.handle, dims), dims)
end

function Base.permutedims(x::TuffArray{T,N}, order) where {T,N}
    length(order) == N && isperm(order) || throw(ArgumentError("$order is not an order of $N axes"))
    axes = Int64[c_axis(x, order[axis]) for axis in N:-1:1]
    return as_array(T, record(C.tuff_transpose, x.handle, axes, N), ntuple(axis -> size(x, order[axis]), N))
end

Base.adjoint(x::TuffMatrix) = permutedims(x)
Base.transpose(x::TuffMatrix) = permutedims(x)

"The elements of `x` at `range` along `axis`."
function sliced(x::TuffArray{T}, axis::Int, range::AbstractRange) where {T}
    range == axes(x, axis) && return x
    start = isempty(range) ? 0 : first(range) - 1
    handle = record(C.tuff_slice, x.handle, c_axis(x, axis), start, length(range), step(range))
    return as_array(T, handle, Base.setindex(size(x), length(range), axis))
end

chosen_axes(x::TuffArray, ::Colon) = collect(1:ndims(x))
function chosen_axes(x::TuffArray, dims)
    all(>=(1), dims) || throw(ArgumentError("axes count from 1, and these are $dims"))
    return unique!(Int[axis for axis in dims if axis <= ndims(x)])
end

Base.reverse(x::TuffArray; dims=:) = reversed(x, dims)
Base.reverse(x::TuffVector; dims=:) = reversed(x, dims)
reversed(x, dims) =
    foldl((x, axis) -> wrap(record(C.tuff_flip, x.handle, c_axis(x, axis))), chosen_axes(x, dims); init=x)

Base.repeat(x::TuffArray, counts::Integer...) = repeat(x; outer=counts)

function Base.repeat(x::TuffArray; inner=(), outer=())
    all(>=(0), (inner..., outer...)) || throw(ArgumentError("an array cannot be repeated a negative number of times"))
    x = reshape(x, ntuple(axis -> size(x, axis), max(ndims(x), length(inner), length(outer))))
    for (axis, count) in enumerate(inner)
        x = wrap(record(C.tuff_repeat, x.handle, c_axis(x, axis), count))
    end
    return isempty(outer) ? x : wrap(record(C.tuff_tile, x.handle, reverse(UInt64[outer...]), length(outer)))
end

Base.cat(first::TuffArray, @nospecialize(rest::Union{TuffArray,Array}...); dims) =
    joined(Any[first, rest...], dims isa Val ? only(typeof(dims).parameters) : Int(dims))

function joined(arrays::Vector{Any}, axis::Int)
    axis >= 1 || throw(ArgumentError("axes count from 1, and this is $axis"))
    rank = max(axis, maximum(ndims, arrays))
    parts = Any[reshape(x, ntuple(axis -> size(x, axis), rank)) for x in promoted_list(arrays)]
    allequal(x -> Base.setindex(size(x), 0, axis), parts) ||
        throw(DimensionMismatch("arrays of sizes $(unique(map(size, parts))) do not join along axis $axis"))
    return wrap(record(C.tuff_concatenate, handles_of(parts), length(parts), rank - axis))
end

for (name, axis) in ((:vcat, 1), (:hcat, 2))
    for X in (TuffVector, TuffMatrix, Union{TuffVector,TuffMatrix}, TuffArray)
        @eval Base.$name(first::$X, @nospecialize(rest::$X...)) = joined(Any[first, rest...], $axis)
    end
    @eval Base.reduce(::typeof($name), parts::AbstractVector{<:Union{TuffVector,TuffMatrix}}) =
        joined(collect(Any, parts), $axis)
end

function Base.stack(arrays::Union{AbstractVector{<:TuffArray},Tuple{TuffArray,Vararg{TuffArray}}}; dims=:)
    isempty(arrays) && throw(ArgumentError("there are no arrays to stack"))
    allequal(size, arrays) || throw(DimensionMismatch("arrays of sizes $(map(size, arrays)) do not stack"))
    rank = ndims(first(arrays)) + 1
    axis = dims === (:) ? rank : dims
    1 <= axis <= rank || throw(ArgumentError("the result has $rank axes, and `dims` is $axis"))
    return wrap(record(C.tuff_stack, handles_of(promoted_list(collect(Any, arrays))), length(arrays), rank - axis))
end
