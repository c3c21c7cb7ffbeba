# Operators on traced numbers. Mixed operands reach these through Julia's promotion.

public mul_high, lerp

"Records `entry` on operands of which at least one is on a device."
function elementwise(::Type{R}, entry::F, operands::Vararg{Traced,N}) where {R,F,N}
    context = context_of(operands)
    return Traced{R}(record_number(entry, map(x -> handle_in(context, x), operands)...))
end

"As `elementwise`, but constants are computed by `host`, and so stay free of any context."
function lifted(::Type{R}, host::H, entry::F, operands::Vararg{Traced,N}) where {R,H,F,N}
    all(is_constant, operands) && return Traced{R}(host(map(x -> x.constant, operands)...))
    return elementwise(R, entry, operands...)
end

const Numeric = Union{Whole,Float}
const Bits = Union{Whole,Bool}

for (name, entry, Kind) in (
    (:+, :(C.tuff_add), Whole), (:-, :(C.tuff_sub), Whole), (:*, :(C.tuff_mul), Whole),
    (:rem, :(C.tuff_rem), Numeric), (:min, :(C.tuff_minimum), Numeric), (:max, :(C.tuff_maximum), Numeric),
)
    @eval Base.$name(a::Traced{T}, b::Traced{T}) where {T<:$Kind} = lifted(T, $name, $entry, a, b)
end

# Scalar code spends its time in these, so a constant gets no handle.
for (name, entry, code) in (
    (:+, :(C.tuff_add), C.TUFF_OP_ADD), (:-, :(C.tuff_sub), C.TUFF_OP_SUB),
    (:*, :(C.tuff_mul), C.TUFF_OP_MUL), (:/, :(C.tuff_div), C.TUFF_OP_DIV),
)
    @eval function Base.$name(a::Traced{T}, b::Traced{T}) where {T<:Float}
        x, y = a.handle, b.handle
        if x === nothing
            y === nothing && return Traced{T}($name(a.constant, b.constant))
            return Traced{T}(record_number(C.tuff_with_scalar, y, $(code + C.TUFF_OP_SCALAR_FIRST), a.constant))
        end
        y === nothing && return Traced{T}(record_number(C.tuff_with_scalar, x, $code, b.constant))
        return Traced{T}(record_number($entry, x, y))
    end
end

Base.:/(a::Traced{T}, b::Traced{T}) where {T<:Bits} = float(a) / float(b)
Base.:-(x::Traced{T}) where {T<:Numeric} = lifted(T, -, C.tuff_neg, x)
Base.abs(x::Traced{T}) where {T} = T <: Union{Unsigned,Bool} ? x : lifted(T, abs, C.tuff_abs, x)
Base.inv(x::Traced) = one(x) / x
# At a tie each takes its first operand, and both operands keep their derivatives.
Base.minmax(a::Traced{T}, b::Traced{T}) where {T} = (min(a, b), max(b, a))
Base.fma(a::Traced{T}, b::Traced{T}, c::Traced{T}) where {T} =
    T <: Float ? lifted(T, fma, C.tuff_fma, a, b, c) : a * b + c

Base.:+(a::Traced{Bool}, b::Traced{Bool}) = Traced{Int}(a) + Traced{Int}(b)
Base.:-(a::Traced{Bool}, b::Traced{Bool}) = Traced{Int}(a) - Traced{Int}(b)
Base.:-(x::Traced{Bool}) = -Traced{Int}(x)
Base.:*(a::Traced{Bool}, b::Traced{Bool}) = a & b
Base.min(a::Traced{Bool}, b::Traced{Bool}) = a & b
Base.max(a::Traced{Bool}, b::Traced{Bool}) = a | b

# In Julia, false times anything is zero, NaN included.
Base.:*(a::Union{Bool,Traced{Bool}}, b::Traced{<:Float}) = a === true ? b : ifelse(a, b, copysign(zero(b), b))
Base.:*(a::Traced{<:Float}, b::Union{Bool,Traced{Bool}}) = b * a
Base.:*(a::Traced{Bool}, b::AbstractFloat) = ifelse(a, b, copysign(zero(b), b))
Base.:*(a::AbstractFloat, b::Traced{Bool}) = b * a

"The signatures that pair a traced number with each of `types`. Those after `Real` outrank Base's own."
pairings(types...) = [(Traced, Traced); [(Traced, T) for T in types]; [(T, Traced) for T in types]]

