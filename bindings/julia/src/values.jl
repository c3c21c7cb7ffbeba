# The two kinds of value, and their passage to and from the host.

public Traced

const DTYPES = (
    Bool => C.TUFF_BOOL, Int8 => C.TUFF_I8, UInt8 => C.TUFF_U8, Int16 => C.TUFF_I16, UInt16 => C.TUFF_U16,
    Int32 => C.TUFF_I32, UInt32 => C.TUFF_U32, Int64 => C.TUFF_I64,
    UInt64 => C.TUFF_U64, Float16 => C.TUFF_F16, Float32 => C.TUFF_F32, Float64 => C.TUFF_F64,
)
const Element = Union{first.(DTYPES)...}
const Float = Union{Float16,Float32,Float64}
const Whole = Union{Int8,UInt8,Int16,UInt16,Int32,UInt32,Int64,UInt64}

for (T, code) in DTYPES
    @eval dtype(::Type{$T}) = UInt32($code)
end
dtype(T::Type) = throw(TuffError(:type, "Tuff has no element type $T; convert to one of $(join(first.(DTYPES), ", "))"))

const ELEMENT_TYPES = Dict{UInt32,DataType}(code => T for (T, code) in DTYPES)

"""
    Traced{T} <: Real

A number of type `T` whose operations are recorded. In a broadcast or a body it stands for every
lane at once. [`Tuff.value`](@ref) reads it.
"""
struct Traced{T} <: Real
    "A constant, such as `zero(Traced{T})`, has none and belongs to no context."
    handle::Union{Handle,Nothing}
    constant::T

    Traced{T}(handle::Handle) where {T} = new{T}(handle, zero(T))
    Traced{T}(::Nothing, constant::T) where {T} = new{T}(nothing, constant)
end

"""
    TuffArray(data; context = Tuff.context())
    TuffArray{T}(data; context = Tuff.context())

An immutable array on a device, whose elements are `Traced{T}`. Operations on it only record;
`Array(x)` computes it and copies it to the host.
"""
struct TuffArray{T,N} <: AbstractArray{Traced{T},N}
    handle::Handle
    dims::Dims{N}
end

"A [`TuffArray`](@ref) with one axis."
const TuffVector{T} = TuffArray{T,1}

"A [`TuffArray`](@ref) with two axes."
const TuffMatrix{T} = TuffArray{T,2}

const Value{T} = Union{Traced{T},TuffArray{T}}

Base.size(x::TuffArray) = x.dims

"The element type that a value has on the device, or that a host number takes there."
element(x) = element(typeof(x))
element(::Type{<:Value{T}}) where {T} = T
element(::Type{<:AbstractArray{T}}) where {T} = element(T)
element(::Type{TuffArray{T,N}}) where {T,N} = T
element(::Type{T}) where {T<:Element} = T
element(::Type{<:Union{Rational,AbstractIrrational}}) = Float64
element(T::Type) = dtype(T)

is_constant(x::Traced) = x.handle === nothing
is_on_device(x) = x isa TuffArray || (x isa Traced && !is_constant(x))

join_origin(origin::Origin, x::Value) = join_origin(origin, x.handle)

sources(x) = is_on_device(x) ? x.handle.sources : NO_SOURCES

"While a frozen function records: whether it has asked [`is_tracked`](@ref) of what its inputs lead to."
const FREEZING = ScopedValue{Union{Base.RefValue{Bool},Nothing}}(nothing)

is_freezing() = FREEZING[] !== nothing

"Whether `x` was computed from a variable, or from the lanes of a broadcast."
function is_tracked(x)
    from = sources(x)
    isempty(from) && return false
    is_freezing() && any(source -> source.kind in (:input, :tracked_input), from) && (FREEZING[][] = true)
    return any(source -> source.kind !== :input, from)
end

context(x::Value) = is_on_device(x) ? x.handle.context : context()

