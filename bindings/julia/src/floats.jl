# Functions of a float's exponent and bits, which Base has only for its own floats.

public nan_to_num, isclose

"`2^n` as a `T`, for the exponent `n` of a normal number."
power_of_two(T::Type, n::Traced) =
    reinterpret(T, ((n + Base.exponent_bias(T)) % Base.inttype(T)) << Base.significand_bits(T))

function scaled(x::Traced{T}, n::Traced{<:Whole}) where {T<:Float}
    T === Float16 && return Traced{T}(scaled(Traced{Float32}(x), n))
    # Three normal factors lead from any float to any other.
    most = 3 * (Base.exponent_bias(T) - 1)
    n = clamp(Traced{Int}(n), -most, most)
    third, half = n ÷ 3, (n - n ÷ 3) ÷ 2
    return x * power_of_two(T, third) * power_of_two(T, half) * power_of_two(T, n - third - half)
end

Base.ldexp(x::Traced{<:Float}, n::Union{Integer,Traced{<:Whole},Input{<:Whole}}) = scaled(x, Traced(n))
Base.ldexp(x::Float, n::Traced{<:Whole}) = scaled(Traced(x), n)

"The exponent of a finite `x` other than zero, and `otherwise` for the rest."
function exponent_or(x::Traced{T}, otherwise::Int) where {T<:Float}
    T === Float16 && return exponent_or(Traced{Float32}(x), otherwise)
    bits, size = Base.significand_bits(T), abs(x)
    lift = ifelse(mask(<, size, floatmin(T)), bits, 0)
    field = Traced{Int}(reinterpret(Base.inttype(T), scaled(size, lift)) >> bits)
    return ifelse(mask(>, size, 0) & mask(<, size, Inf), field - Base.exponent_bias(T) - lift, otherwise)
end

Base.exponent(x::Traced{<:Float}) = is_symbolic(x) ? exponent_or(x, 0) : exponent(read_value(x))
Base.significand(x::Traced{<:Float}) = scaled(x, -exponent_or(x, 0))
Base.frexp(x::Traced{<:Float}) = (n = exponent_or(x, -1) + 1; (scaled(x, -n), decided(n)))

"The value of `y`, with the derivatives of `x`."
moving_as(x::Traced, y::Real) = detach(y) - (detach(x) - x)

for (name, goal) in ((:nextfloat, Inf), (:prevfloat, -Inf))
    @eval function Base.$name(x::Traced{T}, steps::Integer=1) where {T<:Float}
        steps == 1 && is_on_device(x) && return elementwise(T, C.tuff_nextafter, x, Traced{T}($goal))
        next = $name(read_value(x), steps)
        return isfinite(x) ? moving_as(x, next) : Traced{T}(next)
    end
end

"`x`, with these in place of NaN and the infinities."
function nan_to_num(x::Real; nan::Real=0, posinf=nothing, neginf=nothing)
    T = float(element(x))
    operands = (x, nan, something(posinf, floatmax(T)), something(neginf, -floatmax(T)))
    return as_plain_as(operands, elementwise(T, C.tuff_nan_to_num, map(Traced{T}, operands)...))
end

"Whether `abs(a - b) <= atol + rtol * abs(b)`. Unlike `isapprox`, it can be broadcast on the device."
function isclose(a::Real, b::Real; rtol::Real=1e-5, atol::Real=1e-8, nans::Bool=false)
    T = Traced{promote_type(Float32, element(float(Traced(promote(a, b)[1]))))}
    return decided(elementwise(Bool, (handles...) -> C.tuff_isclose(handles..., nans), T.((a, b, rtol, atol))...))
end

Base.eps(x::Traced{<:Float}) = eps(read_value(x))
Base.issubnormal(x::Traced{T}) where {T<:Float} = decided(mask(<, abs(x), floatmin(T)) & mask(!=, x, 0))

# The sine and the cosine take off whole turns exactly, which a division by a rounded 2π does not.
function Base.rem2pi(x::Traced, mode::RoundingMode)
    x = float(x)
    nearest = ifelse(mask(<=, abs(x), π), x, moving_as(x, atan(sincos(x)...)))
    mode === RoundNearest && return nearest
    is_positive = mode === RoundToZero ? mask(>=, x, 0) : Traced(mode === RoundDown)
    mode in (RoundToZero, RoundDown, RoundUp) || throw(MethodError(rem2pi, (x, mode)))
    up, down = ifelse(mask(<, nearest, 0), nearest + 2π, nearest), ifelse(mask(>, nearest, 0), nearest - 2π, nearest)
    is_inside = mask(<=, abs(x), 2π) & ~(is_positive ⊻ mask(>=, x, 0))
    return ifelse(is_inside, x, ifelse(is_positive, up, down))
end

Base.mod2pi(x::Traced) = rem2pi(x, RoundDown)
