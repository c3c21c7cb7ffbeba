public Context, context, default_context!, with_context, devices, device, stats, synchronize, cancel, trim!
public default_float

"Tells this process from the others that values travel between."
const PROCESS = Ref{UInt64}(0)

"Unique across processes."
struct Identity
    process::UInt64
    serial::UInt64
end

"""
    Context(device = "auto"; default_float = Float64, memory_limit = 0, threads = 0, fast_math = false,
            fusion = true, check_nan = false, keep_history = false)
    Context(f, device = "auto"; options...)

One device (`"auto"`, `"cpu"`, `"vulkan"` or `"vulkan:N"`), one graph and its kernels. It lives
until `close`, or until neither it nor any of its arrays can be reached. The second form makes it
the current context while it calls `f(context)`, and then closes it.
"""
mutable struct Context
    const handle::UInt64
    const default_float::DataType
    "A stand-in has that of the context that it stands in for."
    identity::Identity
    "Held by the task that has bodies open. They belong to its thread, which other tasks share."
    const turn::ReentrantLock
    @atomic recorder::Union{Task,Nothing}
    in_body::Bool
    "When to look at the device's memory again, and how much of it calls for a collection."
    next_look::UInt64
    collect_above::Int
    "How many handles it has made since the last collection for their sake."
    handles_made::Int
    "The nanoseconds that such a collection takes, and when the next may be."
    pause::UInt64
    next_collection::UInt64
    "The `Run` that the next number may join, or `nothing`."
    run::Any
end

const CONTEXTS = Base.Lockable(WeakKeyDict{Context,Nothing}())

find_context(test) = get(filter(test, @lock CONTEXTS collect(keys(CONTEXTS[]))), 1, nothing)

function context_options(;
    default_float=Float64, memory_limit=0, threads=0, fast_math=false, fusion=true, check_nan=false,
    keep_history=false,
)
    default_float = default_float === Float64 ? 0 : dtype(default_float)
    return C.tuff_context_options(;
        default_float, memory_limit, threads, fast_math, no_fusion=!fusion, check_nan, keep_history)
end

function Context(device::AbstractString="auto"; chosen...)
    options = context_options(; chosen...)
    plain = options == C.tuff_context_options()
    return own_context(check(plain ? C.tuff_context_create(device) : C.tuff_context_create_with(device, Ref(options))))
end

function own_context(handle::UInt64)
    identity = Identity(PROCESS[], handle)
    floats = ELEMENT_TYPES[receive(UInt32(0), C.tuff_context_default_float, handle)]
    context = Context(handle, floats, identity, ReentrantLock(), nothing, false, 0, typemax(Int), 0, 0, 0, nothing)
    @lock CONTEXTS CONTEXTS[][context] = nothing
    return finalizer(close, context)
end

function Context(f::Function, device::AbstractString="auto"; options...)
    context = Context(device; options...)
    try
        return with_context(() -> f(context), context)
    finally
        close(context)
    end
end

Base.close(context::Context) = (C.tuff_release(context.handle); nothing)
Base.cconvert(::Type{UInt64}, context::Context) = context
Base.unsafe_convert(::Type{UInt64}, context::Context) = context.handle
Base.deepcopy_internal(context::Context, ::IdDict) = context
Base.broadcastable(context::Context) = Ref(context)

const DEFAULT = Base.Lockable(Ref{Union{Context,Nothing}}(nothing))
const CURRENT = ScopedValue{Union{Context,Nothing}}(nothing)

default_context() = @lock DEFAULT @something DEFAULT[][] (DEFAULT[][] = Context())

"""
    default_context!(context)

Replaces the process's default context, which is otherwise made on `"auto"` at its first use. On a
worker, this chooses the device of the values that arrive.
"""
default_context!(context::Context) = @lock DEFAULT DEFAULT[][] = context

"""
    context()
    context(x)

The current context, in which new values are made, or the one that `x` belongs to.
"""
context() = @something CURRENT[] default_context()

"""
    default_float(context = context())

`Float64` or `Float32`: the type of `Tuff.zeros(n)` and its like, of the quotients and functions of traced
integers, and of a plain `Float64` that meets them.
"""
default_float(context::Context) = context.default_float
# Asking must not open a device.
default_float() = default_float(@something CURRENT[] (@lock DEFAULT DEFAULT[][]) return Float64)

