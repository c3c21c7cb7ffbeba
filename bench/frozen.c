// The host's time for a frozen call: a step of Adam on many small parameters, each of its own size.

#include "measure.h"

enum { MOST_PARAMETERS = 64, ROUNDS = 200 };

const char COLUMNS[] =
    "Parameters | Host µs, launching | Host µs, reusing | Ratio | Step µs, launching | Step µs, "
    "reusing";
const int SIZES[] = {1, 8, 32, 0};

typedef struct {
  tuff_optimizer optimizer;
  int count;
} Model;

static tuff_status step(void *payload, uint64_t key, const tuff_array *inputs, uint64_t input_count,
                        tuff_array *outputs, uint64_t *output_count) {
  (void)key, (void)input_count, (void)outputs;
  const Model *model = payload;
  tuff_array gradients[MOST_PARAMETERS];
  tuff_scope scope = tuff_scope_begin();
  for (int i = 0; i < model->count; i++) {
    gradients[i] = tuff_sub(tuff_optimizer_parameter(model->optimizer, (uint64_t)i), inputs[0]);
  }
  OK(tuff_optimizer_step(model->optimizer, gradients, (uint64_t)model->count, NULL, 0));
  *output_count = 0;
  return tuff_scope_end(scope, NULL, 0);
}

// The shortest time until the call returns, and until the device is done.
static void time_calls(int count, double *returned, double *done) {
  Model model = {tuff_optimizer_create(context, TUFF_METHOD_ADAM), count};
  for (int i = 0; i < count; i++) {
    OK(tuff_optimizer_add(model.optimizer, tuff_arange(context, TUFF_F32, 2 + (uint64_t)i), 0.5));
  }
  tuff_frozen frozen = tuff_freeze(context, step, &model, NULL);
  tuff_array target = tuff_scalar(context, TUFF_F32, 3);
  *returned = *done = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    uint64_t results = 0;
    double start = now();
    OK(tuff_frozen_call(frozen, 0, &target, 1, NULL, &results));
    *returned = fmin(*returned, now() - start);
    OK(tuff_context_sync(context));
    *done = fmin(*done, now() - start);
  }
  EXPECT_NEAR(tuff_optimizer_parameter(model.optimizer, 0), 1e-2, 3, 3);
  OK(tuff_release(frozen));
}

void measure(int count) {
  double launching, reusing, whole_launching, whole;
  CHECK(count <= MOST_PARAMETERS);
  time_calls(count, &reusing, &whole);
  tuff_context first = context;
  setenv("TUFF_VULKAN_NO_REUSE", "1", 1);
  CHECK((context = tuff_context_create(device)));
  time_calls(count, &launching, &whole_launching);
  OK(tuff_release(context));
  context = first;
  printf("%.1f | %.1f | %.1f | %.1f | %.1f", 1e6 * launching, 1e6 * reusing, launching / reusing,
         1e6 * whole_launching, 1e6 * whole);
}
