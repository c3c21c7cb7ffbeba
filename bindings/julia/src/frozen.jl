# Functions that are traced once, and replayed after that.

public freeze

const MOST_KEPT = 64

"Room for the results of a first call. A function that has more is traced again."
const FIRST_ROOM = 1 << 18

"An element type, and a size or `nothing` for a number."
struct Like{T,D<:Union{Dims,Nothing}}
    dims::D
end

Like(x) = (dims = x isa AbstractArray ? size(x) : nothing; Like{element(x),typeof(dims)}(dims))

"What is known of a result without its array."
struct Outcome
    like::Like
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
    "What the function could read. It is `nothing` if the function changed that, which no replay would."
    state::Union{HostState,Nothing}
    "Which inputs had sources, if the function asked."
    tracked::Union{Vector{Bool},Nothing}
    "A trace has met `CannotReplay`, so each call is the plain one."
    is_plain::Bool
end

"Ends a trace that changed an argument, which is only a copy, or stored a value that would not outlast it."
struct CannotReplay <: Exception end

"What a recording takes for granted about the arguments."
struct Outline
    context::Context
    layout::Layout
    types::Vector{DataType}
    "The `detail` of each leaf."
    details::Vector{Any}
end

Outline(context::Context, layout::Layout, leaves::Vector{Any}) =
    Outline(context, layout, DataType[typeof(x) for x in leaves], Any[detail(x) for x in leaves])

function Base.:(==)(a::Outline, b::Outline)
    a.context === b.context && a.layout == b.layout && a.types == b.types || return false
    return all(i -> a.details[i] === b.details[i] || (a.details[i] == b.details[i])::Bool, eachindex(a.details))
end

"What [`freeze`](@ref) gives."
struct Frozen <: Function
    f::Any
    context::Union{Context,Nothing}
    known::Base.Lockable{Vector{Pair{Outline,Recording}},ReentrantLock}
end

"""
    freeze(f; context)

`f`, traced once for each kind of arguments and replayed after that, with the values and the
derivatives of the plain call. Arrays and numbers are inputs, in any structure. A new size or type,
or another `Bool`, `Val`, symbol or function, records again.

`f` gets each plain number as a `Real` that acts as it does. That stays an input through `+`, `-`, `*`,
`/` and conversions, and where it meets a traced value. Any other use, as in `1:n`, `c > 0`, `exp(c)` or
`Tuff.value(n)`, is computed on the host, and a call that gives another answer records again.

It also records again when a capture, a global or a method that your code reads has changed, and at
each call that itself changes one or calls `rand`. A tally such as `calls[] += 1` or `push!(log, 1)`
runs only when it records. If `f` changes an argument or stores a value outside, each call is the
plain one. Reading a value inside is an error.

Each replay steps the optimisers that `f` stepped, with their present state and settings. `context` is
needed only if neither the arguments nor the closure hold a value, and it is not the current one.
"""
freeze(@nospecialize(f); context::Union{Context,Nothing}=nothing) =
    Frozen(f, context, Base.Lockable(Pair{Outline,Recording}[]))

# A call asks these of leaves of unknown types, where dispatch is several times as fast as `isa`.
# An `Array` among the leaves is a packed one.
is_number(::Union{Numeric,Array}) = true
is_number(_) = false
is_input(::Union{Value,Numeric,Array,Shared}) = true
is_input(_) = false
detail(x::TuffArray) = size(x)
detail(x) = is_input(x) ? nothing : x
packs_argument(x::Array{T}) where {T<:Numeric} = isconcretetype(T) && length(x) > FEW
packs_argument(_) = false
packs_result(x::Array{Input{T}}) where {T} = length(x) > FEW && all(is_unknown, x)
packs_result(_) = false

function (frozen::Frozen)(@nospecialize(arguments...))
    leaves, layout = flatten(arguments, packs_argument)
    (is_freezing() || IN_PROGRAM[] || any(has_lanes, leaves)) && return frozen.f(arguments...)
    context = call_context(frozen, leaves, layout)
    in_body(context) && return frozen.f(arguments...)
    outline = Outline(context, layout, leaves)
    found = @lock frozen.known serving!(frozen.known[], outline, leaves)
    own, values = @something found (Recording(context), Any[])
    result = try
        own.is_plain ? nothing : replay(own, values, frozen.f, leaves, layout)
    catch error
        error isa CannotReplay ? (own.is_plain = true) : rethrow()
    end
    if own.state === nothing && !own.is_plain
        release(own.handle)
    elseif found === nothing
        @lock frozen.known length(pushfirst!(frozen.known[], outline => own)) > MOST_KEPT && pop!(frozen.known[])
    end
    return own.is_plain ? with_context(() -> frozen.f(arguments...), context) : result
