# Random numbers with no state, which can therefore be drawn again.

public uniform, normal, rand, randn

function samples(entry, ::Type{T}, count::Int, address::Tuple) where {T}
    sample(arguments...) = entry(arguments..., count)
    results = record_list(sample, count, handles_of(address)..., dtype(T))
    return Tuple(as_plain_as(address, Traced{T}(result)) for result in results)
end

"""
    uniform(T, seed, stream, counter)

A `T` that is uniform in [0, 1), or over all the values of an integer type. It is a function of the
three integers alone (Philox4x32-10), on every device and inside a body; use a stream for each lane,
say, and a counter for each draw. `NTuple{N,T}` gives up to 4 of 32 bits, or 2 of 64, for the same price.
"""
uniform(::Type{NTuple{N,T}}, seed::Real, stream::Real, counter::Real) where {N,T} =
    samples(T <: Float ? C.tuff_random_uniform : C.tuff_random_bits, T, N, (seed, stream, counter))

"""
    normal(T, seed, stream, counter)

As [`uniform`](@ref), for standard normal floats.
"""
normal(::Type{NTuple{N,T}}, seed::Real, stream::Real, counter::Real) where {N,T} =
    samples(C.tuff_random_normal, T, N, (seed, stream, counter))

for (name, draw) in ((:rand, :uniform), (:randn, :normal))
    @eval $draw(::Type{T}, address::Vararg{Real,3}) where {T<:Real} = only($draw(Tuple{T}, address...))
    meaning = """
            Tuff.$name(T = default_float(context), dims...; seed = rand(UInt64), counter = 0,
                       context = context())

        A `TuffArray` of [`$draw`](@ref) samples, whose streams count from 0 along it.
        """
    @eval @doc $meaning function $name(T::Type, dims...; seed=Base.rand(UInt64), counter=0, context=context())
        size = size_from(dims...)
        return $draw.(T, seed, reshape(TuffArray(0:(prod(size) - 1); context), size), counter)
    end
    @eval $name(dims...; context=context(), options...) = $name(default_float(context), dims...; context, options...)
end

size_from(dims::Integer...) = Dims(dims)
size_from(dims::Tuple) = Dims(dims)
