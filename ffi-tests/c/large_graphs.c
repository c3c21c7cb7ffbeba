// Graphs of any depth and width, on a thread with a small stack. Each array has two lanes, so
// that the device does the work.

#include <pthread.h>

#include "check.h"
#include "programs.h"

enum { STACK_BYTES = 256 << 10 };

typedef struct {
  void (*run)(int size);
  int size;
} task;

static void *run_task(void *argument) {
  task *given = argument;
  given->run(given->size);
  OK(tuff_release(context));
  return NULL;
}

static void on_a_small_stack(void (*run)(int size), int size) {
  pthread_attr_t attributes;
  pthread_t thread;
  task given = {run, size};
  CHECK(pthread_attr_init(&attributes) == 0);
  CHECK(pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0);
  CHECK(pthread_create(&thread, &attributes, run_task, &given) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}

static void differentiate_twice(int steps) {
  tuff_array x = tuff_variable(F64(3, 1)), z = chain(tuff_mul(x, x), steps);
  for (int first = 0; first < 2; first++) {
    tuff_scope scope = tuff_scope_begin();
    tuff_array slope = MODES[first](z, x);
    for (int second = 0; second < 2; second++) {
      tuff_array curvature = MODES[second](slope, x);
      EXPECT_NEAR(curvature, 1e-9, 2 * chain_gain(steps), 2 * chain_gain(steps));
      OK(tuff_release(curvature));
    }
    EXPECT_NEAR(slope, 1e-9, 6 * chain_gain(steps), 2 * chain_gain(steps));
    OK(tuff_scope_end(scope, NULL, 0));
  }
  EXPECT_NEAR(z, 1e-9, 9 * chain_gain(steps), chain_gain(steps));
  OK(tuff_graph_reset(context, &z, 1));
  CHECK(stats().live_nodes == 1);
}

static void print_export_and_import(int steps) {
  tuff_array a = tuff_variable(F64(3, 1)), arrays[] = {chain(a, steps), a};
  tuff_blob texts[] = {tuff_graph_text(arrays, 1), tuff_graph_dot(arrays, 1)};
  uint64_t bytes;
  for (int i = 0; i < 2; i++) {
    OK(tuff_blob_size(texts[i], &bytes));
    CHECK(bytes > 10 * (uint64_t)steps);
    OK(tuff_release(texts[i]));
  }
  tuff_blob blob = tuff_export(arrays, 2, 1);
  OK(tuff_blob_size(blob, &bytes));
  char *data = text_of(blob);
  OK(tuff_release(arrays[0]));
  CHECK(stats().live_nodes < 10);
  OK(tuff_release(context));
  context = tuff_context_create(device);
  OK(tuff_import(context, data, bytes, arrays, 2));
  EXPECT_NEAR(reverse(arrays[0], arrays[1]), 1e-9, chain_gain(steps), chain_gain(steps));
}

static void build_and_release(int steps) {
  tuff_array z = chain(tuff_variable(F32(3, 1)), steps);
  CHECK(stats().live_nodes > (uint64_t)steps);
  OK(tuff_release(z));
  CHECK(stats().live_nodes < 10);
}

// Each runs small in every configuration, and at its full size among the heavy cases.
#define SIZED_CASES(name, small, full)                    \
  CASE(name##_##small) { on_a_small_stack(name, small); } \
  HEAVY_CASE(name##_##full) { on_a_small_stack(name, full); }

SIZED_CASES(differentiate_twice, 300, 1000000)
SIZED_CASES(print_export_and_import, 300, 1000000)
SIZED_CASES(build_and_release, 300, 10000000)
SIZED_CASES(give_one_node_many_users, 300, 1000000)
SIZED_CASES(sum_many_buffers, 100, 10000)
