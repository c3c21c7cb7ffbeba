// Exported functions.

#include "check.h"

static int traces;

// The sum of table * x^2, and n + 1. The payload is the table.
static tuff_status weighed(void *table, uint64_t key, const tuff_array *inputs,
                           uint64_t input_count, tuff_array *outputs, uint64_t *count) {
  CHECK(key == 5 && input_count == 2);
  traces++, *count = 2;
  outputs[0] = tuff_sum(tuff_mul(*(tuff_array *)table, tuff_mul(inputs[0], inputs[0])));
  outputs[1] = plus(inputs[1], 1);
  return tuff_last_status();
}

static tuff_frozen import_from(tuff_blob blob, tuff_context into) {
  uint64_t bytes;
  OK(tuff_blob_size(blob, &bytes));
  char *data = text_of(blob);
  tuff_frozen function = tuff_frozen_import(into, data, bytes);
  free(data);
  return function;
}

static tuff_frozen imported_weighing(void) {
  tuff_context first = tuff_context_create("cpu");
  tuff_array table = tuff_from_host(first, TUFF_F32, LIST(float, 1, 2, 3));
  tuff_frozen frozen = tuff_freeze(first, weighed, &table, NULL);
  OK(tuff_frozen_set_structure(frozen, "any text"));
  tuff_blob blob = tuff_frozen_export(frozen, 5, ARRAYS(table, tuff_scalar(first, TUFF_I32, 0)));
  tuff_frozen function = import_from(blob, context);
  OK(tuff_release(first));
  return function;
}

static tuff_array first_result(tuff_frozen function, const tuff_array *inputs, uint64_t given) {
  tuff_array out[2];
  uint64_t count = 2;
  tuff_frozen_call(function, 0, inputs, given, out, &count);
  return out[0];
}

CASE(an_imported_function_says_what_it_takes_and_gives) {
  tuff_frozen function = import_from(tuff_frozen_export(imported_weighing(), 0, NULL, 0), context);
  tuff_frozen_info counts = {.size = sizeof counts};
  OK(tuff_frozen_describe(function, &counts));
  CHECK(counts.input_count == 2 && counts.output_count == 2);
  tuff_array_info info = {.size = sizeof info};
  OK(tuff_frozen_describe_input(function, 0, &info));
  CHECK(info.dtype == TUFF_F32 && info.rank == 1 && info.dims[0] == 3 && info.count == 3);
  OK(tuff_frozen_describe_output(function, 1, &info));
  CHECK(info.dtype == TUFF_I32 && info.rank == 0);
  FAILS(tuff_frozen_describe_input(function, 2, &info), TUFF_ERROR_INVALID_ARGUMENT, "2 inputs");
  char *structure = text_of(tuff_frozen_structure(function));
  CHECK(strcmp(structure, "any text") == 0);
  free(structure);
  FAILS(tuff_frozen_describe(tuff_freeze(context, weighed, NULL, NULL), &counts), TUFF_ERROR_STATE,
        "only an imported function");
}

CASE(an_imported_function_replays_and_outlasts_a_reset) {
  tuff_frozen function = imported_weighing();
  uint64_t compiled = 0;
  for (int c = 1; c <= 5; c++) {
    tuff_array y = first_result(function, ARRAYS(F32(c, 1, 1), tuff_scalar(context, TUFF_I32, c)));
    CHECK(describe(y).is_evaluated);
    EXPECT(y, c * c + 5);
    if (c == 1) compiled = stats().kernels_compiled;
    OK(tuff_graph_reset(context, NULL, 0));
  }
  CHECK(traces == 1 && stats().kernels_compiled == compiled);
  OK(tuff_release(function));
  CHECK(stats().live_nodes == 0 && stats().device_bytes == 0);
}

CASE(an_imported_function_is_mapped_and_differentiated_twice) {
  tuff_frozen function = imported_weighing();
  tuff_array rows = tuff_variable(RESHAPE(F32(1, 1, 1, 2, 0, 1), 2, 3)), inside[2], sums;
  tuff_body body = tuff_vmap_begin((tuff_array[]){rows, I32(0, 1)}, NULL, 2, inside);
  tuff_array sum = first_result(function, inside, 2);
  OK(tuff_vmap_end(body, &sum, NULL, 1, &sums));
  EXPECT(sums, 6, 7);
  tuff_array slopes = reverse(sums, rows);
  EXPECT(slopes, 2, 4, 6, 4, 0, 6);
  for (int mode = 0; mode < 2; mode++) EXPECT(MODES[mode](slopes, rows), 2, 4, 6, 2, 4, 6);
}

CASE(an_imported_function_takes_only_its_own_inputs) {
  tuff_frozen function = imported_weighing();
  tuff_array x = F32(1, 2, 3), n = tuff_scalar(context, TUFF_I32, 0), out;
  REFUSED(first_result(function, ARRAYS(F32(1, 2), n)), TUFF_ERROR_SHAPE, "exported for shape [3]");
  REFUSED(first_result(function, ARRAYS(F64(1, 2, 3), n)), TUFF_ERROR_TYPE, "exported for f32");
  REFUSED(first_result(function, ARRAYS(x)), TUFF_ERROR_INVALID_ARGUMENT, "with 2 inputs");
  REFUSED(tuff_frozen_export(function, 0, ARRAYS(x, x)), TUFF_ERROR_TYPE, "exported for i32");
  uint64_t room = 1;
  FAILS(tuff_frozen_call(function, 0, ARRAYS(x, n), &out, &room), TUFF_ERROR_INVALID_ARGUMENT,
        "room for 1");
  REFUSED(import_from(tuff_export(&x, 1, 0), context), TUFF_ERROR_FORMAT, "a function");
}

static tuff_status stepping(void *optimizer, uint64_t key, const tuff_array *inputs,
                            uint64_t input_count, tuff_array *outputs, uint64_t *count) {
  (void)key, (void)outputs, *count = 0;
  FAILS(tuff_optimizer_step(*(tuff_optimizer *)optimizer, inputs, input_count, NULL, 0),
        TUFF_ERROR_UNSUPPORTED, "has no effects");
  return tuff_callback_fail("it could not step");
}

CASE(a_function_with_an_effect_is_not_exported) {
  tuff_optimizer optimizer = tuff_optimizer_create(context, TUFF_METHOD_SGD);
  OK(tuff_optimizer_add(optimizer, F32(1, 2), 0.5));
  tuff_frozen frozen = tuff_freeze(context, stepping, &optimizer, NULL);
  REFUSED(tuff_frozen_export(frozen, 0, ARRAYS(F32(1, 1))), TUFF_ERROR_CALLBACK, "could not step");
  EXPECT(tuff_optimizer_parameter(optimizer, 0), 1, 2);
}
