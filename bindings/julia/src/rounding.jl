# Rounding and whole division, as Julia defines them.

for (mode, entry) in (
    (RoundNearest, :(C.tuff_rint)), (RoundDown, :(C.tuff_floor)), (RoundUp, :(C.tuff_ceil)),
    (RoundToZero, :(C.tuff_trunc)),
)
    @eval rounded(x::Traced{T}, ::$(typeof(mode))) where {T} = lifted(T, x -> round(x, $mode), $entry, x)
end

rounded(x::Traced, ::typeof(RoundFromZero)) = ifelse(sign_mask(x), floor(x), ceil(x))

function rounded(x::Traced, ::typeof(RoundNearestTiesAway))
    whole = trunc(x)
    return ifelse(mask(==, x, whole), whole, trunc(2x - whole))
end

rounded(x::Traced, ::typeof(RoundNearestTiesUp)) = ifelse(mask(==, x - floor(x), 0.5), ceil(x), round(x))

function Base.round(x::Traced{T}, mode::RoundingMode=RoundNearest; options...) where {T}
    isempty(options) || return round(read_value(x), mode; options...)
    return T <: Float ? rounded(x, mode) : x
end

Base.round(::Type{T}, x::Traced, mode::RoundingMode) where {T<:Integer} =
    has_lanes(x) ? Traced{T}(round(x, mode)) : round(T, read_value(x), mode)

"Whether the truncated quotient is above the floored one, given the truncated remainder."
is_past_floor(remainder, divisor) = mask(!=, remainder, 0) & (mask(<, remainder, 0) ⊻ mask(<, divisor, 0))

function Base.mod(a::Traced{T}, b::Traced{T}) where {T<:Numeric}
    remainder = rem(a, b)
    if T <: Float
        # A zero takes the divisor's sign. Adding a zero does that, and keeps the slope.
        remainder = ifelse(mask(<, b, 0), -(-remainder + zero(T)), remainder + zero(T))
    end
    return ifelse(is_past_floor(remainder, b), remainder + b, remainder)
end

remainder(a, b, ::typeof(RoundToZero)) = rem(a, b)
remainder(a, b, ::typeof(RoundDown)) = mod(a, b)
remainder(a, b, ::typeof(RoundUp)) = mod(a, -b)

quotient(a::Traced{T}, b::Traced{T}, mode) where {T<:Float} = round((a - remainder(a, b, mode)) / b)

function quotient(a::Traced{T}, b::Traced{T}, mode) where {T<:Whole}
    is_constant(b) && b.constant == 0 && throw(DivideError())
    truncated = lifted(T, div, C.tuff_div, a, b)
    mode === RoundToZero && return truncated
    left = rem(a, b)
    past_floor = is_past_floor(left, b)
    return mode === RoundDown ? truncated - past_floor : truncated + (mask(!=, left, 0) & ~past_floor)
end

for mode in (RoundToZero, RoundDown, RoundUp), (A, B) in ((Traced, Traced), (Traced, Real), (Real, Traced))
    @eval Base.div(a::$A, b::$B, ::$(typeof(mode))) = quotient(promote(a, b)..., $mode)
end

Base.fld(a::Traced{T}, b::Traced{T}) where {T} = div(a, b, RoundDown)
Base.cld(a::Traced{T}, b::Traced{T}) where {T} = div(a, b, RoundUp)
Base.mod1(a::Traced{T}, b::Traced{T}) where {T} = (left = mod(a, b); ifelse(mask(==, left, 0), left + b, left))
Base.modf(x::Traced) = (x - trunc(x), trunc(x))
Base.mod2pi(x::Traced) = mod(float(x), 2π)
Base.eps(x::Traced{<:Float}) = eps(read_value(x))
