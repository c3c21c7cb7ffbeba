// Ranges, joins, rows and products.

#include "check.h"

static tuff_array counting(uint64_t count) { return tuff_arange(context, TUFF_F32, count); }

CASE(ranges) {
  EXPECT(tuff_range(context, TUFF_U32, 6, -3, 3), 6, 3, 0);
  EXPECT(tuff_range(context, TUFF_I64, -0x1p40, 0x1p41, 2), -0x1p40, 0x1p40);
  EXPECT(tuff_range(context, TUFF_F16, 1, 0.25, 3), 1, 1.25, 1.5);
  EXPECT_SHAPE(tuff_range(context, TUFF_I32, 1, 1, 0), 0);
  REFUSED(tuff_range(context, TUFF_U32, 6, -3, 4), TUFF_ERROR_INVALID_ARGUMENT, "cannot hold");
  REFUSED(tuff_range(context, TUFF_I32, 0, 0.5, 3), TUFF_ERROR_INVALID_ARGUMENT, "cannot hold");

  EXPECT(tuff_linspace(context, TUFF_F32, 1, -1, 5, 0), 1, 0.5, 0, -0.5, -1);
  EXPECT(tuff_linspace(context, TUFF_F64, 0, 1, 4, 1), 0, 0.25, 0.5, 0.75);
  EXPECT(tuff_linspace(context, TUFF_F64, 3, 9, 1, 0), 3);
  EXPECT(tuff_slice(tuff_linspace(context, TUFF_F64, 0.1, 1, 50, 0), 0, 0, 2, 49), 0.1, 1);
}

CASE(joins_along_each_axis) {
  tuff_array a = RESHAPE(F32(1, 2, 3, 4), 2, 2), b = RESHAPE(F32(5, 6, 7, 8), 2, 2);
  tuff_array column = RESHAPE(F32(9, 10), 2, 1), empty = RESHAPE(counting(0), 2, 0);
  EXPECT(tuff_concatenate(ARRAYS(a, b), 0), 1, 2, 3, 4, 5, 6, 7, 8);
  EXPECT(tuff_concatenate(ARRAYS(empty, a, column, empty), -1), 1, 2, 9, 3, 4, 10);
  EXPECT(tuff_stack(ARRAYS(a, b), 1), 1, 2, 5, 6, 3, 4, 7, 8);
  EXPECT(tuff_stack(ARRAYS(a, b), -1), 1, 5, 2, 6, 3, 7, 4, 8);
  EXPECT_SHAPE(tuff_stack(ARRAYS(a, b, a), -1), 2, 2, 3);
  EXPECT_SHAPE(tuff_concatenate(ARRAYS(empty, empty), 0), 4, 0);
  EXPECT(tuff_concatenate(ARRAYS(BOOLS(1), BOOLS(0, 1)), 0), 1, 0, 1);
  REFUSED(tuff_concatenate(ARRAYS(a, column), 0), TUFF_ERROR_SHAPE, "more than axis 0");
  REFUSED(tuff_stack(ARRAYS(a, column), 0), TUFF_ERROR_SHAPE, "differ");
  REFUSED(tuff_stack(ARRAYS(a, b), 3), TUFF_ERROR_SHAPE, "no axis 3");
  REFUSED(tuff_stack(NULL, 0, 0), TUFF_ERROR_INVALID_ARGUMENT, "at least one");
}

CASE(a_stack_of_many_scalars_has_a_derivative) {
  enum { COUNT = 17 };
  tuff_array x = tuff_variable(tuff_scalar(context, TUFF_F32, 1)), parts[COUNT];
  for (int i = 0; i < COUNT; i++) parts[i] = times(x, i);
  tuff_array stacked = tuff_stack(parts, COUNT, 0);
  check_values(HERE, stacked, 0, values_of(counting(COUNT)), COUNT);
  EXPECT(reverse(tuff_mul(stacked, counting(COUNT)), x), 16 * 17 * 33 / 6);
}

CASE(unstacks_along_each_axis) {
  tuff_array x = RESHAPE(counting(6), 2, 3), parts[3];
  OK(tuff_unstack(x, 0, parts, 2));
  EXPECT_SHAPE(parts[1], 3);
  EXPECT(parts[1], 3, 4, 5);
  OK(tuff_unstack(tuff_slice(x, 1, 2, 3, -1), -1, parts, 3));
  EXPECT(parts[0], 2, 5);
  EXPECT(parts[2], 0, 3);
  OK(tuff_unstack(RESHAPE(counting(0), 2, 0), 0, parts, 2));
  EXPECT_SHAPE(parts[1], 0);
  FAILS(tuff_unstack(x, 0, parts, 3), TUFF_ERROR_SHAPE, "2 slices");
  FAILS(tuff_unstack(x, 2, parts, 3), TUFF_ERROR_SHAPE, "axis");
}

