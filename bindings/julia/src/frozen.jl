# Functions that are traced once, and replayed after that.

public freeze

const MOST_KEPT = 64
const MOST_RESULTS = 1 << 16

"What is known of a result without its array."
struct Outcome
    type::DataType
    "`nothing` for a number."
    dims::Union{Dims,Nothing}
    "Those of the captures that it was computed from."
    sources::Sources
    follows_inputs::Bool
    "The plain call would have read it."
    is_read::Bool
end

"The library's frozen function for one outline of the arguments, and one set of answers about its numbers."
mutable struct Recording
    const handle::Handle
    layout::Union{Layout,Nothing}
    "An `Outcome`, a `Place` or a plain number for each leaf of the result."
    outcomes::Vector{Any}
    "Of its first trace and of its latest, should the library ask for more than one."
    tapes::Vector{Tape}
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
derivatives of the plain call. Arrays and numbers are inputs, in any structure. A new size or type,
or another `Bool`, `Val`, symbol or function, records again.

`f` gets each plain number as a `Real` that acts as it does. That stays an input through `+`, `-`, `*`,
`/` and conversions, and where it meets a traced value. Any other use, as in `1:n`, `c > 0`, `exp(c)` or
`Tuff.value(n)`, is computed on the host, and a call that gives another answer records again.

The arrays that `f` captures are fixed when it records, and reading a value inside is an error. Each
replay steps the optimisers that `f` stepped, with their present state and settings. `context` is
needed only if neither the arguments nor the closure hold a value, and it is not the current one.
"""
freeze(@nospecialize(f); context::Union{Context,Nothing}=nothing) =
    Frozen(f, context, Base.Lockable(Pair{Any,Recording}[]))

is_input(@nospecialize(x)) = x isa Union{Value,Numeric,Shared}

function (frozen::Frozen)(@nospecialize(arguments...))
    leaves, layout = flatten(arguments)
    (IS_FREEZING[] || any(has_lanes, leaves)) && return frozen.f(arguments...)
    context = any(is_on_device, leaves) ? context_of(leaves) : @something frozen.context seen_context(frozen, arguments)
    in_body(context) && return frozen.f(arguments...)
    outline = context, layout, Any[(typeof(x), x isa TuffArray ? size(x) : is_input(x) || x) for x in leaves]
    numbers = filter(x -> x isa Numeric, leaves)
    serves((its_outline, own)) = its_outline == outline && all(tape -> replayed(tape, numbers) !== nothing, own.tapes)
    found = @lock frozen.known get(frozen.known[], something(findfirst(serves, frozen.known[]), 0), nothing)
    found === nothing || return replay(found.second, frozen.f, leaves, layout)
    own = Recording(context)
    result = replay(own, frozen.f, leaves, layout)
    @lock frozen.known length(pushfirst!(frozen.known[], outline => own)) > MOST_KEPT && pop!(frozen.known[])
    return result
end

function seen_context(frozen::Frozen, @nospecialize(arguments))
    seen = reachable_handles((arguments, frozen.f))
    return isempty(seen) ? context() : first(seen).context
end

trace_frozen(payload, _, inputs, _, outputs, count) =
    called_back(_ -> trace(task_local_storage(:tuff_frozen_call)..., inputs, outputs, count), payload)

function Recording(context::Context)
    callback = @cfunction(trace_frozen, Int32, (Ptr{Cvoid}, UInt64, Ptr{UInt64}, UInt64, Ptr{UInt64}, Ptr{UInt64}))
    # It belongs to the function, and not to the scope around its first call.
    handle = with(SCOPE => nothing) do
        record(C.tuff_freeze, context, callback, new_payload(nothing), payload_destructor())
    end
    return Recording(handle, nothing, Any[], Tape[])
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
    made, values = 0, replayed(last(own.tapes), filter(x -> x isa Numeric, leaves))
    results = map(own.outcomes) do x
        x isa Outcome || return looked_up(x, values)
        handle = Handle(out[made += 1], context, x.follows_inputs ? merged(x.sources, from_inputs) : x.sources)
        result = x.dims === nothing ? Traced{x.type}(handle) : as_array(x.type, handle, x.dims)
        x.is_read ? read_value(result) : result
    end
    return rebuild(own.layout, results)
end

function trace(own::Recording, @nospecialize(f), leaves::Vector{Any}, layout::Layout, lent, outputs, count)
    context, marker, taken = own.handle.context, Source(:derivative), 0
    tape = Tape(Step[], Any[])
    function stand_in(x)
        lent_as(sources) = rewrap(x, Handle(check(C.tuff_retain(unsafe_load(lent, taken += 1))), context, sources))
        x isa Numeric || return lent_as([marker])
        return Input(lent_as(NO_SOURCES), tape, Place(length(push!(tape.values, x))))
    end
    arguments = rebuild(layout, Any[is_input(x) ? stand_in(x) : x for x in leaves])
    results, of_results = try
        flatten(with(() -> f(arguments...), IS_FREEZING => true, CURRENT => context))
    finally
        tape.values = nothing
    end
    arrays = Any[is_unknown(x) ? x.traced : x for x in results if is_on_device(x) || is_unknown(x)]
    origin_of(context, handles_of(arrays, context))
    # The library reports a count that is above the room.
    for (index, x) in enumerate(Iterators.take(arrays, unsafe_load(count)))
        unsafe_store!(outputs, check(C.tuff_retain(x.handle)), index)
    end
    unsafe_store!(count, length(arrays))
    own.layout, own.outcomes = of_results, Any[outcome(x, tape, marker) for x in results]
    own.tapes = push!(first(own.tapes, 1), tape)
end

function outcome(@nospecialize(x), tape::Tape, marker::Source)
    is_unknown(x) && return Outcome(element(x), nothing, NO_SOURCES, false, true)
    x isa Input && return x.tape === tape ? x.place : read_value(x)
    is_on_device(x) || return x
    dims = x isa TuffArray ? size(x) : nothing
    return Outcome(element(x), dims, filter(!=(marker), sources(x)), marker in sources(x), false)
end
