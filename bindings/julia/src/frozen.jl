# Functions that are traced once, and replayed after that.

public freeze

const IS_FREEZING = ScopedValue(false)
const MOST_RESULTS = 1 << 16

"What is known of a result without its array."
struct Outcome
    type::DataType
    "`nothing` for a number."
    dims::Union{Dims,Nothing}
    "Those of the captures that it was computed from."
    sources::Sources
    follows_inputs::Bool
end

"The library's frozen function for one outline of the arguments."
mutable struct Recording
    const handle::Handle
    layout::Union{Layout,Nothing}
    "An `Outcome` or a plain number for each leaf of the result."
    outcomes::Vector{Any}
end

"What [`freeze`](@ref) gives."
struct Frozen <: Function
    f::Any
    context::Union{Context,Nothing}
    known::Base.Lockable{Vector{Pair{Any,Recording}},ReentrantLock}
end

"""
    freeze(f; context)

`f`, traced once for each kind of arguments and replayed after that, with the values and the
derivatives of the plain call. Arrays and numbers are inputs, in any structure, and `f` gets each
number as a `Traced` one of its own type. A new size or type, or another `Bool`, `Val`, symbol or
function, records again.

The arrays that `f` captures are fixed when it records, and reading a value inside is an error. Each
replay steps the optimisers that `f` stepped, with their present state and settings. `context` is
needed only if neither the arguments nor the closure hold a value, and it is not the current one.
"""
freeze(@nospecialize(f); context::Union{Context,Nothing}=nothing) =
    Frozen(f, context, Base.Lockable(Pair{Any,Recording}[]))

is_input(@nospecialize(x)) = !(x isa Bool)

function (frozen::Frozen)(@nospecialize(arguments...))
    leaves, layout = flatten(arguments)
    (IS_FREEZING[] || any(has_lanes, leaves)) && return frozen.f(arguments...)
    context = any(is_on_device, leaves) ? context_of(leaves) : @something frozen.context seen_context(frozen, arguments)
    in_body(context) && return frozen.f(arguments...)
    outline = context, layout, Any[is_input(x) ? (element(x), x isa TuffArray && size(x)) : x for x in leaves]
    recording = @lock frozen.known recording_for(frozen.known[], outline, context)
    return replay(recording, frozen.f, leaves, layout)
end

function seen_context(frozen::Frozen, @nospecialize(arguments))
    seen = reachable_handles((arguments, frozen.f))
    return isempty(seen) ? context() : first(seen).context
end

trace_frozen(payload, _, inputs, _, outputs, count) =
    called_back(_ -> trace(task_local_storage(:tuff_frozen_call)..., inputs, outputs, count), payload)

function recording_for(known::Vector, @nospecialize(outline), context::Context)
    at = findfirst(entry -> entry.first == outline, known)
    at === nothing || return known[at].second
    callback = @cfunction(trace_frozen, Int32, (Ptr{Cvoid}, UInt64, Ptr{UInt64}, UInt64, Ptr{UInt64}, Ptr{UInt64}))
    # It belongs to the function, and not to the scope around its first call.
    handle = with(SCOPE => nothing) do
        record(C.tuff_freeze, context, callback, new_payload(nothing), payload_destructor())
    end
    pushfirst!(known, outline => Recording(handle, nothing, Any[]))
    length(known) > 64 && pop!(known)
    return known[1].second
end

function replay(own::Recording, @nospecialize(f), leaves::Vector{Any}, layout::Layout)
    context = own.handle.context
    inputs = handles_of(filter(is_input, leaves), context)
    from_inputs = origin_of(context, inputs).sources
    room = Ref{UInt64}(own.layout === nothing ? MOST_RESULTS : count(x -> x isa Outcome, own.outcomes))
    out = Vector{UInt64}(undef, room[])
    # The payload is not the function, which may well refer to what owns the handle.
    task_local_storage(:tuff_frozen_call, (own, f, leaves, layout)) do
        allocating(context) do
            given = Ref(room[])
            recording(context, false) do
                check(C.tuff_frozen_call(own.handle, 0, inputs, length(inputs), out, given))
            end
        end
    end
    made = 0
    results = map(own.outcomes) do x
        x isa Outcome || return x
        handle = Handle(out[made += 1], context, x.follows_inputs ? merged(x.sources, from_inputs) : x.sources)
        x.dims === nothing ? Traced{x.type}(handle) : as_array(x.type, handle, x.dims)
    end
    return rebuild(own.layout, results)
end

function trace(own::Recording, @nospecialize(f), leaves::Vector{Any}, layout::Layout, lent, outputs, count)
    context, marker, taken = own.handle.context, Source(:derivative), 0
    stand_in(x) = rewrap(x, Handle(check(C.tuff_retain(unsafe_load(lent, taken += 1))), context, [marker]))
    arguments = rebuild(layout, Any[is_input(x) ? stand_in(x) : x for x in leaves])
    results, of_results = flatten(with(() -> f(arguments...), IS_FREEZING => true, CURRENT => context))
    arrays = filter(is_on_device, results)
    origin_of(context, handles_of(arrays, context))
    # The library reports a count that is above the room.
    for (index, x) in enumerate(Iterators.take(arrays, unsafe_load(count)))
        unsafe_store!(outputs, check(C.tuff_retain(x.handle)), index)
    end
    unsafe_store!(count, length(arrays))
    dims(x) = x isa TuffArray ? size(x) : nothing
    outcome(x) = Outcome(element(x), dims(x), filter(!=(marker), sources(x)), marker in sources(x))
    own.layout, own.outcomes = of_results, Any[is_on_device(x) ? outcome(x) : x for x in results]
end
