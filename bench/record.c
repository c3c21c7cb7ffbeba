// record DEVICE THREADS SECONDS
//
// Each thread records an addition in a context of its own and releases it, again and again. Prints
// the seconds that pass for each operation, counting those of all threads.

#include <pthread.h>

#include "check.h"

enum { MOST_THREADS = 64, BATCH = 1000, LANES = 16 };

static double duration;
static pthread_barrier_t ready;

static void *record(void *operations_a_second) {
  tuff_context own = tuff_context_create(device);
  float data[LANES] = {1, 2};
  tuff_array x = tuff_from_host(own, TUFF_F32, data, LANES);
  tuff_array y = tuff_from_host(own, TUFF_F32, data, LANES);
  EXPECT(tuff_sum(tuff_add(x, tuff_neg(y))), 0);
  pthread_barrier_wait(&ready);
  double start = now(), count = 0;
  do {
    for (int i = 0; i < BATCH; i++) {
      tuff_array sum = tuff_add(x, y);
      CHECK(sum);
      OK(tuff_release(sum));
    }
    count += BATCH;
  } while (now() - start < duration);
  *(double *)operations_a_second = count / (now() - start);
  return NULL;
}

int main(int argc, char **argv) {
  int count = argc == 4 ? atoi(argv[2]) : 0;
  if (count < 1 || count > MOST_THREADS) {
    fprintf(stderr, "usage: %s DEVICE THREADS SECONDS\n", argv[0]);
    return 2;
  }
  device = argv[1];
  duration = atof(argv[3]);
  pthread_t threads[MOST_THREADS];
  double rates[MOST_THREADS], total = 0;
  CHECK(pthread_barrier_init(&ready, NULL, (unsigned)count) == 0);
  for (int i = 0; i < count; i++) CHECK(pthread_create(&threads[i], NULL, record, &rates[i]) == 0);
  for (int i = 0; i < count; i++) {
    CHECK(pthread_join(threads[i], NULL) == 0);
    total += rates[i];
  }
  printf("%g\n", 1 / total);
}
