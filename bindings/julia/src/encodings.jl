# Encodings for neural fields. Each takes an array whose first axis holds the coordinates, and gives one
# with the features there; or it takes a tuple of numbers, and gives a tuple.

public HashGrid, frequency_encoding, spherical_harmonics

const INTERPOLATIONS = (linear=C.TUFF_INTERPOLATION_LINEAR, smoothstep=C.TUFF_INTERPOLATION_SMOOTHSTEP)

const Points = Union{AbstractArray,Tuple{Real,Vararg{Real}}}

"`entry(coordinates, count, out, features)` writes `features` arrays."
function encoded(entry, features::Int, point::Vector{Handle}, origin::Origin)
    # A count that is too large for the library need not be allocated to be refused.
    count = clamp(features, 0, length(point) << 16)
    return record_list((lists...) -> entry(lists..., count), count, point, length(point); origin)
end

function encode(entry, features::Int, T::Type, point::Tuple, origin::Origin)
    handles = Handle[operand(origin.context, T, x) for x in point]
    return Tuple(Traced{T}(result) for result in encoded(entry, features, handles, origin))
end

function encode(entry, features::Int, T::Type, points::AbstractArray, origin::Origin)
    count = size(points, 1)
    point = record_list((lists...) -> C.tuff_unstack(lists..., count), count, operand(origin.context, T, points), -1)
    results = encoded(entry, features, point, origin)
    return wrap(record(C.tuff_stack, results, length(results), -1))
end

"Encodes in the points' own float type and context."
function encode(entry, features::Int, points::Points)
    parts = points isa Tuple ? Any[points...] : Any[points]
    T = float(mapreduce(element, promote_type, parts))
    return encode(entry, features, T, points, Origin(context_of(parts), NO_ORIGIN.sources))
end

"""
    HashGrid(dimensions = 3; levels = 16, features = 2, table_size = 2^19, coarsest = 16, finest = 512,
             interpolation = :linear)
    grid(table, points)

A multiresolution hash grid over the unit cube (Müller et al. 2022). It holds no array: `table` has the
size `size(grid)`. The levels have from `coarsest` to `finest` cells along each axis, and one with more
vertices than `table_size`, a power of two, hashes them. `interpolation` may also be `:smoothstep`.

Calling it gives the features of each level in turn. `points` has its coordinates along its first axis,
or is a tuple of numbers. They are clamped to the cube. There are derivatives for the table and the points.
"""
struct HashGrid
    options::C.tuff_hash_grid
    features::Int
end

function HashGrid(dimensions::Integer=3; levels=16, features=2, table_size=2^19, coarsest=16, finest=512,
                  interpolation::Symbol=:linear)
    all(>(0), (dimensions, levels, features, table_size, coarsest, finest)) ||
        throw(ArgumentError("the numbers of a hash grid are positive"))
    interpolation = chosen(INTERPOLATIONS, interpolation, "`interpolation`")
    grid = HashGrid(C.tuff_hash_grid(; dimensions, levels, table_size, coarsest, finest, interpolation), features)
    size(grid)
    return grid
end

Base.size(grid::HashGrid) = (grid.features, Int(receive(UInt64(0), C.tuff_hash_grid_rows, Ref(grid.options))))

function (grid::HashGrid)(data::AbstractArray, points::Points)
    table = TuffArray(data)
    size(table) == size(grid) ||
        throw(DimensionMismatch("this grid's table has the size $(size(grid)), not $(size(table))"))
    entry(lists...) = C.tuff_hash_grid_encode(Ref(grid.options), table.handle, lists...)
    origin = Origin(context(table), sources(table))
    return encode(entry, Int(grid.options.levels) * grid.features, coordinate_type(table), points, origin)
end

"For each coordinate `x` along the first axis, and each `k` in `0:octaves-1`: `sinpi(2^k * x)`, `cospi(2^k * x)`."
function frequency_encoding(points::Points, octaves::Integer)
    entry(point, count, out...) = C.tuff_frequency_encoding(point, count, octaves, out...)
    return encode(entry, 2 * Int(octaves) * (points isa Tuple ? length(points) : size(points, 1)), points)
end

"""
The `(degree + 1)^2` real, orthonormal spherical harmonics of unit vectors along the first axis. That of
degree `l` and order `m` is number `l * (l + 1) + m + 1`. Degree 1 is a multiple of `-y`, `z`, `-x`.
"""
function spherical_harmonics(directions::Points, degree::Integer)
    entry(direction, count, out...) = C.tuff_spherical_harmonics(direction, count, degree, out...)
    return encode(entry, (Int(degree) + 1)^2, directions)
end
