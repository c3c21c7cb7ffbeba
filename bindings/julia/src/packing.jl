# An `Array` of numbers that crosses the C ABI as one array.
#
# For `gradient(f, rand(1000))` the library gets one variable, `f` gets its 1000 elements, and the
# gradient comes back in one buffer. In a `Layout`, such an array is one leaf of the kind `:packed`.

"The numbers of `x`, in an `Array` of its size."
function elements(x::TuffArray{T}) where {T}
    (; context, sources), values = x.handle, Vector{UInt64}(undef, length(x))
    perform(C.tuff_unstack, vec(x).handle, 0, values, length(values))
    return reshape(Traced{T}[Traced{T}(number_handle(value, context, sources)) for value in values], size(x))
end

Base.collect(x::TuffArray) = elements(x)

"Whether to pack `x` as the argument or the result of a function form. A number with lanes cannot be."
is_long_array(@nospecialize(x)) = eltype(x) <: Real && length(x) > FEW && !ON_LANES[]

"A leaf, as a `TuffArray` if it is an `Array` that already belongs to a context."
packed_if_bound(@nospecialize(x)) = x isa Array && holds_traced(x) && any(is_on_device, x) ? TuffArray(x) : x

is_traced(@nospecialize(x)) = x isa Value || (x isa AbstractArray && holds_traced(x))

"For each leaf, whether it is a packed array."
function packed_leaves(layout::Layout, flags::Vector{Bool}=Bool[])
    layout.kind in (:leaf, :packed) && return push!(flags, layout.kind == :packed)
    foreach(part -> packed_leaves(part, flags), layout.parts)
    return flags
end

as_host(x::TuffArray) = is_freezing() ? map(as_host, elements(x)) : read_value(x)

"Reads the leaves that are numbers or packed arrays. The user's own `TuffArray`s stay as they are."
function read_numbers(leaves::Vector{Any}, layout::Layout)
    is_read = Bool[x isa Traced || is_packed for (x, is_packed) in zip(leaves, packed_leaves(layout))]
    evaluate(leaves[is_read])
    return Any[wanted ? as_host(x) : x for (x, wanted) in zip(leaves, is_read)]
end

"Calls `f()`. If `layout` has a packed array, the numbers with just these `sources` share runs meanwhile."
function with_runs(@nospecialize(f), context::Context, sources::Sources, layout::Layout)
    any(packed_leaves(layout)) || return f()
    context.run = Run(sources, 0, 0)
    try
        return f()
    finally
        context.run = nothing
    end
end
