# Sorting, searching and running reductions.

public prefix_sum, isin

"The one axis that `dims` names. A vector's need not be given."
function one_axis(x::TuffArray, dims)
    dims === nothing && ndims(x) == 1 && return c_axis(x, 1)
    dims isa Integer && 1 <= dims <= ndims(x) ||
        throw(ArgumentError("`dims` must name one of the array's $(ndims(x)) axes"))
    return c_axis(x, dims)
end

"The library's positions, which count from 0, as Julia's."
positions(offsets::Value) = Int.(offsets) .+ 1

"The flat indices in `x` of `offsets` along an axis."
function flat_positions(x::TuffArray, offsets::Handle, dims)
    ndims(x) == 1 && return positions(wrap(offsets))
    return wrap(record(C.tuff_take_along, numbered(x).handle, offsets, one_axis(x, dims)))
end

"The flat index of each element of `x`."
numbered(x::TuffArray) = reshape(TuffArray(1:length(x); context=context(x)), size(x))

for X in (TuffVector, TuffArray)
    @eval Base.sort(x::$X; dims=nothing, rev::Bool=false) = wrap(record(C.tuff_sort, x.handle, one_axis(x, dims), rev))
end

Base.sortperm(x::TuffArray; dims=nothing, rev::Bool=false) =
    flat_positions(x, record(C.tuff_argsort, x.handle, one_axis(x, dims), rev), dims)

"How many elements of `sorted` are below `x`, or not above it."
function count_below(sorted::TuffVector{S}, x::Real, with_equal::Bool) where {S}
    T = element(holding(operand_type(Traced{S}, typeof(x)), x))
    table = T === S ? sorted : TuffArray{T}(sorted)
    count = record(C.tuff_searchsorted, table.handle, operand(context(sorted), T, x), with_equal)
    return Traced{Int}(Traced{UInt32}(count))
end

Base.searchsortedfirst(sorted::TuffVector, x::Real) = decided(count_below(sorted, x, false) + 1)
Base.searchsortedlast(sorted::TuffVector, x::Real) = decided(count_below(sorted, x, true))

Base.findall(mask::TuffVector{Bool}) = positions(wrap(record(C.tuff_compress, mask.handle)))
Base.findall(f::Function, x::TuffVector) = findall(mask_of(f, x))
Base.filter(f, x::TuffArray) = x[mask_of(f, x)]

# With `dims`, Base gives Cartesian indices. Flat ones index alike, and a device can hold them.
for (name, finder, reduction) in ((:argmin, :findmin, C.TUFF_REDUCE_ARGMIN), (:argmax, :findmax, C.TUFF_REDUCE_ARGMAX))
    @eval function Base.$name(x::TuffArray; dims=:)
        offsets = reduced($reduction, x, dims)
        dims === (:) || return flat_positions(x, offsets.handle, dims)
        return is_symbolic(offsets) ? Traced{Int}(offsets) + 1 : keys(x)[read_value(offsets) + 1]
    end
    @eval Base.$finder(x::TuffArray; dims=:) = (index = $name(x; dims); (x[index], index))
end

"""
    prefix_sum(x; dims, exclusive = false, reverse = false)

As `cumsum`. If `exclusive`, each sum leaves out its own element; if `reverse`, they run from the end.
"""
function prefix_sum(x::TuffArray{T}; dims=nothing, exclusive::Bool=false, reverse::Bool=false) where {T}
    terms = TuffArray{accumulator(Base.add_sum, T)}(x)
    return wrap(record(C.tuff_prefix_sum, terms.handle, one_axis(x, dims), exclusive, reverse))
end

function running(op, x::TuffArray{T}, dims) where {T}
    terms = T === Bool && op in (min, max, *, Base.mul_prod) ? x : TuffArray{accumulator(op, T)}(x)
    return wrap(record(C.tuff_running, terms.handle, REDUCTIONS[op], one_axis(x, dims)))
end

for X in (TuffVector, TuffArray)
    @eval Base.cumsum(x::$X; dims=nothing) = prefix_sum(x; dims)
    @eval Base.cumprod(x::$X; dims=nothing) = running(Base.mul_prod, x, dims)
end

function Base.accumulate(op::Union{typeof(+),typeof(*),typeof(min),typeof(max)}, x::TuffArray;
                         dims=nothing, init=nothing)
    results = dims === nothing ? reshape(running(op, vec(x), 1), size(x)) : running(op, x, dims)
    return init === nothing ? results : op.(init, results)
end

"Whether each element of `x` equals one of `set`."
isin(x::Operand, set::AbstractArray) = wrap(record(C.tuff_isin, in_common(x, set; floating=false)...))

function Base.unique(x::TuffArray{T}) where {T}
    # As `isequal` does, this tells the two zeros apart, and no two NaNs.
    keys = T <: Float ? (it -> reinterpret(Base.inttype(T), ifelse(mask(==, it, it), it, T(NaN)))).(x) : x
    _, firsts = record_list((handle, out) -> C.tuff_unique(handle, true, out, 2), 2, keys.handle)
    return x[positions(sort(wrap(firsts)))]
end
