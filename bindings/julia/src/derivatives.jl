# Derivatives of functions. Each call makes variables of its own, so calls nest in any order.

public derivative, gradient, value_and_gradient, jacobian, hessian, hvp

"""
Calls `f` on variables in the structure of `x`. `differentiate(y, variables, layout)` then gives the
leaves and the layout of the result. That is read if `x` is plain and nothing else is being
differentiated through it.
"""
differentiated(@nospecialize(differentiate), @nospecialize(f), @nospecialize(x), packs=is_long_array) =
    differentiated(Opaque(differentiate), Opaque(f), flatten(x, packs)...)

function differentiated(differentiate::Opaque, f::Opaque, leaves::Vector{Any}, layout::Layout)
    is_traced_already = any(is_traced, leaves)
    map!(packed_if_bound, leaves, leaves)
    function run(context::Context)
        # Inside another derivative, a collection would only make that one's numbers old.
        TRIAL[] === nothing && collect_handles(context)
        source = Source(:derivative)
        from = [source]
        variables = Any[new_variable(context, leaf, from) for leaf in leaves]
        results, of_results = with_context(context) do
            differentiate(around_ties(() -> f(rebuild(layout, variables)), source, variables), variables, layout)
        end::Tuple{Vector{Any},Layout}
        results = Any[is_on_device(r) ? rewrap(r, without_source(r.handle, source)) : r for r in results]
        stays_traced = is_traced_already || any(r -> has_lanes(r) || is_tracked(r), results)
        return rebuild(of_results, stays_traced ? results : read_numbers(results, of_results))
    end
    return any(is_on_device, leaves) ? run(context_of(leaves)) : in_any_context(run)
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

"""
    jacobian(f, x)

The matrix whose entry `[i, j]` is the derivative of element `i` of `f(x)` for element `j` of the real
`x`. It is a `TuffMatrix` if `x` is a `TuffArray`, and a complex `Matrix` if a result is complex.
"""
jacobian(@nospecialize(f), @nospecialize(x)) = jacobian_beside((_, _) -> flatten(nothing), f, x)[2]

"The Jacobian, after the result whose leaves and layout `other(y, variables)` gives."
function jacobian_beside(@nospecialize(other), @nospecialize(f), @nospecialize(x))
    leaves, layout = flatten(x)
    x isa TuffArray || all(leaf -> leaf isa Real, leaves) ||
        throw(TuffError(:unsupported, "a Jacobian is for one TuffArray, or for numbers; join the arrays into one"))
    any(imaginary_leaves(layout)) && throw_complex_argument()
    is_imaginary = Bool[]
    beside, result = differentiated(f, x, nothing) do y, variables, _
        outputs, of_outputs = outputs_of(y, variables)
        copy!(is_imaginary, Bool[flag for (flag, y) in zip(imaginary_leaves(of_outputs), outputs) for _ in 1:length(y)])
        J = isempty(variables) ? Base.zeros(length(is_imaginary), 0) : real_jacobian(outputs, variables)
        paired(other(y, variables), flatten(J))
    end
    if result isa TuffArray && (!(x isa TuffArray) || any(is_imaginary))
        result = is_tracked(result) || any(leaf -> leaf isa Traced, leaves) ? collect(result) : read_value(result)
    end
    return beside, any(is_imaginary) ? with_complex_rows(result, is_imaginary) : result
end

throw_complex_argument() = throw(TuffError(:type, "this derivative is for real numbers, and its argument is \
    complex; pass the two parts, and join them inside the function"))

"Whether each leaf is the imaginary part of a complex number, whose real part is the leaf before it."
function imaginary_leaves(layout::Layout, flags::Vector{Bool}=Bool[])
    layout.kind in (:leaf, :packed) && return push!(flags, false)
    layout.kind == :struct && layout.detail === Complex && return push!(flags, false, true)
    foreach(part -> imaginary_leaves(part, flags), layout.parts)
    return flags
end

function with_complex_rows(J::Matrix, is_imaginary::Vector{Bool})
    entry(i, j) = complex(J[i, j], get(is_imaginary, i + 1, false) ? J[i + 1, j] : zero(J[i, j]))
    return [entry(i, j) for i in findall(!, is_imaginary), j in axes(J, 2)]
end

function real_jacobian(outputs::Vector, variables::Vector)
    if variables[1] isa TuffArray
        position = numbered(variables[1])
        return stack([flat_column(push_forward(outputs, variables, Any[position .== j])) for j in 1:length(position)])
    elseif any(y -> y isa TuffArray, outputs)
        return stack([flat_column(push_forward(outputs, Any[x], Any[1])) for x in variables])
    end
    by_rows = length(outputs) < length(variables) && !sums_over_lanes(outputs, variables)
    lines = by_rows ? [pull_back(Any[y], variables, Any[1]) for y in outputs] :
            [push_forward(outputs, Any[x], Any[1]) for x in variables]
    return Any[by_rows ? lines[i][j] : lines[j][i] for i in eachindex(outputs), j in eachindex(variables)]
end

function flat_column(parts::Vector)
    context = context_of(parts)
    return joined(Any[part isa TuffArray ? vec(part) : fill(part, 1; context) for part in parts], 1)
end

"""
    hessian(f, x)

The matrix of second derivatives of the number `f(x)`, or the second derivative if `x` is a number.
"""
hessian(@nospecialize(f), @nospecialize(x)) = jacobian(gradient_of(Opaque(f)), x)
hessian(@nospecialize(f), x::Real) = derivative(gradient_of(Opaque(f)), x)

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
