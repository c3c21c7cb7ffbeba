# Mapping a function of one slice, and loops whose bodies see whole arrays.
#
# Julia's last axis is the library's first, so it is the one that is mapped or scanned by default.

public vmap, scan, iterate

"Whether the running code is the function of a `vmap`, a `scan` or an `iterate`."
const IN_PROGRAM = ScopedValue(false)

"Calls the user's code once, for all the slices or trips."
Base.@nospecializeinfer function in_program(@nospecialize(f), @nospecialize(arguments...))
    return Base.ScopedValues.@with IN_PROGRAM => true without_draws(explaining_branches, f, arguments...)
end

is_number_array(@nospecialize(x)) = eltype(x) <: Real || (!isempty(x) && all(number -> number isa Real, x))

"`layout`, with each packed array as a leaf that stays a `TuffArray`."
as_whole(layout::Layout) =
    layout.kind == :packed ? Layout(:leaf) : Layout(layout.kind, layout.detail, Layout[map(as_whole, layout.parts)...])

"The leaves and the layout of `x`, in which a host array of numbers counts as a `TuffArray`."
function flatten_whole(@nospecialize(x))
    leaves, layout = flatten(x, is_number_array)
    return leaves, as_whole(layout)
end

"Calls `f(context)` in the context that `leaves` belong to, or else in any."
function in_program_context(@nospecialize(f), leaves::Vector{Any})
    traced = Any[number for x in leaves for number in (x isa Array ? (holds_traced(x) ? x : ()) : (x,))]
    any(has_lanes, traced) && throw(TuffError(:state, "a broadcast or a `while_loop` runs one lane's scalar code, \
        and cannot map, scan or solve; use `Tuff.while_loop` in it, or `Tuff.vmap` and `Tuff.iterate` in its place"))
    return any(is_on_device, traced) ? f(context_of(traced)) : in_any_context(f)
end

"""
Records a body. `open(inside)` begins it, and writes a placeholder for each of `given`. `f(body, placeholders)`
ends it and gives the handles of its results, or else gives anything else, which abandons it.
"""
function record_program(@nospecialize(f), @nospecialize(open), context::Context, given::Vector{Handle})
    source, inside = Source(:program), Base.zeros(UInt64, length(given))
    origin_of(context, given)
    found = with_body(() -> open(inside), context; has_lanes=false) do body
        f(body, Any[wrap(Handle(value, context, merged(x.sources, [source]))) for (value, x) in zip(inside, given)])
    end
    return found isa Vector{Handle} ? Any[wrap(without_source(handle, source)) for handle in found] : found
end

"For each leaf of `x`, the axis that `dims` names: its number, `:last` or `nothing`."
function axes_for(layout::Layout, @nospecialize(dims), what::String, axes::Vector{Any}=Any[])
    if dims isa Union{Integer,Input,Nothing} || dims === :last
        return append!(axes, Iterators.repeated(read_value(dims), length(packed_leaves(layout))))
    end
    names = layout.kind in (:named, :dict) ? layout.detail :
            layout.kind == :struct ? fieldnames(layout.detail) : eachindex(layout.parts)
    dims isa Union{Tuple,NamedTuple,AbstractVector,AbstractDict} && !isempty(names) && issetequal(keys(dims), names) ||
        throw(ArgumentError("$what is an axis, `:last` or `nothing`, or has one for each part of \
            $(outline(layout)); it cannot be $(repr(dims))"))
    foreach((part, name) -> axes_for(part, dims[name], what, axes), layout.parts, names)
    return axes
end

"The number of `axis` among `rank` axes."
function axis_among(rank::Int, @nospecialize(axis), what::String)::Int
    number = axis === :last ? rank : axis
    1 <= number <= rank || throw(ArgumentError("$what has $rank axes, and so no axis $(repr(axis))"))
    return number
end

"Some arguments, of which the arrays that have an axis are cut into slices along it. The rest is shared."
struct Sliced
    "With each host array of numbers as one leaf."
    leaves::Vector{Any}
    layout::Layout
    "For each leaf: its axis, or 0 if it is shared."
    axes::Vector{Int}
end

function Sliced(@nospecialize(x), @nospecialize(dims))
    leaves, layout = flatten_whole(x)
    wanted = axes_for(layout, dims, "`dims`")
    for (leaf, axis, is_listed) in zip(leaves, wanted, in_arrays(layout))
        axis !== nothing && is_listed && leaf isa Real && throw(ArgumentError("an Array of tuples or structs has no \
            slices on the device; pass a tuple or a struct of arrays, or share it with `dims=nothing`"))
    end
    number(leaf, axis) = leaf isa AbstractArray && axis !== nothing ? axis_among(ndims(leaf), axis, "an argument") : 0
    return Sliced(leaves, layout, Int[number(leaf, axis) for (leaf, axis) in zip(leaves, wanted)])
end

