// Reverse mode through a nonlinear loop, against the loop alone.

#include "measure.h"

enum { LANES = 65536 };

const char COLUMNS[] = "Trips | Value ms | Value and gradient ms | Ratio";
const int SIZES[] = {8, 64, 10000, 0};

// `trips` is an array, so no kernel can know it. Each trip is z += (sin(a z) - z / 2) / trips.
static tuff_array integrate(tuff_array a, tuff_array trips) {
  tuff_array state[] = {tuff_scalar_like(a, 1), tuff_scalar_like(trips, 0)};
  tuff_array step = tuff_div(tuff_scalar_like(a, 1), tuff_cast(trips, TUFF_F32));
  tuff_body body = tuff_loop_begin(state, 2, state);
  tuff_array speed = tuff_sub(tuff_sin(tuff_mul(a, state[0])), times(state[0], 0.5));
  tuff_array next[] = {tuff_add(state[0], tuff_mul(speed, step)), plus(state[1], 1)};
  OK(tuff_loop_end(body, tuff_lt(state[1], trips), next, 2, state));
  return state[0];
}

// The last lane has a = 2.
static void check_last_lane(const tuff_array *results, int count, int trips) {
  double z = 1, slope = 0;
  for (int trip = 0; trip < trips; trip++) {
    slope += (cos(2 * z) * (z + 2 * slope) - slope / 2) / trips;
    z += (sin(2 * z) - z / 2) / trips;
  }
  for (int i = 0; i < count; i++) {
    EXPECT_NEAR(tuff_slice(results[i], 0, LANES - 1, 1, 1), 1e-3, i ? slope : z);
  }
}

// The best time of several, each from recording to the device's finish.
static double time_loop(tuff_array a, tuff_array limits, int trips, bool with_gradient) {
  double best = INFINITY, begun = now();
  for (int run = 0; run < 2 || now() - begun < 1; run++) {
    tuff_scope scope = tuff_scope_begin();
    double start = now();
    tuff_array results[2] = {integrate(a, limits)};
    if (with_gradient) results[1] = reverse(results[0], a);
    OK(tuff_eval(results, 1 + with_gradient));
    OK(tuff_context_sync(context));
    best = fmin(best, now() - start);
    if (run == 0) check_last_lane(results, 1 + with_gradient, trips);
    OK(tuff_scope_end(scope, NULL, 0));
  }
  return best;
}

void measure(int trips) {
  tuff_array lane = tuff_arange(context, TUFF_F32, LANES);
  tuff_array a = tuff_variable(plus(times(plus(lane, 1), 1.0 / LANES), 1));
  static uint32_t counts[LANES];
  for (int i = 0; i < LANES; i++) counts[i] = (uint32_t)trips;
  tuff_array limits = tuff_from_host(context, TUFF_U32, counts, LANES);
  OK(tuff_eval(&a, 1));
  double value = time_loop(a, limits, trips, false), both = time_loop(a, limits, trips, true);
  printf("%.2f | %.2f | %.1f", 1e3 * value, 1e3 * both, both / value);
}
