// Convolutions of signals, layers and separable filters.

#include "check.hpp"

CASE(convolutions_take_their_options) {
  const Float a = context.arange<float>(4) + 1, v = context.array<float>({1, 10, 100});
  CHECK_IS(convolve(a, v), 1, 12, 123, 234, 340, 400);
  CHECK_IS(correlate(a, v), 321, 432);
  CHECK_IS(separable_filter(a, v, {0}), 211, 321, 432, 443);

  const Float image = reshape(context.arange<float>(6), {2, 3, 1});
  const Float weights = reshape(context.array<float>({1, 10}), {1, 2, 1, 1});
  CHECK_IS(conv(image, weights, {tuff::Extent::same, {1, 2}}), 10, 2, 43, 5);
  CHECK_THROWS(tuff::ShapeError, conv(image, v));
}
