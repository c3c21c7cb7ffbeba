public Vulkan

"""
Tuff on the host's Vulkan device, with its buffers, images, semaphores and command buffers. Vulkan's handles
and addresses are integers or pointers here, and include/tuff_vulkan.h states the rules. A `release` function may be
called on any thread and in a finalizer, so it must not yield.
"""
module Vulkan

using ..Tuff: Tuff, C, Context, Handle, TuffArray, allocating, check, perform, receive, record

public Device, Buffer, features, add_features!, context, describe, with_queue, wrap, eval_into!, wait, signal

"""
    Device(; instance, physical_device, device, device_info, queue, queue_family, get_instance_proc_addr)

A device and one of its queues. `device_info` is the address of the `VkDeviceCreateInfo` that made it.
Without a `get_instance_proc_addr`, that of the system's loader serves.
"""
Base.@kwdef struct Device
    instance::UInt
    physical_device::UInt
    device::UInt = 0
    device_info::UInt = 0
    queue::UInt = 0
    queue_family::UInt = 0
    get_instance_proc_addr::UInt = 0
end

function c_device(device::Device; callbacks...)
    fields = (name => getfield(device, name) for name in fieldnames(Device))
    return Ref(C.tuff_vulkan_device(; fields..., callbacks...))
end

"The `name`, `is_extension` and `is_required` of each feature and extension that Tuff wants."
features() = map(1:receive(UInt64(0), C.tuff_vulkan_feature_count)) do index
    found = receive(C.tuff_vulkan_feature(), C.tuff_vulkan_feature_describe, index - 1)
    (name=Tuff.c_string(found.name), is_extension=found.is_extension != 0, is_required=found.is_required != 0)
end

"""
    add_features!(device::Device; optional = true)

Adds what Tuff wants to the `VkDeviceCreateInfo` at `device_info`, before the device is made. That then
points into the result, so `GC.@preserve` the result for as long as it is used.
"""
function add_features!(device::Device; optional::Bool=true)
    room = Vector{UInt8}(undef, C.TUFF_VULKAN_ROOM_BYTES)
    check(C.tuff_vulkan_add_features(c_device(device), Ptr{Cvoid}(device.device_info), optional, room, length(room)))
    return room
end

lent(payload::Ptr{Cvoid}) = unsafe_pointer_to_objref(payload)[]
take_lock(payload::Ptr{Cvoid}) = (lock(lent(payload).lock); nothing)
give_lock(payload::Ptr{Cvoid}) = (unlock(lent(payload).lock); nothing)

function finish(payload::Ptr{Cvoid})
    (; release) = lent(payload)
    Tuff.drop_payload(payload)
    try
        release === nothing || invokelatest(release)
    catch error
        # It has no caller to fail, so it is reported as a finalizer's is.
        Core.println(Core.stderr, "error in a release function: ", sprint(showerror, error))
    end
    return nothing
end

finisher() = @cfunction(finish, Cvoid, (Ptr{Cvoid},))

"""
    context(device::Device; lock = nothing, release = nothing, options...)

A context on the host's device, with the options of [`Tuff.Context`](@ref). `lock` is a
`Threads.SpinLock` that is held around each submission to the queue; no task may use Tuff while it
holds it. `release()` is called once the host may destroy the device: after `Tuff.synchronize`, that is
before `close` returns.
"""
function context(device::Device; lock::Union{Threads.SpinLock,Nothing}=nothing, release=nothing, chosen...)
    options = Ref(Tuff.context_options(; chosen...))
    locking = lock === nothing ? (;) : (
        lock_queue=@cfunction(take_lock, Cvoid, (Ptr{Cvoid},)),
        unlock_queue=@cfunction(give_lock, Cvoid, (Ptr{Cvoid},)),
    )
    host = c_device(device; payload=Tuff.new_payload((; lock, release)), destroy=finisher(), locking...)
    return Tuff.own_context(check(C.tuff_vulkan_context_create(host, options)))
end

described(context::Context) = receive(C.tuff_vulkan_device(), C.tuff_vulkan_context_describe, context)

"The [`Device`](@ref) of any Vulkan context, which lasts as long as the context does."
function describe(context::Context)
    found = described(context)
    return Device((UInt(getfield(found, name)) for name in fieldnames(Device))...)
end

"Calls `f(queue)`, which may submit to the context's `VkQueue`, and must neither use Tuff nor yield."
function with_queue(f, context::Context)
    (; queue, lock_queue, unlock_queue, payload) = described(context)
    GC.@preserve context begin
        @ccall gc_safe=true $lock_queue(payload::Ptr{Cvoid})::Cvoid
        try
            return f(UInt(queue))
        finally
            @ccall $unlock_queue(payload::Ptr{Cvoid})::Cvoid
        end
    end
end

"""
    wrap(T, buffer, dims...; offset = 0, release = nothing, context = Tuff.context())

A `TuffArray{T}` that reads a `VkBuffer` where it is, with no copy. The range must stay as it is until
`release()` is called, or until a [`signal`](@ref) that follows [`Tuff.unwrap!`](@ref).
"""
function wrap(::Type{T}, buffer, dims::Integer...; offset=0, release=nothing, context::Context=Tuff.context()) where {T}
    range = Tuff.dtype(T), UInt64(buffer), UInt64(offset), foldl(Base.checked_mul, UInt64.(dims); init=UInt64(1))
    flat = record(C.tuff_vulkan_wrap, context, range..., Tuff.new_payload((; release)), finisher())
    return Tuff.in_shape(T, flat, Dims(dims))
end

"Computes `x`, and has the device copy it into the `bytes` of a `VkBuffer` from `offset` on."
eval_into!(buffer, bytes::Integer, x::TuffArray; offset::Integer=0) =
    allocating(() -> perform(C.tuff_vulkan_eval_into, x.handle, UInt64(buffer), offset, bytes), Tuff.context(x))

"""
    Buffer(x::TuffArray)

Computes `x` without waiting, and lends its memory for the host to read after a [`signal`](@ref):
`bytes` of the `VkBuffer` `buffer` from `offset` on, at the device address `address`. They stay as they
are until this is closed or collected. Keep it until the host's work on them is done, or has been given
to [`wait`](@ref).
"""
struct Buffer
    handle::Handle
    buffer::UInt64
    offset::UInt64
    bytes::UInt64
    address::UInt64
end

function Buffer(x::TuffArray)
    handle = allocating(() -> record(C.tuff_vulkan_export, x.handle), Tuff.context(x))
    (; buffer, offset, bytes, address) = receive(C.tuff_vulkan_buffer_info(), C.tuff_vulkan_buffer_describe, handle)
    return Buffer(handle, buffer, offset, bytes, address)
end

Base.close(buffer::Buffer) = Tuff.release(buffer.handle)

"Makes what is evaluated from now on wait, on the device, until a timeline semaphore reaches `value`."
wait(context::Context, semaphore, value::Integer) = perform(C.tuff_vulkan_wait, context, UInt64(semaphore), value)

"Submits what has been evaluated, and sets a timeline semaphore to `value` when that is done."
signal(context::Context, semaphore, value::Integer) = perform(C.tuff_vulkan_signal, context, UInt64(semaphore), value)

include("vulkan_commands.jl")

end
