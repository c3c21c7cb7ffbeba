# Functions that are known by samples, or by coefficients.

public finite_difference, trapezoid, interp

"The handles of `operands` in one type, which is a float's if `floating`. A plain number widens nothing."
function in_common(operands::Operand...; floating::Bool=true)
    context = context_of(Any[operands...])
    T = mapreduce(element, promote_type, filter(x -> x isa AbstractArray || is_on_device(x), operands))
    T <: Float || !(floating || any(x -> element(x) <: Float, operands)) || (T = default_float(context))
    return map(x -> operand(context, T, x), operands)
end

function differences(y::TuffArray{T}, dims) where {T}
    signed = T === Bool ? TuffArray{Int}(y) : y
    return wrap(record(C.tuff_diff, signed.handle, one_axis(y, dims), 1))
end

for X in (TuffVector, TuffArray)
    @eval Base.diff(y::$X; dims=nothing) = differences(y, dims)
end

"""
    finite_difference(y, x = 1; dims, edge_order = 1)

The slope at each sample of `y`, to the second order, and to `edge_order` at the two ends. `x` is the
samples' spacing, or their coordinates.
"""
finite_difference(y::TuffArray, x::Operand=1; dims=nothing, edge_order::Integer=1) =
    wrap(record(C.tuff_finite_difference, in_common(y, x)..., one_axis(y, dims), edge_order))

"""
    trapezoid(y, x = 1; dims)

The integral of the samples `y` by the trapezoid rule, without the axis `dims`. `x` is their spacing, or
their coordinates.
"""
trapezoid(y::TuffArray, x::Operand=1; dims=nothing) =
    wrap(record(C.tuff_trapezoid, in_common(y, x)..., one_axis(y, dims)))

"The broken line through `values` at rising `knots`, at `x` or at each of its elements. It is constant beyond the ends."
interp(x::Operand, knots::AbstractVector, values::AbstractVector) =
    wrap(record(C.tuff_interp, in_common(x, knots, values)...))

Base.evalpoly(x::Real, coefficients::TuffVector) =
    wrap(record(C.tuff_polyval, in_common(reverse(coefficients), x; floating=false)...))
