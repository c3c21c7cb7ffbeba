// Convolutions of signals, layers and separable filters.

#include "check.h"

CASE(signals_are_convolved_and_correlated) {
  tuff_array a = F32(1, 2, 3, 4), v = F32(1, 10, 100);
  EXPECT(tuff_convolve(a, v, TUFF_EXTENT_FULL), 1, 12, 123, 234, 340, 400);
  EXPECT(tuff_convolve(v, a, TUFF_EXTENT_SAME), 12, 123, 234, 340);
  EXPECT(tuff_correlate(a, v, TUFF_EXTENT_VALID), 321, 432);
  EXPECT(tuff_separable_filter(a, &v, (int64_t[]){0}, 1, TUFF_EXTENT_SAME, TUFF_PAD_WRAP), 214, 321,
         432, 143);
  REFUSED(tuff_convolve(a, RESHAPE(a, 2, 2), TUFF_EXTENT_FULL), TUFF_ERROR_SHAPE, "same 1 to 3 axes");
}

CASE(a_layer_with_a_stride_has_both_gradients) {
  // Five pixels of two channels, and one filter of two taps.
  tuff_array x = tuff_variable(RESHAPE(tuff_arange(context, TUFF_F32, 10), 5, 2));
  tuff_array weights = tuff_variable(RESHAPE(F32(1, 2, 3, 4), 2, 2, 1));
  tuff_conv_options options = {.size = sizeof options, .stride = {2}};
  tuff_array y = tuff_conv(x, weights, &options);
  EXPECT(y, 20, 60);
  EXPECT(reverse(y, x), 1, 2, 3, 4, 1, 2, 3, 4, 0, 0);
  EXPECT(reverse(y, weights), 4, 6, 8, 10);
  EXPECT_SHAPE(tuff_conv(x, weights, NULL), 4, 1);
}
