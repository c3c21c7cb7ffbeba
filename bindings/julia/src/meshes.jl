public Mesh, Hit, vertices, faces, set_vertices!, occluded, interpolate, normal
public Silhouette, edge_gradients, sample_silhouette, vertex_normals, laplacian, smooth

"""
    Mesh(vertices, faces)
    intersect(mesh, origin, direction; t_min = 0, t_max = Inf, mask = true)

Triangles, and a tree over them. `vertices` is a `3 × n` matrix of `Float32` or `Float64`, and `faces`
is a `3 × m` matrix of their indices.

`intersect` gives the first [`Hit`](@ref) of `origin + t * direction` with `t` from `t_min` to `t_max`.
A point or a direction is three numbers, a tuple of three arrays, or an array whose first axis has
length 3. It works in broadcasts and bodies. `t`, `u` and `v` have derivatives for the rays and the
vertices; which face is hit has none.
"""
mutable struct Mesh{T} <: Object
    const handle::Handle
    "What the present vertices were computed from."
    sources::Sources
end

"""
    Hit(t, face, u, v, valid)

Where rays meet a mesh. The corners of `face` have the weights `1 - u - v`, `u` and `v`. A miss is not
`valid`, and has an infinite `t`, and 0 for the rest.
"""
struct Hit
    t::Any
    face::Any
    u::Any
    v::Any
    valid::Any
end

origin_in(mesh::Mesh) = Origin(mesh.handle.context, mesh.sources)

function Mesh(points::AbstractMatrix, corners::AbstractMatrix)
    context = context_of((points, corners))
    size(points, 1) == size(corners, 1) == 3 ||
        throw(DimensionMismatch("vertices and faces have 3 rows, not $(size(points, 1)) and $(size(corners, 1))"))
    T = stored_type(points) <: Union{Float16,Float32} ? Float32 : Float64
    array, indices = TuffArray{T}(points; context), offsets(context, corners)
    # The library's own message would count from 0.
    listed = Array(wrap(handle_in(context, corners)))
    stray = findfirst(!in(axes(points, 2)), listed)
    stray === nothing || throw(TuffError(:index,
        "face $(stray[2]) names vertex $(listed[stray]), and the mesh has $(size(points, 2)) vertices"))
    wait_turn(context)
    return Mesh{T}(Handle(check(C.tuff_mesh_create(array.handle, indices)), context), sources(array))
end

"Indices that count from 1. The library's face for a miss wraps round to 0."
counted_from_one(indices::Handle) = record(C.tuff_with_scalar, indices, C.TUFF_OP_ADD, 1)

"The vertices that a mesh holds."
vertices(mesh::Mesh) = wrap(retained(record(C.tuff_mesh_vertices, mesh.handle), mesh.sources))

"The faces of a mesh, as `UInt32`."
faces(mesh::Mesh) = wrap(counted_from_one(record(C.tuff_mesh_faces, mesh.handle)))

"Gives later rays other vertices, of the same size. The tree is refitted, on the device."
function set_vertices!(mesh::Mesh{T}, points::AbstractMatrix) where {T}
    array = TuffArray{T}(points; context=context(mesh))
    perform(C.tuff_mesh_set_vertices, mesh.handle, array.handle)
    mesh.sources = sources(array)
    return mesh
end

function components(point, count=3, what="a point or a direction")
    parts = point isa AbstractArray && ndims(point) > 1 ? eachslice(point; dims=1) : point
    length(parts) == count || throw(DimensionMismatch("$what has $count components, not $(length(parts))"))
    parts === point && return Any[point[axis] for axis in eachindex(point)]
    return Any[point[axis, ntuple(Returns(:), ndims(point) - 1)...] for axis in axes(point, 1)]
end

function ray_arguments(mesh::Mesh{T}, origin, direction; t_min=0, t_max=Inf, mask=true) where {T}
    parts = Any[components(origin)..., components(direction)..., t_min, t_max]
    check_lanes_apart((parts..., mask))
    handles = Handle[operand(context(mesh), T, part) for part in parts]
    return mesh.handle, handles[1:3], handles[4:6], handles[7], handles[8], operand(context(mesh), Bool, mask)
end

function Base.intersect(mesh::Mesh, origin, direction; options...)
    trace(arguments...) = C.tuff_mesh_intersect(Base.front(arguments)..., reinterpret(C.tuff_hit, last(arguments)))
    rays = ray_arguments(mesh, origin, direction; options...)
    return hit_of(record_list(trace, 5, rays...; origin=origin_in(mesh))...)
end

hit_of(t, face, u, v, valid) = Hit(map(wrap, (t, counted_from_one(face), u, v, valid))...)

"""
    occluded(mesh, origin, direction; t_min = 0, t_max = Inf, mask = true)

The `valid` of `intersect` alone, which is quicker to find.
"""
occluded(mesh::Mesh, origin, direction; options...) =
    wrap(record(C.tuff_mesh_occluded, ray_arguments(mesh, origin, direction; options...)...))

face_offsets(mesh::Mesh, face::Operand) = cast(offsets(context(mesh), face), UInt32)

