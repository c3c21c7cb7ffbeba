# Loops and branches that each lane takes for itself, inside the kernel.

public while_loop, cond, switch

"Calls `f(body)` for the body that `open()` begins, and abandons the body unless `f` ended it."
function with_body(f, open, context::Context; has_lanes::Bool=true)
    return recording(context, has_lanes) do
        bracketed(body -> with_context(() -> f(body), context), () -> check(open()), C.tuff_release)
    end
end

"An outer value as a body sees it: an array is this lane's element."
lane_view(x) = x isa TuffArray ? Traced{element(x)}(x.handle) : x

is_plain(x) = x isa Real && !is_on_device(x)
is_plain(x::Array) = !any(is_on_device, x)

"`x` as a `T` if it is a plain number that promotes to one."
function settled(x, T::Type)
    is_plain(x) && with_host_type(T, element(x)) === T && holding(Traced{T}, x) === Traced{T} || return x
    return host_as(T, x)
end

settled(x::Array, T::Type) = is_plain(x) ? map(number -> settled(number, T), x) : x

"What a control gives for a leaf that was `like` inside it."
function result_of(like, handle::Handle, inputs::Vector)
    like isa Shared && return updated(like, handle)
    in_body(handle.context) && return Traced{element(like)}(handle)
    has_kind(handle.sources, :lanes) && check_lanes_apart([inputs; Any[Traced{element(like)}(handle)]])
    return wrap(handle)
end

in_context_of(@nospecialize(f), leaves::Vector) =
    all(is_plain, leaves) ? in_any_context(f) : f(context_of(leaves))

"""
    while_loop(condition, body, state)

Runs `state = body(state...)` while `condition(state...)` holds, in each lane for itself, and returns
the last state. Both functions are called to record the loop, on scalars: a `TuffArray` in the state
is seen as this lane's element.

`state` is a tuple, whose parts are the arguments, or else is itself the one argument: a number, a
named tuple or a struct. It may hold [`Shared`](@ref) targets. Derivatives pass through in every mode.
"""
while_loop(@nospecialize(condition), @nospecialize(body), @nospecialize(state)) =
    run_loop(Opaque(condition), Opaque(body), flatten(state)...)

function run_loop(condition::Opaque, body::Opaque, leaves::Vector{Any}, layout::Layout)
    return in_context_of(leaves) do context
        rebuild(layout, with_settled_types(() -> record_loop(condition, body, leaves, layout, context), leaves))
    end
end

"Calls `record()` until it gives a loop's results, and not the wider types that its first state, `leaves`, must take."
function with_settled_types(@nospecialize(record), leaves::Vector{Any})::Vector{Any}
    while (found = record()) isa Vector{DataType}
        map!(retyped, leaves, leaves, found)
    end
    return found
end

"The leaves `next` in the types of the state's `leaves`, or else the wider types that those must take."
function settled_state(leaves::Vector{Any}, next::Vector{Any})
    next = Any[settled(new, held_type(old)) for (old, new) in zip(leaves, next)]
    types = DataType[widens(old, held_type(new)) ? held_type(new) : held_type(old) for (old, new) in zip(leaves, next)]
    types == map(held_type, leaves) || return types
    # A state that starts as `0.0` may be given a Float32.
    is_narrower(x, T) = held_type(x) <: Float && T <: Float && sizeof(held_type(x)) < sizeof(T)
    widened(old, new, T) = is_plain(old) && is_narrower(new, T) ? retyped(new, T) : new
    return Any[widened(part...) for part in zip(leaves, next, types)]
end

as_arguments(@nospecialize(state)) = state isa Tuple ? state : (state,)

held_type(@nospecialize(x)) = x isa Array ? stored_type(x) : element(x)

function record_loop(condition::Opaque, body::Opaque, leaves::Vector{Any}, layout::Layout, context::Context)
    first, count = handles_of(leaves, context), length(leaves)
    origin = origin_of(context, first)
    inside = Base.zeros(UInt64, count)
    last = with_body(() -> C.tuff_loop_begin(first, count, inside), context) do loop
        handles = Handle[Handle(value, context, origin.sources) for value in inside]
        state = rebuild(layout, Any[rewrap(lane_view(x), handle) for (x, handle) in zip(leaves, handles)])
        arguments = as_arguments(state)
        holds = without_draws(on_lanes, condition, arguments...)
        holds isa Union{Bool,Traced{Bool}} ||
            throw(TuffError(:type, "a loop's condition is a Bool, not a $(typeof(holds))"))
        next = leaves_like(layout, without_draws(on_lanes, body, arguments...), "the result of a loop's body")
        next = settled_state(leaves, next)
        next isa Vector{DataType} && return next
        record_list(C.tuff_loop_end, count, loop, handle_in(context, holds), handles_of(next, context), count; origin)
    end
    return last isa Vector{Handle} ? Any[result_of(x, handle, leaves) for (x, handle) in zip(leaves, last)] : last
