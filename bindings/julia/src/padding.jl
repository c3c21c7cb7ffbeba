# Padding, and the repeats and rotations that Base has no method of `repeat` for.

public pad, repeat_each

const PADDINGS = (
    zero=C.TUFF_PAD_ZERO, edge=C.TUFF_PAD_EDGE, reflect=C.TUFF_PAD_REFLECT, symmetric=C.TUFF_PAD_SYMMETRIC,
    wrap=C.TUFF_PAD_WRAP,
)

"""
    pad(x, before, after = before; with = :zero)

`x`, with more elements at both ends of each axis. `before` and `after` are a count, or a tuple with one
for each axis. `with` is a number, or says how `a b c` goes on: `:zero`, `:edge` (`c c`), `:reflect`
(`b a`), `:symmetric` (`c b`) or `:wrap` (`a b`).
"""
function pad(x::TuffArray{T,N}, before, after=before; with::Union{Symbol,Real}=:zero) where {T,N}
    widths = map((before, after)) do counts
        counts isa Integer || length(counts) == N || throw(DimensionMismatch("$counts is not for $N axes"))
        all(>=(0), counts) || throw(ArgumentError("an axis cannot be padded by $counts"))
        UInt64[counts isa Integer ? counts : counts[axis] for axis in N:-1:1]
    end
    with isa Real && return wrap(record(C.tuff_pad_with, x.handle, operand(context(x), T, with), widths..., N))
    haskey(PADDINGS, with) || throw(ArgumentError("`with` is a number or one of $(keys(PADDINGS)), not :$with"))
    return wrap(record(C.tuff_pad, x.handle, widths..., N, PADDINGS[with]))
end

"""
    repeat_each(x, counts; dims, total = sum(counts))

Slice `i` of `x` along `dims`, `counts[i]` times. Counts on the device are read unless `total` is given.
"""
function repeat_each(x::TuffArray, counts::AbstractVector; dims=nothing, total::Integer=read_value(sum(counts)))
    return wrap(record(C.tuff_repeat_each, x.handle, operand(context(x), Int, counts), one_axis(x, dims), total))
end

function rotated(x::TuffArray, shifts)
    for (axis, shift) in zip(1:ndims(x), shifts)
        x = wrap(record(C.tuff_roll, x.handle, c_axis(x, axis), Int(shift)))
    end
    return x
end

for Shifts in (Real, Base.DimsInteger, AbstractVector{<:Integer})
    @eval Base.circshift(x::TuffArray, shifts::$Shifts) = rotated(x, shifts)
end