"Defines `f` for one traced operand and one plain, or two of different types, by promoting them."
macro promoting(f)
    return esc(quote
        $f(a::Traced, b::Traced) = $f(promote_unlike($f, a, b)...)
        $f(a::Traced, b::Real) = $f(promote(a, b)...)
        $f(a::Real, b::Traced) = $f(promote(a, b)...)
    end)
end

promote_unlike(f, a, b) = typeof(a) === typeof(b) ? throw(MethodError(f, (a, b))) : promote(a, b)

for (name, entry) in ((:&, :(C.tuff_and)), (:|, :(C.tuff_or)), (:xor, :(C.tuff_xor)))
    @eval Base.$name(a::Traced{T}, b::Traced{T}) where {T<:Bits} = lifted(T, $name, $entry, a, b)
    @eval @promoting Base.$name
end

Base.:~(x::Traced{T}) where {T<:Bits} = lifted(T, ~, C.tuff_not, x)
Base.:!(x::Traced{Bool}) = decided(~x)

Base.count_ones(x::Traced{T}) where {T<:Whole} = Traced{Int}(lifted(T, count_ones, C.tuff_popcount, x))
Base.count_zeros(x::Traced{<:Whole}) = count_ones(~x)
Base.leading_zeros(x::Traced{T}) where {T<:Whole} = Traced{Int}(lifted(T, leading_zeros, C.tuff_leading_zeros, x))
Base.trailing_zeros(x::Traced{<:Whole}) = count_ones(~x & (x - one(x)))

"The upper half of the full product of two integers."
mul_high(a::T, b::T) where {T<:Whole} = (widemul(a, b) >> 8sizeof(T)) % T
mul_high(a::Traced{T}, b::Traced{T}) where {T<:Whole} = lifted(T, mul_high, C.tuff_mul_high, a, b)
@promoting mul_high

Base.reinterpret(::Type{T}, x::Traced) where {T<:Element} =
    is_constant(x) ? Traced{T}(reinterpret(T, x.constant)) : Traced{T}(record(C.tuff_bitcast, x.handle, dtype(T)))
Base.rem(x::Traced{<:Bits}, ::Type{T}) where {T<:Whole} = is_constant(x) ? Traced{T}(x.constant % T) : Traced{T}(x)
Base.unsigned(x::Traced{T}) where {T<:Whole} = x % unsigned(T)
Base.signed(x::Traced{T}) where {T<:Whole} = x % signed(T)

"`x` shifted left by `count`, or the other way if `left` is false or `count` is negative."
function shifted(x::Traced{T}, count::Traced{S}, left::Bool) where {T,S}
    places = min(unsigned(abs(count)), 64) % T
    shift(left) = left ? lifted(T, <<, C.tuff_shl, x, places) : lifted(T, >>, C.tuff_shr, x, places)
    return is_constant(count) || S <: Unsigned ? shift(left ⊻ (count.constant < 0)) :
           ifelse(mask(<, count, zero(count)), shift(!left), shift(left))
end

for (X, Count) in ((Traced{<:Whole}, Traced{<:Whole}), (Traced{<:Whole}, Integer), (Integer, Traced{<:Whole}))
    @eval Base.:<<(x::$X, count::$Count) = shifted(Traced(x), Traced(count), true)
    @eval Base.:>>(x::$X, count::$Count) = shifted(Traced(x), Traced(count), false)
    @eval Base.:>>>(x::$X, count::$Count) = shifted(unsigned(Traced(x)), Traced(count), false) % element(x)
end

for (name, entry) in (
    (:(==), :(C.tuff_eq)), (:!=, :(C.tuff_ne)), (:<, :(C.tuff_lt)), (:<=, :(C.tuff_le)),
    (:>, :(C.tuff_gt)), (:>=, :(C.tuff_ge)),
)
    @eval comparison(::typeof($name)) = $entry
end

for name in (:<, :<=, :>, :>=), (A, B) in pairings(Real, AbstractIrrational)
    @eval Base.$name(a::$A, b::$B) = decided(mask($name, a, b))
end

"A comparison that is recorded and not read."
mask(compare, a::Traced{T}, b::Traced{T}) where {T} = lifted(Bool, compare, comparison(compare), a, b)
mask(compare, a::Traced{Bool}, b::Traced{Bool}) = mask(compare, Traced{Int32}(a), Traced{Int32}(b))
mask(compare, a::Real, b::Real) = mask(compare, promote(a, b)...)

# Integers compare exactly, whatever their types.
mask(compare, a::Traced{T}, b::Integer) where {T<:Whole} =
    mask(compare, a, typemin(T) <= b <= typemax(T) ? Traced{T}(b) : Traced(b))
