// Random sequences of calls, beside a model that knows each handle's value, Jacobians and fate.

#include "check.h"
#include "seeds.h"

enum { N = 3, STEPS = 120, MOST_VARIABLES = 8, DEEPEST = 4, NO_VARIABLE = -1 };

typedef struct {
  double at[N][N];
} matrix;

typedef struct {
  tuff_array handle;
  bool is_alive, is_pinned;
  // How many scopes it lies in.
  int depth;
  // The variable that it names.
  int variable;
  double value[N];
  matrix jacobians[MOST_VARIABLES];
} item;

static struct {
  generator random;
  // Every handle so far, stale or not.
  item items[STEPS + 1];
  int count, variables, depth;
  tuff_scope scopes[DEEPEST];
} model;

#define EACH(it) for (item *it = model.items; it < model.items + model.count; it++)

static const matrix IDENTITY = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static uint64_t choose(uint64_t bound) { return below(&model.random, bound); }

// Prefers a recent one. NULL if it finds none.
static item *any_live(void) {
  for (int tries = 0; tries < 20 && model.count; tries++) {
    uint64_t count = (uint64_t)model.count;
    item *found = &model.items[count - 1 - choose(tries < 2 && count > 2 ? 2 : count)];
    if (found->is_alive) return found;
  }
  return NULL;
}

// Adds m x to y.
static void add_product(item *y, matrix m, const item *x) {
  for (int i = 0; i < N; i++) {
    for (int k = 0; k < N; k++) {
      y->value[i] += m.at[i][k] * x->value[k];
      for (int v = 0; v < MOST_VARIABLES; v++) {
        for (int j = 0; j < N; j++)
          y->jacobians[v].at[i][j] += m.at[i][k] * x->jacobians[v].at[k][j];
      }
    }
  }
}

// Each of these records y, and works it out.

static void constant(item *y) {
  for (int i = 0; i < N; i++) y->value[i] = signed_unit(&model.random);
  y->handle = tuff_from_host(context, TUFF_F64, y->value, N);
  if (choose(4)) return;
  memset(y->value, 0, sizeof y->value);
  y->handle = tuff_full(context, TUFF_F64, 0, N);
}

static void variable(item *y, const item *a) {
  if (model.variables == MOST_VARIABLES) return;
  add_product(y, IDENTITY, a);
  y->handle = tuff_variable(a->handle);
  y->jacobians[y->variable = model.variables++] = IDENTITY;
}

static void detach(item *y, const item *a) {
  y->handle = tuff_detach(a->handle);
  memcpy(y->value, a->value, sizeof y->value);
}

static void copy(item *y, const item *a) {
  add_product(y, IDENTITY, a);
  uint64_t kind = choose(3), bytes;
  if (kind > 0) y->variable = a->variable;
  y->handle = kind == 0 ? RESHAPE(RESHAPE(a->handle, N, 1), N) : tuff_retain(a->handle);
  if (kind < 2) return;
  tuff_blob blob = tuff_export(&a->handle, 1, 1);
  char *data = text_of(blob);
  OK(tuff_blob_size(blob, &bytes));
  OK(tuff_import(context, data, bytes, &y->handle, 1));
  free(data);
}

static void sine_of_a_product(item *y, const item *a) {
  const item *b = any_live();
  if (!b) b = a;
  matrix by_a = {{{0}}}, by_b = {{{0}}};
  for (int i = 0; i < N; i++) {
    double slope = cos(a->value[i] * b->value[i]);
    by_a.at[i][i] = slope * b->value[i], by_b.at[i][i] = slope * a->value[i];
  }
  add_product(y, by_a, a), add_product(y, by_b, b);
  for (int i = 0; i < N; i++) y->value[i] = sin(a->value[i] * b->value[i]);
  y->handle = tuff_sin(tuff_mul(a->handle, b->handle));
}

static void gather(item *y, const item *a) {
  uint32_t index[N];
  matrix picks = {{{0}}};
  for (int i = 0; i < N; i++) picks.at[i][index[i] = (uint32_t)choose(N)] = 1;
  add_product(y, picks, a);
  y->handle = tuff_gather(a->handle, tuff_from_host(context, TUFF_U32, index, N));
}

// Adds a quarter of another to `a`, once or, in a loop, twice.
static void scatter(item *y, const item *a) {
  const item *b = any_live();
  if (!b) return;
  uint32_t index[N], trips = 1 + (uint32_t)choose(2);
  matrix spreads = {{{0}}};
  for (int i = 0; i < N; i++) spreads.at[index[i] = (uint32_t)choose(N)][i] = 0.25 * trips;
  add_product(y, IDENTITY, a), add_product(y, spreads, b);
  tuff_array places = tuff_from_host(context, TUFF_U32, index, N), share = times(b->handle, 0.25);
  if (trips == 1) {
    y->handle = tuff_scatter_add(a->handle, places, share);
    return;
  }
  tuff_array state[] = {tuff_shared(a->handle), tuff_scalar(context, TUFF_U32, 0)};
  tuff_body body = tuff_loop_begin(state, 2, state);
  tuff_array next[] = {tuff_scatter_add(state[0], places, share), plus(state[1], 1)};
  OK(tuff_loop_end(body, tuff_lt(state[1], tuff_scalar_like(state[1], 2)), next, 2, state));
  y->handle = state[0];
}

