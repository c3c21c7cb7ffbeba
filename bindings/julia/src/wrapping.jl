# Arrays in memory that is not Tuff's.

public wrap_host, unwrap!, verify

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

"Computes an array and waits for it. Throws what reading it would, and copies nothing."
verify(x::TuffArray) = allocating(() -> perform(C.tuff_verify, x.handle), context(x))
