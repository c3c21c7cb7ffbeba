public Texture, texels, set_texels!

"The code that `name` has among `choices`."
function chosen(choices::NamedTuple, name::Symbol, what::AbstractString)
    haskey(choices, name) || throw(ArgumentError("$what is one of $(keys(choices)), not $(repr(name))"))
    return choices[name]
end

const FILTERS = (nearest=C.TUFF_FILTER_NEAREST, linear=C.TUFF_FILTER_LINEAR, cubic=C.TUFF_FILTER_CUBIC)
const WRAPS = (clamp=C.TUFF_WRAP_CLAMP, repeat=C.TUFF_WRAP_REPEAT, mirror=C.TUFF_WRAP_MIRROR)

"""
    Texture(texels; filter = :linear, wrap = :clamp)
    texture(x[, y[, z]]; level)
    texture(points; level)

A grid of float `texels` of size `(channels, width[, height[, depth]])`. `filter` is `:nearest`,
`:linear` or `:cubic`; `wrap` is `:clamp`, `:repeat` or `:mirror`, or a tuple of one for each axis.

Calling it gives a tuple of the channels at a point; broadcast it over arrays of coordinates. Each
runs from 0 to 1, and texel `i` of `n` has its centre at `(i - 0.5) / n`. `level` blends the mipmaps
around it, of which 0 is the texels. Lookups have derivatives for the texels and the coordinates.

An array of `points` has the coordinates along its first axis, and gives an array with the channels there.
"""
mutable struct Texture <: Object
    const handle::Handle
    const filter::Symbol
    const wrap::Union{Symbol,Tuple{Vararg{Symbol}}}
    "What the present texels were computed from."
    sources::Sources
    coordinate_type::DataType
    const channels::Int
end

coordinate_type(texels::TuffArray{T}) where {T} = T === Float16 ? Float32 : T

function Texture(data::AbstractArray; filter::Symbol=:linear, wrap=:clamp)
    texels = TuffArray(data)
    wrap isa Symbol || length(wrap) == ndims(texels) - 1 ||
        throw(ArgumentError("the texture has $(ndims(texels) - 1) axes, and `wrap` has $(length(wrap))"))
    wraps = ntuple(axis -> chosen(WRAPS, wrap isa Symbol ? wrap : get(wrap, axis, :clamp), "`wrap`"), 3)
    options = C.tuff_texture_options(; filter=chosen(FILTERS, filter, "`filter`"), wrap=wraps)
    wait_turn(context(texels))
    handle = Handle(check(C.tuff_texture_create(texels.handle, Ref(options))), context(texels))
    return Texture(handle, filter, wrap, sources(texels), coordinate_type(texels), size(texels, 1))
end

"The texels that a texture holds."
texels(texture::Texture) = wrap(retained(record(C.tuff_texture_texels, texture.handle), texture.sources))

"Gives later lookups other texels, with as many axes and channels."
function set_texels!(texture::Texture, data::AbstractArray)
    texels = TuffArray(data; context=context(texture))
    perform(C.tuff_texture_set_texels, texture.handle, texels.handle)
    texture.sources, texture.coordinate_type = sources(texels), coordinate_type(texels)
    return texture
end

function (texture::Texture)(coordinates::Real...; level::Union{Real,Nothing}=nothing)
    (; handle, channels) = texture
    coordinate(x) = operand(handle.context, texture.coordinate_type, x)
    point = Handle[coordinate(x) for x in coordinates]
    entry, more = level === nothing ? (C.tuff_texture_sample, ()) : (C.tuff_texture_sample_level, (coordinate(level),))
    origin = Origin(handle.context, texture.sources)
    sample(arguments...) = entry(arguments..., channels)
    results = record_list(sample, channels, handle, point, length(point), more...; origin)
    return Tuple(Traced{texture.coordinate_type}(result) for result in results)
end

function (texture::Texture)(points::AbstractArray; level::Union{Real,AbstractArray,Nothing}=nothing)
    array(x) = operand(context(texture), texture.coordinate_type, x)
    entry, more = level === nothing ? (C.tuff_texture_sample_points, ()) :
                  (C.tuff_texture_sample_points_level, (array(level),))
    handle = record(entry, texture.handle, array(points), more...)
    return wrap(retained(handle, merged(handle.sources, texture.sources)))
end

Base.show(io::IO, texture::Texture) =
    print(io, "Tuff.Texture($(texture.channels) channels; filter=:$(texture.filter), wrap=$(repr(texture.wrap)))")

function Serialization.serialize(stream::AbstractSerializer, texture::Texture)
    serialize_type(stream, Texture)
    serialize(stream, (texels(texture), texture.filter, texture.wrap))
end

function Serialization.deserialize(stream::AbstractSerializer, ::Type{Texture})
    data, filter, wrap = deserialize(stream)
    return Texture(data; filter, wrap)
end