"For each leaf, whether it lies within an element of an `Array`."
function in_arrays(layout::Layout, is_within::Bool=false, flags::Vector{Bool}=Bool[])
    layout.kind == :leaf && return push!(flags, is_within)
    foreach(part -> in_arrays(part, is_within || layout.kind == :array, flags), layout.parts)
    return flags
end

"The arrays to cut, each with its axis last."
function arrays_to_cut(sliced::Sliced, context::Context)
    moved(x, axis) = axis == ndims(x) ? x : permutedims(x, [filter(!=(axis), 1:ndims(x)); axis])
    arrays = Any[moved(TuffArray(x; context), axis) for (x, axis) in zip(sliced.leaves, sliced.axes) if axis > 0]
    counts = unique!(Int[last(size(x)) for x in arrays])
    length(counts) <= 1 || throw(DimensionMismatch("the arrays have $(join(counts, ", ", " and ")) slices"))
    return handles_of(arrays, context)
end

"The arguments, with one of `slices` for each array that is cut."
function with_slices(sliced::Sliced, slices::Vector{Any})
    leaves = copy(sliced.leaves)
    leaves[sliced.axes .> 0] = slices
    return rebuild(sliced.layout, leaves)
end

"The handles and the layout of what a function gives to be stacked."
function to_stack(@nospecialize(result), context::Context)
    leaves, layout = flatten_whole(result)
    any(imaginary_leaves(layout)) && throw_complex_result()
    return handles_of(leaves, context), layout
end

"""
    vmap(f, xs...; dims = :last, out_dims = :last)
    vmap(f; dims = :last, out_dims = :last)

`f` of each slice of the arrays in `xs...`, with the results stacked: for a matrix, what
`stack(f, eachcol(x))` gives, as a `TuffArray`. The second form gives the function of `xs...`.

`f` is called once, on stand-ins for one slice: a `TuffArray`, or a traced number for a vector. It may
do all that records, loops and derivatives included, but cannot branch on a slice or read it. Numbers
among the arguments, and all that `f` captures, are shared.

`dims` is the axis to map over, or `nothing` to share an array. It may be a tuple with an entry for each
argument, and an entry may have the structure of its argument. `out_dims` says in the same way where
each result gets the axis; `nothing` is for a result that is the same for every slice.
"""
function vmap(@nospecialize(f), @nospecialize(xs...); dims=:last, out_dims=:last)
    isempty(xs) && return (xs...) -> map_arguments(Opaque(f), Any[xs...], dims, out_dims)
    return map_arguments(Opaque(f), Any[xs...], dims, out_dims)
end

Base.@nospecializeinfer function map_arguments(f::Opaque, xs::Vector{Any}, @nospecialize(dims), @nospecialize(out_dims))
    dims isa Tuple || return map_slices(f, Sliced((xs...,), dims), out_dims)
    length(dims) == length(xs) || throw(ArgumentError("`dims` has $(length(dims)) entries for $(length(xs)) arguments"))
    # A shared argument is never taken apart, so it may be anything.
    mapped = findall(!isnothing, Any[dims...])
    with_shared(slices...) = f(setindex!(copy(xs), Any[slices...], mapped)...)
    return map_slices(Opaque(with_shared), Sliced((xs[mapped]...,), dims[mapped]), out_dims)
end

function map_slices(f::Opaque, sliced::Sliced, @nospecialize(out_dims))
    any(>(0), sliced.axes) || throw(ArgumentError("`vmap` needs an array to map over, and all of these are shared"))
    return in_program_context(sliced.leaves) do context
        given, layout = arrays_to_cut(sliced, context), Ref{Layout}()
        open(inside) = C.tuff_vmap_begin(given, C_NULL, length(given), inside)
        results = record_program(open, context, given) do body, slices
            handles, layout[] = to_stack(in_program(f, with_slices(sliced, slices)...), context)
            axes = map(handles, axes_for(layout[], out_dims, "`out_dims`")) do handle, axis
                rank = Int(describe(handle).rank) + 1
                axis === nothing ? C.TUFF_NO_AXIS : rank - axis_among(rank, axis, "a result")
            end
            count, origin = length(handles), origin_of(context, given)
            record_list(C.tuff_vmap_end, count, body, handles, convert(Vector{Int64}, axes), count; origin)
        end
        rebuild(layout[], results)
    end
end

"""
The leaves of the state that a body gives, which must have `layout`. A `TuffArray` and an `Array` of
numbers may take each other's place.
"""
function next_leaves(layout::Layout, present::Vector{Any}, @nospecialize(state), what::String)
    leaves, found = flatten_whole(state)
    found == as_whole(layout) ||
        throw(TuffError(:invalid_argument, "$what must have the form $(outline(layout)), and not $(outline(found))"))
    for (old, new) in zip(present, leaves)
        size(old) == size(new) ||
            throw(DimensionMismatch("$what has a part of the size $(size(new)), where $(size(old)) is needed"))
    end
    return leaves
end

