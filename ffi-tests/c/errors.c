// The last error, and bad arguments.

#include "check.h"

CASE(success_and_release_leave_the_error_alone) {
  CHECK(tuff_last_status() == TUFF_OK && !*tuff_last_error());
  CHECK(tuff_add(F32(1), I32(1)) == 0);
  char *message = strdup(tuff_last_error());
  EXPECT(plus(F32(1), 1), 2);
  OK(tuff_release(F32(1)));
  CHECK(tuff_release(12345) == TUFF_ERROR_INVALID_HANDLE);
  CHECK(tuff_last_status() == TUFF_ERROR_TYPE && !strcmp(tuff_last_error(), message));
  tuff_clear_error();
  CHECK(tuff_last_status() == TUFF_OK && !*tuff_last_error());
}

CASE(an_expression_needs_one_check) {
  tuff_array x = tuff_variable(F32(1, 2)), gradient;
  tuff_array y = tuff_sum(tuff_mul(x, tuff_sin(tuff_add(x, F32(1, 2, 3)))));
  CHECK(y == 0);
  FAILS(tuff_grad(y, &x, 1, &gradient), TUFF_ERROR_SHAPE, "tuff_add");
  REFUSED(tuff_sin(0), TUFF_ERROR_INVALID_HANDLE, "tuff_sin");
}

CASE(message_names_the_call_and_the_cause) {
  CHECK(tuff_mul(F32(1), I32(1)) == 0);
  CHECK(strstr(tuff_last_error(), "tuff_mul") && strstr(tuff_last_error(), "f32"));
  CHECK(strstr(tuff_last_error(), "i32") && strstr(tuff_last_error(), "cast"));
}

CASE(failure_zeroes_the_outputs) {
  tuff_array x = tuff_variable(F32(1, 2)), out[] = {7, 7};
  FAILS(tuff_grad(x, ARRAYS(x, x), out), TUFF_ERROR_SHAPE, "one element");
  CHECK(out[0] == 0 && out[1] == 0);
  uint64_t handles = stats().live_handles;
  out[0] = 7;
  REFUSED(tuff_loop_begin(ARRAYS(x, 12345), out), TUFF_ERROR_INVALID_HANDLE, "12345");
  CHECK(out[0] == 0 && stats().live_handles == handles);
  EXPECT(x, 1, 2);
}

CASE(nothing_is_converted_silently) {
  REFUSED(tuff_add(F32(1), F64(1)), TUFF_ERROR_TYPE, "f64");
  REFUSED(tuff_lt(I32(1), U32(1)), TUFF_ERROR_TYPE, "u32");
  REFUSED(tuff_sin(I32(1)), TUFF_ERROR_TYPE, "i32");
  REFUSED(tuff_and(F32(1), F32(1)), TUFF_ERROR_TYPE, "f32");
  REFUSED(tuff_select(I32(1), F32(1), F32(2)), TUFF_ERROR_TYPE, "bool");
  REFUSED(tuff_gather(F32(1), F32(0)), TUFF_ERROR_TYPE, "index");
  REFUSED(tuff_scatter(F32(1), U32(0), I32(1)), TUFF_ERROR_TYPE, "i32");
  REFUSED(tuff_bitcast(F32(1), TUFF_U64), TUFF_ERROR_TYPE, "u64");
  REFUSED(tuff_variable(I32(1)), TUFF_ERROR_TYPE, "i32");
}

CASE(integer_must_hold_its_value) {
  const struct {
    tuff_dtype dtype;
    double value;
  } inexact[] = {{TUFF_I32, 0.5},    {TUFF_I32, 0x1p31}, {TUFF_U32, -1}, {TUFF_I64, 0x1p63},
                 {TUFF_U64, 0x1p64}, {TUFF_I32, NAN},    {TUFF_BOOL, 2}, {TUFF_U64, INFINITY}};
  for (size_t i = 0; i < sizeof inexact / sizeof *inexact; i++) {
    REFUSED(tuff_full(context, inexact[i].dtype, inexact[i].value, 1), TUFF_ERROR_INVALID_ARGUMENT,
            "exactly");
  }
  EXPECT(tuff_full(context, TUFF_I64, -0x1p63, 1), -0x1p63);
  EXPECT(tuff_full(context, TUFF_U32, 0x1p32 - 1, 1), 0x1p32 - 1);
}

