# Derivatives of values that have already been recorded.

public variable, detach, grad, vjp, jvp, accumulate

"The value of `like`'s kind, type and size that `handle` names."
rewrap(like::Real, handle::Handle) = Traced{element(like)}(handle)
rewrap(like::TuffArray, handle::Handle) = as_array(element(like), handle, size(like))
rewrap(like::Shared, handle::Handle) = updated(like, handle)

as_float(x::Real) = x isa Traced ? float(x) : Traced{float_type(x)}(x)
as_float(x::TuffArray) = float(x)
as_float(x::Array) = TuffArray{float_type(stored_type(x))}(x)

function new_variable(context::Context, x, from::Sources)
    x = x isa Array ? with_context(() -> as_float(x), context) : as_float(x)
    handle = handle_in(context, x)
    wait_turn(context)
    return rewrap(x, Handle(check(C.tuff_variable(handle)), handle.context, merged(handle.sources, from)))
end

"""
    variable(x)

`x` plus a perturbation of its own, to take derivatives with respect to. Those for earlier variables
still pass through it. Each number and `TuffArray` in a structure becomes a variable.
"""
function variable(@nospecialize(x))
    context = context_of(leaves_of(x))
    return map_leaves(leaf -> new_variable(context, leaf, FROM_VARIABLE), x)
end

"The value of `x`, or of each part of it, as a constant."
detach(@nospecialize(x)) = map_leaves(detach, x)
detach(x::Real) = x

function detach(x::Value)
    is_on_device(x) || return x
    wait_turn(x.handle.context)
    kept = filter(source -> source.kind in (:lanes, :program), x.handle.sources)
    return rewrap(x, Handle(check(C.tuff_detach(x.handle)), x.handle.context, kept))
end

"Calls a mode of differentiation. Each seed takes the type of its owner, and the results are like `likes`."
function propagate(@nospecialize(entry), outputs, variables, seeds, owners, likes, more...)
    isempty(likes) && return Any[]
    context = context_of([variables; outputs])
    ys, xs = handles_of(outputs, context), handles_of(variables, context)
    given = Handle[operand(context, element(owner), seed) for (owner, seed) in zip(owners, seeds)]
    results = recording(context, false) do
        record_list(entry, length(likes), ys, length(ys), xs, length(xs), given, more...)
    end
    return Any[rewrap(like, handle) for (like, handle) in zip(likes, results)]
end

push_forward(outputs::Vector, variables::Vector, tangents::Vector) =
    propagate(C.tuff_jvp, outputs, variables, tangents, variables, outputs)

function pull_back(outputs::Vector, variables::Vector, cotangents::Vector)
    sums_over_lanes(outputs, variables) && throw(TuffError(:derivative, "reverse mode inside a broadcast \
        would add up its lanes; use `Tuff.gradient` or `Tuff.jvp`, or differentiate outside it"))
    return propagate(C.tuff_vjp, outputs, variables, cotangents, outputs, variables)
end

"Whether the outputs have lanes of a broadcast that share a variable."
function sums_over_lanes(outputs::Vector, variables::Vector)
    wide = filter(y -> has_kind(sources(y), :lanes) && !in_body(context(y)), outputs)
    return any(y -> any(x -> !has_lanes(x) || dims_of(x.handle) != dims_of(y.handle), variables), wide)
end

"`y` as a float, if it is what a gradient can be taken of."
function as_loss(y)
    y isa Complex && throw(TuffError(:type, "a gradient is of a real number, and this one is complex; take its \
        `real` or `abs2`, or use `Tuff.jacobian`"))
    y isa Real || (y isa TuffArray && length(y) == 1) || throw(TuffError(:shape, "a gradient is of one \
        number, not of a $(summary(y)); sum it, or use `Tuff.jacobian`"))
    return as_float(y)
end

function gradients(y, variables::Vector)
    y = as_loss(y)
    has_lanes(y) && return pull_back(Any[y], variables, Any[1])
    context = context_of([variables; Any[y]])
    xs = handles_of(variables, context)
    results = recording(context, false) do
        record_list(C.tuff_grad, length(xs), handle_in(context, y), xs, length(xs))
    end
    return Any[rewrap(x, handle) for (x, handle) in zip(variables, results)]
end

float_leaves(leaves::Vector) = Any[as_float(leaf) for leaf in leaves]

"""
    grad(y, variables)

The gradient of the number `y` for a [`variable`](@ref) or a structure of them, in the same structure.
It is an ordinary value, which can be differentiated again.
"""
function grad(@nospecialize(y), @nospecialize(variables))
    xs, layout = flatten(variables)
    return rebuild(layout, gradients(y, xs))
end

"""
    vjp(outputs, variables, cotangents)

Reverse mode. Takes cotangents in the structure of `outputs`, and gives them in that of `variables`.
"""
function vjp(@nospecialize(outputs), @nospecialize(variables), @nospecialize(cotangents))
    (ys, of_outputs), (xs, of_variables) = flatten(outputs), flatten(variables)
    return rebuild(of_variables, pull_back(float_leaves(ys), xs, seeds_like(of_outputs, cotangents, "the cotangents")))
end

"""
    jvp(outputs, variables, tangents)

Forward mode. Takes tangents in the structure of `variables`, and gives them in that of `outputs`.
"""
function jvp(@nospecialize(outputs), @nospecialize(variables), @nospecialize(tangents))
    (ys, of_outputs), (xs, of_variables) = flatten(outputs), flatten(variables)
    return rebuild(of_outputs, push_forward(float_leaves(ys), xs, seeds_like(of_variables, tangents, "the tangents")))
end

# A host array can seed a device array.
seeds_like(layout::Layout, @nospecialize(seeds), what) =
    layout.kind == :leaf && seeds isa AbstractArray ? Any[seeds] : leaves_like(layout, seeds, what)

"""
    accumulate(outputs, variables, cotangents, targets)

Reverse mode inside a body, for variables from outside every body. Adds this lane's share of each
variable's cotangent to its [`Shared`](@ref) target, and returns the new targets. A loop's state
counts as a constant, so this is the step of path replay backpropagation.
"""
function accumulate(@nospecialize(outputs), @nospecialize(variables), @nospecialize(cotangents), @nospecialize(targets))
    (ys, of_outputs), (xs, of_variables) = flatten(outputs), flatten(variables)
    sums = leaves_like(of_variables, targets, "the targets")
    ys, seeds = float_leaves(ys), seeds_like(of_outputs, cotangents, "the cotangents")
    return rebuild(of_variables, propagate(C.tuff_accumulate, ys, xs, seeds, ys, sums, handles_of(sums)))
end
