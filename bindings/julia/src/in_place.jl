# The function forms that write into an array, and those for a function that does: `f!(y, x)`.

public derivative!, gradient!, jacobian!, hessian!

"A frozen function that meets this error makes the plain call instead."
const WRITES_PLAIN_ARRAY = TuffError(:state, "a function that is being recorded cannot write its result into \
    an array of plain numbers; return the result, with `gradient` or its like in place of `gradient!`")

function written!(out::AbstractArray, @nospecialize(result))
    size(out) == size(result) ||
        throw(DimensionMismatch("the result has the size $(size(result)), and the array for it $(size(out))"))
    if is_freezing() && eltype(out) <: Union{Element,Complex{<:Element}}
        any(x -> is_unknown(x) || is_on_device(x), first(flatten(result))) && throw(WRITES_PLAIN_ARRAY)
    end
    return copyto!(out, result)
end

for name in (:derivative, :gradient, :jacobian, :hessian)
    meaning = "    $(name)!(out, f, x)\n\nWrites [`$name`](@ref)`(f, x)` to the array `out`, which it returns."
    @eval @doc $meaning $(Symbol(name, :!))(out::AbstractArray, @nospecialize(f), @nospecialize(x)) =
        written!(out, $name(f, x))
end

"`f!` as a function of `x` alone. Each call fills a new array of traced numbers, which starts as `y` is."
function returning(f!::Opaque, y::AbstractArray)
    y isa TuffArray && throw_immutable()
    return function (x)
        T = Traced{promote_type(float(element(real(eltype(y)))), unique!(map(element, leaves_of(x)))...)}
        E = eltype(y) <: Complex ? Complex{T} : T
        out = reshape(E[isassigned(y, i) ? y[i] : zero(E) for i in eachindex(y)], size(y))
        f!(out, x)
        return out
    end
end

"""
    derivative(f!, y, x)
    derivative!(out, f!, y, x)

The derivative of the array that `f!(y, x)` fills. `f!` gets a copy of `y` that can hold traced numbers,
and `y` gets the values that it writes.
"""
function derivative(@nospecialize(f!), y::AbstractArray, x::Real)
    values, result = differentiated(returning(Opaque(f!), y), x) do filled, variables, _
        paired(outputs_of(filled, variables), slopes(filled, variables))
    end
    written!(y, values)
    return result
end

"""
    jacobian(f!, y, x)
    jacobian!(out, f!, y, x)

The Jacobian of the array that `f!(y, x)` fills. `f!` gets a copy of `y` that can hold traced numbers,
and `y` gets the values that it writes.
"""
function jacobian(@nospecialize(f!), y::AbstractArray, @nospecialize(x))
    values, result = jacobian_beside(outputs_of, returning(Opaque(f!), y), x)
    written!(y, values)
    return result
end

derivative!(out::AbstractArray, @nospecialize(f!), y::AbstractArray, x::Real) = written!(out, derivative(f!, y, x))
jacobian!(out::AbstractArray, @nospecialize(f!), y::AbstractArray, @nospecialize(x)) = written!(out, jacobian(f!, y, x))