"Whether a scalar has a value for each lane, and so cannot be read."
has_lanes(handle::Handle) = has_kind(handle.sources, :lanes) || in_body(handle.context)
has_lanes(x) = x isa Traced && !is_constant(x) && has_lanes(x.handle)

"Whether `x` stands for many values, those of lanes, slices or trips, and so cannot be branched on."
is_symbolic(x) = has_lanes(x) || has_kind(sources(x), :program)

"The float type of a type or a value: its own, or for integers the context's default."
float_type(T::Type) = T <: Float ? T : default_float()
float_type(x) = element(x) <: Float ? element(x) : default_float(context_of((x,)))

describe(handle::Handle) = receive(C.tuff_array_info(), C.tuff_describe, handle)

# Julia's first axis varies fastest, and the library's last. With the axes reversed, both see the
# same memory, the same flat indices and the same rule for broadcasting.
c_dims(dims) = UInt64[dims[axis] for axis in length(dims):-1:1]
julia_dims(info::C.tuff_array_info) = ntuple(axis -> Int(info.dims[info.rank + 1 - axis]), Int(info.rank))
dims_of(handle::Handle) = julia_dims(describe(handle))

reshaped(handle::Handle, dims) = record(C.tuff_reshape, handle, c_dims(dims), length(dims))
spread(handle::Handle, dims) = record(C.tuff_broadcast_to, handle, c_dims(dims), length(dims))

"The Julia value for a handle of any type and shape."
function wrap(handle::Handle)
    info = describe(handle)
    T = ELEMENT_TYPES[info.dtype]
    is_scalar = info.rank == 0 || has_kind(handle.sources, :lanes)
    return is_scalar ? Traced{T}(handle) : TuffArray{T,Int(info.rank)}(handle, julia_dims(info))
end

function as_array(::Type{T}, handle::Handle, dims::Dims{N}) where {T,N}
    has_kind(handle.sources, :lanes) && throw(TuffError(:state, "a function that is being broadcast \
        made a TuffArray from its arguments; use tuples or Arrays for one lane's vectors"))
    return TuffArray{T,N}(handle, dims)
end

"A value's handle. A constant is made in `context`."
handle_in(::Context, x::TuffArray) = x.handle
handle_in(context::Context, x::Traced) = @something x.handle handle_in(context, x.constant)
handle_in(context::Context, x::Float) = record(C.tuff_scalar, context, dtype(typeof(x)), x)
handle_in(context::Context, x::Element) = record(C.tuff_scalar_from_host, context, dtype(typeof(x)), Ref(x))
handle_in(context::Context, x::Real) = handle_in(context, convert(element(x), x))
handle_in(context::Context, x::AbstractArray) = TuffArray(x; context).handle

context_of(values) = @something foldl(join_origin, values; init=NO_ORIGIN).context context()

handles_of(values, context::Context=context_of(values)) = Handle[handle_in(context, x) for x in values]

"A handle's elements as another type."
cast(handle::Handle, T::Type) = record(C.tuff_cast, handle, dtype(T))

read_into!(out, handle::Handle, bytes::Int) =
    allocating(() -> perform(C.tuff_read, handle, out, bytes), handle.context)

read_value(x) = x
read_value(x::TuffArray{T}) where {T} = (out = Array{T}(undef, size(x)); read_into!(out, x.handle, sizeof(out)); out)

function read_value(x::Traced{T}) where {T}
    handle = x.handle
    handle === nothing && return x.constant
    has_kind(handle.sources, :lanes) && throw(TuffError(:state, "a value with many lanes is not one \
        number; choose by lane with `ifelse`, or index a TuffArray with it"))
    out = Ref{T}()
    read_into!(out, handle, sizeof(T))
    return out[]
end

"Whether `x` has a derivative that can still be asked for, other than those for `except`."
function has_derivative(x::Value, except::Vector{Handle}=Handle[])
    is_on_device(x) || return false
    wait_turn(x.handle.context)
    return receive(UInt32(0), C.tuff_has_derivative, [x.handle], 1, except, length(except)) != 0
