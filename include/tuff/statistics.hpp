// Moments, quantiles and counts. Without `axes`, each is of the whole array.

#ifndef TUFF_STATISTICS_HPP
#define TUFF_STATISTICS_HPP

#include "reduction.hpp"

namespace tuff {

/// Whether a NaN spreads to the result, or counts as absent.
enum class NaNs : bool { spread, skip };

#define TUFF_SPREAD(name, function)                                                      \
  template <class T>                                                                     \
  Array<T> name(const Array<T>& x, const Axes& axes, KeepAxes keep = KeepAxes::no,       \
                double correction = 0, NaNs nans = NaNs::spread) {                       \
    return detail::record<Array<T>>(                                                     \
        detail::with(function, axes.data(), axes.size(), keep == KeepAxes::yes,          \
                     correction, nans == NaNs::skip),                                    \
        x);                                                                              \
  }                                                                                      \
  template <class T>                                                                     \
  Array<T> name(const Array<T>& x) {                                                     \
    return name(x, detail::every_axis(x));                                               \
  }

// The divisor is the number of elements less `correction`.
TUFF_SPREAD(variance, tuff_variance)
TUFF_SPREAD(deviation, tuff_deviation)

#undef TUFF_SPREAD

/// The mean with `weights`, which broadcast to `x`.
template <class T>
Array<T> average(const Array<T>& x, const Array<T>& weights, const Axes& axes,
                 KeepAxes keep = KeepAxes::no) {
  return detail::record<Array<T>>(
      detail::with(tuff_average, axes.data(), axes.size(), keep == KeepAxes::yes), x, weights);
}
template <class T>
Array<T> average(const Array<T>& x, const Array<T>& weights) {
  return average(x, weights, detail::every_axis(x));
}

/// What `quantile` gives between two elements.
enum class Between : tuff_between {
  linear = TUFF_BETWEEN_LINEAR,
  lower = TUFF_BETWEEN_LOWER,
  higher = TUFF_BETWEEN_HIGHER,
  nearest = TUFF_BETWEEN_NEAREST,
  midpoint = TUFF_BETWEEN_MIDPOINT,
};

/// The values at `shares` of the sorted elements, with the axes of `shares` first.
template <class T>
Array<T> quantile(const Array<T>& x, const detail::Exactly<Array<T>>& shares, const Axes& axes,
                  KeepAxes keep = KeepAxes::no, Between between = Between::linear,
                  NaNs nans = NaNs::spread) {
  return detail::record<Array<T>>(
      detail::with(tuff_quantile, axes.data(), axes.size(), keep == KeepAxes::yes,
                   tuff_between(between), nans == NaNs::skip),
      x, shares);
}
template <class T>
Array<T> quantile(const Array<T>& x, const detail::Exactly<Array<T>>& shares) {
  return quantile(x, shares, detail::every_axis(x));
}

/// The covariances of the rows of each matrix, whose columns are the observations.
template <class T>
Array<T> covariance(const Array<T>& x, double correction = 1) {
  return detail::record<Array<T>>(detail::with(tuff_covariance, correction), x);
}

/// Pearson's correlation coefficients of those rows.
template <class T>
Array<T> correlation(const Array<T>& x) {
  return detail::record<Array<T>>(tuff_correlation, x);
}

/// For each number below `bins`, how often it is in `index`, or the sum of its `weights`.
template <class I, class W = std::uint32_t>
Array<W> bincount(const Array<I>& index, std::uint64_t bins, const Array<W>& weights = Array<W>(1)) {
  return detail::record<Array<W>>(detail::with(tuff_bincount, bins), index, weights);
}

/// The edges of `bins` equal bins from `low` to `high`.
template <class T>
Array<T> bin_edges(const Array<T>& low, const detail::Exactly<Array<T>>& high, std::uint64_t bins) {
  return detail::record<Array<T>>(detail::with(tuff_bin_edges, bins), low, high);
}

/// As `bincount`, for the bins between rising `edges`.
template <class T, class W = std::uint32_t>
Array<W> histogram(const Array<T>& x, const Array<T>& edges, const Array<W>& weights = Array<W>(1)) {
  return detail::record<Array<W>>(tuff_histogram, x, edges, weights);
}

}  // namespace tuff

#endif
