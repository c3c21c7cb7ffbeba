// Random loops and switches. A body follows from its seed, so one function records it in each
// context, and runs it on the host for every lane and trip.

#include "random_program.h"

enum { MOST_LOCALS = 48, DEEPEST = 3, RESULTS = 2 };

typedef struct {
  program *p;
  // The context that is recording, or -1 on the host.
  int context;
  uint64_t lane;
  const value *table;
  // NULL if there is no shared target.
  const value *shared;
  host_target on_host;
  // Of the outermost loop.
  uint64_t most_trips;
} run;

// What a body can see.
typedef struct {
  tuff_array locals[MOST_LOCALS], target;
  uint64_t count;
  int depth;
} frame;

static bool is_on_host(const run *r) { return r->context < 0; }

static void push(frame *f, tuff_array local) {
  CHECK(local && f->count < MOST_LOCALS);
  f->locals[f->count++] = local;
}

static tuff_array any_local(const frame *f, generator *random) {
  return f->locals[f->count - 1 - below(random, below(random, 2) ? 2 : f->count)];
}

static tuff_array converted(run *r, tuff_array x, tuff_dtype dtype) {
  return is_on_host(r) ? fold_cast(r->p, x, dtype) : tuff_cast(x, dtype);
}

// A u32 below `bound`.
static tuff_array any_index(const frame *f, generator *random, uint64_t bound) {
  tuff_array index = tuff_cast(any_local(f, random), TUFF_U32);
  index = plus(index, (double)below(random, 7));
  return tuff_rem(index, tuff_scalar_like(index, (double)bound));
}

static void compute(run *r, frame *f, generator *random) {
  const operation *op = random_operation(r->p, random, false);
  tuff_array operands[3] = {any_local(f, random)};
  tuff_dtype dtype = type_for(r->p, random, op, describe(operands[0]).dtype);
  for (int k = 0; k < arity(op); k++) {
    operands[k] = converted(r, k ? any_local(f, random) : operands[0], dtype);
  }
  push(f, is_on_host(r) ? fold(r->p, op, operands) : apply(op, operands));
}

// An index into `array`, and the mask that says whether it is in range.
static tuff_array any_address(const frame *f, generator *random, const value *array,
                              tuff_array *mask) {
  uint64_t len = count_of(array->shape);
  tuff_array index = any_index(f, random, len + 1);
  *mask = tuff_lt(index, tuff_scalar_like(index, (double)len));
  return index;
}

static void gather(run *r, frame *f, generator *random) {
  tuff_array mask, index = any_address(f, random, r->table, &mask);
  if (!is_on_host(r)) push(f, tuff_gather_masked(r->table->recorded[r->context], index, mask));
  else if (bits_of(mask)) push(f, r->table->folded[bits_of(index)]);
  else push(f, tuff_scalar(r->p->folder, r->table->dtype, 0));
}

static void scatter(run *r, frame *f, generator *random) {
  const scattering *kind = r->on_host.kind;
  tuff_array mask, index = any_address(f, random, r->shared, &mask);
  tuff_array x = converted(r, any_local(f, random), r->shared->dtype);
  if (kind->combine) x = summable(r->p, x);
  if (!is_on_host(r)) CHECK((f->target = kind->masked(f->target, index, x, mask)));
  else if (bits_of(mask)) scatter_on_host(r->p, &r->on_host, r->lane, index, x);
}

static void control(run *r, frame *f, generator *random);

// Replaces the first `RESULTS` of `yields`, and keeps their types; the target follows them.
static void run_body(run *r, frame f, uint64_t seed, tuff_array *yields) {
  generator random = {seed};
  f.depth++;
  for (uint64_t steps = 1 + below(&random, 4); steps; steps--) {
    uint64_t kind = below(&random, 8);
    if (kind == 0) gather(r, &f, &random);
    else if (kind <= 2 && r->shared) scatter(r, &f, &random);
    else if (kind == 3 && f.depth < DEEPEST) control(r, &f, &random);
    else compute(r, &f, &random);
  }
  for (int k = 0; k < RESULTS; k++) {
    yields[k] = converted(r, any_local(&f, &random), describe(yields[k]).dtype);
  }
  yields[RESULTS] = f.target;
}

// Each of these leaves its results, and then the target, in `out`.

