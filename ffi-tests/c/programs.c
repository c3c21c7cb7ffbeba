#include "programs.h"

#include "check.h"

#define DECAY 0.99999

// Releases what it replaces, so that only the graph holds the chain.
static void add_to(tuff_array *total, tuff_array term) {
  tuff_array sum = tuff_add(*total, term);
  OK(tuff_release(*total));
  OK(tuff_release(term));
  *total = sum;
}

tuff_array chain(tuff_array a, int steps) {
  tuff_array decay = tuff_scalar_like(a, DECAY), z = tuff_full_like(a, 0);
  for (int step = 0; step < steps; step++) {
    tuff_array decayed = tuff_mul(z, decay);
    OK(tuff_release(z));
    z = tuff_add(decayed, a);
    OK(tuff_release(decayed));
  }
  OK(tuff_release(decay));
  return z;
}

double chain_gain(int steps) { return -expm1(steps * log(DECAY)) / (1 - DECAY); }

void give_one_node_many_users(int users) {
  tuff_array x = tuff_variable(F64(3, 1)), total = F64(0);
  for (int i = 1; i <= users; i++) {
    tuff_array weight = tuff_scalar_like(x, i);
    add_to(&total, tuff_mul(x, weight));
    OK(tuff_release(weight));
  }
  double weights = 0.5 * users * (users + 1.0);
  EXPECT(reverse(total, x), weights, weights);
  EXPECT(total, 3 * weights, weights);
}

void sum_many_buffers(int count) {
  tuff_array *variables = calloc(count, sizeof *variables), total = F64(0, 0);
  for (int i = 0; i < count; i++) {
    variables[i] = tuff_variable(F64(i, 1));
    add_to(&total, tuff_mul(variables[i], variables[i]));
  }
  EXPECT(total, (count - 1.0) * count * (2 * count - 1.0) / 6, count);
  OK(tuff_grad(tuff_sum(total), variables, count, variables));
  OK(tuff_eval(variables, count));
  for (int i = 0; i < count; i++) EXPECT(variables[i], 2 * i, 2);
  free(variables);
}
