# Derivatives of functions. Each call makes variables of its own, so calls nest in any order.

public derivative, gradient, value_and_gradient, hvp

"""
Calls `f` on variables in the structure of `x`. `differentiate(y, variables, layout)` then gives the
leaves and the layout of the result, a derivative of this `order`. That is read if `x` is plain and
nothing else is being differentiated through it.
"""
differentiated(@nospecialize(differentiate), @nospecialize(f), @nospecialize(x); order::Int=1) =
    differentiated(Opaque(differentiate), Opaque(f), flatten(x, is_long_array)..., order)

function differentiated(differentiate::Opaque, f::Opaque, leaves::Vector{Any}, layout::Layout, order::Int)
    is_traced_already = any(is_traced, leaves)
    map!(packed_if_bound, leaves, leaves)
    function run(context::Context)
        # Inside another derivative, a collection would only make that one's numbers old.
        TRIAL[] === nothing && collect_handles(context)
        source = Source(:derivative)
        from = [source]
        variables = Any[new_variable(context, leaf, from) for leaf in leaves]
        results, of_results = with_context(context) do
            call() = around_ties(() -> f(rebuild(layout, variables)), source, variables; order)
            y = with_runs(call, context, from, layout)
            differentiate(y, variables, layout)
        end::Tuple{Vector{Any},Layout}
        results = Any[is_on_device(r) ? rewrap(r, without_source(r.handle, source)) : r for r in results]
        return finished(results, of_results, is_traced_already)
    end
    return any(is_on_device, leaves) ? run(context_of(leaves)) : in_any_context(run)
end

"The structure of `leaves`, with its numbers read unless they must stay traced."
function finished(leaves::Vector{Any}, layout::Layout, stays_traced::Bool)
    stays_traced = stays_traced || any(x -> has_lanes(x) || is_tracked(x), leaves)
    return rebuild(layout, stays_traced ? leaves : read_numbers(leaves, layout))
end

"Two results of `differentiate`, as one that is a tuple."
paired((a, of_a), (b, of_b)) = (Any[a; b], Layout(:tuple, nothing, [of_a, of_b]))

"The leaves of a function's result, as floats, and its layout. A plain leaf takes the type of the argument."
function outputs_of(@nospecialize(y), variables::Vector{Any})
    leaves, layout = flatten(y, is_long_array)
    T = isempty(variables) ? Float64 : element(variables[1])
    return Any[is_traced(y) ? as_float(y) : y isa Array ? TuffArray{T}(y) : Traced{T}(y) for y in leaves], layout
end

"""
    derivative(f, x)

The derivative of `f` at the number `x`. `f` may return a number, an array or any structure of them.

A plain `x` gives plain numbers, unless `f` captures a value that an enclosing derivative is being
taken for. Integers count as `Float64`. The same holds for every function form.
"""
derivative(@nospecialize(f), x::Real) = differentiated((y, variables, _) -> slopes(y, variables), f, x)

function slopes(@nospecialize(y), variables::Vector{Any})
    outputs, layout = outputs_of(y, variables)
    layout.kind == :fixed && throw(TuffError(:type, "the function returned $(repr(y)), which holds no number"))
    return push_forward(outputs, variables, Any[1]), layout
end

throw_complex_argument() = throw(TuffError(:type, "this derivative is for real numbers, and its argument is \
    complex; pass the two parts, and join them inside the function"))

derivative(_, ::Complex) = throw_complex_argument()
derivative(_, x::AbstractArray) = throw(TuffError(:shape, "`Tuff.derivative` takes one number; for an \
    array use `Tuff.gradient`, `Tuff.jacobian` or `Tuff.derivative.(f, x)`"))

function gradient_parts(@nospecialize(y), variables::Vector)
    if y isa Real && sums_over_lanes(Any[y], variables) && all(x -> x isa Traced, variables)
        return Any[Traced{element(x)}(only(push_forward(Any[float(y)], Any[x], Any[1]))) for x in variables]
    end
    return gradients(y, variables)
end

"""
    gradient(f, x)

The gradient of the number `f(x)`, in the structure of `x`: a number, an array, a `TuffArray`, or a
tuple, named tuple or struct of them. For an `Array`, `f` gets an `Array` of traced numbers.
"""
gradient(@nospecialize(f), @nospecialize(x)) =
    differentiated((y, variables, layout) -> (gradient_parts(y, variables), layout), f, x)

"`(f(x), gradient(f, x))`, for the cost of the gradient alone."
value_and_gradient(@nospecialize(f), @nospecialize(x)) =
    differentiated((y, variables, layout) -> paired(flatten(y), (gradient_parts(y, variables), layout)), f, x)

gradient_of(f::Opaque) = x -> gradient(f, x)

"""
    hvp(f, x, v)

The Hessian of `f` at `x` times `v`, which has the structure of `x`. It costs a few gradients.
"""
function hvp(@nospecialize(f), @nospecialize(x), @nospecialize(v))
    return differentiated(gradient_of(Opaque(f)), x) do y, variables, layout
        first = float_leaves(leaves_like(layout, y, "the gradient"))
        push_forward(first, variables, seeds_like(layout, v, "the direction")), layout
    end
end
