// L-BFGS and Newton-CG, on losses whose minima are known.

#include "check.h"

typedef tuff_array (*formula)(const tuff_array *parameters);

typedef struct {
  formula loss;
  // The callback fails at this call; 0 for never.
  int failing_call, calls;
  uint64_t most_nodes, most_bytes;
} problem;

static tuff_status record(void *payload, const tuff_array *parameters, uint64_t count,
                          tuff_array *loss) {
  problem *own = payload;
  CHECK(describe(parameters[count - 1]).is_variable);
  if (++own->calls == own->failing_call) return tuff_callback_fail("out of patience");
  tuff_stats now = stats();
  if (now.live_nodes > own->most_nodes) own->most_nodes = now.live_nodes;
  if (now.device_bytes > own->most_bytes) own->most_bytes = now.device_bytes;
  tuff_scope scope = tuff_scope_begin();
  *loss = own->loss(parameters);
  return tuff_scope_end(scope, loss, 1);
}

static tuff_minimize_report solve(problem *task, tuff_minimize_options options, tuff_array *place,
                                  uint64_t count) {
  tuff_minimize_report report = {.size = sizeof report};
  options.size = sizeof options;
  OK(tuff_minimize(record, task, place, count, &options, place, &report));
  CHECK(report.evaluations == (uint64_t)task->calls);
  return report;
}

#define FOR_EACH_SOLVER(solver) \
  for (tuff_solver solver = TUFF_SOLVER_LBFGS; solver <= TUFF_SOLVER_NEWTON_CG; solver++)

static tuff_array rosenbrock(const tuff_array *p) {
  tuff_array valley = tuff_powi(tuff_sub(p[1], tuff_powi(p[0], 2)), 2);
  return tuff_sum(tuff_add(times(valley, 100), tuff_powi(plus(p[0], -1), 2)));
}

CASE(both_solvers_find_the_end_of_rosenbrocks_valley) {
  FOR_EACH_SOLVER(solver) {
    tuff_array place[] = {F64(-1.2, 3), F64(1, -2)};
    tuff_minimize_options options = {.solver = solver, .gradient_tolerance = 1e-9};
    tuff_minimize_report report = solve(&(problem){.loss = rosenbrock}, options, place, 2);
    CHECK(report.stop == TUFF_STOP_GRADIENT && report.gradient_norm <= 1e-9 && report.loss < 1e-17);
    EXPECT_NEAR(place[0], 1e-8, 1, 1);
    EXPECT_NEAR(place[1], 1e-8, 1, 1);
  }
}

// The distance of the fifth powers from 1, 2, 3, ..., by a loop.
static tuff_array fifth_powers(const tuff_array *p) {
  tuff_array state[2], last[2];
  tuff_body body = tuff_loop_begin(ARRAYS(F64(0), F64(1)), state);
  tuff_array next[] = {plus(state[0], 1), tuff_mul(state[1], p[0])};
  OK(tuff_loop_end(body, tuff_lt(state[0], F64(5)), next, 2, last));
  tuff_array wanted = tuff_range(context, TUFF_F64, 1, 1, describe(p[0]).count);
  return tuff_sum(tuff_powi(tuff_sub(last[1], wanted), 2));
}

HEAVY_CASE(many_parameters_are_fitted_through_a_loop) {
  enum { COUNT = 300 };
  double roots[COUNT];
  for (int i = 0; i < COUNT; i++) roots[i] = pow(i + 1, 0.2);
  FOR_EACH_SOLVER(solver) {
    tuff_array place = tuff_full(context, TUFF_F64, 3, COUNT);
    tuff_minimize_options options = {.solver = solver, .gradient_tolerance = 1e-7};
    CHECK(solve(&(problem){.loss = fifth_powers}, options, &place, 1).stop == TUFF_STOP_GRADIENT);
    check_values(HERE, place, 1e-8, roots, COUNT);
  }
}

// It is NaN below 0, where a first step may land.
static tuff_array barrier(const tuff_array *p) {
  return tuff_sum(tuff_sub(times(p[0], 50), tuff_log(p[0])));
}

CASE(a_step_to_where_the_loss_is_undefined_is_shortened) {
  FOR_EACH_SOLVER(solver) {
    tuff_array place = RESHAPE(F32(0.5, 3), 2, 1);
    tuff_minimize_options options = {.solver = solver};
    CHECK(solve(&(problem){.loss = barrier}, options, &place, 1).stop != TUFF_STOP_ITERATIONS);
    EXPECT_SHAPE(place, 2, 1);
    EXPECT_NEAR(place, 1e-5, 0.02, 0.02);
  }
}

// It has no curvature at 0 and the wrong sign of it after, and ignores its second parameter.
static tuff_array wave(const tuff_array *p) { return tuff_sum(tuff_sin(p[0])); }

CASE(flat_and_concave_starts_go_downhill) {
  FOR_EACH_SOLVER(solver) {
    for (int start = 0; start < 2; start++) {
      tuff_array place[] = {F64(start), F64(5)};
      tuff_minimize_options options = {.solver = solver};
      CHECK(solve(&(problem){.loss = wave}, options, place, 2).loss < -1 + 1e-15);
      EXPECT(place[1], 5);
    }
  }
}