end

"Says that `x` is leaving as plain numbers, so that a derivative of what they may enter is an error."
note_conversion(x::Value) = is_tracked(x) ? perform(C.tuff_note_conversion, x.handle, C_NULL, 0, 1) : nothing

"A condition or an index: plain where it is one number, so that Julia can branch on it."
decided(x::Traced) = is_symbolic(x) ? x : read_value(x)

# A host number takes the type of the traced one, unless it is of a wider kind.
function with_host_type(::Type{T}, ::Type{S}) where {T,S}
    T <: AbstractFloat && return T
    # Julia's code expects `pixel * 2` and `pixel ÷ 300` to have room.
    sizeof(T) < 4 && S <: Whole && return promote_type(T, S)
    S <: Integer && return T === Bool && S !== Bool ? Int64 : T
    return S <: Float && sizeof(S) < 8 ? S : default_float()
end

Base.promote_rule(::Type{Traced{T}}, ::Type{Traced{S}}) where {T,S} = Traced{promote_type(T, S)}
Base.promote_rule(::Type{Traced{T}}, ::Type{S}) where {T,S<:Real} = Traced{with_host_type(T, S)}
# Types alone do not show whether the plain number is one that the traced type can hold.
Base.promote_rule(::Type{Traced{T}}, ::Type{S}) where {T<:Float,S<:Float} = Traced{promote_type(T, S)}
Base.promote_rule(::Type{BigFloat}, ::Type{Traced{T}}) where {T} = Traced{with_host_type(T, BigFloat)}
Base.promote_rule(::Type{S}, ::Type{Traced{T}}) where {S<:AbstractIrrational,T} = Traced{with_host_type(T, S)}

Traced(x::Real) = Traced{element(x)}(x)
Traced(x::Traced) = x
Traced{T}(x::Real) where {T} = (dtype(T); Traced{T}(nothing, convert(T, x)))
Traced{T}(x::Traced{T}) where {T} = x
Traced{T}(x::Traced) where {T} = is_constant(x) ? Traced{T}(x.constant) : Traced{T}(cast(x.handle, T))

"Whether reading `x` as a `T` would lose its lanes or a derivative."
must_stay_traced(T::Type, x::Traced) =
    is_symbolic(x) || (T <: AbstractFloat && element(x) <: Float && is_tracked(x))

for T in first.(DTYPES)
    @eval Base.$(nameof(T))(x::Traced) = must_stay_traced($T, x) ? Traced{$T}(x) : $T(as_host(x))
end
Base.Integer(x::Traced{T}) where {T} = T <: Integer ? T(x) : Int(x)
Base.AbstractFloat(x::Traced) = Traced{float_type(x)}(x)
Base.float(::Type{Traced{T}}) where {T} = Traced{float_type(T)}

function Base.convert(::Type{T}, x::Traced) where {T<:Union{AbstractFloat,Integer}}
    # A float that happens to be whole has a derivative too.
    must_stay_traced(Float64, x) && throw(TuffError(:type, "storing a traced number as $T would lose its \
        derivative or its lanes; make the container with `similar` or `eltype`, or read it with `Tuff.value`"))
    return convert(T, read_value(x))
end

# Only a constructor truncates.
Base.convert(::Type{Traced{T}}, x::Traced{<:Float}) where {T<:Integer} = Traced{T}(convert(T, x))

Base.to_index(index::Traced{<:Integer}) = Base.to_index(read_value(index))

for name in (:eps, :floatmin, :floatmax, :typemin, :typemax, :maxintfloat)
    @eval Base.$name(::Type{Traced{T}}) where {T} = Traced{T}($name(T))
end
Base.precision(::Type{Traced{T}}; options...) where {T} = precision(T; options...)
Base.rtoldefault(::Type{Traced{T}}) where {T} = Base.rtoldefault(T)
Base.widen(::Type{Traced{T}}) where {T} = Traced{sizeof(T) == 8 ? T : widen(T)}
