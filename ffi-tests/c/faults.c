// Faults that a kernel finds: they mark its outputs and what follows from them, and no more.

#include "check.h"

static void check_faulty(tuff_array array) {
  double room[8];
  for (int i = 0; i < 2; i++) FAILS(tuff_read(array, room, sizeof room), TUFF_ERROR_INDEX, "index");
}

OPERAND_CASE(index_out_of_range) {
  const struct {
    tuff_dtype dtype;
    double value;
  } outside[] = {{TUFF_I32, 3},      {TUFF_I32, -1},      {TUFF_U32, UINT32_MAX},
                 {TUFF_I64, 0x1p32}, {TUFF_I64, -0x1p32}, {TUFF_U64, 0x1p63}};
  tuff_array source = OPERANDS(TUFF_F32, 1, 2, 3);
  for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
    tuff_array index = operand(outside[i].dtype, outside[i].value);
    check_faulty(tuff_gather(source, index));
    check_faulty(tuff_scatter(source, index, F32(9)));
    check_faulty(tuff_scatter_add(source, index, F32(9)));
  }
  EXPECT(source, 1, 2, 3);
}

CASE(gather_from_what_is_not_stored_is_checked_too) {
  check_faulty(tuff_gather(tuff_full(context, TUFF_F32, 1, 3), U32(0, 3)));
  check_faulty(tuff_gather(tuff_arange(context, TUFF_F32, 3), U32(0, 3)));
  check_faulty(tuff_gather(tuff_full(context, TUFF_F32, 1, 0), U32(0)));
}

CASE(fault_spreads_to_what_is_computed_from_it) {
  tuff_array bad = tuff_gather(F32(1, 2), U32(0, 2));
  OK(tuff_eval(&bad, 1));
  // Queued before the fault can have been seen.
  tuff_array early = tuff_sum(plus(bad, 1));
  OK(tuff_eval(&early, 1));
  check_faulty(early);
  check_faulty(bad);
  check_faulty(tuff_sin(bad));
  check_faulty(tuff_scatter(F32(1, 2), U32(0, 1), bad));
  check_faulty(RESHAPE(bad, 2, 1));
  check_faulty(tuff_detach(bad));
}

CASE(launches_before_and_after_are_unaffected) {
  tuff_array source = F32(1, 2), results[3];
  for (uint32_t i = 0; i < 3; i++) {
    results[i] = tuff_gather(source, U32(1, i == 1 ? 7 : 0));
    OK(tuff_eval(&results[i], 1));
  }
  OK(tuff_context_sync(context));
  EXPECT(results[2], 2, 1);
  check_faulty(results[1]);
  EXPECT(results[0], 2, 1);
  // The faulty buffer goes back to the pool, and its mark must not go with it.
  OK(tuff_release(results[1]));
  for (int i = 0; i < 4; i++) EXPECT(plus(source, i), 1 + i, 2 + i);
}

CASE(one_lane_of_many_is_found) {
  tuff_array lane = tuff_arange(context, TUFF_U32, 300000);
  tuff_array source = tuff_sqrt(tuff_arange(context, TUFF_F32, 299999));
  check_faulty(tuff_sum(tuff_gather(source, lane)));
}

CASE(derivative_of_a_faulty_gather_is_faulty) {
  tuff_array x = tuff_variable(F32(1, 2)), y = tuff_gather(x, U32(0, 2));
  check_faulty(reverse(y, x));
  check_faulty(forward(y, x));
}

CASE(fault_outlasts_a_reset) {
  tuff_array bad = tuff_gather(F32(1, 2), U32(0, 2)), good = F32(3);
  OK(tuff_eval(&bad, 1));
  OK(tuff_graph_reset(context, ARRAYS(bad, good)));
  check_faulty(bad);
  EXPECT(good, 3);
}

CASE(selector_out_of_range) {
  tuff_array x = F32(1, 2), out;
  tuff_body body = tuff_switch_begin(U32(0, 2));
  OK(tuff_switch_next(body, ARRAYS(x)));
  OK(tuff_switch_end(body, ARRAYS(tuff_neg(x)), &out));
  check_faulty(out);
}

CASE(loop_that_the_driver_cuts_short_is_never_believed) {
  tuff_array limit = U32(200000, 3), count = U32(0, 0);
  tuff_body body = tuff_loop_begin(&count, 1, &count);
  OK(tuff_loop_end(body, tuff_lt(count, limit), ARRAYS(plus(count, 1)), &count));
  uint32_t trips[2];
  tuff_status status = tuff_read(count, trips, sizeof trips);
  if (status == TUFF_OK) CHECK(trips[0] == 200000 && trips[1] == 3);
  else CHECK(status == TUFF_ERROR_LIMIT && strcmp(device, "cpu"));
}