"""
    scan(step, state, xs = nothing; length, reverse = false, dims = :last)

Runs `state, y = step(state, x)` for each slice `x` of the arrays in `xs`. Returns the last state, and
all the `y`, stacked along a new last axis. Each of the three may be any structure; `xs` and `y` may be
`nothing`.

`step` is called to record one trip, on whole arrays. The state keeps its sizes, and an `Array` of
numbers in it is an `Array` of traced ones. A plain number widens to the type that `step` gives it.

`length` is the number of trips, which is needed if there is no `xs`. `dims` is as for [`vmap`](@ref).
With `reverse`, the last slice comes first, and the `y` keep the order of `xs`. Derivatives pass through
in every mode; reverse mode keeps the states that fit in memory, and computes the others again.
"""
function scan(
    @nospecialize(step), @nospecialize(state), @nospecialize(xs=nothing);
    length::Union{Integer,Input,Nothing}=nothing, reverse::Bool=false, dims=:last,
)
    trips = length === nothing ? C.TUFF_NO_LENGTH : convert(Int, length)
    length === nothing || trips >= 0 || throw(ArgumentError("a scan cannot have $trips trips"))
    return run_scan(Opaque(step), flatten(state, is_number_array)..., Sliced(xs, dims), trips, reverse)
end

function run_scan(step::Opaque, leaves::Vector{Any}, layout::Layout, sliced::Sliced, trips::Int, is_reversed::Bool)
    return in_program_context(Any[leaves; sliced.leaves]) do context
        scanned, count, of_rows = arrays_to_cut(sliced, context), length(leaves), Ref{Layout}()
        results = with_settled_types(leaves) do
            first = handles_of(leaves, context)
            arguments = first, count, scanned, length(scanned), trips, is_reversed
            given, origin = [first; scanned], origin_of(context, first, scanned)
            record_program(inside -> C.tuff_scan_begin(context, arguments..., inside), context, given) do body, inside
                slices = with_slices(sliced, inside[(count + 1):end])
                result = in_program(step, seen_state(layout, leaves, inside), slices)
                result isa Tuple{Any,Any} || throw(TuffError(:invalid_argument, "a scan's step returns a tuple of \
                    two: the next state, and what to stack or `nothing`"))
                next = settled_state(leaves, next_leaves(layout, leaves, result[1], "the step's state"))
                next isa Vector{DataType} && return next
                rows, of_rows[] = to_stack(result[2], context)
                lists = handles_of(next, context), count, rows, length(rows)
                record_list(C.tuff_scan_end, count + length(rows), body, lists...; origin)
            end
        end
        seen_state(layout, leaves, results), rebuild(of_rows[], results[(count + 1):end])
    end
end

"The state whose leaves were `leaves`, with the first of `values` in their places."
seen_state(layout::Layout, leaves::Vector{Any}, values::Vector{Any}) = rebuild(layout, like_state(leaves, values))

function like_state(leaves::Vector{Any}, values::Vector{Any})
    # An array with no axes comes from the library as a number.
    like(old, new) = old isa AbstractArray ? as_array(element(new), new.handle, size(old)) : new
    return Any[like(old, new) for (old, new) in zip(leaves, values)]
end

"""
    iterate(condition, body, state)

Runs `state = body(state...)` while `condition(state...)` holds, and returns the last state. It is called
as [`while_loop`](@ref) is, but both functions see whole arrays, and the condition is one `Bool`. The state
is as for [`scan`](@ref). Under [`vmap`](@ref), each slice makes its own number of trips.

This is not `Base.iterate`, so write it with `Tuff.`.
"""
iterate(@nospecialize(condition), @nospecialize(body), @nospecialize(state)) =
    run_iteration(Opaque(condition), Opaque(body), flatten(state, is_number_array)...)

function run_iteration(condition::Opaque, body::Opaque, leaves::Vector{Any}, layout::Layout)
    results = in_program_context(leaves) do context
        with_settled_types(leaves) do
            first, count = handles_of(leaves, context), length(leaves)
            record_program(inside -> C.tuff_iterate_begin(first, count, inside), context, first) do loop, inside
                # Each function gets a state of its own, since it may change an `Array` in it.
                call(f) = in_program(f, as_arguments(seen_state(layout, leaves, inside))...)
                holds = call(condition)
                holds isa Union{Bool,Traced{Bool}} || (holds isa TuffArray{Bool} && length(holds) == 1) ||
                    throw(TuffError(:type, "the condition of `iterate` is one Bool, not a $(summary(holds)); use \
                        `any` or `all`, or for a loop in each lane `Tuff.while_loop`"))
                next = settled_state(leaves, next_leaves(layout, leaves, call(body), "the result of a loop's body"))
                next isa Vector{DataType} && return next
                lists = handle_in(context, holds), handles_of(next, context), count
                record_list(C.tuff_iterate_end, count, loop, lists...; origin=origin_of(context, first))
            end
        end
    end
    return seen_state(layout, leaves, results)
end
