# Indices count from 1, and flat ones run down the columns.

public gather, scatter, scatter_add, scatter_min, scatter_max, scatter_mul, take, take_along, put, put_add, Shared

"""
    Shared(x::TuffArray)

`x` as a target that the lanes of a body scatter into, and never read. A loop takes it as state, and
each case of a `cond` or `switch` returns it. What comes out of the outermost is a `TuffArray`.
"""
struct Shared{T,N}
    handle::Handle
    dims::Dims{N}
end

Shared(x::TuffArray{T,N}) where {T,N} = Shared{T,N}(record(C.tuff_shared, x.handle), size(x))

element(::Type{<:Shared{T}}) where {T} = T
join_origin(origin::Origin, x::Shared) = join_origin(origin, x.handle)
handle_in(::Context, x::Shared) = x.handle
Base.size(x::Shared) = x.dims
Base.length(x::Shared) = prod(x.dims)
Base.show(io::IO, x::Shared) = print(io, Base.dims2string(x.dims), " ", typeof(x))

const Target = Union{Shared,TuffArray}

"A target with a new version: still shared inside a body, and an array outside."
function updated(target::Target, handle::Handle)
    in_body(handle.context) && return Shared{element(target),length(target.dims)}(handle, target.dims)
    return as_array(element(target), handle, target.dims)
end

const Operand = Union{Real,AbstractArray}

"`x`'s handle, with elements of type `T`. A float does not become an integer unless it is whole."
function operand(context::Context, T::Type, x::Operand)
    x isa Real && !is_on_device(x) && return handle_in(context, host_as(T, x))
    if is_on_device(x) && element(x) !== T && (T === Bool || (T <: Integer && element(x) <: Float))
        throw(TuffError(:type, "$(element(x)) values are given where $T is needed; convert them"))
    end
    return x isa Traced ? Traced{T}(x).handle : TuffArray{T}(x; context).handle
end

"The handle of indices that count from 0."
function offsets(context::Context, index::Operand)
    element(index) <: Whole || throw(TuffError(:type, "an index is an integer, not a $(element(index))"))
    index isa Real && !is_on_device(index) && return handle_in(context, host_as(element(index), index) - 1)
    handle = handle_in(context, index)
    # In a small type, the index 0 would wrap round to one that may be in range.
    sizeof(element(index)) < 4 && (handle = cast(handle, Int32))
    return record(C.tuff_sub, handle, record(C.tuff_scalar_like, handle, 1))
end

"Fails if values with many lanes would be broadcast against the axes of an array."
function check_lanes_apart(operands)
    any(x -> x isa AbstractArray, operands) && any(x -> has_kind(sources(x), :lanes), operands) &&
        throw(TuffError(:state, "a function that is being broadcast combined its arguments with a whole array"))
    return nothing
end

"""
    gather(source, index; mask = true)

`source[index]`, with flat indices, in the shape of `index`. Where `mask` is false the result is 0,
whatever the index. Another index out of range makes the result fail when it is read.
"""
function gather(source::TuffArray, index::Operand; mask::Operand=true)
    check_lanes_apart((index, mask))
    at = offsets(context(source), index)
    mask === true && return wrap(record(C.tuff_gather, source.handle, at))
    return wrap(record(C.tuff_gather_masked, source.handle, at, operand(context(source), Bool, mask)))
end

for (name, entry, masked, verb) in (
    (:scatter, :(C.tuff_scatter), :(C.tuff_scatter_masked), "written"),
    (:scatter_add, :(C.tuff_scatter_add), :(C.tuff_scatter_add_masked), "added"),
    (:scatter_min, :(C.tuff_scatter_min), :(C.tuff_scatter_min_masked), "kept, if it is less,"),
    (:scatter_max, :(C.tuff_scatter_max), :(C.tuff_scatter_max_masked), "kept, if it is greater,"),
)
    meaning = """
            $name(target, index, value; mask = true)

        A new array: `target`, with each `value` $verb at its flat `index` where `mask` is true.
        Inside a body, `target` is [`Shared`](@ref).
        """
    @eval @doc $meaning function $name(target::Target, index::Operand, value::Operand; mask::Operand=true)
        context = target.handle.context
        operands = (target.handle, offsets(context, index), operand(context, element(target), value))
        mask === true && return updated(target, record($entry, operands...))
        return updated(target, record($masked, operands..., operand(context, Bool, mask)))
    end
end

"As [`scatter_add`](@ref), but multiplies. It has no mask, and does not work in a body."
function scatter_mul(target::TuffArray{T}, index::Operand, value::Operand) where {T}
    operands = offsets(context(target), index), operand(context(target), T, value)
    return updated(target, record(C.tuff_scatter_mul, target.handle, operands...))
end

