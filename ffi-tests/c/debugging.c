// The log, printing from a kernel, the check for NaN and the history of launches.

#include "check.h"

static char printed[1024];
static int compilations;

static void remember(void *payload, tuff_log_topic topic, const char *message) {
  CHECK(payload == printed && strlen(printed) + strlen(message) < sizeof printed);
  if (topic == TUFF_LOG_PRINT) strcat(printed, message);
  compilations += topic == TUFF_LOG_COMPILE;
}

static void reopen(tuff_context_options options) {
  options.size = sizeof options;
  OK(tuff_release(context));
  context = tuff_context_create_with(device, &options);
}

CASE(print_logs_the_chosen_lanes_and_keeps_the_derivative) {
  OK(tuff_context_set_log(context, remember, printed, NULL));
  tuff_array x = tuff_variable(F32(2, 3.5)), y = tuff_print(tuff_mul(x, x), "%s", BOOLS(0, 1));
  EXPECT(y, 4, 12.25);
  CHECK(!strcmp(printed, "%s[1] = 12.25"));
  CHECK(compilations > 0 && (uint64_t)compilations == stats().kernels_compiled);
  EXPECT(reverse(y, x), 4, 7);
}

CASE(check_names_the_operation_that_made_a_nan) {
  reopen((tuff_context_options){.check_nan = 1});
  tuff_array x = F32(4, -1);
  FAILS(tuff_eval(ARRAYS(tuff_sin(tuff_sqrt(x)))), TUFF_ERROR_NAN, "sqrt");
  EXPECT(tuff_sqrt(tuff_abs(x)), 2, 1);
}

CASE(history_holds_the_launches_since_it_was_last_read) {
  REFUSED(tuff_context_kernel_history(context), TUFF_ERROR_STATE, "keep_history");
  reopen((tuff_context_options){.keep_history = 1});
  OK(tuff_eval(ARRAYS(tuff_sqrt(tuff_arange(context, TUFF_F32, 54321)))));
  CHECK(strstr(text_of(tuff_context_kernel_history(context)), "54321"));
  CHECK(!strstr(text_of(tuff_context_kernel_history(context)), "54321"));
}
