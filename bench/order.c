// A high derivative of exp(sin x), in each mode.

#include "measure.h"

enum { HIGHEST = 32 };

const char COLUMNS[] = "Order | Forward ms | Reverse ms | Alternating ms";
const int SIZES[] = {4, 8, 0};

// Leibniz's rule on f' = f cos x.
static double expected(int order, double x) {
  double f[HIGHEST + 1] = {exp(sin(x))};
  for (int n = 0; n < order; n++) {
    double binomial = 1;
    for (int k = 0; k <= n; k++) {
      f[n + 1] += binomial * f[n - k] * cos(x + k * M_PI_2);
      binomial = binomial * (n - k) / (k + 1);
    }
  }
  return f[order];
}

void measure(int order) {
  CHECK(order <= HIGHEST);
  // Bit n chooses the mode of derivative n.
  const uint32_t mixes[] = {0, UINT32_MAX, 0x55555555};
  for (int mix = 0; mix < 3; mix++) {
    tuff_scope scope = tuff_scope_begin();
    double start = now();
    tuff_array x = tuff_variable(F64(0.5, 2)), y = tuff_exp(tuff_sin(x));
    for (int n = 0; n < order; n++) y = MODES[mixes[mix] >> n & 1](y, x);
    EXPECT_NEAR(y, 1e-10, expected(order, 0.5), expected(order, 2));
    printf("%s%.1f", mix ? " | " : "", 1e3 * (now() - start));
    OK(tuff_scope_end(scope, NULL, 0));
  }
}
