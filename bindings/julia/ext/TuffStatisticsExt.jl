# Pkg resolves Statistics from a registry, so depending on it would stop an offline installation.
module TuffStatisticsExt

import Statistics
using Tuff: C, TuffArray, chosen_axes, reduced

count_along(x::TuffArray, dims) = prod(axis -> size(x, axis), chosen_axes(x, dims); init=1)

Statistics.mean(x::TuffArray; dims=:) = reduced(C.TUFF_REDUCE_MEAN, float(x), dims)
Statistics.mean(f, x::TuffArray; dims=:) = Statistics.mean(f.(x); dims)

function Statistics.var(x::TuffArray; corrected::Bool=true, mean=nothing, dims=:)
    centre = @something mean Statistics.mean(x; dims)
    return sum(abs2, x .- centre; dims) / (count_along(x, dims) - corrected)
end

Statistics.std(x::TuffArray; options...) = sqrt.(Statistics.var(x; options...))

end
