// The limits that docs/limits.md states: what is at one works, and what is past it is refused.

#include "check.h"

static const uint64_t MOST_ELEMENTS = UINT32_MAX;

static void check_nothing_ran(void) {
  tuff_stats now = stats();
  CHECK(now.kernels_launched == 0 && now.device_bytes + now.pooled_bytes == 0);
}

CASE(elements) {
  CHECK(describe(tuff_sin(tuff_arange(context, TUFF_F32, MOST_ELEMENTS))).count == MOST_ELEMENTS);
  tuff_array one = tuff_scalar(context, TUFF_F32, 1),
             most = tuff_full(context, TUFF_F32, 1, MOST_ELEMENTS);
  for (uint64_t count = MOST_ELEMENTS + 1; count <= 1ull << 40; count <<= 8) {
    REFUSED(tuff_full(context, TUFF_F32, 1, count), TUFF_ERROR_LIMIT, "4294967295 elements");
    REFUSED(tuff_arange(context, TUFF_U64, count), TUFF_ERROR_LIMIT, "elements");
    REFUSED(tuff_linspace(context, TUFF_F32, 0, 1, count, 0), TUFF_ERROR_LIMIT, "elements");
    REFUSED(tuff_from_host(context, TUFF_F32, &one, count), TUFF_ERROR_LIMIT, "elements");
    REFUSED(tuff_broadcast_to(one, &count, 1), TUFF_ERROR_LIMIT, "elements");
    // Shapes that only the operation makes too large.
    tuff_array row = tuff_arange(context, TUFF_F32, count >> 16);
    tuff_array column = RESHAPE(tuff_arange(context, TUFF_F32, 1 << 16), 1 << 16, 1);
    REFUSED(tuff_add(row, column), TUFF_ERROR_LIMIT, "elements");
    REFUSED(tuff_matmul(column, RESHAPE(row, 1, count >> 16)), TUFF_ERROR_LIMIT, "elements");
    REFUSED(tuff_take(RESHAPE(row, 1, count >> 16), tuff_full(context, TUFF_U32, 0, 1 << 16), 0),
            TUFF_ERROR_LIMIT, "elements");
  }
  REFUSED(tuff_concatenate(ARRAYS(most, RESHAPE(one, 1)), 0), TUFF_ERROR_LIMIT, "elements");
  REFUSED(tuff_stack(ARRAYS(most, most), 0), TUFF_ERROR_LIMIT, "elements");
  check_nothing_ran();
}

HEAVY_CASE(last_of_the_most_elements) {
  EXPECT(tuff_max(tuff_arange(context, TUFF_U32, MOST_ELEMENTS)), MOST_ELEMENTS - 1);
}

CASE(rank) {
  uint64_t dims[TUFF_MAX_RANK + 1];
  int64_t reversed[TUFF_MAX_RANK];
  for (int axis = 0; axis <= TUFF_MAX_RANK; axis++) dims[axis] = axis % 31 ? 1 : 2;
  for (int axis = 0; axis < TUFF_MAX_RANK; axis++) reversed[axis] = TUFF_MAX_RANK - 1 - axis;
  tuff_array x = tuff_variable(tuff_reshape(F32(1, 2, 3, 4), dims, TUFF_MAX_RANK));
  tuff_array turned = tuff_transpose(x, reversed, TUFF_MAX_RANK);
  EXPECT(reverse(tuff_mul(x, turned), x), 2, 6, 4, 8);
  REFUSED(tuff_reshape(x, dims, TUFF_MAX_RANK + 1), TUFF_ERROR_LIMIT, "rank 33");
  REFUSED(tuff_stack(ARRAYS(x, x), 0), TUFF_ERROR_LIMIT, "rank 33");
  REFUSED(tuff_take(x, RESHAPE(U32(0), 1, 1), 0), TUFF_ERROR_LIMIT, "rank 33");
}

enum { DEEPEST = 16 };

// Squares x in the innermost of that many loops, each of one trip.
static tuff_array square_in_loops(tuff_array x, int depth) {
  if (depth == 0) return tuff_mul(x, x);
  tuff_array state[] = {x, tuff_scalar(context, TUFF_BOOL, 1)};
  tuff_body body = tuff_loop_begin(state, 2, state);
  tuff_array next[] = {body ? square_in_loops(state[0], depth - 1) : 0, tuff_not(state[1])};
  if (tuff_loop_end(body, state[1], next, 2, state) != TUFF_OK) tuff_release(body);
  return state[0];
}

CASE(nesting) {
  tuff_array x = tuff_variable(F32(3, 4)), y = square_in_loops(x, DEEPEST);
  REFUSED(square_in_loops(x, DEEPEST + 1), TUFF_ERROR_LIMIT, "16 deep");
  EXPECT(y, 9, 16);
}

HEAVY_CASE(derivatives_of_the_deepest_nest) {
  tuff_array x = tuff_variable(F32(3, 4));
  for (int mode = 0; mode < 2; mode++) EXPECT(MODES[mode](square_in_loops(x, DEEPEST), x), 6, 8);
}

static tuff_status loop_with_state(uint64_t count) {
  tuff_array *state = calloc(count, sizeof *state);
  for (uint64_t k = 0; k < count; k++) state[k] = tuff_scalar(context, TUFF_I32, (double)k);
  tuff_body body = tuff_loop_begin(state, count, state);
  tuff_status status = tuff_loop_end(body, tuff_ne(state[0], state[0]), state, count, state);
  if (status == TUFF_OK) EXPECT(state[count - 1], count - 1);
  tuff_release(body);
  free(state);
  return status;
}

CASE(arrays_of_a_body) {
  FAILS(loop_with_state(4097), TUFF_ERROR_LIMIT, "4096");
  OK(loop_with_state(4096));
}

CASE(blob) {
  tuff_array huge = tuff_arange(context, TUFF_F64, MOST_ELEMENTS);
  REFUSED(tuff_export(ARRAYS(huge, plus(huge, 1), plus(huge, 2)), 0), TUFF_ERROR_LIMIT, "64 GiB");
  uint64_t count, bytes = (1ull << 36) + 1;
  FAILS(tuff_import_count("TUFF", bytes, &count), TUFF_ERROR_LIMIT, "64 GiB");
  FAILS(tuff_import(context, "TUFF", bytes, &huge, 1), TUFF_ERROR_LIMIT, "64 GiB");
  REFUSED(tuff_optimizer_import(context, "TUFF", bytes), TUFF_ERROR_LIMIT, "64 GiB");
  check_nothing_ran();
}

CASE(texture_axis) {
  tuff_array texels = tuff_full(context, TUFF_F32, 1, (1 << 23) + 1);
  CHECK(tuff_texture_create(RESHAPE(tuff_slice(texels, 0, 0, 1 << 23, 1), 1 << 23, 1), NULL));
  REFUSED(tuff_texture_create(RESHAPE(texels, (1 << 23) + 1, 1), NULL), TUFF_ERROR_LIMIT,
          "8388608");
}