CASE(bad_pointers_and_counts) {
  tuff_array x = tuff_variable(F32(1, 2));
  float room[2] = {9, 9};
  REFUSED(tuff_from_host(context, TUFF_F32, NULL, 2), TUFF_ERROR_INVALID_ARGUMENT, "null");
  REFUSED(tuff_from_host(context, 99, room, 2), TUFF_ERROR_INVALID_ARGUMENT, "99");
  REFUSED(tuff_from_host(context, TUFF_F32, room, UINT64_MAX), TUFF_ERROR_LIMIT, "limit");
  REFUSED(RESHAPE(x, 1ull << 32, 1ull << 32), TUFF_ERROR_LIMIT, "limit");
  FAILS(tuff_read(x, NULL, 8), TUFF_ERROR_INVALID_ARGUMENT, "null");
  FAILS(tuff_read(x, room, 7), TUFF_ERROR_INVALID_ARGUMENT, "8");
  FAILS(tuff_eval(NULL, 1), TUFF_ERROR_INVALID_ARGUMENT, "null");
  FAILS(tuff_grad(tuff_sum(x), &x, 1, NULL), TUFF_ERROR_INVALID_ARGUMENT, "null");
  FAILS(tuff_describe(x, NULL), TUFF_ERROR_INVALID_ARGUMENT, "null");
  FAILS(tuff_set_label(x, "\xff"), TUFF_ERROR_INVALID_ARGUMENT, "UTF-8");
  CHECK(room[0] == 9 && room[1] == 9);
  OK(tuff_eval(NULL, 0));
}

CASE(bad_shapes_and_axes) {
  tuff_array x = RESHAPE(F32(1, 2, 3, 4, 5, 6), 2, 3);
  REFUSED(tuff_add(x, F32(1, 2)), TUFF_ERROR_SHAPE, "broadcast");
  REFUSED(RESHAPE(x, 4), TUFF_ERROR_SHAPE, "4");
  REFUSED(tuff_broadcast_to(x, LIST(uint64_t, 3)), TUFF_ERROR_SHAPE, "broadcast");
  REFUSED(tuff_transpose(x, LIST(int64_t, 0, 0)), TUFF_ERROR_SHAPE, "ax");
  REFUSED(tuff_reduce(x, TUFF_REDUCE_SUM, LIST(int64_t, 2), 0), TUFF_ERROR_SHAPE, "ax");
  REFUSED(tuff_slice(x, 1, 2, 2, 1), TUFF_ERROR_INDEX, "3");
}

CASE(structs_of_other_versions) {
  tuff_stats older;
  memset(&older, 0xff, sizeof older);
  older.size = 24;
  CHECK(F32(1));
  OK(tuff_context_stats(context, &older));
  CHECK(older.live_handles == 1 && older.device_bytes == UINT64_MAX);
  older.size = 0;
  FAILS(tuff_context_stats(context, &older), TUFF_ERROR_INVALID_ARGUMENT, "sizeof");

  struct {
    tuff_context_options known;
    uint64_t unknown;
  } newer = {.known.size = sizeof newer};
  OK(tuff_release(tuff_context_create_with(device, &newer.known)));
  newer.unknown = 1;
  REFUSED(tuff_context_create_with(device, &newer.known), TUFF_ERROR_UNSUPPORTED, "newer");
}

CASE(running_out_of_memory_loses_nothing) {
  tuff_context_options options = {.size = sizeof options, .memory_limit = 32 << 20};
  OK(tuff_release(context));
  context = tuff_context_create_with(device, &options);
  tuff_array small = plus(F32(1, 2), 1);
  tuff_array huge = plus(tuff_arange(context, TUFF_F32, 1 << 24), 1);
  FAILS(tuff_eval(ARRAYS(small, huge)), TUFF_ERROR_OUT_OF_MEMORY, "limit");
  FAILS(tuff_graph_reset(context, &huge, 1), TUFF_ERROR_OUT_OF_MEMORY, "limit");
  EXPECT(small, 2, 3);
  EXPECT(tuff_max(huge), 1 << 24);
}