static void loop(run *r, const frame *f, generator random, tuff_array *out) {
  tuff_array trips = any_index(f, &random, f->depth ? 4 : r->most_trips + 1);
  // The counter comes first, since the target may be absent. It has every lane of the control.
  tuff_array state[RESULTS + 2] = {times(tuff_cast(f->locals[0], TUFF_U32), 0)};
  uint64_t count = 1 + RESULTS + (r->shared != NULL), seed = draw(&random);
  bool ends_early = below(&random, 4) == 0;
  memcpy(state + 1, out, (RESULTS + 1) * sizeof *out);
  tuff_body body = is_on_host(r) ? 0 : tuff_loop_begin(state, count, state);
  for (;;) {
    frame inner = *f;
    for (int k = 0; k <= RESULTS; k++) push(&inner, state[k]);
    inner.target = state[RESULTS + 1];
    tuff_array goes_on = tuff_lt(state[0], trips);
    if (ends_early) goes_on = tuff_and(goes_on, tuff_cast(state[1], TUFF_BOOL));
    if (is_on_host(r) && !bits_of(goes_on)) break;
    state[0] = plus(state[0], 1);
    run_body(r, inner, seed, state + 1);
    if (is_on_host(r)) continue;
    OK(tuff_loop_end(body, goes_on, state, count, state));
    break;
  }
  memcpy(out, state + 1, (RESULTS + 1) * sizeof *out);
}

static void choose(run *r, const frame *f, generator random, tuff_array *out) {
  uint64_t cases = 1 + below(&random, 3), count = RESULTS + (r->shared != NULL);
  tuff_array every_lane = times(tuff_cast(f->locals[0], TUFF_U32), 0);
  tuff_array selector = tuff_add(any_index(f, &random, cases), every_lane), yields[RESULTS + 1];
  if (cases == 2) selector = tuff_cast(selector, TUFF_BOOL);
  uint64_t seed = draw(&random);
  if (is_on_host(r)) {
    run_body(r, *f, seed + bits_of(selector), out);
    return;
  }
  tuff_body body = tuff_switch_begin(selector);
  for (uint64_t number = 0; number < cases; number++) {
    memcpy(yields, out, sizeof yields);
    run_body(r, *f, seed + number, yields);
    if (number + 1 < cases) OK(tuff_switch_next(body, yields, count));
  }
  OK(tuff_switch_end(body, yields, count, out));
}

static void control(run *r, frame *f, generator *random) {
  tuff_array results[RESULTS + 1];
  for (int k = 0; k < RESULTS; k++) results[k] = any_local(f, random);
  results[RESULTS] = f->target;
  generator own = {draw(random)};
  (below(random, 3) ? loop : choose)(r, f, own, results);
  for (int k = 0; k < RESULTS; k++) push(f, results[k]);
  f->target = results[RESULTS];
}

void add_control(program *p) {
  value *captures[3] = {any_value(p)}, *results[RESULTS], *scattered = NULL;
  shape lanes = captures[0]->shape;
  for (int k = 1; k < 3; k++) captures[k] = value_within(p, random_type(p, &p->random), lanes);
  // A reverse keeps 64 trips at a time, so some loops have more.
  run r = {.p = p, .table = any_value(p), .most_trips = 4};
  if (count_of(lanes) < 5 && below(&p->random, 4) == 0) r.most_trips = 140;
  value *initial = any_value(p);
  if (initial->dtype != TUFF_F16 && below(&p->random, 2)) {
    r.shared = initial = made_summable(p, initial);
    r.on_host.kind = random_scattering(&p->random, initial->dtype);
    scattered = add_value(p, "shared target", initial->dtype, initial->shape);
    memcpy(r.on_host.cells = scattered->folded, initial->folded, sizeof initial->folded);
  }
  for (int k = 0; k < RESULTS; k++) results[k] = add_value(p, "loop or switch", 0, lanes);

  uint64_t seed = draw(&p->random), on_host = count_of(lanes);
  for (uint64_t turn = 0; turn < on_host + (uint64_t)p->context_count; turn++) {
    r.lane = turn, r.context = turn < on_host ? -1 : (int)(turn - on_host);
    frame f = {.count = 0};
    for (int k = 0; k < 3; k++) {
      push(&f, is_on_host(&r) ? captures[k]->folded[place_in(captures[k]->shape, lanes, turn)]
                              : captures[k]->recorded[r.context]);
    }
    if (scattered && !is_on_host(&r)) f.target = tuff_shared(initial->recorded[r.context]);
    control(&r, &f, &(generator){seed});
    for (int k = 0; k < RESULTS; k++) {
      *(is_on_host(&r) ? &results[k]->folded[turn] : &results[k]->recorded[r.context]) =
          f.locals[3 + k];
      results[k]->dtype = describe(f.locals[3 + k]).dtype;
    }
    if (scattered && !is_on_host(&r)) scattered->recorded[r.context] = f.target;
  }
}
