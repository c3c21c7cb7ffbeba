# Values travel as the library's exports, with their history, so derivatives pass between processes.

using Serialization: AbstractSerializer, deserialize, serialize, serialize_type

public transfer

function exported(handle::Handle)
    has_kind(handle.sources, :lanes) && throw(TuffError(:state, "a value with many lanes cannot leave its broadcast"))
    return blob_bytes(C.tuff_export, [handle], 1, !isempty(handle.sources))
end

function imported(context::Context, bytes::Vector{UInt8}, sources::Sources)
    count = receive(UInt64(0), C.tuff_import_count, bytes, length(bytes))
    count == 1 || throw(TuffError(:format, "a serialised value holds one array, and this holds $count"))
    out = Ref{UInt64}(0)
    perform(C.tuff_import, context, bytes, length(bytes), out, 1)
    return Handle(out[], context, sources)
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
    serialize(stream, (context.identity, context === @lock DEFAULT DEFAULT[][]))
end

Serialization.deserialize(stream::AbstractSerializer, ::Type{Context}) = stand_in(deserialize(stream)...)

"""
The context with `identity`, or else its stand-in here. Default contexts stand in for each other, and
any other gets a new one on the default's device.
"""
function stand_in(identity::Identity, is_default::Bool)
    @lock DEFAULT begin
        found = find_context(context -> context.identity == identity)
        found === nothing || return found
        is_default && return default_context()
        made = Context(device(default_context()).name)
        made.identity = identity
        return made
    end
end
