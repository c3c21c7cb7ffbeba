# The type of an operation on a traced number and a plain one.
#
# A plain number takes the traced one's type, so that `0.5x` stays in Float32. Where that would give
# another number than Julia's, and not only a coarser one, the traced number is widened instead.

const Narrow = Union{Float16,Float32}

"The narrowest float type, from `T` on, that keeps the size of `x`. That of 1e-50 is `Float64`."
function holder(T::Type, x::Float)
    fits = floatmin(T) <= abs(x) <= floatmax(T) || isequal(T(x), x) || sizeof(T) >= sizeof(x)
    return fits ? T : holder(widen(T), x)
end
holder(T::Type, x::Input{<:Float}) = is_unknown(x) ? T : ask(holder, T, x)
holder(T::Type, ::Real) = T

"As `promote_type`, but a plain type gives way to a traced one."
operand_type(A::Type, B::Type) = promote_type(A, B)
operand_type(::Type{Traced{T}}, ::Type{S}) where {T,S<:Real} = Traced{with_host_type(T, S)}
operand_type(::Type{S}, ::Type{Traced{T}}) where {T,S<:Real} = Traced{with_host_type(T, S)}
operand_type(::Type{Traced{T}}, ::Type{Traced{S}}) where {T,S} = Traced{promote_type(T, S)}

"`T`, or if it is traced and would lose the size of `x`, a wider type."
holding(T::Type, x) = T
holding(::Type{Traced{T}}, x::Real) where {T<:Narrow} = Traced{holder(T, x)}

"The type in which these numbers meet."
common_type(numbers) = foldl(holding, numbers; init=mapreduce(typeof, operand_type, numbers))

promoted_floats(operands::Real...) = map(common_type(operands), operands)

for count in 2:3, types in Iterators.product(ntuple(_ -> (Traced{<:Narrow}, Union{Float,Int,Input}), count)...)
    allequal(types) && continue
    names = [:x, :y, :z][1:count]
    @eval Base.promote($((:($name::$T) for (name, T) in zip(names, types))...)) = promoted_floats($(names...))
end

# Array literals ask the first of these, and the second once SparseArrays is loaded. With the first
# traced number further on, `promote_type` widens them.
for count in 0:15, ask in (:promote_typeof, :promote_eltypeof)
    names = Symbol.(:x, 1:count)
    plain = (:($name::Union{Float,Integer,Rational,AbstractIrrational,Input}) for name in names)
    @eval Base.$ask($(plain...), x::Traced{<:Narrow}, rest::Real...) =
        common_type(($(names...), x, rest...))
end

const Short = Traced{<:Union{Int8,UInt8,Int16,UInt16,Int32,UInt32}}
const Long = Union{Int64,UInt64,Input{Int64},Input{UInt64}}

"`x` in the type that Julia gives it beside `n`."
beside(x::Short, n::Long) = Traced{promote_type(element(x), element(n))}(x)

for name in (:+, :-, :*)
    @eval Base.$name(x::Short, n::Long) = $name(promote(beside(x, n), n)...)
    @eval Base.$name(n::Long, x::Short) = $name(promote(n, beside(x, n))...)
end

Base.muladd(x::Short, n::Long, z::Real) = x * n + z
Base.muladd(n::Long, x::Short, z::Real) = n * x + z
Base.muladd(x::Short, y::Short, n::Long) = beside(x, n) * y + n
Base.muladd(m::Long, n::Long, z::Short) = m * n + z

# Base's `sum`, `prod` and their running forms carry short integers in 64 bits.
longest(::Type{Traced{T}}) where {T} = Traced{T <: Signed ? Int64 : UInt64}
longest(x::Short) = longest(typeof(x))(x)

for (name, operator, neutral) in ((:add_sum, :+, :zero), (:mul_prod, :*, :one))
    @eval Base.$name(a::Short, b::Short) = $operator(longest(a), longest(b))
    @eval Base.reduce_first(::typeof(Base.$name), x::Short) = longest(x)
    @eval Base.reduce_empty(::typeof(Base.$name), ::Type{T}) where {T<:Short} = $neutral(longest(T))
end
