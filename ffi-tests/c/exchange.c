// Export and import.

#include "check.h"

typedef struct {
  char *data;
  uint64_t bytes;
} parcel;

static parcel pack(const tuff_array *arrays, uint64_t count, bool with_history) {
  tuff_blob blob = tuff_export(arrays, count, with_history);
  parcel packed = {.data = text_of(blob)};
  OK(tuff_blob_size(blob, &packed.bytes));
  OK(tuff_release(blob));
  return packed;
}

static tuff_array send(tuff_array array, tuff_context to, bool with_history) {
  parcel packed = pack(&array, 1, with_history);
  OK(tuff_import(to, packed.data, packed.bytes, &array, 1));
  return array;
}

CASE(values_alone_are_constants) {
  tuff_array x = tuff_variable(RESHAPE(F32(2, 3), 2, 1)), y = send(tuff_mul(x, x), context, false);
  EXPECT_SHAPE(y, 2, 1);
  EXPECT(y, 4, 9);
  EXPECT(reverse(tuff_mul(x, y), x), 4, 9);
}

CASE(variable_that_is_present_is_that_variable) {
  tuff_array x = tuff_variable(F32(2, 3));
  EXPECT(reverse(tuff_mul(x, x), send(x, context, true)), 4, 6);
}

CASE(workers_derivative_comes_home_and_is_differentiated) {
  tuff_context worker = tuff_context_create("cpu");
  tuff_array x = tuff_variable(F32(2, 3));
  tuff_scope scope = tuff_scope_begin();
  tuff_array square = send(tuff_mul(x, x), worker, true), y = tuff_variable(square);
  // d/dy y^3 at x^2 is 3 x^4. The worker holds no handle to x.
  tuff_array slope = reverse(tuff_mul(y, tuff_mul(y, y)), y);
  OK(tuff_scope_end(scope, &slope, 1));
  EXPECT(slope, 48, 243);
  tuff_array home = send(slope, context, true);
  OK(tuff_release(worker));
  for (int mode = 0; mode < 2; mode++) EXPECT(MODES[mode](home, x), 96, 324);
}

CASE(history_that_was_dropped_is_an_error_and_not_a_zero) {
  tuff_scope scope = tuff_scope_begin();
  tuff_array x = tuff_variable(F32(2, 3)), y = tuff_sum(tuff_mul(x, x)), gradient;
  parcel packed = pack(&x, 1, true);
  OK(tuff_scope_end(scope, &y, 1));
  EXPECT(y, 13);
  CHECK(stats().live_handles == 1);
  OK(tuff_import(context, packed.data, packed.bytes, &x, 1));
  if (tuff_grad(y, &x, 1, &gradient) == TUFF_OK) EXPECT(gradient, 4, 6);
  else REFUSED(gradient, TUFF_ERROR_DERIVATIVE, "history");
}

CASE(loop_travels_with_its_body) {
  tuff_array x = tuff_variable(F32(2, 3)), y;
  tuff_body body = tuff_loop_begin(&x, 1, &y);
  OK(tuff_loop_end(body, tuff_lt(y, F32(20)), ARRAYS(tuff_mul(y, x)), &y));
  parcel packed = pack(ARRAYS(x, y), true);
  OK(tuff_release(context));
  context = tuff_context_create(device);
  tuff_array out[2];
  OK(tuff_import(context, packed.data, packed.bytes, out, 2));
  EXPECT(out[1], 32, 27);
  EXPECT(reverse(out[1], out[0]), 80, 27);
}

CASE(every_cut_and_every_flipped_byte_is_refused) {
  tuff_array x = tuff_variable(F32(2, 3)), out;
  parcel packed = pack(ARRAYS(tuff_mul(x, x)), true);
  uint64_t nodes = stats().live_nodes;
  for (uint64_t i = 0; i < packed.bytes; i++) {
    FAILS(tuff_import(context, packed.data, i, &out, 1), TUFF_ERROR_FORMAT, "tuff_import");
    packed.data[i] ^= 4;
    FAILS(tuff_import(context, packed.data, packed.bytes, &out, 1), TUFF_ERROR_FORMAT,
          "tuff_import");
    packed.data[i] ^= 4;
  }
  CHECK(stats().live_nodes == nodes);
  OK(tuff_import(context, packed.data, packed.bytes, &out, 1));
  EXPECT(out, 4, 9);
}
