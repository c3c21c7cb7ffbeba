# Owning the library's handles, and passing them to it.

"""
Something that a value was computed from, and that a plain number could not carry: the argument of a
`:derivative` that is being taken, a user's own `:variable`, the `:lanes` of a broadcast, or the slice
or the state that a `:program` such as a scan is recorded on. An argument of a frozen function is a
`:tracked_input` if it has any of those, and otherwise an `:input`.
Sources have no order and play no part in differentiation. They only say when a result may be read.
"""
struct Source
    kind::Symbol
    identity::Identity
end

const SOURCES_MADE = Threads.Atomic{UInt64}(1)

Source(kind::Symbol) = Source(kind, Identity(PROCESS[], Threads.atomic_add!(SOURCES_MADE, UInt64(1))))

"Never changed once it is made, so handles share one."
const Sources = Vector{Source}
const NO_SOURCES = Source[]
const FROM_VARIABLE = [Source(:variable, Identity(0, 0))]

merged(a::Sources, b::Sources) = a === b ? a : union_of(a, b)

function union_of(a::Sources, b::Sources)
    all(in(a), b) && return a
    return all(in(b), a) ? b : unique!([a; b])
end

has_kind(sources::Sources, kind::Symbol) = any(source -> source.kind === kind, sources)

"""
Owns consecutive handles, and releases them once none can be reached. Scalar code makes thousands of
numbers that die together, and a finalizer for each would cost more than recording it.
"""
mutable struct Run
    const sources::Sources
    const first::UInt64
    last::UInt64
end

const LONGEST_RUN = 256

release(run::Run) = foreach(C.tuff_release, (run.first):(run.last))

"Owns one handle, unless its run does, and keeps its context alive."
mutable struct Handle
    const value::UInt64
    const context::Context
    const sources::Sources
    const run::Union{Run,Nothing}

    function Handle(value::UInt64, context::Context, sources::Sources=NO_SOURCES, run::Union{Run,Nothing}=nothing)
        handle = new(value, context, sources, run)
        run === nothing && finalizer(release, handle)
        context.handles_made += 1
        scope = SCOPE[]
        scope === nothing || adopt!(scope, handle)
        return handle
    end
end

"The handle of a number. Only one task can have the value that extends a run, so this needs no lock."
function number_handle(value::UInt64, context::Context, sources::Sources)
    run = context.run::Union{Run,Nothing}
    (run === nothing || run.sources !== sources) && return Handle(value, context, sources)
    if value == run.last + 1 && value < run.first + LONGEST_RUN
        run.last = value
    else
        context.run = run = finalizer(release, Run(sources, value, value))
    end
    return Handle(value, context, sources, run)
end

# No value is issued twice, so a second release is harmless.
release(handle::Handle) = (C.tuff_release(handle.value); nothing)

"The handles made in a scope. The library's scopes follow a thread, and these follow a task."
mutable struct Scope
    const lock::ReentrantLock
    const made::Vector{WeakRef}
    prune_at::Int
    is_open::Bool
end

const SCOPE = ScopedValue{Union{Scope,Nothing}}(nothing)

function adopt!(scope::Scope, handle::Handle)
    @lock scope.lock if scope.is_open
        if length(push!(scope.made, WeakRef(handle))) >= scope.prune_at
            scope.prune_at = 1024 + 2length(filter!(made -> made.value !== nothing, scope.made))
        end
    end
    return nothing
end

# These conversions keep a handle from its finalizer until the call returns.
Base.cconvert(::Type{UInt64}, handle::Handle) = handle
Base.unsafe_convert(::Type{UInt64}, handle::Handle) = handle.value

struct HandleList
    owners::Vector{Handle}
    values::Vector{UInt64}
end

Base.cconvert(::Type{Ptr{UInt64}}, handles::Vector{Handle}) = HandleList(handles, [h.value for h in handles])
Base.unsafe_convert(::Type{Ptr{UInt64}}, list::HandleList) = pointer(list.values)
Base.deepcopy_internal(handle::Handle, ::IdDict) = handle

"The context and the sources of a call's arguments."
struct Origin
    context::Union{Context,Nothing}
    sources::Sources
end

const NO_ORIGIN = Origin(nothing, NO_SOURCES)

join_origin(origin::Origin, _) = origin
join_origin(origin::Origin, context::Context) = join_origin(origin, Origin(context, NO_SOURCES))
join_origin(origin::Origin, handle::Handle) = join_origin(origin, Origin(handle.context, handle.sources))
join_origin(origin::Origin, handles::Vector{Handle}) = foldl(join_origin, handles; init=origin)

function join_origin(a::Origin, b::Origin)
    a.context === nothing && return b
    a.context === b.context || throw_two_contexts(a.context, b.context)
    return Origin(a.context, merged(a.sources, b.sources))
end