static void make(void) {
  static void (*const MAKERS[])(item *, const item *) = {
      variable, variable, detach, copy, copy, sine_of_a_product, gather, scatter, scatter};
  item y = {.is_alive = true, .depth = model.depth, .variable = NO_VARIABLE}, *a = any_live();
  tuff_scope scope = tuff_scope_begin();
  if (a && choose(8)) MAKERS[choose(COUNT(MAKERS))](&y, a);
  else constant(&y);
  CHECK(tuff_last_status() == TUFF_OK);
  OK(tuff_scope_end(scope, &y.handle, y.handle != 0));
  if (y.handle) model.items[model.count++] = y;
  // So that scatters work in place, and history loses its variables.
  if (a && choose(3) == 0) OK(tuff_release(a->handle)), a->is_alive = false;
}

static void check_near(tuff_array array, const double *expected) {
  double *found = values_of(array);
  for (int i = 0; i < N; i++) {
    if (fabs(found[i] - expected[i]) <= 1e-9 * (1 + fabs(expected[i]))) continue;
    FAIL("element %d is %.17g, and the model has %.17g", i, found[i], expected[i]);
  }
  free(found);
}

static void check_derivatives(const item *y) {
  tuff_scope scope = tuff_scope_begin();
  EACH(x) {
    if (!x->is_alive || x->variable == NO_VARIABLE || choose(2)) continue;
    double expected[N] = {0};
    uint64_t mode = choose(2);
    const matrix *jacobian = &y->jacobians[x->variable];
    for (int i = 0; i < N; i++) {
      for (int k = 0; k < N; k++)
        expected[i] += (k + 1) * (mode ? jacobian->at[k][i] : jacobian->at[i][k]);
    }
    tuff_array seed = F64(1, 2, 3), found;
    OK((mode ? tuff_vjp : tuff_jvp)(&y->handle, 1, &x->handle, 1, &seed, &found));
    check_near(found, expected);
  }
  OK(tuff_release(scope));
}

static void cut_history(void) {
  EACH(it) {
    memset(it->jacobians, 0, sizeof it->jacobians);
    if (it->variable != NO_VARIABLE) it->jacobians[it->variable] = IDENTITY;
  }
}

static void reset(void) {
  tuff_array keep[STEPS + 1];
  uint64_t count = 0;
  EACH(it) {
    if (it->is_alive && choose(3)) keep[count++] = it->handle;
    else it->is_alive &= it->is_pinned;
  }
  OK(tuff_graph_reset(context, keep, count));
  cut_history();
}

static void end_scope(void) {
  tuff_array keep[STEPS + 1];
  uint64_t count = 0;
  EACH(it) {
    if (it->is_alive && choose(2)) keep[count++] = it->handle;
    else it->is_alive &= it->depth < model.depth;
    it->depth -= it->depth == model.depth;
  }
  OK(tuff_scope_end(model.scopes[--model.depth], keep, count));
}

// It closes those inside it too.
static void release_scope(void) {
  model.depth = (int)choose((uint64_t)model.depth);
  OK(tuff_release(model.scopes[model.depth]));
  EACH(it) it->is_alive &= it->depth <= model.depth;
}

// A call with a stale handle fails, and does none of its work.
static void use_stale(const item *stale, const item *live) {
  CHECK(tuff_release(stale->handle) == TUFF_ERROR_INVALID_HANDLE);
  REFUSED(tuff_add(live->handle, stale->handle), TUFF_ERROR_INVALID_HANDLE, "released");
  FAILS(tuff_graph_reset(context, &stale->handle, 1), TUFF_ERROR_INVALID_HANDLE, "released");
}

static void act(item *a) {
  item *other = &model.items[choose((uint64_t)model.count)];
  switch (choose(14)) {
    case 0: OK(tuff_eval(&a->handle, 1)); break;
    case 1: check_near(a->handle, a->value); break;
    case 2: OK(tuff_release(a->handle)), a->is_alive = false; break;
    case 3: OK(((a->is_pinned = !a->is_pinned) ? tuff_pin : tuff_unpin)(a->handle)); break;
    case 4: if (choose(2)) reset(); break;
    case 5: if (choose(4) == 0) OK(tuff_graph_detach(context)), cut_history(); break;
    case 6: if (model.depth < DEEPEST) model.scopes[model.depth++] = tuff_scope_begin(); break;
    case 7: if (model.depth) (choose(4) ? end_scope : release_scope)(); break;
    case 8: if (!other->is_alive) use_stale(other, a); break;
    case 9: OK(choose(2) ? tuff_context_trim(context) : tuff_context_flush(context)); break;
    default: check_derivatives(a);
  }
}

static void follow_the_model(uint64_t seed) {
  memset(&model, 0, sizeof model);
  model.random = (generator){seed};
  for (int step = 0; step < STEPS; step++) {
    item *a = any_live();
    if (a && choose(2)) act(a);
    else make();
    // Counting frees unreachable history, so most steps go without.
    if (choose(16) && step + 1 < STEPS) continue;
    uint64_t alive = 0;
    EACH(it) {
      CHECK(is_alive(it->handle) == it->is_alive);
      alive += it->is_alive;
    }
    CHECK(stats().live_handles == alive);
  }
  EACH(it) {
    if (it->is_alive) check_near(it->handle, it->value), OK(tuff_release(it->handle));
  }
  if (model.depth) OK(tuff_release(model.scopes[0]));
  tuff_stats left = stats();
  CHECK(left.live_handles == 0 && left.live_nodes == 0 && left.device_bytes == 0);
}

CASE(calls_agree_with_a_model_and_leak_nothing) { for_each_seed(follow_the_model, 500, 1); }