end

"Whether a part of a loop's state may start as a `T` instead. Only a plain integer may become a float."
function widens(x, T::Type)
    x isa Shared && return false
    return promote_type(held_type(x), T) === T && (is_plain(x) || (held_type(x) <: Float) == (T <: Float))
end

retyped(x, T::Type) = element(x) === T ? x : is_plain(x) ? host_as(T, x) : x isa Traced ? Traced{T}(x) : TuffArray{T}(x)
retyped(x::Array, T::Type) = map(number -> retyped(number, T), x)

"""
    cond(mask, if_true, if_false, operands...)

`if_true(operands...)` in the lanes where `mask` holds, and `if_false(operands...)` in the others.
Unlike `ifelse`, each lane computes one of them. They get scalars, and return the same structure.
"""
function cond(mask, @nospecialize(if_true), @nospecialize(if_false), @nospecialize(operands...))
    element(mask) === Bool || throw(TuffError(:type, "a mask is a Bool, not a $(element(mask))"))
    return branch(mask, Any[if_false, if_true], operands)
end

"""
    switch(index, cases, operands...)

`cases[index](operands...)` in each lane, as [`cond`](@ref) does for two. An index out of range
makes the results fail when they are read.
"""
function switch(index, @nospecialize(cases), @nospecialize(operands...))
    element(index) <: Whole || throw(TuffError(:type, "an index is an integer, not a $(element(index))"))
    isempty(cases) && throw(ArgumentError("a switch needs a case"))
    return branch(index .- one(element(index)), collect(Any, cases), operands)
end

function branch(selector, cases::Vector{Any}, @nospecialize(operands))
    leaves, layout = flatten(operands)
    if is_plain(selector) && all(x -> x isa Real, leaves)
        return cases[read_value(selector) + 1](operands...)
    end
    inputs = [Any[selector]; leaves]
    context = context_of(inputs)
    arguments = Any[rebuild(layout, Any[lane_view(x) for x in leaves])...]
    chooser = handle_in(context, selector)
    # The results have the lanes of every operand, even of one that no case reads.
    sizes = [size(x) for x in inputs if x isa AbstractArray]
    isempty(sizes) || in_body(context) || (chooser = spread(chooser, Broadcast.broadcast_shape(sizes...)))
    types = DataType[]
    while true
        recorded = record_cases(chooser, cases, arguments, types)
        recorded === nothing && continue
        likes, of_results, handles = recorded
        return rebuild(of_results, Any[result_of(x, handle, inputs) for (x, handle) in zip(likes, handles)])
    end
end

"Gives `nothing` if a case has had to change `types`, the promoted types of the results so far."
function record_cases(chooser::Handle, cases::Vector{Any}, arguments::Vector{Any}, types::Vector{DataType})
    context, is_wide = chooser.context, describe(chooser).count > 1
    return with_body(() -> C.tuff_switch_begin(chooser), context) do body
        origin, layout = origin_of(chooser), nothing
        for (number, case) in enumerate(cases)
            result = is_wide ? without_draws(on_lanes, case, arguments...) : on_lanes(case, arguments...)
            number == 1 && (layout = flatten(result)[2])
            results = Any[lane_view(x) for x in leaves_like(layout, result, "the result of each case")]
            own = DataType[x isa Shared || is_on_device(x) ? Traced{element(x)} : element(x) for x in results]
            before = isempty(types) ? own : copy(types)
            copy!(types, map(holding, map(operand_type, before, own), results))
            number > 1 && element.(types) != element.(before) && return nothing
            results = Any[x isa Shared ? x : Traced{element(T)}(x) for (x, T) in zip(results, types)]
            handles = handles_of(results, context)
            origin = join_origin(origin, handles)
            count = length(handles)
            if number == length(cases)
                return results, layout, record_list(C.tuff_switch_end, count, body, handles, count; origin)
            end
            check(C.tuff_switch_next(body, handles, count))
        end
    end
end
