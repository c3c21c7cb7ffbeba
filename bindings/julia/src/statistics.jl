# The statistics that the standard library lacks. ext/ has the methods of those that it has.

public softmax, log_softmax, average, bincount, bin_edges, histogram
public nansum, nanprod, nanminimum, nanmaximum, nanmean, nanmedian, nanvar, nanstd

"The library's list of the axes `dims`, and its length."
function axis_list(x::TuffArray, dims)
    axes = Int64[c_axis(x, axis) for axis in chosen_axes(x, dims)]
    return axes, length(axes)
end

"`exp.(x)` over its sum along `dims`, in which no exponential overflows."
softmax(x::TuffArray; dims=1) = wrap(record(C.tuff_softmax, float(x).handle, axis_list(x, dims)...))

"The logarithm of [`softmax`](@ref), which stays finite where that underflows."
log_softmax(x::TuffArray; dims=1) = wrap(record(C.tuff_log_softmax, float(x).handle, axis_list(x, dims)...))

"The mean of `x` with `weights`, which broadcast to it."
function average(x::AbstractArray, weights::AbstractArray; dims=:)
    x, weights = float.(promoted(x, weights))
    return wrap(record(C.tuff_average, x.handle, weights.handle, axis_list(x, dims)..., dims !== (:)))
end

spread_by(entry, x::TuffArray, dims, corrected::Bool, skip_nan::Bool) =
    wrap(record(entry, float(x).handle, axis_list(x, dims)..., dims !== (:), corrected, skip_nan))

for (name, reduction) in (
    (:sum, C.TUFF_REDUCE_SUM), (:prod, C.TUFF_REDUCE_PROD), (:minimum, C.TUFF_REDUCE_MIN),
    (:maximum, C.TUFF_REDUCE_MAX), (:mean, C.TUFF_REDUCE_MEAN), (:median, C.TUFF_REDUCE_MEDIAN),
)
    @eval @doc $("As `$name`, of floats, without the NaNs.") $(Symbol(:nan, name))(x::TuffArray; dims=:) =
        wrap(record(C.tuff_nan_reduce, float(x).handle, $reduction, axis_list(x, dims)..., dims !== (:)))
end

for (name, entry) in ((:var, :(C.tuff_variance)), (:std, :(C.tuff_deviation)))
    @eval @doc $("As `$name`, without the NaNs.") $(Symbol(:nan, name))(x::TuffArray; corrected::Bool=true, dims=:) =
        spread_by($entry, x, dims, corrected, true)
end

"For each of `1:bins`, the sum of `weights` where `index` is that number. Any other index is a fault."
function bincount(index::TuffArray, bins::Integer; weights::Operand=1)
    amounts = operand(context(index), element(weights), weights)
    return wrap(record(C.tuff_bincount, offsets(context(index), index), amounts, bins))
end

"The edges of `bins` equal bins from the least element of `x` to the greatest."
bin_edges(x::TuffArray, bins::Integer) =
    wrap(record(C.tuff_bin_edges, minimum(float(x)).handle, maximum(float(x)).handle, bins))

"As [`bincount`](@ref), for the bins between rising `edges`. A bin has its lower edge, and the last has both."
function histogram(x::AbstractArray, edges::AbstractVector; weights::Operand=1)
    x, edges = promoted(x, edges)
    return wrap(record(C.tuff_histogram, x.handle, edges.handle, operand(context(x), element(weights), weights)))
end
