# Taking tuples, named tuples, Arrays, Dicts and structs apart into their numbers, and back.

"All of a structure but its leaves. It holds no handle."
struct Layout
    kind::Symbol
    detail::Any
    parts::Vector{Layout}
end

Layout(kind::Symbol, detail=nothing) = Layout(kind, detail, Layout[])

Base.:(==)(a::Layout, b::Layout) =
    a.kind == b.kind && (a.detail === b.detail || isequal(a.detail, b.detail)::Bool) && a.parts == b.parts

is_leaf(@nospecialize(x)) = x isa Union{Real,TuffArray,Shared}

"An `Array` of more numbers than this may be one leaf; see packing.jl. Fewer cost less one by one."
const FEW = 8

"""
The leaves of `x`, and its layout. `packs` says which host arrays are one leaf: it is a test of an
array, or a layout to follow, or `nothing` for none.
"""
Base.@nospecializeinfer function flatten(@nospecialize(x), @nospecialize(packs=nothing))
    leaves = Any[]
    return leaves, flatten!(leaves, x, packs)
end

leaves_of(@nospecialize(x)) = flatten(x)[1]

Base.@nospecializeinfer function flatten!(leaves::Vector{Any}, @nospecialize(x), @nospecialize(packs))
    is_leaf(x) && (push!(leaves, x); return Layout(:leaf))
    if packs !== nothing && x isa AbstractArray &&
       (packs isa Layout ? packs.kind == :packed && all(number -> number isa Real, x) : packs(x))::Bool
        whole = unwrapped(x)
        push!(leaves, whole isa Union{Array,TuffArray} ? whole : collect(x))
        return Layout(:packed, size(x))
    end
    kind, detail, parts = if x isa Tuple
        :tuple, nothing, Any[x...]
    elseif x isa NamedTuple
        :named, keys(x), Any[x...]
    elseif x isa AbstractArray
        :array, size(x), vec(collect(Any, x))
    elseif x isa AbstractDict
        :dict, collect(keys(x)), collect(Any, values(x))
    elseif isstructtype(typeof(x)) && !(x isa Union{Function,AbstractString,Symbol,Type,Module,Handle,Context,Object})
        :struct, Base.typename(typeof(x)).wrapper, Any[getfield(x, field) for field in 1:nfields(x)]
    else
        return Layout(:fixed, x)
    end
    before = length(leaves)
    layouts = Layout[]
    for (index, part) in enumerate(parts)
        push!(layouts, flatten!(leaves, part, packs isa Layout ? get(packs.parts, index, nothing) : packs))
    end
    return kind == :struct && length(leaves) == before ? Layout(:fixed, x) : Layout(kind, detail, layouts)
end

"The structure with `layout` and `leaves`. A struct's type is found by calling it on the fields."
rebuild(layout::Layout, leaves::AbstractVector) = rebuild!(layout, reverse!(collect(Any, leaves)))

function rebuild!(layout::Layout, reversed::Vector{Any})
    (; kind, detail) = layout
    kind == :leaf && return pop!(reversed)
    kind == :packed && return (x = pop!(reversed); x isa TuffArray ? elements(x) : x)
    kind == :fixed && return detail
    parts = Any[rebuild!(part, reversed) for part in layout.parts]
    kind == :tuple && return (parts...,)
    kind == :named && return NamedTuple{detail}((parts...,))
    kind == :array && return reshape(narrowed(parts), detail)
    kind == :dict && return Dict(zip(detail, narrowed(parts)))
    return with_fields(detail(parts...), parts)
end

"`made`, or a copy that holds `parts` if its constructor has changed one, as by normalising it."
function with_fields(@nospecialize(made), parts::Vector{Any})
    T = typeof(made)
    fieldcount(T) == length(parts) || return made
    fields = Any[part isa fieldtype(T, index) ? part : getfield(made, index) for (index, part) in enumerate(parts)]
    all(index -> fields[index] === getfield(made, index), eachindex(fields)) && return made
    return ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), T, fields, length(fields))
end

function narrowed(parts::Vector{Any})
    isempty(parts) && return Float64[]
    types = unique!(DataType[typeof(part) for part in parts])
    is_mixed = length(types) > 1 && all(T -> T <: Real, types)
    return convert(Vector{is_mixed ? Base.inferencebarrier(common_type)(parts) : reduce(typejoin, types)}, parts)
end

Base.@nospecializeinfer function map_leaves(@nospecialize(f), @nospecialize(x))
    leaves, layout = flatten(x)
    return rebuild(layout, map!(Opaque(f), leaves, leaves))
end

"The leaves of `x`, which must have `layout`."
function leaves_like(layout::Layout, @nospecialize(x), what::AbstractString)
    leaves, found = flatten(x, layout)
    found == layout && return leaves
    throw(TuffError(:invalid_argument, "$what must have the form $(outline(layout)), and not $(outline(found))"))
end

function outline(layout::Layout)
    (; kind, detail) = layout
    kind == :leaf && return "_"
    kind == :fixed && return repr(detail)
    kind in (:array, :packed) && return "Array of size $detail"
    parts = outline.(layout.parts)
    kind in (:named, :dict) && (parts = string.(detail, " = ", parts))
    ending = kind == :tuple && length(parts) == 1 ? ",)" : ")"
    return string(kind == :struct ? detail : "", "(", join(parts, ", "), ending)
end
