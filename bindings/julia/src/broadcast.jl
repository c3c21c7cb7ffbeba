# A broadcast calls its function once, on scalars that stand for every lane.

using Base.Broadcast: Broadcasted

struct TuffStyle <: Broadcast.AbstractArrayStyle{Any} end

Base.BroadcastStyle(::Type{<:TuffArray}) = TuffStyle()
Base.BroadcastStyle(::Type{<:LinearAlgebra.AdjOrTrans{<:Any,<:TuffArray}}) = TuffStyle()

join_origin(origin::Origin, x::LinearAlgebra.AdjOrTrans{<:Any,<:TuffArray}) = join_origin(origin, parent(x))

"A `Broadcasted` without its types, so that the code here is compiled once."
struct Call
    f::Any
    arguments::Vector{Any}
    typed::Any
end

Base.@nospecializeinfer untyped(@nospecialize(x)) =
    x isa Broadcasted ? Call(getfield(x, :f), map!(untyped, Any[getfield(x, :args)...]), x) : x

join_origin(origin::Origin, call::Call) = foldl(join_origin, call.arguments; init=origin)

"One broadcast. With no `source`, it has one element, and its conditions are read."
struct Lanes
    context::Context
    dims::Dims
    source::Union{Source,Nothing}
    "The type that a plain array of `Float64` takes."
    floats::DataType
end

holds_doubles(call::Call) = any(holds_doubles, call.arguments)
holds_doubles(@nospecialize(x)) = unwrapped(x) isa Value{Float64}

Base.copy(tree::Broadcasted{TuffStyle}) = record_broadcast(untyped(tree)::Call, size(tree))

@noinline function record_broadcast(tree::Call, dims::Dims)
    context = origin_of(tree).context::Context
    return with_context(() -> record_broadcast(tree, context, dims), context)
end

function record_broadcast(tree::Call, context::Context, dims::Dims)
    floats = default_float(context) === Float64 || holds_doubles(tree) ? Float64 : Float32
    lanes = Lanes(context, dims, Source(:lanes), floats)
    result = try
        on_lanes(lane_of, lanes, tree)
    catch error
        error isa TuffError && error.cause == :state && prod(dims) == 1 && !in_body(context) || rethrow()
        lanes = Lanes(context, dims, nothing, floats)
        lane_of(lanes, tree)
    end
    result isa Complex && throw_complex_result()
    return result isa Real ? array_of(lanes, result) : map_leaves(leaf -> array_of(lanes, leaf), result)
end

throw_complex_result() = throw(TuffError(:type, "a TuffArray cannot hold complex numbers; return `reim(z)`"))

Base.copyto!(::TuffArray, ::Broadcasted{TuffStyle}) = throw_immutable()
Base.copyto!(out::AbstractArray, tree::Broadcasted{TuffStyle}) = copyto!(out, copy(tree))

# Like any other implicit conversion, this must not lose a derivative.
Base.copyto!(out::Array{<:Element}, x::TuffArray) =
    copyto!(out, is_tracked(x) ? collect(x) : read_value(x))

"An argument of the broadcast, as its function sees it."
function lane_of(lanes::Lanes, call::Call)
    if !is_for_host(call)
        arguments = Any[lane_of(lanes, argument) for argument in call.arguments]
        return lanes.source === nothing ? call.f(arguments...) : without_draws(call.f, arguments...)
    end
    # A call such as `rand.()` is made for each element.
    has_empty_call(call) && return lane_of(lanes, broadcast((x, _) -> x, call.typed, CartesianIndices(lanes.dims)))
    result = Broadcast.materialize(call.typed)
    return isempty(axes(call.typed)) ? result : lane_of(lanes, result)
end

function lane_of(lanes::Lanes, @nospecialize(x))
    x isa Tuple && return lane_of(lanes, collect(x))
    x isa AbstractArray || return x isa Ref ? x[] : x
    ndims(x) == 0 && !(x isa TuffArray) && return x[]
    array = x isa TuffArray ? x :
            eltype(x) === Float64 ? TuffArray{lanes.floats}(x; lanes.context) : TuffArray(x; lanes.context)
    handle = lanes.source === nothing ? reshaped(array.handle, ()) : with_source(array.handle, lanes.source)
    return Traced{element(array)}(handle)
end

is_for_host(call::Call) = all(is_for_host, call.arguments)
is_for_host(x) = !(unwrapped(x) isa Value) && !(x isa AbstractArray && holds_traced(x))
has_empty_call(@nospecialize(x)) = x isa Call && (isempty(x.arguments) || any(has_empty_call, x.arguments))

"A result of the broadcast's function, as an array."
function array_of(lanes::Lanes, @nospecialize(x))
    x isa Real || throw(TuffError(:type, "a function that is broadcast over a TuffArray returned a $(typeof(x))"))
    handle = handle_in(lanes.context, x)
    lanes.source === nothing || (handle = without_source(handle, lanes.source))
    # A body sees an outer array as this lane's element of it.
    in_body(lanes.context) && return Traced{element(x)}(handle)
    isempty(lanes.dims) && return Traced{element(x)}(handle)
    return as_array(element(x), dims_of(handle) == lanes.dims ? handle : spread(handle, lanes.dims), lanes.dims)
end

function Base.map(f, x::TuffArray, more::AbstractArray...)
    all(other -> size(other) == size(x), more) ||
        throw(DimensionMismatch("the arrays have the sizes $(map(size, (x, more...)))"))
    return f.(x, more...)
end
