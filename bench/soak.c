// Optimises on two threads, with no reset, until the process has issued 2^BITS handles.

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "check.h"

enum {
  THREADS = 2,
  REPORTS = 16,
  STEPS_TO_CONVERGE = 32,
  // Each step makes these too, and they are most of the handles. A scope's is the cheapest.
  COPIES = 512,
  SCOPES = 7680,
  // Threads take values in blocks, so a few below the highest may be unissued.
  MARGIN = 1 << 16,
  MOST_GROWTH_BYTES = 1 << 20
};

typedef struct {
  tuff_context context;
  tuff_array x, stale, kept;
  uint64_t steps, until;
} optimisation;

// A step of 1/4 down |x - target|^2, which halves the distance.
static void step(optimisation *run, double target) {
  for (int i = 0; i < COPIES; i++) OK(tuff_release(tuff_retain(run->x)));
  for (int i = 0; i < SCOPES; i++) OK(tuff_scope_end(tuff_scope_begin(), NULL, 0));
  tuff_scope scope = tuff_scope_begin();
  tuff_array miss = plus(run->x, -target), slope = reverse(tuff_mul(miss, miss), run->x);
  tuff_array next = tuff_variable(tuff_sub(run->x, times(slope, 0.25)));
  OK(tuff_eval(&next, 1));
  OK(tuff_scope_end(scope, &next, 1));
  OK(tuff_release(run->x));
  run->x = next;
  run->steps++;
}

static void *optimise(void *argument) {
  optimisation *run = argument;
  while (run->x < run->until) {
    double target = (double)(run->steps % 101 + 1);
    for (int i = 0; i < STEPS_TO_CONVERGE; i++) step(run, target);
    EXPECT_NEAR(run->x, 1e-6, target, target);
  }
  return NULL;
}

static optimisation begin(const char *name) {
  optimisation run = {.context = context = tuff_context_create(name)};
  run.stale = F32(1, 2);
  OK(tuff_release(run.stale));
  run.kept = F32(3, 4);
  run.x = tuff_variable(run.kept);
  return run;
}

static int64_t resident_bytes(void) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  return (int64_t)pages * sysconf(_SC_PAGESIZE);
}

int main(int argc, char **argv) {
  int bits = argc == 3 ? atoi(argv[2]) : 0;
  if (bits < 20 || bits > 62) {
    fputs("usage: soak DEVICE BITS, with BITS from 20 to 62\n", stderr);
    return 2;
  }
  // A short run starts where it will cross 2^32 too.
  uint64_t goal = 1ull << bits, first = bits < 32 ? (1ull << 32) - goal / 2 : 1;
  char text[32];
  snprintf(text, sizeof text, "%" PRIu64, first);
  setenv("TUFF_FIRST_HANDLE", text, 1);

  optimisation runs[THREADS];
  for (int i = 0; i < THREADS; i++) runs[i] = begin(argv[1]);
  puts("| Handles | Steps | Seconds | Live nodes | Resident MB |\n|---|---|---|---|---|");
  double start = now();
  int64_t settled_bytes = 0;
  uint64_t settled_nodes = 0;
  for (int report = 1; report <= REPORTS; report++) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
      runs[i].until = first + goal / REPORTS * report + MARGIN;
      CHECK(pthread_create(&threads[i], NULL, optimise, &runs[i]) == 0);
    }
    uint64_t steps = 0, nodes = 0, highest = 0;
    for (int i = 0; i < THREADS; i++) {
      CHECK(pthread_join(threads[i], NULL) == 0);
      context = runs[i].context;
      steps += runs[i].steps;
      nodes += stats().live_nodes;
      if (runs[i].x > highest) highest = runs[i].x;
    }
    int64_t bytes = resident_bytes();
    printf("| %" PRIu64 " | %" PRIu64 " | %.1f | %" PRIu64 " | %.1f |\n", highest - first, steps,
           now() - start, nodes, 1e-6 * (double)bytes);
    fflush(stdout);
    if (report <= REPORTS / 4) settled_bytes = bytes, settled_nodes = nodes;
    CHECK(bytes <= settled_bytes + MOST_GROWTH_BYTES && nodes <= settled_nodes);
  }

  for (int i = 0; i < THREADS; i++) {
    REFUSED(tuff_retain(runs[i].stale), TUFF_ERROR_INVALID_HANDLE, "released");
    EXPECT(runs[i].kept, 3, 4);
  }
  puts("Memory stayed flat, and the handles released at the start are still refused.");
  return 0;
}
