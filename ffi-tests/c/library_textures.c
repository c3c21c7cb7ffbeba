// Textures, against a lookup written from the definitions.

#include "check.h"

static tuff_texture texture_of(tuff_array texels, tuff_filter filter, tuff_wrap wrap) {
  tuff_texture_options options = {sizeof options, filter, {wrap, wrap, wrap}};
  return tuff_texture_create(texels, &options);
}

static tuff_array sample(tuff_texture texture, tuff_array x) {
  tuff_array value;
  OK(tuff_texture_sample(texture, &x, 1, &value, 1));
  return value;
}

static tuff_array sample_level(tuff_texture texture, tuff_array x, tuff_array level) {
  tuff_array value;
  OK(tuff_texture_sample_level(texture, &x, 1, level, &value, 1));
  return value;
}

static int wrapped(tuff_wrap wrap, int i, int n) {
  if (wrap == TUFF_WRAP_CLAMP) return i < 0 ? 0 : i < n ? i : n - 1;
  int period = wrap == TUFF_WRAP_REPEAT ? n : 2 * n, j = (i % period + period) % period;
  return j < n ? j : period - 1 - j;
}

// The weight of a texel whose centre is `offset` before the point.
static double kernel(tuff_filter filter, double offset) {
  double d = fabs(offset);
  if (filter == TUFF_FILTER_NEAREST) return offset >= -0.5 && offset < 0.5;
  if (filter == TUFF_FILTER_LINEAR) return fmax(0, 1 - d);
  return (pow(fmax(0, 2 - d), 3) - 4 * pow(fmax(0, 1 - d), 3)) / 6;
}

// The weight of texel `texel` of `n` at the coordinate u, over all its images.
static double weight(tuff_filter filter, tuff_wrap wrap, int n, int texel, double u) {
  double sum = 0;
  for (int i = (int)floor(u * n) - 3; i <= (int)floor(u * n) + 3; i++)
    if (wrapped(wrap, i, n) == texel) sum += kernel(filter, u * n - 0.5 - i);
  return sum;
}

enum { POINTS = 97, CHANNELS = 2 };

// Compares the values, and the gradient of their sum for the texels.
static void compare(tuff_texture_options options, const int sizes[3], int axes) {
  int count = sizes[0] * sizes[1] * sizes[2] * CHANNELS;
  double texels[64], points[3][POINTS], expected[CHANNELS][POINTS] = {{0}}, slopes[64] = {0};
  for (int i = 0; i < count; i++) texels[i] = 2 + sin(i * i + 1);
  for (int p = 0; p < POINTS; p++) {
    for (int axis = 0; axis < 3; axis++)
      points[axis][p] = (p * (5 * axis + 1) % POINTS - 48) / 16.0;
    for (int i = 0; i < count; i++) {
      double product = 1;
      for (int axis = 0, rest = i / CHANNELS; axis < axes; rest /= sizes[axis++])
        product *= weight(options.filter, options.wrap[axis], sizes[axis], rest % sizes[axis],
                          points[axis][p]);
      expected[i % CHANNELS][p] += product * texels[i];
      slopes[i] += product;
    }
  }
  uint64_t dims[] = {sizes[2], sizes[1], sizes[0], CHANNELS};
  tuff_array flat = tuff_from_host(context, TUFF_F64, texels, count), at[3], found[CHANNELS];
  tuff_array variable = tuff_variable(tuff_reshape(flat, dims + 3 - axes, axes + 1));
  for (int axis = 0; axis < axes; axis++)
    at[axis] = tuff_from_host(context, TUFF_F64, points[axis], POINTS);
  OK(tuff_texture_sample(tuff_texture_create(variable, &options), at, axes, found, CHANNELS));
  tuff_array gradient = reverse(tuff_add(found[0], found[1]), variable);
  OK(tuff_eval(ARRAYS(found[0], found[1], gradient)));
  for (int c = 0; c < CHANNELS; c++) check_values(HERE, found[c], 1e-13, expected[c], POINTS);
  check_values(HERE, gradient, 1e-12, slopes, count);
}

