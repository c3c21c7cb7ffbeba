# Jacobians and Hessians, as one matrix over all the numbers of a structure.

public jacobian, hessian

"""
    jacobian(f, x)

The matrix whose entry `[i, j]` is the derivative of number `i` of `f(x)` for number `j` of the real `x`.
Both may be structures, whose numbers count in order. It is a `TuffMatrix` if `x` holds a `TuffArray`,
and a complex `Matrix` if a result is complex.
"""
jacobian(@nospecialize(f), @nospecialize(x)) = jacobian_beside((_, _) -> flatten(nothing), f, x)[2]

"The Jacobian, after the result whose leaves and layout `other(y, variables)` gives."
function jacobian_beside(@nospecialize(other), @nospecialize(f), @nospecialize(x))
    is_imaginary = Bool[]
    beside, J = differentiated(f, x) do y, variables, layout
        check_real(layout)
        outputs, of_outputs = outputs_of(y, variables)
        copy!(is_imaginary, Bool[flag for (flag, y) in zip(imaginary_leaves(of_outputs), outputs) for _ in 1:length(y)])
        paired(other(y, variables), as_matrix(real_jacobian(outputs, variables), variables, layout))
    end
    any(is_imaginary) || return beside, J
    return beside, with_complex_rows(J isa TuffArray ? (is_tracked(J) ? collect(J) : as_host(J)) : J, is_imaginary)
end

"""
    hessian(f, x)

The matrix of second derivatives of the number `f(x)`, in the order and of the kind that
[`jacobian`](@ref) gives; or the second derivative, if `x` is a number.
"""
function hessian(@nospecialize(f), @nospecialize(x))
    return differentiated(f, x; order=2) do y, variables, layout
        check_real(layout)
        as_matrix(real_hessian(as_loss(y), variables), variables, layout)
    end
end

hessian(@nospecialize(f), x::Real) = derivative(gradient_of(Opaque(f)), x)

"The leaves and the layout of the result. A matrix for numbers is one of numbers."
function as_matrix(J::AbstractMatrix, variables::Vector{Any}, layout::Layout)
    J isa TuffArray || return flatten(J)
    is_for_arrays = any(((x, is_packed),) -> x isa TuffArray && !is_packed, zip(variables, packed_leaves(layout)))
    return Any[J], is_for_arrays ? Layout(:leaf) : Layout(:packed, size(J))
end

"Whether the numbers are those of a broadcast's lanes, which the library would take for whole arrays."
in_broadcast(numbers::Vector) = any(x -> has_kind(sources(x), :lanes) && !in_body(context(x)), numbers)

function real_jacobian(outputs::Vector{Any}, variables::Vector{Any})
    dims = sum(length, outputs; init=0), sum(length, variables; init=0)
    (isempty(outputs) || isempty(variables)) && return Base.zeros(dims)
    numbers = Any[outputs; variables]
    if in_broadcast(numbers) && all(x -> x isa Real, numbers)
        return reduce(hcat, Vector{Any}[push_forward(outputs, Any[x], Any[1]) for x in variables])
    end
    context = context_of(numbers)
    # One vector of all the outputs makes one block for each variable.
    in_body(context) || (outputs = Any[flat_vector(outputs, context)])
    ys, xs = handles_of(outputs, context), handles_of(variables, context)
    return block_matrix(outputs, variables, C.tuff_jacobian, ys, length(ys), xs, length(xs))
end

function real_hessian(y::Value, variables::Vector{Any})
    isempty(variables) && return Base.zeros(0, 0)
    in_broadcast(Any[y, variables...]) && return real_jacobian(gradient_parts(y, variables), variables)
    context = context_of(Any[y, variables...])
    xs = handles_of(variables, context)
    return block_matrix(variables, variables, C.tuff_hessian, handle_in(context, y), xs, length(xs))
end

function flat_vector(parts::Vector{Any}, context::Context)
    all(part -> part isa Real, parts) && return TuffArray(parts; context)
    return joined(Any[part isa TuffArray ? vec(part) : fill(part, 1; context) for part in parts], 1)
end

"Calls `entry`, which gives a block for each of `rows` with each of `columns`, and joins the blocks."
function block_matrix(rows::Vector{Any}, columns::Vector{Any}, @nospecialize(entry), @nospecialize(arguments...))
    context = context_of(columns)
    handles = recording(() -> record_list(entry, length(rows) * length(columns), arguments...), context, false)
    block(i, j) = handles[(i - 1) * length(columns) + j]
    if in_body(context)
        return Any[Traced{element(rows[i])}(block(i, j)) for i in eachindex(rows), j in eachindex(columns)]
    end
    # The library's blocks are row-major, so Julia sees each one transposed.
    strips = map(eachindex(rows)) do i
        joined(Any[wrap(reshaped(block(i, j), (length(x), length(rows[i])))) for (j, x) in enumerate(columns)], 1)
    end
    return permutedims(joined(collect(Any, strips), 2))
end

check_real(layout::Layout) = any(imaginary_leaves(layout)) && throw_complex_argument()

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
