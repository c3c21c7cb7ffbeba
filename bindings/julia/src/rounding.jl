# Rounding and whole division, as Julia defines them.

for (mode, entry) in (
    (RoundNearest, :(C.tuff_rint)), (RoundDown, :(C.tuff_floor)), (RoundUp, :(C.tuff_ceil)),
    (RoundToZero, :(C.tuff_trunc)), (RoundNearestTiesAway, :(C.tuff_round)),
)
    @eval rounded(x::Traced{T}, ::$(typeof(mode))) where {T} = lifted(T, x -> round(x, $mode), $entry, x)
end

rounded(x::Traced, ::typeof(RoundFromZero)) = ifelse(sign_mask(x), floor(x), ceil(x))
rounded(x::Traced, ::typeof(RoundNearestTiesUp)) = ifelse(mask(==, x - floor(x), 0.5), ceil(x), round(x))

function Base.round(x::Traced{T}, mode::RoundingMode=RoundNearest; options...) where {T}
    if T <: Float && mode === RoundNearest && keys(options) == (:digits,) && is_symbolic(x)
        return elementwise(T, handle -> C.tuff_round_to(handle, options[:digits]), x)
    end
    isempty(options) || return round(read_value(x), mode; options...)
    return T <: Float ? rounded(x, mode) : x
end

Base.round(::Type{T}, x::Traced, mode::RoundingMode) where {T<:Integer} =
    is_symbolic(x) ? Traced{T}(round(x, mode)) : round(T, read_value(x), mode)

Base.mod(a::Traced{T}, b::Traced{T}) where {T<:Numeric} = lifted(T, mod, C.tuff_floor_rem, a, b)

quotient(a::Traced{T}, b::Traced{T}, ::typeof(RoundDown)) where {T} = lifted(T, fld, C.tuff_floor_div, a, b)
quotient(a::Traced{T}, b::Traced{T}, ::typeof(RoundToZero)) where {T} =
    T <: Float ? round((a - rem(a, b)) / b) : lifted(T, div, C.tuff_div, a, b)
quotient(a::Traced{T}, b::Traced{T}, ::typeof(RoundUp)) where {T} =
    T <: Float ? round((a - mod(a, -b)) / b) : fld(a, b) + mask(!=, mod(a, b), 0)

quotient(a::Traced{T}, b::Traced{T}, ::typeof(RoundNearest)) where {T<:Float} = round((a - rem(a, b, RoundNearest)) / b)

function nearest_remainder(a::Traced{T}, b::Traced{T}) where {T<:Float}
    # This is exact, and leaves the quotient's parity, which decides a tie.
    left = rem(a, 2b)
    return left - round(left / b) * b
end

for (A, B) in pairings(Real)
    @eval Base.rem(a::$A, b::$B, ::typeof(RoundNearest)) = nearest_remainder(promote(a, b)...)
end

function divided(a::Traced{T}, b::Traced{T}, mode) where {T}
    T <: Integer && is_constant(b) && b.constant == 0 && throw(DivideError())
    return quotient(a, b, mode)
end

for mode in (RoundToZero, RoundDown, RoundUp, RoundNearest), (A, B) in pairings(Real)
    @eval Base.div(a::$A, b::$B, ::$(typeof(mode))) = divided(promote(a, b)..., $mode)
end

Base.fld(a::Traced{T}, b::Traced{T}) where {T} = div(a, b, RoundDown)
Base.cld(a::Traced{T}, b::Traced{T}) where {T} = div(a, b, RoundUp)
Base.mod1(a::Traced{T}, b::Traced{T}) where {T} = (left = mod(a, b); ifelse(mask(==, left, 0), left + b, left))
Base.modf(x::Traced) = (x - trunc(x), trunc(x))