CASE(every_filter_and_wrap_follows_its_definition) {
  for (tuff_filter filter = TUFF_FILTER_NEAREST; filter <= TUFF_FILTER_CUBIC; filter++) {
    for (tuff_wrap wrap = TUFF_WRAP_CLAMP; wrap <= TUFF_WRAP_MIRROR; wrap++) {
      tuff_texture_options options = {sizeof options, filter, {wrap}};
      for (int width = 1; width <= 5; width++) compare(options, (int[]){width, 1, 1}, 1);
    }
  }
}

static void compare_with_mixed_wraps(tuff_filter filter, int depth) {
  tuff_texture_options options = {
      sizeof options, filter, {TUFF_WRAP_REPEAT, TUFF_WRAP_CLAMP, TUFF_WRAP_MIRROR}};
  compare(options, (int[]){3, 2, depth}, depth > 1 ? 3 : 2);
}

CASE(each_axis_has_its_size_and_wrap) {
  compare_with_mixed_wraps(TUFF_FILTER_NEAREST, 4);
  compare_with_mixed_wraps(TUFF_FILTER_LINEAR, 1);
  compare_with_mixed_wraps(TUFF_FILTER_LINEAR, 4);
}

HEAVY_CASE(cubic_images_and_volumes) {
  compare_with_mixed_wraps(TUFF_FILTER_CUBIC, 1);
  compare_with_mixed_wraps(TUFF_FILTER_CUBIC, 4);
}

OPERAND_CASE(mirror_is_right_below_zero) {
  tuff_texture texture = texture_of(RESHAPE(OPERANDS(TUFF_F32, 10, 20, 30), 3, 1),
                                    TUFF_FILTER_NEAREST, TUFF_WRAP_MIRROR);
  EXPECT(sample(texture, OPERANDS(TUFF_F32, -0.5 / 3, -2.5 / 3, -3.5 / 3)), 10, 30, 30);
}

CASE(wild_coordinates_are_no_fault_and_poison_no_gradient) {
  tuff_array texels = tuff_variable(RESHAPE(F32(7, 7, 7), 3, 1));
  tuff_array wild = F32(NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 3e9f, -3e9f, -1e-30f);
  for (tuff_filter filter = TUFF_FILTER_NEAREST; filter <= TUFF_FILTER_CUBIC; filter++) {
    for (tuff_wrap wrap = TUFF_WRAP_CLAMP; wrap <= TUFF_WRAP_MIRROR; wrap++) {
      tuff_array value = sample(texture_of(texels, filter, wrap), wild);
      EXPECT_NEAR(tuff_slice(value, 0, 3, 5, 1), 1e-6, 7, 7, 7, 7, 7);
      tuff_array unused = tuff_select(tuff_lt(wild, wild), value, wild);
      EXPECT(reverse(unused, texels), 0, 0, 0);
    }
  }
}

CASE(coordinates_have_derivatives) {
  // A B-spline gives x² + 1/3 from samples of x².
  tuff_array squares = RESHAPE(F64(0, 1, 4, 9, 16, 25, 36, 49), 8, 1);
  tuff_array u = tuff_variable(F64(3.0 / 8, 4.75 / 8, -1));
  EXPECT(reverse(sample(tuff_texture_create(squares, NULL), u), u), 8 * 5, 8 * 9, 0);
  tuff_array slope = forward(sample(texture_of(squares, TUFF_FILTER_CUBIC, 0), u), u);
  EXPECT_NEAR(slope, 1e-13, 8 * 5, 8 * 8.5, 0);
  EXPECT_NEAR(reverse(slope, u), 1e-13, 128, 128, 0);
}

CASE(levels_are_box_filtered_and_blend) {
  tuff_array texels = tuff_variable(RESHAPE(F64(5, 10, 20, 40, 80), 5, 1));
  tuff_texture texture = tuff_texture_create(texels, NULL);
  // Level 1 is [(5 + 10 + 10) / 2.5, (10 + 40 + 80) / 2.5], and level 2 is the mean.
  tuff_array level = tuff_variable(F64(-3, 0, 1, 1, 1.5, 2, 1e30));
  tuff_array value = sample_level(texture, F64(0.1, 0.3, 0.25, 0.75, 0.25, 0.9, 0), level);
  EXPECT_NEAR(value, 1e-14, 5, 10, 10, 52, 20.5, 31, 31);
  EXPECT_NEAR(tuff_slice(reverse(value, level), 0, 4, 1, 1), 1e-14, 21);

  OK(tuff_graph_reset(context, &texels, 1));
  value = sample_level(texture, F64(0.5), F64(2));
  EXPECT_NEAR(reverse(value, texels), 1e-14, 0.2, 0.2, 0.2, 0.2, 0.2);
}

