# Values travel as the library's exports, with their history, so derivatives pass between processes.

using Serialization: AbstractSerializer, deserialize, serialize, serialize_type

public transfer, export_arrays, import_arrays

"""
    export_arrays(x...; history = true)

The values in `x...` as bytes that every later version, and each of Tuff's languages, can read. The
others see the axes in reverse order. With `history`, they carry all that their derivatives need.
"""
export_arrays(@nospecialize(values...); history::Bool=true) = exported(handles_of(leaves_of(values)), history)

"""
    import_arrays(bytes; context = context())

A vector of the values that [`export_arrays`](@ref) wrote. A variable that the context has is that variable.
"""
import_arrays(bytes::AbstractVector{UInt8}; context::Context=context()) =
    Any[wrap(handle) for handle in imported_list(context, convert(Vector{UInt8}, bytes), FROM_VARIABLE)]

function exported(handles::Vector{Handle}, history::Bool)
    has_kind(origin_of(handles).sources, :lanes) &&
        throw(TuffError(:state, "a value with many lanes cannot leave its broadcast"))
    return blob_bytes(C.tuff_export, handles, length(handles), history)
end

exported(handle::Handle) = exported([handle], !isempty(handle.sources))

function imported_list(context::Context, bytes::Vector{UInt8}, sources::Sources)
    count = Int(receive(UInt64(0), C.tuff_import_count, bytes, length(bytes)))
    read(arguments...) = C.tuff_import(arguments..., count)
    return record_list(read, count, context, bytes, length(bytes); origin=Origin(context, sources))
end

function imported(context::Context, bytes::Vector{UInt8}, sources::Sources)
    handles = imported_list(context, bytes, sources)
    length(handles) == 1 || throw(TuffError(:format, "a serialised value holds one array, not $(length(handles))"))
    return handles[1]
end

"""
    transfer(x, context)

A copy of `x`, or of each part of it, in another context. Its history goes with it, so derivatives for
a transferred variable can be taken there.
"""
transfer(@nospecialize(x), context::Context) = map_leaves(x) do leaf
    is_on_device(leaf) ? rewrap(leaf, imported(context, exported(leaf.handle), sources(leaf))) : leaf
end

function Serialization.serialize(stream::AbstractSerializer, handle::Handle)
    # Exporting first leaves nothing half written if it fails.
    bytes = exported(handle)
    serialize_type(stream, Handle)
    serialize(stream, (handle.context, bytes, handle.sources))
end

Serialization.deserialize(stream::AbstractSerializer, ::Type{Handle}) = imported(deserialize(stream)...)

function Serialization.serialize(stream::AbstractSerializer, context::Context)
    serialize_type(stream, Context)
    is_default = context === @lock DEFAULT DEFAULT[][]
    serialize(stream, (context.identity, is_default, context.default_float))
end

Serialization.deserialize(stream::AbstractSerializer, ::Type{Context}) = stand_in(deserialize(stream)...)

"""
The context with `identity`, or else its stand-in here. Default contexts stand in for each other, and
any other gets a new one on the default's device. A new one has the original's `default_float`.
"""
function stand_in(identity::Identity, is_default::Bool, default_float::Type=Float64)
    @lock DEFAULT begin
        found = find_context(context -> context.identity == identity)
        found === nothing || return found
        is_default && return @something DEFAULT[][] (DEFAULT[][] = Context(; default_float))
        made = Context(device(default_context()).name; default_float)
        made.identity = identity
        return made
    end
end
