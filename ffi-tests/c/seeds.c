#include "seeds.h"

#include <inttypes.h>
#include <unistd.h>

#include "check.h"

enum { SECONDS_FOR_A_SEED = 300 };

// Steele, Lea and Flood's SplitMix64.
uint64_t draw(generator *random) {
  uint64_t z = random->state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

uint64_t below(generator *random, uint64_t bound) { return draw(random) % bound; }

double signed_unit(generator *random) { return (double)(draw(random) >> 11) * 0x1p-52 - 1; }

static uint64_t setting(const char *name, uint64_t otherwise) {
  const char *text = getenv(name);
  return text && *text ? strtoull(text, NULL, 10) : otherwise;
}

uint64_t for_each_seed(void (*test)(uint64_t seed), uint64_t on_cpu, uint64_t elsewhere) {
  uint64_t first = setting("TUFF_TEST_SEED", 0);
  uint64_t count = setting("TUFF_TEST_SEEDS", is_on_cpu() ? on_cpu : elsewhere);
  for (uint64_t seed = first; seed < first + count; seed++) {
    snprintf(circumstances, sizeof circumstances, "TUFF_TEST_SEED=%" PRIu64, seed);
    alarm(SECONDS_FOR_A_SEED);
    tuff_scope scope = tuff_scope_begin();
    test(seed);
    OK(tuff_scope_end(scope, NULL, 0));
  }
  return count;
}