CASE(levels_of_a_wide_image_end_in_its_mean) {
  tuff_array image = RESHAPE(tuff_arange(context, TUFF_F32, 48), 3, 8, 2), found[2];
  tuff_texture texture = tuff_texture_create(image, NULL);
  OK(tuff_texture_sample_level(texture, ARRAYS(F32(0.375), F32(0.9)), F32(1, 3), found, 2));
  EXPECT_NEAR(found[0], 1e-6, 21, 23);
  EXPECT_NEAR(found[1], 1e-6, 22, 24);
}

CASE(a_loop_looks_up_and_is_differentiated) {
  tuff_array texels = tuff_variable(RESHAPE(F32(1, 2, 4, 8), 4, 1)), state[2], last[2];
  tuff_texture texture = tuff_texture_create(texels, NULL);
  tuff_body body = tuff_loop_begin(ARRAYS(F32(0.125, 0.625), F32(0, 0)), state);
  tuff_array mean = sample_level(texture, state[0], tuff_scalar_like(state[0], 2));
  tuff_array sum = tuff_add(state[1], tuff_add(sample(texture, state[0]), mean));
  OK(tuff_loop_end(body, tuff_lt(state[0], F32(1)), ARRAYS(plus(state[0], 0.25), sum), last));
  EXPECT(last[1], 15 + 4 * 3.75, 12 + 2 * 3.75);
  EXPECT(reverse(last[1], texels), 2.5, 2.5, 3.5, 3.5);
}

CASE(new_texels_compile_nothing_and_outlast_a_reset) {
  tuff_texture texture = tuff_texture_create(RESHAPE(F32(1, 3), 2, 1), NULL);
  EXPECT(sample(texture, F32(0.5, 1)), 2, 3);
  uint64_t compiled = stats().kernels_compiled;
  OK(tuff_texture_set_texels(texture, RESHAPE(F32(4, 5, 6), 3, 1)));
  OK(tuff_graph_reset(context, NULL, 0));
  EXPECT(sample(texture, F32(0.5, 1)), 5, 6);
  CHECK(stats().kernels_compiled == compiled);
  OK(tuff_graph_reset(context, NULL, 0));
  OK(tuff_release(texture));
  CHECK(stats().live_nodes == 0);
}

CASE(half_texels_take_single_coordinates) {
  tuff_texture texture = tuff_texture_create(tuff_cast(RESHAPE(F32(0, 1), 2, 1), TUFF_F16), NULL);
  EXPECT(sample(texture, F32(0.5f + 0x1p-20f)), 0.5 + 0x1p-19);
}

CASE(misuse_is_named) {
  tuff_array image = RESHAPE(F32(1, 2, 3, 4), 2, 1, 2), x = F32(0), out[2];
  REFUSED(tuff_texture_create(x, NULL), TUFF_ERROR_SHAPE, "channels");
  REFUSED(tuff_texture_create(RESHAPE(I32(1), 1, 1), NULL), TUFF_ERROR_TYPE, "floats");
  REFUSED(texture_of(image, 9, 0), TUFF_ERROR_INVALID_ARGUMENT, "not a filter");
  tuff_texture texture = tuff_texture_create(image, NULL);
  FAILS(tuff_texture_sample(texture, ARRAYS(x), out, 2), TUFF_ERROR_SHAPE, "2 coordinates");
  FAILS(tuff_texture_sample(texture, ARRAYS(x, x), out, 1), TUFF_ERROR_SHAPE, "2 channels");
  FAILS(tuff_texture_sample(texture, ARRAYS(F64(0), F64(0)), out, 2), TUFF_ERROR_TYPE, "f64");
  FAILS(tuff_texture_set_texels(texture, RESHAPE(image, 2, 2)), TUFF_ERROR_SHAPE, "new texture");
  EXPECT_SHAPE(tuff_texture_texels(texture), 2, 1, 2);
}
