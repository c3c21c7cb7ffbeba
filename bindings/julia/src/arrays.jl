# Making device arrays, and reading them.

public zeros, ones, fill, linspace

TuffArray(data::AbstractArray; options...) = TuffArray{stored_type(data)}(data; options...)
TuffArray{T,N}(data::AbstractArray{<:Any,N}; options...) where {T,N} = TuffArray{T}(data; options...)
(::Type{TuffArray{<:Any,N}})(data::AbstractArray{<:Any,N}; options...) where {N} = TuffArray(data; options...)

function stored_type(data::AbstractArray{T}) where {T}
    (isconcretetype(T) || isempty(data)) && return element(T === Any ? Float64 : T)
    return element(common_type(data))
end

holds_traced(data::AbstractArray{T}) where {T} = typeintersect(T, Traced) !== Union{} && any(x -> x isa Traced, data)

function TuffArray{T}(data::AbstractArray; context::Union{Context,Nothing}=nothing) where {T}
    Base.require_one_based_indexing(data)
    wrapped = unwrapped(data)
    wrapped isa TuffArray && return converted(T, wrapped, context)
    (holds_traced(data) || (eltype(data) <: Input && !isempty(data))) &&
        return assembled(T, data, @something context context_of(data))
    return uploaded(T, data, @something context Tuff.context())
end

"The device array that `x` is a view of, or else `x`."
unwrapped(x) = x
unwrapped(x::LinearAlgebra.AdjOrTrans{<:Any,<:TuffArray}) = permutedims(parent(x))

function converted(::Type{T}, x::TuffArray, context) where {T}
    origin_of(x, context)
    return element(x) === T ? x : as_array(T, cast(x.handle, T), size(x))
end

function uploaded(::Type{T}, data::AbstractArray, context::Context) where {T}
    dense = convert(Array{T}, data)
    flat = allocating(() -> record(C.tuff_from_host, context, dtype(T), dense, length(dense)), context)
    return as_array(T, ndims(data) == 1 ? flat : reshaped(flat, size(data)), size(data))
end

function uploaded(::Type{T}, range::OrdinalRange{<:Whole}, context::Context) where {T<:Whole}
    # The library takes the ends of a range as doubles.
    fits = !isempty(range) && all(x -> abs(x) < 2^53, (first(range), last(range), step(range)))
    fits || return uploaded(T, collect(range), context)
    handle = first(range) == 0 && step(range) == 1 ? record(C.tuff_arange, context, dtype(T), length(range)) :
             record(C.tuff_range, context, dtype(T), T(first(range)), step(range), length(range))
    return as_array(T, handle, size(range))
end

"""
    Tuff.linspace(T = default_float(context), start, stop, count; exclusive = false, context = context())

`count` evenly spaced floats from `start` to `stop`, or to one step short of it if `exclusive`. Unlike
`TuffArray(range(start, stop, count))` it copies nothing to the device.
"""
linspace(T::Type, start::Real, stop::Real, count::Integer; exclusive::Bool=false, context::Context=context()) =
    wrap(record(C.tuff_linspace, context, dtype(T), start, stop, count, exclusive))
linspace(start::Real, stop::Real, count::Integer; context::Context=context(), options...) =
    linspace(default_float(context), start, stop, count; context, options...)

"An array of scalars, some of them traced."
function assembled(::Type{T}, data::AbstractArray, context::Context) where {T}
    handles = Handle[operand(context, T, x) for x in vec(data)]
    return as_array(T, reshaped(record(C.tuff_stack, handles, length(handles), 0), size(data)), size(data))
end

"""
    Tuff.fill(value, dims...; context = context())

A `TuffArray` of copies of `value`, which may be traced.
"""
fill(value::Real, dims::Integer...; options...) = fill(value, dims; options...)

function fill(value::Real, dims::Tuple{Vararg{Integer}}; context::Context=context_of((value,)))
    all(>=(0), dims) || throw(ArgumentError("an array cannot have the size $dims"))
    T = element(value)
    handle = value isa Float && length(dims) == 1 ? record(C.tuff_full, context, dtype(T), value, dims[1]) :
             spread(handle_in(context, value), dims)
    return as_array(T, handle, Dims(dims))
end

for (name, number) in ((:zeros, :zero), (:ones, :one))
    meaning = "    Tuff.$name(T = default_float(context), dims...; context = context())\n\nA `TuffArray` of $name."
    @eval @doc $meaning $name(T::Type, dims...; options...) = fill($number(T), dims...; options...)
    @eval $name(dims...; context::Context=context()) = $name(default_float(context), dims...; context)
end

Base.zero(x::TuffArray{T}) where {T} = as_array(T, constant_like(x.handle, 0), size(x))
Base.float(x::TuffArray) = TuffArray{float_type(x)}(x)
Base.copy(x::TuffArray) = typeof(x)(retained(x.handle), size(x))

constant_like(handle::Handle, number) = Handle(check(C.tuff_full_like(handle, number)), handle.context)

function Base.Array{T,N}(x::TuffArray{<:Any,N}) where {T,N}
    T <: Traced && return convert(Array{T,N}, elements(x))
    element(x) <: Float && has_kind(sources(x), :derivative) && throw(TuffError(:type, "copying this \
        array to the host would lose the derivative that is being taken; use `collect` for traced \
        elements, or `Tuff.value` to read it"))
    note_conversion(x)
    return convert(Array{T,N}, read_value(x))
end
Base.Array(x::TuffArray{T,N}) where {T,N} = Array{T,N}(x)
(::Type{Array{<:Any,N}})(x::TuffArray{T,N}) where {T,N} = Array{T,N}(x)

Base.setindex!(::TuffArray, _...) = throw_immutable()
Base.fill!(::TuffArray, _) = throw_immutable()

throw_immutable() = throw(TuffError(:state, "a TuffArray cannot be changed; assign a new one with \
    `x = ...`, `Base.setindex` or `Tuff.scatter`"))

for (A, B) in ((TuffArray, TuffArray), (TuffArray, AbstractArray), (AbstractArray, TuffArray))
    @eval Base.isequal(a::$A, b::$B) = isequal(value(a), value(b))
    @eval Base.isapprox(a::$A, b::$B; options...) = isapprox(value(a), value(b); options...)
end
Base.hash(x::TuffArray, seed::UInt) = hash(read_value(x), seed)

"The value to show, or a note of why there is none."
function readable(x::Value)
    has_lanes(x) && return "#= a value for each lane =#"
    try
        return read_value(x)
    catch error
        error isa TuffError ? "#= $(error.message) =#" : rethrow()
    end
end

function Base.show(io::IO, x::Value)
    shown = readable(x)
    bare = x isa Traced && get(io, :typeinfo, Any) === typeof(x)
    bare || print(io, x isa Traced ? typeof(x) : "TuffArray", "(")
    shown isa String ? print(io, shown) : show(IOContext(io, :typeinfo => Any), shown)
    bare || print(io, ")")
end

Base.summary(io::IO, x::TuffArray) = print(io, Base.dims2string(size(x)), " ", typeof(x), " on ", context(x))

function Base.show(io::IO, ::MIME"text/plain", x::TuffArray)
    summary(io, x)
    isempty(x) && return
    shown = readable(x)
    println(io, ":")
    shown isa String && return print(io, " ", shown)
    Base.print_array(IOContext(io, :typeinfo => eltype(shown), :compact => get(io, :compact, ndims(x) > 1)), shown)
end