Base.to_index(::TuffArray, index::Union{Traced{<:Whole},TuffArray{<:Whole}}) = index
Base.to_index(::TuffArray, index::Input{<:Whole}) = index.traced
Base.to_index(::TuffArray, mask::TuffArray{Bool}) = findall(vec(mask))

# An index that is on the device is checked there, and a mask needs only the right size.
checkable(index) = index
checkable(::Union{Value,Input}) = (:)
checkable(mask::TuffArray{Bool}) = falses(size(mask))

"Indices as integers or arrays of them, and the sizes of the axes that they run along."
function checked_indices(x::TuffArray, given::Tuple)
    indices = to_indices(x, given)
    checkbounds(x, map(checkable, given)...)
    dims = length(indices) == 1 ? (length(x),) : ntuple(axis -> size(x, axis), length(indices))
    return map(index -> index isa Base.LogicalIndex ? collect(index) : index, indices), dims
end

result_dims(indices) = Dims(Iterators.flatten(map(size, indices)))

"The flat index of each element that `indices` choose, or 0 where one is out of range."
function flat_index(x::TuffArray, indices::Tuple, dims::Dims)
    length(indices) == 1 && return indices[1]
    check_lanes_apart(indices)
    flat, inside, stride, rank = 1, true, 1, 0
    for (index, count) in zip(indices, dims)
        if index isa AbstractArray
            along = (ntuple(_ -> 1, rank)..., size(index)...)
            index, rank = reshape(TuffArray{Int}(index; context=context(x)), along), length(along)
        elseif index isa Traced
            index = Traced{Int}(index)
        end
        flat = flat .+ (index .- 1) .* stride
        is_on_device(index) && (inside = inside .& mask.(>=, index, 1) .& mask.(<=, index, count))
        stride *= count
    end
    return ifelse.(inside, flat, 0)
end

is_slice(indices) =
    any(index -> index isa AbstractRange, indices) && all(index -> index isa Union{Int,AbstractRange}, indices)

function Base.getindex(x::TuffArray, given...)
    indices, dims = checked_indices(x, given)
    if is_slice(indices)
        part = reshape(x, dims)
        for (axis, index) in enumerate(indices)
            part = sliced(part, axis, index isa Int ? (index:index) : index)
        end
        return reshape(part, result_dims(indices))
    end
    result = gather(x, flat_index(x, indices, dims))
    return result isa Traced{Bool} ? decided(result) : result
end

# Nothing can change an array, so a copy is as good as a view.
Base.view(x::TuffArray, indices...) = (part = x[indices...]; part isa TuffArray ? part : fill(part; context=context(x)))

"A copy of `x` in which `x[indices...]` is `value`, which is broadcast."
function Base.setindex(x::TuffArray, value::Operand, given...)
    indices, dims = checked_indices(x, given)
    chosen = result_dims(indices)
    if Broadcast.broadcast_shape(chosen, size(value)) != chosen
        throw(DimensionMismatch("a value of size $(size(value)) does not fit a part of size $chosen"))
    end
    is_slice(indices) && !any(isempty, indices) || return scatter(x, flat_index(x, indices, dims), value)
    part = reshaped(spread(operand(context(x), element(x), value), chosen), map(length, indices))
    starts = UInt64[first(index) - 1 for index in reverse(indices)]
    steps = Int64[index isa Int ? 1 : step(index) for index in reverse(indices)]
    whole = record(C.tuff_put_slice, reshaped(x.handle, dims), part, starts, steps, length(dims))
    return as_array(element(x), reshaped(whole, size(x)), size(x))
end

"""
    take(source, index; dims)

The slices of `source` at `index` along the axis `dims`: `source[:, index]`, for a matrix's second.
"""
take(source::TuffArray, index::Operand; dims::Integer) =
    wrap(record(C.tuff_take, source.handle, offsets(context(source), index), one_axis(source, dims)))

"""
    take_along(source, index; dims)

As [`take`](@ref), with an index of its own for each place on the other axes, which broadcast.
"""
take_along(source::TuffArray, index::AbstractArray; dims::Integer) =
    wrap(record(C.tuff_take_along, source.handle, offsets(context(source), index), one_axis(source, dims)))

for (name, entry, verb) in ((:put, :(C.tuff_put), "written to"), (:put_add, :(C.tuff_put_add), "added to"))
    meaning = """
            $name(target, index, value; dims)

        A new array: `target`, with `value` $verb the slices that [`take`](@ref) would read.
        """
    @eval @doc $meaning function $name(target::TuffArray{T}, index::Operand, value::Operand; dims::Integer) where {T}
        operands = offsets(context(target), index), operand(context(target), T, value)
        return updated(target, record($entry, target.handle, operands..., one_axis(target, dims)))
    end
end
