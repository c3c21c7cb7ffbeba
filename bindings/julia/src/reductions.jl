# Base's reductions all go through `mapreduce`, so that one method puts them on the device.

public logsumexp

const REDUCTIONS = IdDict{Any,Int}(
    (+) => C.TUFF_REDUCE_SUM, Base.add_sum => C.TUFF_REDUCE_SUM,
    (*) => C.TUFF_REDUCE_PROD, Base.mul_prod => C.TUFF_REDUCE_PROD,
    min => C.TUFF_REDUCE_MIN, max => C.TUFF_REDUCE_MAX,
)

const WHOLE_REDUCTIONS = Dict(
    C.TUFF_REDUCE_SUM => C.tuff_sum, C.TUFF_REDUCE_MIN => C.tuff_min, C.TUFF_REDUCE_MAX => C.tuff_max,
)

"As in Base, `dims = :` gives a scalar, and other axes stay with a size of 1."
function reduced(reduction::Int, x::TuffArray, dims)
    dims === (:) && haskey(WHOLE_REDUCTIONS, reduction) && return wrap(record(WHOLE_REDUCTIONS[reduction], x.handle))
    axes = Int64[c_axis(x, axis) for axis in chosen_axes(x, dims)]
    return wrap(record(C.tuff_reduce, x.handle, reduction, axes, length(axes), dims !== (:)))
end

"`log(sum(exp, x; dims))`, in which no exponential overflows."
logsumexp(x::TuffArray; dims=:) = reduced(C.TUFF_REDUCE_LOGSUMEXP, float(x), dims)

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
Base.any(f::Function, x::TuffArray; dims=:) = decided(reduced(C.TUFF_REDUCE_ANY, mask_of(f, x), dims))
Base.all(f::Function, x::TuffArray; dims=:) = decided(reduced(C.TUFF_REDUCE_ALL, mask_of(f, x), dims))
Base.any(x::TuffArray; dims=:) = any(identity, x; dims)
Base.all(x::TuffArray; dims=:) = all(identity, x; dims)
Base.extrema(x::TuffArray) = (minimum(x), maximum(x))