end

"The recording that serves a call, and the values of its tape, or `nothing`. Drops those that it finds stale."
function serving!(known::Vector{Pair{Outline,Recording}}, outline::Outline, leaves::Vector{Any})
    numbers, index = filter(is_number, leaves), 0
    while (index += 1) <= length(known)
        its_outline, own = known[index]
        its_outline == outline && (own.tracked === nothing || own.tracked == tracked_inputs(leaves)) || continue
        own.is_plain && return own, Any[]
        if own.state === nothing || !invokelatest(is_unchanged, own.state)::Bool
            deleteat!(known, index)
            index -= 1
            continue
        end
        values = replayed(last(own.tapes), numbers)
        values === nothing && continue
        (length(own.tapes) == 1 || replayed(first(own.tapes), numbers) !== nothing) && return own, values
    end
    return nothing
end

tracked_inputs(leaves::Vector{Any}) = Bool[!isempty(sources(x)) for x in leaves]

"That of the leaves, or else the one that was named, or that of any value within reach, or the current one."
function call_context(frozen::Frozen, leaves::Vector{Any}, layout::Layout)::Context
    any(is_on_device, leaves) && return context_of(leaves)
    frozen.context === nothing || return frozen.context
    holders = filter!(!isbits, fixed_parts(layout, push!(filter(x -> x isa Shared, leaves), frozen.f)))
    isempty(holders) && return context()
    seen = reachable_handles(holders)
    return isempty(seen) ? context() : first(seen).context
end

trace_frozen(payload, _, inputs, _, outputs, count) = called_back(payload) do _
    Base.inferencebarrier(trace)(task_local_storage(:tuff_frozen_call)..., inputs, outputs, count)
end

function Recording(context::Context)
    callback = @cfunction(trace_frozen, Int32, (Ptr{Cvoid}, UInt64, Ptr{UInt64}, UInt64, Ptr{UInt64}, Ptr{UInt64}))
    # It belongs to the function, and not to the scope around its first call.
    handle = with(SCOPE => nothing) do
        record(C.tuff_freeze, context, callback, new_payload(nothing), payload_destructor())
    end
    return Recording(handle, nothing, Any[], Tape[], nothing, nothing, false)
end

result_count(own::Recording) = count(x -> x isa Outcome, own.outcomes)

"Calls the library's frozen function. `values` are those of the latest tape, for this call's numbers."
function replay(own::Recording, values::Vector{Any}, @nospecialize(f), leaves::Vector{Any}, layout::Layout)
    context = own.handle.context
    given = filter(is_input, leaves)
    inputs = Handle[handle_in(context, x)::Handle for x in given]
    from_inputs = origin_of(context, inputs).sources
    out = Vector{UInt64}(undef, own.layout === nothing ? FIRST_ROOM : result_count(own))
    # The payload is not the function, which may well refer to what owns the handle.
    call() = task_local_storage(:tuff_frozen_call, (own, values, f, leaves, layout)) do
        allocating(context) do
            recording(context, false) do
                check(C.tuff_frozen_call(own.handle, 0, inputs, length(inputs), out, Ref{UInt64}(length(out))))
            end
        end
    end
    try
        call()
    catch
        result_count(own) > length(out) || rethrow()
        resize!(out, result_count(own))
        call()
    end
    foreach(index -> given[index] isa Array && release(inputs[index]), eachindex(given))
    results, made = Any[], 0
    for x in own.outcomes
        x isa Outcome || (push!(results, looked_up(x, values)); continue)
        handle = Handle(out[made += 1], context, x.follows_inputs ? merged(x.sources, from_inputs) : x.sources)
        push!(results, as_result(x.like, handle, x.is_read))
    end
    return rebuild(own.layout::Layout, results)
end

