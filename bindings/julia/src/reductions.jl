# Base's reductions all go through `mapreduce`, so that one method puts them on the device.

const REDUCTIONS = IdDict{Any,Int}(
    (+) => C.TUFF_REDUCE_SUM, Base.add_sum => C.TUFF_REDUCE_SUM,
    (*) => C.TUFF_REDUCE_PROD, Base.mul_prod => C.TUFF_REDUCE_PROD,
    min => C.TUFF_REDUCE_MIN, max => C.TUFF_REDUCE_MAX,
)

const WHOLE_REDUCTIONS = Dict(
    C.TUFF_REDUCE_SUM => C.tuff_sum, C.TUFF_REDUCE_MIN => C.tuff_min, C.TUFF_REDUCE_MAX => C.tuff_max,
)

"Calls an entry point that takes axes. As in Base, `dims = :` gives a scalar and other axes stay."
function along_axes(entry, x::TuffArray, dims, arguments...)
    axes = Int64[c_axis(x, axis) for axis in chosen_axes(x, dims)]
    return wrap(record(entry, x.handle, arguments..., axes, length(axes), dims !== (:)))
end

function reduced(reduction::Int, x::TuffArray, dims)
    whole = dims === (:) ? get(WHOLE_REDUCTIONS, reduction, nothing) : nothing
    return whole === nothing ? along_axes(C.tuff_reduce, x, dims, reduction) : wrap(record(whole, x.handle))
end

"The type that Base's `op` accumulates `T`s in."
accumulator(op, T) = op in (Base.add_sum, Base.mul_prod) && T <: Whole ? promote_type(T, T <: Signed ? Int : UInt) :
                     T === Bool ? Int : T

function Base.mapreduce(f, op, x::TuffArray, more::AbstractArray...; dims=:, init=nothing)
    mapped = f === identity ? x : map(f, x, more...)
    mapped isa TuffArray || throw(TuffError(:unsupported, "only numbers are reduced, and only outside a body"))
    T = element(mapped)
    if T === Bool && op in (&, |, min, max, *, Base.mul_prod)
        result = op in (|, max) ? any(mapped; dims) : all(mapped; dims)
    elseif op in (min, max) && isempty(x) && init !== nothing
        return dims === (:) ? init : fill(init, map(length, Base.reduced_indices(x, dims)); context=context(x))
    elseif haskey(REDUCTIONS, op)
        result = reduced(REDUCTIONS[op], TuffArray{accumulator(op, T)}(mapped), dims)
    else
        throw(TuffError(:unsupported, "a TuffArray is reduced by +, *, min, max, & or |, not by $op; use `foldl`"))
    end
    return init === nothing ? result : op.(init, result)
end

function mask_of(f, x::TuffArray)
    result = f === identity ? x : f.(x)
    result isa TuffArray{Bool} || throw(TuffError(:type, "a condition is a Bool, not a $(element(result))"))
    return result
end

decided(x::TuffArray) = x

Base.count(f, x::TuffArray; dims=:, init=0) = decided(sum(mask_of(f, x); dims)) .+ init
Base.count(x::TuffArray; options...) = count(identity, x; options...)
Base.any(f::Function, x::TuffArray; dims=:) = count(f, x; dims) .> 0
Base.all(f::Function, x::TuffArray; dims=:) = count(!f, x; dims) .== 0
Base.any(x::TuffArray; dims=:) = any(identity, x; dims)
Base.all(x::TuffArray; dims=:) = all(identity, x; dims)
Base.extrema(x::TuffArray; dims=:) = (minimum(x; dims), maximum(x; dims))

count_along(x::TuffArray, dims) = prod(axis -> size(x, axis), chosen_axes(x, dims); init=1)

Statistics.mean(x::TuffArray; dims=:) = sum(float(x); dims) / count_along(x, dims)
Statistics.mean(f, x::TuffArray; dims=:) = Statistics.mean(f.(x); dims)

function Statistics.var(x::TuffArray; corrected::Bool=true, mean=nothing, dims=:)
    centre = @something mean Statistics.mean(x; dims)
    return sum(abs2, x .- centre; dims) / (count_along(x, dims) - corrected)
end

Statistics.std(x::TuffArray; options...) = sqrt.(Statistics.var(x; options...))
