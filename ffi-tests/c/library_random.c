// The generator: its published vectors, and the distributions made from it.

#include "check.h"

#define U64(...) tuff_from_host(context, TUFF_U64, LIST(uint64_t, __VA_ARGS__))

// The three known answers that Random123 gives for Philox4x32-10.
CASE(philox_gives_its_published_vectors) {
  tuff_array seed = U64(0, UINT64_MAX, 0x299f31d0a4093822), words[4];
  tuff_array stream = U64(0, UINT64_MAX, 0x0370734413198a2e);
  tuff_array counter = U64(0, UINT64_MAX, 0x85a308d3243f6a88);
  OK(tuff_random_bits(seed, stream, counter, TUFF_U32, words, 4));
  EXPECT(words[0], 0x6627e8d5, 0x408f276d, 0xd16cfe09);
  EXPECT(words[1], 0xe169c58d, 0x41c83b0e, 0x94fdcceb);
  EXPECT(words[2], 0xbc57ac4c, 0xa20bc7c6, 0x5001e420);
  EXPECT(words[3], 0x9b00dbd8, 0x6d5451fd, 0x24126ea1);
}

OPERAND_CASE(every_type_takes_its_bits_from_the_words) {
  tuff_array zero = operand(TUFF_U32, 0), minus_one = operand(TUFF_I32, -1), out[4];
  uint64_t wide;
  OK(tuff_random_bits(minus_one, minus_one, minus_one, TUFF_I64, out, 2));
  OK(tuff_read(out[1], &wide, sizeof wide));
  CHECK(wide == 0x6d5451fda20bc7c6);
  OK(tuff_random_uniform(zero, zero, zero, TUFF_F16, out, 2));
  EXPECT(out[1], (0xe169c58d >> 21) * 0x1p-11);
  OK(tuff_random_uniform(zero, zero, zero, TUFF_F32, out, 4));
  EXPECT(out[3], (0x9b00dbd8 >> 8) * 0x1p-24);
  OK(tuff_random_uniform(zero, zero, zero, TUFF_F64, out, 2));
  EXPECT(out[1], (0x9b00dbd8bc57ac4c >> 11) * 0x1p-53);
  FAILS(tuff_random_normal(zero, zero, zero, TUFF_F64, out, 3), TUFF_ERROR_LIMIT, "2 samples");
  FAILS(tuff_random_bits(zero, zero, zero, TUFF_F32, out, 1), TUFF_ERROR_TYPE, "integers");
  FAILS(tuff_random_uniform(F32(0), zero, zero, TUFF_F32, out, 1), TUFF_ERROR_TYPE, "integer");
}

CASE(a_normal_sample_is_the_quantile_of_the_uniform_one) {
  enum { COUNT = 20000 };
  tuff_array stream = tuff_arange(context, TUFF_U32, COUNT), uniform, normal;
  for (tuff_dtype dtype = TUFF_F32; dtype <= TUFF_F64; dtype++) {
    OK(tuff_random_uniform(U32(7), stream, U32(1), dtype, &uniform, 1));
    OK(tuff_random_normal(U32(7), stream, U32(1), dtype, &normal, 1));
    double *u = values_of(uniform), *z = values_of(normal), squares = 0;
    double half_cell = dtype == TUFF_F32 ? 0x1p-25 : 0x1p-54;
    for (int i = 0; i < COUNT; i++) {
      CHECK(fabs(erfc(-z[i] / sqrt(2)) / 2 - u[i] - half_cell) < 8 * half_cell);
      squares += z[i] * z[i];
    }
    // Four standard errors.
    CHECK(fabs(squares / COUNT - 1) < 4 * sqrt(2.0 / COUNT));
  }
}

CASE(a_loop_replays_the_samples_drawn_outside_it) {
  tuff_array seed = U32(3), stream = U32(0, 1, 2), state[2], last[2], sample, expected = F32(0);
  for (uint32_t i = 0; i < 4; i++) {
    OK(tuff_random_uniform(seed, stream, U32(i), TUFF_F32, &sample, 1));
    expected = tuff_add(expected, sample);
  }
  tuff_body body = tuff_loop_begin(ARRAYS(U32(0), F32(0)), state);
  OK(tuff_random_uniform(seed, stream, state[0], TUFF_F32, &sample, 1));
  tuff_array next[] = {plus(state[0], 1), tuff_add(state[1], sample)};
  OK(tuff_loop_end(body, tuff_lt(state[0], U32(4)), next, 2, last));
  check_values(HERE, last[1], 0, values_of(expected), 3);
}

CASE(a_new_seed_compiles_nothing) {
  tuff_array stream = tuff_arange(context, TUFF_U32, 10), sample;
  for (int i = 0; i < 9; i++) {
    tuff_array seed = tuff_scalar(context, TUFF_U64, i % 3);
    OK(tuff_random_normal(seed, stream, tuff_scalar_like(stream, i / 3), TUFF_F32, &sample, 1));
    OK(tuff_eval(&sample, 1));
  }
  CHECK(stats().kernels_compiled == 1);
}

CASE(normal_samples_agree_with_those_of_the_cpu) {
  enum { COUNT = 5000 };
  tuff_context contexts[] = {context, tuff_context_create("cpu")};
  for (tuff_dtype dtype = TUFF_F32; dtype <= TUFF_F64; dtype++) {
    tuff_array samples[2];
    for (int i = 0; i < 2; i++) {
      tuff_array stream = tuff_arange(contexts[i], TUFF_U32, COUNT);
      tuff_array one = tuff_scalar_like(stream, 1);
      OK(tuff_random_normal(one, stream, one, dtype, &samples[i], 1));
    }
    // A GPU's division and square root may be off in their last bits.
    tuff_device_info info = {.size = sizeof info};
    OK(tuff_context_describe(context, &info));
    double tolerance = !info.is_gpu ? 0 : dtype == TUFF_F32 ? 0x1p-20 : 0x1p-49;
    check_values(HERE, samples[0], tolerance, values_of(samples[1]), COUNT);
  }
}
