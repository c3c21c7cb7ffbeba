# Pkg resolves Statistics from a registry, so depending on it would stop an offline installation.
module TuffStatisticsExt

import Statistics
using LinearAlgebra: dot, norm
using Tuff: C, Traced, TuffArray, TuffMatrix, TuffVector, chosen_axes, context, element, is_on_device, operand
using Tuff: record, reduced, spread_by, wrap

count_along(x::TuffArray, dims) = prod(axis -> size(x, axis), chosen_axes(x, dims); init=1)

Statistics.mean(x::TuffArray; dims=:) = reduced(C.TUFF_REDUCE_MEAN, float(x), dims)
Statistics.mean(f, x::TuffArray; dims=:) = Statistics.mean(f.(x); dims)

function Statistics.var(x::TuffArray; corrected::Bool=true, mean=nothing, dims=:)
    mean === nothing && return spread_by(C.tuff_variance, x, dims, corrected, false)
    return sum(abs2, x .- mean; dims) / (count_along(x, dims) - corrected)
end

Statistics.std(x::TuffArray; options...) = sqrt.(Statistics.var(x; options...))

Statistics.median(x::TuffArray; dims=:) = reduced(C.TUFF_REDUCE_MEDIAN, float(x), dims)

function Statistics.quantile(x::TuffVector, p::Union{Real,AbstractArray}; sorted::Bool=false)
    is_on_device(p) || all(share -> 0 <= share <= 1, p) || throw(ArgumentError("a probability in $p is outside [0, 1]"))
    x = float(x)
    shares = operand(context(x), promote_type(element(x), Float32), p)
    return wrap(record(C.tuff_quantile, x.handle, shares, Int64[0], 1, false, C.TUFF_BETWEEN_LINEAR, false))
end

"The library takes a variable from each of Julia's columns."
by_column(X::TuffMatrix, dims::Int) = float(dims == 1 ? X : permutedims(X)).handle

Statistics.cov(X::TuffMatrix; dims::Int=1, corrected::Bool=true) =
    wrap(record(C.tuff_covariance, by_column(X, dims), corrected))
Statistics.cor(X::TuffMatrix; dims::Int=1) = wrap(record(C.tuff_correlation, by_column(X, dims)))

# Statistics divides the `min` of two spreads by their `max`, and at a tie those are the same one.
for (X, Y) in ((Traced, Traced), (Traced, Real), (Real, Traced))
    @eval function Statistics.corm(x::AbstractVector{<:$X}, x_mean, y::AbstractVector{<:$Y}, y_mean)
        dx, dy = x .- x_mean, y .- y_mean
        return clamp(dot(dx, dy) / norm(dx) / norm(dy), -1, 1)
    end
end

end