@noinline function throw_two_contexts(a::Context, b::Context)
    error = TuffError(:invalid_handle, "the operands belong to two contexts, $a and $b; make them \
        in one with `Tuff.with_context`, or copy one with `Tuff.transfer`")
    task_local_storage(:tuff_contexts, (error, WeakRef(a), WeakRef(b)))
    throw(error)
end

origin_of(arguments...) = foldl(join_origin, arguments; init=NO_ORIGIN)

"""
Calls `f(context)` for work that starts from plain numbers. Those suit any context, so if the work
meets a value of another one than the current, as a closure may hold, it starts again in that.
"""
in_any_context(@nospecialize(f)) = in_any_context(Opaque(f))

function in_any_context(f::Opaque)
    guess = context()
    other = try
        return f(guess)
    catch error
        failure, a, b = pop!(task_local_storage(), :tuff_contexts, (nothing, nothing, nothing))
        failure === error && guess in (a.value, b.value) || rethrow()
        a.value === guess ? b.value : a.value
    end
    return with_context(() -> f(other), other)
end

"Calls an entry point that makes one object."
record(entry::F, arguments::Vararg{Any,N}) where {F,N} = Handle(recorded(entry, arguments...)...)

"The same, for one that makes a number."
record_number(entry::F, arguments::Vararg{Any,N}) where {F,N} = number_handle(recorded(entry, arguments...)...)

@inline function recorded(entry::F, arguments::Vararg{Any,N}) where {F,N}
    origin = origin_of(arguments...)
    context = origin.context::Context
    wait_turn(context)
    return check(entry(arguments...)), context, origin.sources
end

"Calls an entry point whose last parameter receives `count` arrays."
Base.@nospecializeinfer function record_list(
    @nospecialize(entry), count::Int, @nospecialize(arguments...); origin::Origin=NO_ORIGIN,
)
    (; context, sources) = foldl(join_origin, Any[arguments...]; init=origin)
    out = Base.zeros(UInt64, count)
    wait_turn(context)
    check(entry(arguments..., out))
    return Handle[Handle(value, context, sources) for value in out]
end

"Calls an entry point that returns only a status."
function perform(entry, arguments...)
    context = origin_of(arguments...).context
    context === nothing || wait_turn(context)
    return check(entry(arguments...))
end

"Calls an entry point that makes a blob, and returns its bytes."
function blob_bytes(entry, arguments...)
    context = origin_of(arguments...).context
    context === nothing || wait_turn(context)
    # Nothing yields here, so the thread's scope takes this blob alone.
    scope = check(C.tuff_scope_begin())
    try
        return bytes_of(check(entry(arguments...)))
    finally
        C.tuff_scope_end(scope, C_NULL, 0)
    end
end

function bytes_of(blob::Union{UInt64,Handle})
    bytes = Vector{UInt8}(undef, receive(UInt64(0), C.tuff_blob_size, blob))
    check(C.tuff_blob_read(blob, bytes, length(bytes)))
    return bytes
end

"Another handle to the same array."
retained(handle::Handle, sources::Sources=handle.sources) =
    Handle(check(C.tuff_retain(handle)), handle.context, sources)

with_source(handle::Handle, source::Source) = retained(handle, merged(handle.sources, [source]))
without_source(handle::Handle, source::Source) =
    source in handle.sources ? retained(handle, filter(!=(source), handle.sources)) : handle

const SPARE_BYTES = 1 << 28

"Julia's collector cannot see device memory, so this runs it when that has doubled."
function collect_if_due(context::Context)
    start = time_ns()
    start < context.next_look && return
    bytes = stats(context).device_bytes
    # Counting takes longer in a large graph, and must stay a small share of the time.
    context.next_look = start + max(10_000_000, 50 * (time_ns() - start))
    for full in (false, true)
        bytes > context.collect_above || break
        GC.gc(full)
        bytes = stats(context).device_bytes
        full && (context.collect_above = typemax(Int))
    end
    context.collect_above = min(context.collect_above, 2bytes + SPARE_BYTES)
    return
end

const MANY_HANDLES = 1 << 12

"""
Frees the numbers of earlier calls of scalar code. Each is a few bytes to Julia, which would let a
million gather, and by then the library's tables are too large for the processor's caches.
"""
function collect_handles(context::Context)
    (context.handles_made > MANY_HANDLES && time_ns() > context.next_collection) || return
    before = Base.gc_time_ns()
    GC.gc(false)
    # A collection takes longer in a large heap, and must stay a small share of the time. One that
    # Julia makes a full one is slow, and says little about the next.
    context.pause = min(Base.gc_time_ns() - before, 2context.pause + 1_000_000)
    context.handles_made, context.next_collection = 0, time_ns() + 8context.pause
    return
end

"Calls `f()`, which takes device memory, and again after a collection if there is none."
function allocating(f, context::Context)
    collect_if_due(context)
    try
        return f()
    catch error
        error isa TuffError && error.cause == :out_of_memory || rethrow()
    end
    GC.gc()
    return f()
end
