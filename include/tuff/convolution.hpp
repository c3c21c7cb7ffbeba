// Convolutions in one to three dimensions. docs/convolutions.md gives their shapes.

#ifndef TUFF_CONVOLUTION_HPP
#define TUFF_CONVOLUTION_HPP

#include "arranging.hpp"
#include "tree.hpp"

namespace tuff {

/// At which places a filter is applied: inside the input, centred on each element, or wherever the
/// two overlap.
enum class Extent : tuff_extent {
  valid = TUFF_EXTENT_VALID,
  same = TUFF_EXTENT_SAME,
  full = TUFF_EXTENT_FULL,
};

/// A number for each spatial axis, from the first. One number serves for all.
struct PerAxis {
  PerAxis(std::uint32_t all) : numbers{all, all, all} {}
  PerAxis(std::uint32_t first, std::uint32_t second, std::uint32_t third = 0)
      : numbers{first, second, third} {}

  std::uint32_t numbers[3];
};

struct ConvOptions {
  Extent extent = Extent::valid;
  PerAxis stride = 1;
  PerAxis dilation = 1;
  /// The channels and the filters are cut into so many groups, which do not mix.
  std::uint64_t groups = 1;
  /// Padding beyond what `extent` asks for.
  PerAxis before = 0;
  PerAxis after = 0;
  Padding boundary = Padding::zero;
};

/// A network's layer. `x` has the shape [batch..., sizes..., channels], and `weights` has
/// [taps..., channels / groups, filters].
template <class T>
Array<T> conv(const Array<T>& x, const Array<T>& weights, const ConvOptions& options = {}) {
  detail::Sized<tuff_conv_options> given;
  given.extent = tuff_extent(options.extent);
  given.boundary = tuff_padding(options.boundary);
  given.groups = options.groups;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    given.before[axis] = options.before.numbers[axis];
    given.after[axis] = options.after.numbers[axis];
    given.stride[axis] = options.stride.numbers[axis];
    given.dilation[axis] = options.dilation.numbers[axis];
  }
  return detail::record<Array<T>>(detail::with(tuff_conv, &given), x, weights);
}

/// Of two arrays with the same 1 to 3 axes.
template <class T>
Array<T> convolve(const Array<T>& a, const Array<T>& v, Extent extent = Extent::full) {
  return detail::record<Array<T>>(detail::with(tuff_convolve, tuff_extent(extent)), a, v);
}

/// As `convolve`, where `v` is not turned round.
template <class T>
Array<T> correlate(const Array<T>& a, const Array<T>& v, Extent extent = Extent::valid) {
  return detail::record<Array<T>>(detail::with(tuff_correlate, tuff_extent(extent)), a, v);
}

/// Correlates `x` with the vector `filters[i]` along `axes[i]`, for each i.
template <class T>
Array<T> separable_filter(const Array<T>& x, const std::vector<Array<T>>& filters, const Axes& axes,
                          Extent extent = Extent::same, Padding boundary = Padding::symmetric) {
  const std::size_t count = detail::paired_size(filters, axes);
  std::vector<Array<T>> all{x};
  all.insert(all.end(), filters.begin(), filters.end());
  const detail::Leaves found = detail::leaves(all);
  const detail::Handles arrays(found, detail::context_for(found));
  return Array<T>(Handle(tuff_separable_filter(arrays.data()[0], arrays.data() + 1, axes.data(), count,
                                               tuff_extent(extent), tuff_padding(boundary))));
}
/// With one vector of taps for all the axes.
template <class T>
Array<T> separable_filter(const Array<T>& x, const Array<T>& taps, const Axes& axes,
                          Extent extent = Extent::same, Padding boundary = Padding::symmetric) {
  return separable_filter(x, std::vector<Array<T>>(axes.size(), taps), axes, extent, boundary);
}

}  // namespace tuff

#endif
