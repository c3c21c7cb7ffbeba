# Convolutions in one to three dimensions. The library sees every array with its axes reversed.

public conv, convolve, correlate, separable_filter

const EXTENTS = (valid=C.TUFF_EXTENT_VALID, same=C.TUFF_EXTENT_SAME, full=C.TUFF_EXTENT_FULL)

"One number, or one for each of `count` spatial axes, as the library lists them."
function for_each_axis(given, count::Int, least::Int, what::AbstractString)
    numbers = given isa Integer ? Base.fill(given, count) : reverse(collect(given))
    length(numbers) == count || throw(DimensionMismatch("`$what` is $given, and there are $count spatial axes"))
    all(>=(least), numbers) || throw(ArgumentError("`$what` is $given; it must be at least $least"))
    return ntuple(axis -> UInt32(get(numbers, axis, 0)), 3)
end

"""
    conv(x, weights; stride = 1, pad = :valid, dilation = 1, groups = 1, boundary = :zero)

A network's convolutional layer, whose weights are not turned round. `x` has the size
`(channels, sizes..., batch...)` with 1 to 3 sizes, `weights` has `(filters, channels ÷ groups, taps...)`, and
the result `(filters, windows..., batch...)`.

`pad` is `:valid`, `:same`, `:full`, a width, or for each axis a width or a pair `(before, after)`. `boundary`
says what lies there, as `with` does for [`pad`](@ref).
"""
function conv(x::AbstractArray, weights::AbstractArray; stride=1, pad=:valid, dilation=1, groups=1, boundary=:zero)
    x, weights = promoted(x, weights)
    count, (extent, widths) = clamp(ndims(weights) - 2, 1, 3), pad isa Symbol ? (pad, 0) : (:valid, pad)
    options = C.tuff_conv_options(;
        extent=chosen(EXTENTS, extent, "`pad`"), boundary=chosen(PADDINGS, boundary, "`boundary`"),
        before=for_each_axis(first.(widths), count, 0, "pad"), after=for_each_axis(last.(widths), count, 0, "pad"),
        stride=for_each_axis(stride, count, 1, "stride"), dilation=for_each_axis(dilation, count, 1, "dilation"),
        groups=first(for_each_axis(groups, 1, 1, "groups")),
    )
    return wrap(record(C.tuff_conv, x.handle, weights.handle, Ref(options)))
end

function of_signals(entry, a::AbstractArray, v::AbstractArray, mode::Symbol)
    a, v = promoted(a, v)
    return wrap(record(entry, a.handle, v.handle, chosen(EXTENTS, mode, "`mode`")))
end

"""
    convolve(a, v; mode = :full)

The convolution of two arrays with the same 1 to 3 axes. `mode` is `:full`, `:same` or `:valid`.
"""
convolve(a::AbstractArray, v::AbstractArray; mode::Symbol=:full) = of_signals(C.tuff_convolve, a, v, mode)

"""
    correlate(a, v; mode = :valid)

As [`convolve`](@ref), where `v` is not turned round.
"""
correlate(a::AbstractArray, v::AbstractArray; mode::Symbol=:valid) = of_signals(C.tuff_correlate, a, v, mode)

"""
    separable_filter(x, taps; dims = :, mode = :same, boundary = :symmetric)

Correlates `x` with a vector of taps along each of `dims`. `taps` is one vector, or a tuple with one for each.
"""
function separable_filter(x::AbstractArray, taps; dims=:, mode::Symbol=:same, boundary::Symbol=:symmetric)
    dims = dims === (:) ? (1:ndims(x)) : dims
    all(in(1:ndims(x)), dims) || throw(ArgumentError("`dims` must name some of the array's $(ndims(x)) axes"))
    filters = taps isa AbstractVector{<:Real} ? Base.fill(taps, length(dims)) : taps
    length(filters) == length(dims) ||
        throw(DimensionMismatch("there are $(length(filters)) filters for $(length(dims)) axes; name the `dims`"))
    x, filters... = promoted_list(Any[x, filters...])
    codes = chosen(EXTENTS, mode, "`mode`"), chosen(PADDINGS, boundary, "`boundary`")
    axes = Int64[c_axis(x, axis) for axis in [dims...]]
    return wrap(record(C.tuff_separable_filter, x.handle, handles_of(filters), axes, length(axes), codes...))
end