CASE(limits_are_reported_and_memory_stays_flat) {
  FOR_EACH_SOLVER(solver) {
    problem runs[2] = {{.loss = rosenbrock}, {.loss = rosenbrock}};
    for (int i = 0; i < 2; i++) {
      tuff_scope scope = tuff_scope_begin();
      tuff_array place[] = {F64(-9), F64(80)};
      tuff_minimize_options options = {.solver = solver, .history = 3};
      options.max_iterations = 6 + 30 * i;
      tuff_minimize_report report = solve(&runs[i], options, place, 2);
      CHECK(report.stop == TUFF_STOP_ITERATIONS && report.iterations == options.max_iterations);
      OK(tuff_release(scope));
      CHECK(stats().live_nodes == 0 && stats().live_handles == 0);
    }
    CHECK(runs[1].most_nodes == runs[0].most_nodes && runs[1].most_bytes <= 2 * runs[0].most_bytes);
    tuff_scope scope = tuff_scope_begin();
    tuff_minimize_options options = {.solver = solver, .loss_tolerance = 1e-3};
    CHECK(solve(&(problem){.loss = barrier}, options, ARRAYS(F64(3))).stop == TUFF_STOP_LOSS);
    OK(tuff_release(scope));
  }
}

CASE(failures_are_named_and_leak_nothing) {
  tuff_array start = F64(3), negative = F64(-1), out = 1;
  tuff_stats before = stats();
  problem failing = {.loss = barrier, .failing_call = 3}, sound = {.loss = barrier};
  FAILS(tuff_minimize(record, &failing, &start, 1, NULL, &out, NULL), TUFF_ERROR_CALLBACK,
        "patience");
  CHECK(out == 0);
  FAILS(tuff_minimize(record, &sound, &negative, 1, NULL, &out, NULL), TUFF_ERROR_INVALID_ARGUMENT,
        "finite");
  CHECK(stats().live_nodes == before.live_nodes && stats().live_handles == before.live_handles);
  FAILS(tuff_minimize(record, &sound, ARRAYS(tuff_cast(start, TUFF_F16)), NULL, &out, NULL),
        TUFF_ERROR_TYPE, "f32");
}

// NIST's regressions: the data of the one in hand, and the models.
static tuff_array x, y;

static tuff_array squared_error(tuff_array model) {
  return tuff_sum(tuff_powi(tuff_sub(model, y), 2));
}

static tuff_array decay(tuff_array rate) { return tuff_exp(tuff_neg(tuff_mul(rate, x))); }

static tuff_array bell(const tuff_array *b) {
  return tuff_mul(b[0], tuff_exp(tuff_neg(tuff_powi(tuff_div(tuff_sub(x, b[1]), b[2]), 2))));
}

// b[0] x + b[1] x² + b[2] x³
static tuff_array cubic(const tuff_array *b) {
  return tuff_mul(x, tuff_add(b[0], tuff_mul(x, tuff_add(b[1], tuff_mul(x, b[2])))));
}

static tuff_array misra(const tuff_array *b) {
  return squared_error(tuff_sub(b[0], tuff_mul(b[0], decay(b[1]))));
}

static tuff_array chwirut(const tuff_array *b) {
  return squared_error(tuff_div(decay(b[0]), tuff_add(b[1], tuff_mul(b[2], x))));
}

static tuff_array gauss(const tuff_array *b) {
  return squared_error(tuff_add(tuff_mul(b[0], decay(b[1])), tuff_add(bell(b + 2), bell(b + 5))));
}

static tuff_array thurber(const tuff_array *b) {
  return squared_error(tuff_div(tuff_add(b[0], cubic(b + 1)), plus(cubic(b + 4), 1)));
}

static void reach_certified_values(const char *name, formula loss) {
  enum { DATA_LINE = 61 };
  FILE *file = open_data(name);
  char line[256];
  double b[8][3], xs[250], ys[250];
  int count = 0, points = 0;
  for (int number = 1; fgets(line, sizeof line, file); number++) {
    if (number >= DATA_LINE && points < 250)
      points += sscanf(line, "%lf %lf", &ys[points], &xs[points]) == 2;
    else if (count < 8)
      count += sscanf(line, " b%*d = %lf %lf %lf", &b[count][0], &b[count][1], &b[count][2]) == 3;
  }
  fclose(file);
  x = tuff_from_host(context, TUFF_F64, xs, points);
  y = tuff_from_host(context, TUFF_F64, ys, points);
  FOR_EACH_SOLVER(solver) {
    for (int start = 0; start < 2; start++) {
      tuff_array place[8];
      for (int i = 0; i < count; i++) place[i] = tuff_scalar_like(x, b[i][start]);
      solve(&(problem){.loss = loss}, (tuff_minimize_options){.solver = solver}, place, count);
      for (int i = 0; i < count; i++) EXPECT_NEAR(place[i], 1e-8, b[i][2]);
    }
  }
}

CASE(nist_misra1a) { reach_certified_values("nist/Misra1a.dat", misra); }
CASE(nist_chwirut2) { reach_certified_values("nist/Chwirut2.dat", chwirut); }
HEAVY_CASE(nist_gauss1) { reach_certified_values("nist/Gauss1.dat", gauss); }
HEAVY_CASE(nist_thurber) { reach_certified_values("nist/Thurber.dat", thurber); }