"""
    interpolate(mesh, hit, values[, corners])

An attribute at the hit's `face`, `u` and `v`, and 0 for a miss. `values` is a vector, or a matrix that
gives a tuple of its rows. It has a column for each vertex, unless `corners`, of the size of the
faces, names its columns.
"""
function interpolate(mesh::Mesh{T}, hit::Hit, values::AbstractVecOrMat, corners=nothing) where {T}
    own, channels = context(mesh), values isa AbstractVector ? 1 : size(values, 1)
    entry, index = corners === nothing ? (C.tuff_mesh_interpolate, ()) :
                   (C.tuff_mesh_interpolate_indexed, (offsets(own, corners),))
    point = (face_offsets(mesh, hit.face), operand(own, T, hit.u), operand(own, T, hit.v))
    blend(arguments...) = entry(arguments..., channels)
    blended = map(wrap, record_list(blend, channels, mesh.handle, operand(own, T, values), index..., point...))
    return values isa AbstractVector ? only(blended) : Tuple(blended)
end

"""
    normal(mesh, face)

A tuple of the face's unit normal, on the side from which its corners run anticlockwise. It is 0 for
face 0, and for one without area.
"""
normal(mesh::Mesh, face::Operand) =
    Tuple(map(wrap, record_list(C.tuff_mesh_normal, 3, mesh.handle, face_offsets(mesh, face); origin=origin_in(mesh))))

"""
    edge_gradients(mesh, image, origin, direction)

The same image, whose derivatives also have the motion of its silhouettes, intersections and creases.
It is `channels × width × height × …`, and the components of the rays that made it broadcast to
`width × height × …`.
"""
function edge_gradients(mesh::Mesh, image::AbstractArray, origin, direction)
    _, start, way = ray_arguments(mesh, origin, direction)
    return wrap(record(C.tuff_mesh_edge_gradients, mesh.handle, handle_in(context(mesh), image), start, way))
end

"""
    Silhouette(point, normal, weight, hit)

Points on silhouette edges. `point` moves with the vertices. `normal` is at right angles to the edge and
the line of sight, and points away from the edge's faces. `weight` is the reciprocal of the point's
density for each radian. `hit` is the point on one of those faces, with its distance as `t`. Where none
was found, `hit` is a miss and the rest are 0.
"""
struct Silhouette
    point::Any
    normal::Any
    weight::Any
    hit::Hit
end

"""
    sample_silhouette(mesh, viewpoint, random; seams = false)

Draws a [`Silhouette`](@ref) on the edges that are silhouettes from each viewpoint, hidden or not.
`random` has two uniform components from 0 to 1. The mean of `weight * f(point)` is the integral of `f`
over the angle that the silhouettes span. With `seams`, edges also count where faces meet that do not
share their vertices. It works in broadcasts and bodies.
"""
function sample_silhouette(mesh::Mesh{T}, viewpoint, random; seams::Bool=false) where {T}
    parts = Any[components(viewpoint)..., components(random, 2, "a pair of random numbers")...]
    check_lanes_apart(Tuple(parts))
    given = Handle[operand(context(mesh), T, part) for part in parts]
    draw(own, eye, pair, out) =
        C.tuff_mesh_sample_silhouette(own, eye, pair, seams, reinterpret(C.tuff_silhouette, out))
    found = record_list(draw, 12, mesh.handle, given[1:3], given[4:5]; origin=origin_in(mesh))
    point, normal = Tuple(map(wrap, found[1:3])), Tuple(map(wrap, found[4:6]))
    return Silhouette(point, normal, wrap(found[7]), hit_of(found[8:12]...))
end

"A `3 × n` matrix of unit normals: the mean of each vertex's faces' normals, weighted by their areas."
vertex_normals(mesh::Mesh) = wrap(retained(record(C.tuff_mesh_vertex_normals, mesh.handle), mesh.sources))

"For `values` with a column for each vertex: the sum of its differences from its neighbours' columns."
laplacian(mesh::Mesh, values::AbstractArray) =
    wrap(record(C.tuff_mesh_laplacian, mesh.handle, handle_in(context(mesh), values)))

"""
    smooth(mesh, values, weight)

The `x` for which `x + weight * laplacian(mesh, x)` is `values`. For "Large Steps", optimise `values` and
take `x` for the vertices.
"""
smooth(mesh::Mesh, values::AbstractArray, weight::Operand) = wrap(record(C.tuff_mesh_smooth, mesh.handle,
    handle_in(context(mesh), values), operand(context(mesh), stored_type(values), weight)))

Base.show(io::IO, mesh::Mesh) =
    print(io, "Tuff.Mesh($(size(vertices(mesh), 2)) vertices, $(size(faces(mesh), 2)) faces)")

function Serialization.serialize(stream::AbstractSerializer, mesh::Mesh)
    serialize_type(stream, typeof(mesh))
    serialize(stream, (vertices(mesh), faces(mesh)))
end

Serialization.deserialize(stream::AbstractSerializer, ::Type{Mesh{T}}) where {T} = Mesh(deserialize(stream)...)