/* With y the sum of x[i]^2 * x[i + 1] over the first `used` elements, at x[i] = i. */
CASE(scalar_code_over_an_array_has_two_derivatives) {
  enum { COUNT = 80 };
  for (int used = 3; used <= COUNT; used += COUNT - 3) {
    tuff_array x = tuff_variable(counting(COUNT)), e[COUNT], y = tuff_scalar(context, TUFF_F32, 0);
    double first[COUNT] = {0}, second[COUNT] = {0};
    OK(tuff_unstack(x, 0, e, COUNT));
    for (int i = 0; i + 1 < used; i++) {
      y = tuff_add(y, tuff_mul(tuff_mul(e[i], e[i]), e[i + 1]));
      first[i] += 2 * i * (i + 1), first[i + 1] += i * i;
      second[i] += 2 * (i + 1) + 2 * i, second[i + 1] += 2 * i;
    }
    check_values(HERE, reverse(y, x), 0, first, COUNT);
    check_values(HERE, reverse(reverse(y, x), x), 0, second, COUNT);

    check_values(HERE, tuff_stack(e, COUNT, 0), 0, values_of(x), COUNT);
    tuff_array last = e[COUNT - 1];
    e[COUNT - 1] = e[0], e[0] = last;
    EXPECT(tuff_slice(tuff_stack(e, COUNT, 0), 0, 0, 2, 1), COUNT - 1, 1);
  }
}

CASE(takes_along_each_axis) {
  tuff_array x = tuff_variable(RESHAPE(counting(12), 2, 3, 2));
  EXPECT(tuff_take(x, I32(1), 0), 6, 7, 8, 9, 10, 11);
  tuff_array rows = tuff_take(x, RESHAPE(U32(2, 0, 2), 1, 3), 1);
  EXPECT_SHAPE(rows, 2, 1, 3, 2);
  EXPECT(rows, 4, 5, 0, 1, 4, 5, 10, 11, 6, 7, 10, 11);
  EXPECT(reverse(rows, x), 1, 1, 0, 0, 2, 2, 1, 1, 0, 0, 2, 2);
  tuff_array odd = tuff_take(x, tuff_scalar(context, TUFF_I64, 1), -1);
  EXPECT_SHAPE(odd, 2, 3);
  EXPECT(odd, 1, 3, 5, 7, 9, 11);
  EXPECT(tuff_take_along(x, RESHAPE(U32(2, 0), 1, 1, 2), 1), 4, 1, 10, 7);
  REFUSED(tuff_take_along(x, U32(0), 1), TUFF_ERROR_SHAPE, "one rank");
}

CASE(a_bad_index_never_reaches_another_row) {
  tuff_array x = RESHAPE(counting(8), 2, 2, 2);
  tuff_array bad[] = {U32(2), I32(-1), U32(1u << 31), tuff_full(context, TUFF_I64, 0x1p32, 1)};
  float out[8];
  for (int i = 0; i < 4; i++) {
    tuff_array faulty[] = {tuff_take(x, bad[i], 1), tuff_put(x, bad[i], F32(1), 1),
                           tuff_put_add(x, bad[i], F32(1), 0)};
    for (int j = 0; j < 3; j++)
      FAILS(tuff_read(faulty[j], out, sizeof out), TUFF_ERROR_INDEX, "out of range");
  }
}

CASE(the_last_row_written_wins_whole) {
  tuff_array target = tuff_variable(RESHAPE(counting(6), 3, 2)), index = U32(2, 0, 2);
  tuff_array rows = tuff_variable(RESHAPE(F32(10, 20, 30, 40, 50, 60), 3, 2));
  tuff_array written = tuff_put(target, index, rows, 0);
  EXPECT(written, 30, 40, 2, 3, 50, 60);
  EXPECT(reverse(written, rows), 0, 0, 1, 1, 1, 1);
  EXPECT(reverse(written, target), 0, 0, 1, 1, 0, 0);
  EXPECT(tuff_put_add(target, index, rows, 0), 30, 41, 2, 3, 64, 85);
  EXPECT(tuff_put(target, U32(1), F32(-1), 1), 0, -1, 2, -1, 4, -1);
  EXPECT(tuff_put(target, tuff_arange(context, TUFF_U32, 0), F32(-1), 0), 0, 1, 2, 3, 4, 5);
}

CASE(products_follow_the_rules_for_vectors_and_batches) {
  tuff_array m = RESHAPE(counting(6), 2, 3), v = F32(1, 2, 3);
  tuff_array batch = RESHAPE(counting(12), 2, 3, 2);
  EXPECT(tuff_dot(m, v), 8, 26);
  EXPECT(tuff_matmul(v, v), 14);
  CHECK(describe(tuff_matmul(v, v)).rank == 0);
  EXPECT(tuff_matmul(m, v), 8, 26);
  EXPECT_SHAPE(tuff_matmul(m, v), 2);
  EXPECT(tuff_matmul(v, batch), 16, 22, 52, 58);
  EXPECT_SHAPE(tuff_matmul(v, batch), 2, 2);
  EXPECT(tuff_matmul(m, batch), 10, 13, 28, 40, 28, 31, 100, 112);
  EXPECT(tuff_matmul(batch, F32(1, -2)), -2, -4, -6, -8, -10, -12);
  EXPECT_SHAPE(tuff_matmul(batch, RESHAPE(m, 1, 1, 2, 3)), 1, 2, 3, 3);
  EXPECT_SHAPE(tuff_matmul(RESHAPE(counting(30), 5, 1, 2, 3), batch), 5, 2, 2, 2);
  EXPECT(tuff_matmul(RESHAPE(counting(0), 2, 0), counting(0)), 0, 0);
  REFUSED(tuff_matmul(m, m), TUFF_ERROR_SHAPE, "[2, 3] and [2, 3]");
  REFUSED(tuff_dot(v, F32(1)), TUFF_ERROR_SHAPE, "one size");

  tuff_array variable = tuff_variable(m);
  EXPECT(reverse(tuff_matmul(variable, batch), variable), 14, 22, 30, 14, 22, 30);
}