function as_result(like::Like{T}, handle::Handle, is_read::Bool) where {T}
    result = like.dims === nothing ? Traced{T}(handle) : as_array(T, handle, like.dims)
    is_read || return result
    numbers = read_value(result)
    # Its buffer can then serve the next call, while it is still in the cache.
    release(handle)
    return numbers
end

function trace(
    own::Recording, values::Vector{Any}, @nospecialize(f), leaves::Vector{Any}, layout::Layout, lent, outputs, count,
)
    context, taken = own.handle.context, 0
    markers, tape, has_asked = [Source(:input), Source(:tracked_input)], Tape(Step[], empty!(values)), Ref(false)
    function stand_in(x)
        handle(sources) = Handle(check(C.tuff_retain(unsafe_load(lent, taken += 1))), context, sources)
        is_number(x) || return rewrap(x, handle([markers[isempty(sources(x)) ? 1 : 2]]))
        index = length(push!(tape.values, x))
        x isa Array || return Input(rewrap(x, handle(NO_SOURCES)), tape, Place(index))
        numbers = elements(as_array(eltype(x), handle(NO_SOURCES), size(x)))
        return map((number, element) -> Input(number, tape, Place(index, element)), numbers, LinearIndices(x))
    end
    arguments = rebuild(layout, Any[is_input(x) ? stand_in(x) : x for x in leaves])
    given, random = flatten(arguments), copy(Random.default_rng())
    state, whole = HostState(f, fixed_parts(layout)), HostState(f, fixed_parts(layout); with_tallies=true)
    returned = try
        flatten(with(() -> f(arguments...), FREEZING => has_asked, CURRENT => context), packs_result)
    catch error
        error === WRITES_PLAIN_ARRAY ? nothing : rethrow()
    finally
        tape.values = nothing
    end
    changed = invokelatest(changes, whole)
    undo() = (foreach(restore!, changed); copy!(Random.default_rng(), random))
    if returned === nothing || !is_intact(arguments, given...) || any(stores_value, changed)
        undo()
        throw(CannotReplay())
    end
    results, of_results = returned
    on_device(x) = x isa Array ? TuffArray(map(input -> input.traced, x)) : is_unknown(x) ? x.traced : x
    arrays = filter!(is_on_device, Any[on_device(x) for x in results])
    has_room = give_results(handles_of(arrays, context), context, outputs, count)
    own.layout, own.outcomes = of_results, Any[outcome(x, tape, markers) for x in results]
    own.tapes = push!(first(own.tapes, 1), tape)
    own.state = isempty(invokelatest(changes, state)) && draws(random) == draws() ? state : nothing
    has_asked[] && (own.tracked = tracked_inputs(leaves))
    # This trace is in vain, and the next must start where it did.
    has_room || undo()
end

"Hands a traced function's results to the library. Gives whether it had room for them all."
function give_results(results::Vector{Handle}, context::Context, outputs::Ptr{UInt64}, count::Ptr{UInt64})
    origin_of(context, results)
    # The library reports a count that is above the room.
    room = unsafe_load(count)
    for (index, handle) in enumerate(Iterators.take(results, room))
        unsafe_store!(outputs, check(C.tuff_retain(handle)), index)
    end
    unsafe_store!(count, length(results))
    return length(results) <= room
end

"What a structure has beside its leaves: its other parts, and the types of its structs."
function fixed_parts(layout::Layout, found::Vector{Any}=Any[])
    layout.kind in (:fixed, :struct) && push!(found, layout.detail)
    foreach(part -> fixed_parts(part, found), layout.parts)
    return found
end

"Whether `arguments` still have the `leaves` and the `layout` that they had."
function is_intact(@nospecialize(arguments), leaves::Vector{Any}, layout::Layout)
    now, of_now = flatten(arguments)
    return of_now == layout && all(splat(===), zip(now, leaves))
end

function outcome(@nospecialize(x), tape::Tape, markers::Sources)
    (x isa Array || is_unknown(x)) && return Outcome(Like(x), NO_SOURCES, false, true)
    x isa Input && return x.tape === tape ? x.place : read_value(x)
    is_on_device(x) || return x
    return Outcome(Like(x), filter(!in(markers), sources(x)), any(in(markers), sources(x)), false)
end
