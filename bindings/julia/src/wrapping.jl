# Arrays in memory that is not Tuff's.

public wrap_host, unwrap!, view_host, verify

"The array of a wrapped, flat handle. That must not wait for the collector to let go of the memory."
function in_shape(::Type{T}, flat::Handle, dims::Dims) where {T}
    length(dims) == 1 && return as_array(T, flat, dims)
    try
        return as_array(T, reshaped(flat, dims), dims)
    finally
        release(flat)
    end
end

"""
    wrap_host(data::Array; context = context())

A `TuffArray` that reads `data` where it is, with no copy, and keeps its memory alive. Arrays are
lazy, so `data` must not change until [`unwrap!`](@ref). A device other than the CPU copies.
"""
function wrap_host(data::Array{T}; context::Context=context()) where {T}
    # The memory, since an array that grows leaves it behind.
    code, payload = dtype(T), new_payload(data.ref.mem)
    flat = record(C.tuff_wrap_host, context, code, data, length(data), payload, payload_destructor())
    return in_shape(T, flat, size(data))
end

"""
Ends Tuff's use of the memory that `x` wraps. `x` can no longer be used. What was computed from it
keeps its values and derivatives, through a copy if need be.
"""
unwrap!(x::TuffArray) = perform(C.tuff_unwrap, x.handle)

mutable struct HostView{T,N} <: AbstractArray{T,N}
    const view::C.tuff_host_view
    const dims::Dims{N}
end

Base.size(x::HostView) = x.dims
Base.IndexStyle(::Type{<:HostView}) = IndexLinear()

function Base.getindex(x::HostView{T}, i::Int) where {T}
    @boundscheck checkbounds(x, i)
    return GC.@preserve x unsafe_load(Ptr{T}(x.view.data), i)
end

"Computes an array on the CPU, and gives a read-only array over its memory, with no copy and no derivative."
function view_host(x::TuffArray{T,N}) where {T,N}
    view = Ref(C.tuff_host_view())
    allocating(() -> perform(C.tuff_view_host, x.handle, view), context(x))
    return finalizer(HostView{T,N}(view[], size(x))) do it
        ccall(it.view.release, Cvoid, (Ptr{Cvoid},), it.view.payload)
    end
end

"Computes an array and waits for it. Throws what reading it would, and copies nothing."
verify(x::TuffArray) = allocating(() -> perform(C.tuff_verify, x.handle), context(x))