"Calls `f()` with `context` as the current one, for this task and those that it starts."
with_context(@nospecialize(f), context::Context) = with(Opaque(f), CURRENT => context)

"The task whose body this task runs in, or was started from."
const RECORDER = ScopedValue{Union{Task,Nothing}}(nothing)

is_recording(context::Context) = (@atomic context.recorder) === current_task()
in_body(context::Context) = is_recording(context) && context.in_body

"Waits while another task records a body, which would take this task's operations for its own."
@inline wait_turn(context::Context) = (@atomic context.recorder) === nothing || wait_for_recorder(context)

@noinline function wait_for_recorder(context::Context)
    is_recording(context) && return true
    recorder = RECORDER[]
    if recorder !== nothing && recorder === (@atomic context.recorder)
        throw(TuffError(:state, "a body or a rule is recorded by one task, and this one was started inside it"))
    end
    return @lock context.turn true
end

"Calls `f()` with the task held to its thread, since the library keeps state by thread."
function pinned(@nospecialize(f))
    task = current_task()
    was_sticky, task.sticky = task.sticky, true
    try
        return f()
    finally
        task.sticky = was_sticky
    end
end

"Calls `f()`, which opens bodies or has the library open them."
recording(@nospecialize(f), context::Context, opens_body::Bool) = recording(Opaque(f), context, opens_body)

function recording(f::Opaque, context::Context, opens_body::Bool)
    wait_turn(context)
    function enter()
        before = (@atomic context.recorder), context.in_body
        @atomic context.recorder = current_task()
        context.in_body |= opens_body
        return before
    end
    leave((recorder, in_body)) = (context.in_body = in_body; @atomic context.recorder = recorder)
    return @lock context.turn bracketed(_ -> with(() -> pinned(f), RECORDER => current_task()), enter, leave)
end

"Calls `f(enter())`, and then `leave` on the same value. Ctrl-C can interrupt only `f`."
Base.@nospecializeinfer function bracketed(@nospecialize(f), @nospecialize(enter), @nospecialize(leave))
    return disable_sigint() do
        entered = enter()
        try
            return reenable_sigint(() -> f(entered))
        finally
            leave(entered)
        end
    end
end

c_string(bytes::NTuple{N,UInt8}) where {N} = String(collect(Iterators.takewhile(!iszero, bytes)))

device_tuple(info) = (name=c_string(info.name), description=c_string(info.description), is_gpu=info.is_gpu != 0)

"The `name`, `description` and `is_gpu` of each device: the CPU, and then Vulkan's from the best."
devices() = [
    device_tuple(receive(C.tuff_device_info(), C.tuff_device_describe, index - 1)) for
    index in 1:receive(UInt64(0), C.tuff_device_count)
]

"The `name`, `description` and `is_gpu` of a context's device."
device(context::Context=context()) = device_tuple(receive(C.tuff_device_info(), C.tuff_context_describe, context))

function Base.show(io::IO, context::Context)
    name = try
        repr(device(context).name)
    catch error
        error isa TuffError ? "#= closed =#" : rethrow()
    end
    print(io, "Tuff.Context(", name, ")")
end

"A struct's fields after its `size`, as a named tuple."
function fields_after_size(record)
    names = Base.tail(fieldnames(typeof(record)))
    fields = map(name -> getfield(record, name), names)
    return NamedTuple{names}(map(field -> field isa UInt64 ? Int(field) : field, fields))
end

"""
    stats(context = context())

A named tuple of counts: `live_nodes`, `live_handles`, `device_bytes`, `pooled_bytes`,
`kernels_compiled`, `kernels_launched`, `kernels_cached` and `submissions`. What Julia
has yet to collect is live.
"""
stats(context::Context=context()) = fields_after_size(receive(C.tuff_stats(), C.tuff_context_stats, context))

"Waits until the device has done all that has been evaluated. `flush(context)` only starts it."
synchronize(context::Context=context()) = check(C.tuff_context_sync(context))

Base.flush(context::Context) = check(C.tuff_context_flush(context))

"Stops the evaluation that is running, from any thread. What it was computing fails when read."
cancel(context::Context=context()) = check(C.tuff_context_cancel(context))

"Gives pooled memory back to the system."
trim!(context::Context=context()) = check(C.tuff_context_trim(context))