mask(compare, a::Integer, b::Traced{T}) where {T<:Whole} =
    mask(compare, typemin(T) <= a <= typemax(T) ? Traced{T}(a) : Traced(a), b)
mask(compare, a::Traced{<:Signed}, b::Traced{<:Unsigned}) =
    ifelse(mask(<, a, 0), compare(-1, 0), mask(compare, unsigned(a), b))
mask(compare, a::Traced{<:Unsigned}, b::Traced{<:Signed}) =
    ifelse(mask(<, b, 0), compare(0, -1), mask(compare, a, unsigned(b)))

sign_mask(x::Traced) = mask(<, x, zero(x))
sign_mask(x::Traced{<:Float}) = lifted(Bool, signbit, C.tuff_signbit, x)

for (name, entry) in ((:isnan, :(C.tuff_isnan)), (:isinf, :(C.tuff_isinf)), (:isfinite, :(C.tuff_isfinite)))
    @eval Base.$name(x::Traced) = decided(lifted(Bool, $name, $entry, x))
end

Base.signbit(x::Traced) = decided(sign_mask(x))
Base.isinteger(x::Traced) = x - trunc(x) == 0
Base.iseven(x::Traced) = rem(x, 2) == 0
Base.isodd(x::Traced) = abs(rem(x, 2)) == 1

for (A, B) in pairings(Real, AbstractFloat)
    @eval Base.isless(a::$A, b::$B) = isless(read_value(a), read_value(b))
end

function Base.ifelse(condition::Traced{Bool}, if_true::Real, if_false::Real)
    T = element(common_type((if_true, if_false)))
    T === Float64 && !(if_true isa Traced || if_false isa Traced) && (T = float_type(condition))
    a, b = Traced{T}(if_true), Traced{T}(if_false)
    is_constant(condition) && return condition.constant ? a : b
    return elementwise(T, C.tuff_select, condition, a, b)
end

function Base.ifelse(condition::Traced{Bool}, if_true, if_false)
    leaves, layout = flatten(if_true)
    others = leaves_like(layout, if_false, "the second choice of `ifelse`")
    return rebuild(layout, Any[ifelse.(condition, a, b) for (a, b) in zip(leaves, others)])
end

Base.sign(x::Traced{T}) where {T<:Numeric} = lifted(T, sign, C.tuff_sign, x)
Base.clamp(x::Traced, low::Real, high::Real) = promoted_call(clamp, C.tuff_clip, x, low, high)

promoted_call(host, entry, operands...) = (same = promote(operands...); lifted(element(same[1]), host, entry, same...))

"`(1 - t) * a + t * b`, which is exactly `a` at 0 and `b` at 1."
function lerp(a::Real, b::Real, t::Real)
    any(is_on_device, (a, b, t)) || return (1 - t) * a + t * b
    return promoted_call(lerp, C.tuff_lerp, a, b, element(t) <: Float ? t : float(t))
end

for (A, B) in pairings(Real, Signed, Rational, Float32, Float64)
    @eval Base.flipsign(x::$A, y::$B) = negated_where(sign_mask(Traced(y)), x, y)
    @eval Base.copysign(x::$A, y::$B) = with_sign(x, y)
end

function with_sign(x, y)
    element(x) === element(y) <: Float && return promoted_call(copysign, C.tuff_copysign, x, y)
    return negated_where(sign_mask(Traced(x)) ⊻ sign_mask(Traced(y)), x, y)
end

function negated_where(condition, x, like)
    x = !(x isa Traced) && element(x) <: Float && element(like) <: Float ? oftype(like, x) : Traced(x)
    return ifelse(condition, -x, x)
end

Base.:^(x::Traced{T}, y::Traced{T}) where {T<:Float} = lifted(T, ^, C.tuff_pow, x, y)
Base.:^(x::Traced{T}, n::Traced{T}) where {T<:Bits} = x^read_value(n)

function Base.:^(x::Traced{T}, n::Integer) where {T}
    n == 2 && return x * x
    # Products are faster, and up to here no less accurate.
    T <: Float && !(-2 <= n <= 4) && return x^Traced{T}(n)
    T <: Float || n >= 0 || throw(DomainError(n, "an integer has no negative powers; convert it to a float"))
    T === Bool && return n == 0 ? one(x) : x
    return is_constant(x) ? Traced{T}(x.constant^n) : Traced{T}(record(C.tuff_powi, x.handle, n))
end
