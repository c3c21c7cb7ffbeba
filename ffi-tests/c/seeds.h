// Seeded cases. TUFF_TEST_SEED chooses the first seed, and TUFF_TEST_SEEDS how many follow.

#ifndef SEEDS_H
#define SEEDS_H

#include <stdint.h>

typedef struct {
  uint64_t state;
} generator;

uint64_t draw(generator *random);
// From 0 to `bound` - 1.
uint64_t below(generator *random, uint64_t bound);
// From -1 to 1.
double signed_unit(generator *random);

// Runs `test` for each seed in a scope of its own, and returns how many there were. Unless the
// environment says, that is `on_cpu` or, where each kernel takes long to compile, `elsewhere`.
uint64_t for_each_seed(void (*test)(uint64_t seed), uint64_t on_cpu, uint64_t elsewhere);

#endif
