public rsqrt, erf, erfinv, lgamma, sigmoid, softplus, smoothstep, logaddexp

for (name, entry) in (
    (:sqrt, :(C.tuff_sqrt)), (:cbrt, :(C.tuff_cbrt)),
    (:exp, :(C.tuff_exp)), (:exp2, :(C.tuff_exp2)), (:expm1, :(C.tuff_expm1)),
    (:log, :(C.tuff_log)), (:log2, :(C.tuff_log2)), (:log10, :(C.tuff_log10)), (:log1p, :(C.tuff_log1p)),
    (:sin, :(C.tuff_sin)), (:cos, :(C.tuff_cos)), (:tan, :(C.tuff_tan)),
    (:asin, :(C.tuff_asin)), (:acos, :(C.tuff_acos)), (:atan, :(C.tuff_atan)),
    (:sinh, :(C.tuff_sinh)), (:cosh, :(C.tuff_cosh)), (:tanh, :(C.tuff_tanh)),
    (:asinh, :(C.tuff_asinh)), (:acosh, :(C.tuff_acosh)), (:atanh, :(C.tuff_atanh)),
)
    @eval Base.$name(x::Traced) = lifted(float_type(x), $name, $entry, float(x))
    @eval Base.$name(x::Input) = answer($name, x)
end

function of_floats(host::H, entry::F, a::Traced, b::Traced) where {H,F}
    T = float_type(is_constant(a) ? b : a)
    return lifted(T, host, entry, Traced{T}(a), Traced{T}(b))
end

Base.atan(y::Traced{T}, x::Traced{T}) where {T} = of_floats(atan, C.tuff_atan2, y, x)
Base.hypot(x::Traced{T}, y::Traced{T}) where {T} = of_floats(hypot, C.tuff_hypot, x, y)
@promoting Base.hypot
Base.hypot(x::Traced, y::Real, z::Real, more::Real...) = euclidean_norm(promote(x, y, z, more...))

"Calls the library for a function that Julia lacks. Plain numbers give a plain number."
function library_function(entry, operands::Real...)
    floats = map(x -> float(Traced(x)), promote(operands...))
    return as_plain_as(operands, elementwise(element(floats[1]), entry, floats...))
end

"`result`, read if it is from plain `operands`, so that it belongs to no context."
function as_plain_as(operands::Tuple, result::Traced)
    (any(is_on_device, operands) || has_lanes(result)) && return result
    return any(x -> x isa Traced, operands) ? Traced(as_host(result)) : as_host(result)
end

for (name, entry, meaning) in (
    (:rsqrt, :(C.tuff_rsqrt), "`1 / sqrt(x)`."),
    (:erf, :(C.tuff_erf), "The error function."),
    (:erfinv, :(C.tuff_erfinv), "The inverse error function."),
    (:lgamma, :(C.tuff_lgamma), "`log(abs(gamma(x)))`."),
    (:sigmoid, :(C.tuff_sigmoid), "`1 / (1 + exp(-x))`."),
    (:softplus, :(C.tuff_softplus), "`log(1 + exp(x))`."),
)
    @eval @doc $meaning $name(x::Real) = library_function($entry, x)
end

"0 up to `start`, 1 from `stop` on, and `3t^2 - 2t^3` of the share `t` of the way between them."
smoothstep(start::Real, stop::Real, x::Real) = library_function(C.tuff_smoothstep, start, stop, x)

"`log(exp(a) + exp(b))`, in which no exponential overflows."
logaddexp(a::Real, b::Real) = library_function(C.tuff_logaddexp, a, b)

Base.sincos(x::Traced) = (sin(x), cos(x))
Base.exp10(x::Traced) = 10^float(x)
Base.fourthroot(x::Traced) = sqrt(sqrt(x))
Base.deg2rad(x::Traced) = x * (π / 180)
Base.rad2deg(x::Traced) = x * (180 / π)

"The sine and cosine of `x`, of which `quarter` makes a right angle. They are exact at its multiples."
function sincos_by_quarters(x::Traced, quarter)
    turned = rem(float(x), 4quarter)
    quarters = round(turned / quarter)
    s, c = sincos((turned - quarters * quarter) * (π / 2quarter))
    quadrant = mod(quarters, 4)
    odd = mask(==, rem(quadrant, 2), 1)
    s, c = ifelse(odd, c, s), ifelse(odd, -s, c)
    return ifelse(mask(>=, quadrant, 2), -s, s), ifelse(mask(>=, quadrant, 2), -c, c)
end

for (unit, quarter) in ((:pi, 0.5), (:d, 90))
    both, sine, cosine, tangent = Symbol.((:sincos, :sin, :cos, :tan), unit)
    @eval Base.$both(x::Traced) = sincos_by_quarters(x, $quarter)
    @eval Base.$sine(x::Traced) = $both(x)[1]
    @eval Base.$cosine(x::Traced) = $both(x)[2]
    @eval Base.$tangent(x::Traced) = /($both(x)...)
end

Base.sinc(x::Traced) = ifelse(mask(==, abs(float(x)), Inf), 0, lifted(float_type(x), sinc, C.tuff_sinc, float(x)))

# The quotient's derivatives cancel near zero, and the series has none of that.
function Base.cosc(x::Traced)
    series = foldr((k, rest) -> 1 - rest * (π * x)^2 / (2k * (2k + 3)), 1:10; init=1)
    return ifelse(mask(<, abs(x), 0.25), -π^2 / 3 * x * series, (cospi(x) - sinc(x)) / x)
end
