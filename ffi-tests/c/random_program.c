// The steps of a random program that take whole arrays.

#include "random_program.h"

// Sets `y` in each context `c`.
#define RECORD(y, call) \
  for (int c = 0; c < p->context_count; c++) CHECK(((y)->recorded[c] = (call)))

// The elements between neighbours along an axis.
static uint64_t stride_of(shape s, uint64_t axis) {
  uint64_t stride = 1;
  while (++axis < s.rank) stride *= s.dims[axis];
  return stride;
}

static uint64_t coordinate(shape s, uint64_t axis, uint64_t at) {
  return at / stride_of(s, axis) % s.dims[axis];
}

// The element of `from` at `along` on one axis, and at the place of `to`'s element on the others.
static uint64_t moved(shape from, shape to, uint64_t axis, uint64_t at, uint64_t along) {
  uint64_t inner = stride_of(to, axis), outer = at / inner / to.dims[axis];
  return (outer * from.dims[axis] + along) * inner + at % inner;
}

static tuff_array index_literal(const program *p, uint64_t index) {
  return tuff_scalar(p->folder, TUFF_U32, (double)index);
}

static value *any_number(program *p, value *x) {
  return x->dtype == TUFF_BOOL ? cast_to(p, x, TUFF_I32) : x;
}

static void elementwise(program *p, value *x) {
  const operation *op = random_operation(p, &p->random, true);
  tuff_dtype dtype = type_for(p, &p->random, op, x->dtype);
  value *operands[3] = {cast_to(p, x, dtype)};
  shape s = x->shape;
  for (int k = 1; k < arity(op); k++) {
    value *other = any_value(p);
    bool fits = below(&p->random, 2) && broadcast(&s, other->shape);
    operands[k] = fits ? cast_to(p, other, dtype) : value_within(p, dtype, s);
  }
  uint64_t first = below(&p->random, (uint64_t)arity(op));
  x = operands[0], operands[0] = operands[first], operands[first] = x;
  add_elementwise(p, op, operands, s);
}

static void cast(program *p, value *x) { cast_to(p, x, random_type(p, &p->random)); }

static void input(program *p, value *x) {
  (void)x;
  tuff_dtype dtype = random_type(p, &p->random);
  add_input(p, dtype, random_shape(p));
}

static void arange(program *p, value *x) {
  tuff_dtype dtype = any_number(p, x)->dtype;
  if (size_of(dtype) == 1 && p->sizes[0] > 128) return;
  value *y = add_value(p, "arange", dtype, (shape){1, {p->sizes[0]}});
  for (uint64_t i = 0; i < p->sizes[0]; i++)
    y->folded[i] = tuff_cast(index_literal(p, i), y->dtype);
  RECORD(y, tuff_arange(p->contexts[c], y->dtype, p->sizes[0]));
}

static void variable(program *p, value *x) {
  if (!is_float(x->dtype)) return;
  value *y = add_value(p, "variable", x->dtype, x->shape);
  memcpy(y->folded, x->folded, sizeof y->folded);
  RECORD(y, tuff_variable(x->recorded[c]));
}

static void reshape(program *p, value *x) {
  uint64_t count = count_of(x->shape), rows = 1 + below(&p->random, 4);
  shape s = count % rows ? (shape){1, {count}} : (shape){2, {rows, count / rows}};
  value *y = add_value(p, "reshape", x->dtype, s);
  memcpy(y->folded, x->folded, sizeof y->folded);
  RECORD(y, tuff_reshape(x->recorded[c], s.dims, s.rank));
}

static void broadcast_to(program *p, value *x) {
  shape s = random_shape(p);
  if (!broadcast(&s, x->shape)) return;
  value *y = add_value(p, "broadcast", x->dtype, s);
  for (uint64_t i = 0; i < count_of(s); i++) y->folded[i] = x->folded[place_in(x->shape, s, i)];
  RECORD(y, tuff_broadcast_to(x->recorded[c], s.dims, s.rank));
}

static void transpose(program *p, value *x) {
  int64_t axes[MOST_AXES] = {0};
  shape s = x->shape;
  for (uint64_t axis = 0; axis < s.rank; axis++) {
    uint64_t other = below(&p->random, axis + 1);
    axes[axis] = axes[other], axes[other] = (int64_t)axis;
  }
  for (uint64_t axis = 0; axis < s.rank; axis++) s.dims[axis] = x->shape.dims[axes[axis]];
  value *y = add_value(p, "transpose", x->dtype, s);
  for (uint64_t i = 0; i < count_of(s); i++) {
    uint64_t place = 0;
    for (uint64_t axis = 0; axis < s.rank; axis++) {
      place += coordinate(s, axis, i) * stride_of(x->shape, (uint64_t)axes[axis]);
    }
    y->folded[i] = x->folded[place];
  }
  RECORD(y, tuff_transpose(x->recorded[c], axes, s.rank));
}

static void slice(program *p, value *x) {
  if (!x->shape.rank || !count_of(x->shape)) return;
  shape s = x->shape;
  uint64_t axis = below(&p->random, s.rank), start = below(&p->random, s.dims[axis]);
  uint64_t gap = 1 + below(&p->random, 3);
  int64_t step = below(&p->random, 2) ? (int64_t)gap : -(int64_t)gap;
  s.dims[axis] = 1 + (step < 0 ? start : s.dims[axis] - 1 - start) / gap;
  s.dims[axis] -= below(&p->random, 8) == 0;
  value *y = add_value(p, "slice", x->dtype, s);
  for (uint64_t i = 0; i < count_of(s); i++) {
    uint64_t along = start + coordinate(s, axis, i) * (uint64_t)step;
    y->folded[i] = x->folded[moved(x->shape, s, axis, i, along)];
  }
  RECORD(y, tuff_slice(x->recorded[c], (int64_t)axis, start, s.dims[axis], step));
}

static void concatenate(program *p, value *x) {
  if (!x->shape.rank || !count_of(x->shape) || count_of(x->shape) > MOST_ELEMENTS / 3) return;
  shape s = x->shape;
  uint64_t axis = below(&p->random, s.rank), own = s.dims[axis];
  s.dims[axis] = below(&p->random, 3);
  value *other = below(&p->random, 3) ? add_input(p, x->dtype, s) : x;
  s.dims[axis] = own + other->shape.dims[axis];
  value *y = add_value(p, "concatenate", x->dtype, s);
  for (uint64_t i = 0; i < count_of(s); i++) {
    uint64_t along = coordinate(s, axis, i);
    value *part = along < own ? x : other;
    y->folded[i] = part->folded[moved(part->shape, s, axis, i, along < own ? along : along - own)];
  }
  RECORD(y, tuff_concatenate(ARRAYS(x->recorded[c], other->recorded[c]), (int64_t)axis));
}

// Whether `a` comes strictly before `b`, where NaN is the last of all.
static bool precedes(tuff_array a, tuff_array b) {
  return !bits_of(tuff_isnan(a)) && bits_of(tuff_or(tuff_lt(a, b), tuff_isnan(b)));
}

static void reduce(program *p, value *x) {
  static const operation sign = {"sign", 0, EXACT, tuff_sign, NULL, NULL};
  static const struct {
    const char *name;
    tuff_reduction code;
    tuff_array (*combine)(tuff_array, tuff_array);
  } kinds[] = {{"sum", TUFF_REDUCE_SUM, tuff_add},
               {"prod", TUFF_REDUCE_PROD, tuff_mul},
               {"min", TUFF_REDUCE_MIN, tuff_minimum},
               {"max", TUFF_REDUCE_MAX, tuff_maximum},
               {"argmin", TUFF_REDUCE_ARGMIN, tuff_minimum},
               {"argmax", TUFF_REDUCE_ARGMAX, tuff_maximum},
               {"any", TUFF_REDUCE_ANY, tuff_or},
               {"all", TUFF_REDUCE_ALL, tuff_and}};
  uint64_t k = x->dtype == TUFF_BOOL ? 6 + below(&p->random, 2) : below(&p->random, 9) % 6;
  tuff_reduction code = kinds[k].code;
  bool is_place = code == TUFF_REDUCE_ARGMIN || code == TUFF_REDUCE_ARGMAX;
  bool is_extreme = is_place || code == TUFF_REDUCE_MIN || code == TUFF_REDUCE_MAX;
  if (is_extreme && !count_of(x->shape)) return;
  if (code == TUFF_REDUCE_SUM) x = made_summable(p, x);
  if (code == TUFF_REDUCE_PROD && is_float(x->dtype) && p->style != STYLE_SMOOTH) {
    x = add_elementwise(p, &sign, &x, x->shape);
  }

  int64_t axes[MOST_AXES];
  uint64_t count = 0, keeps_axes = below(&p->random, 2);
  shape kept = x->shape, reduced = x->shape, dropped = {0};
  for (uint64_t axis = 0; axis < kept.rank; axis++) {
    if (below(&p->random, 3)) axes[count++] = (int64_t)axis, kept.dims[axis] = 1;
    else dropped.dims[dropped.rank++] = kept.dims[axis], reduced.dims[axis] = 1;
  }
  if (count_of(kept) > MOST_ELEMENTS) return;
  value *y =
      add_value(p, kinds[k].name, is_place ? TUFF_U32 : x->dtype, keeps_axes ? kept : dropped);
  tuff_array totals[MOST_ELEMENTS] = {0};
  for (uint64_t i = 0; i < count_of(x->shape); i++) {
    uint64_t at = place_in(kept, x->shape, i);
    tuff_array old = totals[at], element = x->folded[i];
    totals[at] = old ? kinds[k].combine(old, element) : element;
    if (is_place && (!old || precedes(old, totals[at]) || precedes(totals[at], old))) {
      y->folded[at] = index_literal(p, place_in(reduced, x->shape, i));
    }
  }
  double of_nothing = code == TUFF_REDUCE_PROD || code == TUFF_REDUCE_ALL;
  for (uint64_t at = 0; at < count_of(kept) && !is_place; at++) {
    y->folded[at] = totals[at] ? totals[at] : tuff_scalar(p->folder, x->dtype, of_nothing);
    // Either zero may be the extreme of both.
    if (is_extreme) y->folded[at] = plus(y->folded[at], 0);
    y->folded[at] = fold_cast(p, y->folded[at], x->dtype);
  }
  RECORD(y, tuff_reduce(x->recorded[c], code, axes, count, (uint32_t)keeps_axes));
  if (is_extreme && !is_place) RECORD(y, plus(y->recorded[c], 0));
}

static void prefix_sum(program *p, value *x) {
  if (!x->shape.rank) return;
  x = made_summable(p, any_number(p, x));
  shape s = x->shape;
  uint64_t axis = below(&p->random, s.rank);
  uint32_t exclusive = draw(&p->random) & 1, reverse = draw(&p->random) & 1;
  value *y = add_value(p, "prefix_sum", x->dtype, s);
  tuff_array sums[MOST_ELEMENTS];
  for (uint64_t n = 0, count = count_of(s), stride = stride_of(s, axis); n < count; n++) {
    uint64_t i = reverse ? count - 1 - n : n;
    tuff_array before = coordinate(s, axis, n) ? sums[reverse ? i + stride : i - stride]
                                               : tuff_scalar(p->folder, x->dtype, 0);
    sums[i] = tuff_add(before, x->folded[i]);
    y->folded[i] = exclusive ? before : sums[i];
  }
  RECORD(y, tuff_prefix_sum(x->recorded[c], (int64_t)axis, exclusive, reverse));
}

static void sort(program *p, value *x) {
  if (!x->shape.rank) return;
  x = any_number(p, x);
  shape s = x->shape;
  uint64_t axis = below(&p->random, s.rank);
  uint32_t descending = draw(&p->random) & 1;
  if (s.dims[axis] > 20) return;
  value *order = add_value(p, "argsort", TUFF_U32, s), *y = add_value(p, "sort", x->dtype, s);
  for (uint64_t i = 0; i < count_of(s); i++) {
    uint64_t own = coordinate(s, axis, i), ahead = 0;
    for (uint64_t along = 0; along < s.dims[axis]; along++) {
      tuff_array pair[] = {x->folded[moved(s, s, axis, i, along)], x->folded[i]};
      ahead += along < own ? !precedes(pair[!descending], pair[descending])
                           : precedes(pair[descending], pair[!descending]);
    }
    y->folded[moved(s, s, axis, i, ahead)] = x->folded[i];
    order->folded[moved(s, s, axis, i, ahead)] = index_literal(p, own);
  }
  RECORD(order, tuff_argsort(x->recorded[c], (int64_t)axis, descending));
  RECORD(y, tuff_sort(x->recorded[c], (int64_t)axis, descending));
}

static void matmul(program *p, value *a) {
  if (a->shape.rank != 2 || a->dtype == TUFF_BOOL || a->dtype == TUFF_F16) return;
  uint64_t rows = a->shape.dims[0], length = a->shape.dims[1], columns = 1 + below(&p->random, 3);
  if ((rows > length ? rows : length) * columns > MOST_ELEMENTS) return;
  a = made_summable(p, a);
  value *b = made_summable(p, add_input(p, a->dtype, (shape){2, {length, columns}}));
  value *y = add_value(p, "matmul", a->dtype, (shape){2, {rows, columns}});
  for (uint64_t i = 0; i < rows * columns; i++) {
    y->folded[i] = tuff_scalar(p->folder, a->dtype, 0);
    for (uint64_t k = 0; k < length; k++) {
      tuff_array left = a->folded[i / columns * length + k];
      y->folded[i] = tuff_add(y->folded[i], tuff_mul(left, b->folded[k * columns + i % columns]));
    }
  }
  RECORD(y, plus(tuff_matmul(a->recorded[c], b->recorded[c]), 0));
}

// An index of any integer type into `len` elements. With a mask, it may be out of range where
// that is false.
typedef struct {
  value *index, *mask;
} address;

static address random_address(program *p, uint64_t len) {
  static const operation remainder = {"rem", 0, EXACT, NULL, tuff_rem, NULL};
  static const operation less = {"lt", 0, EXACT, NULL, tuff_lt, NULL};
  bool is_masked = !len || below(&p->random, 2);
  value *bounds[2];
  for (uint64_t k = 0; k < 2; k++) {
    value *bound = bounds[k] = add_value(p, "literal", TUFF_U32, (shape){0});
    bound->folded[0] = index_literal(p, len + 2 * k);
    RECORD(bound, tuff_scalar(p->contexts[c], TUFF_U32, (double)(len + 2 * k)));
  }
  value *raw = value_within(p, TUFF_U32, random_shape(p));
  value *index = add_elementwise(p, &remainder, (value *[]){raw, bounds[is_masked]}, raw->shape);
  value *mask =
      is_masked ? add_elementwise(p, &less, (value *[]){index, bounds[0]}, raw->shape) : NULL;
  // A small type serves only where it holds every index.
  tuff_dtype first = len < 120 && below(&p->random, 3) == 0 ? TUFF_I8 : TUFF_I32;
  return (address){cast_to(p, index, first + (tuff_dtype)below(&p->random, 4)), mask};
}

static void gather(program *p, value *x) {
  address at = random_address(p, count_of(x->shape));
  value *y = add_value(p, "gather", x->dtype, at.index->shape);
  for (uint64_t i = 0; i < count_of(y->shape); i++) {
    bool is_active = !at.mask || bits_of(at.mask->folded[i]);
    y->folded[i] =
        is_active ? x->folded[bits_of(at.index->folded[i])] : tuff_scalar(p->folder, x->dtype, 0);
  }
  RECORD(y, at.mask
                ? tuff_gather_masked(x->recorded[c], at.index->recorded[c], at.mask->recorded[c])
                : tuff_gather(x->recorded[c], at.index->recorded[c]));
}

static void scatter(program *p, value *x) {
  const scattering *kind = random_scattering(&p->random, x->dtype);
  address at = random_address(p, count_of(x->shape));
  shape lanes = at.index->shape;
  value *written = value_within(p, x->dtype, lanes);
  if (kind->combine) x = made_summable(p, x), written = made_summable(p, written);
  value *y = add_value(p, kind->name, x->dtype, x->shape);
  memcpy(y->folded, x->folded, sizeof y->folded);
  host_target target = {.kind = kind, .cells = y->folded};
  for (uint64_t i = 0; i < count_of(lanes); i++) {
    if (at.mask && !bits_of(at.mask->folded[i])) continue;
    tuff_array element = written->folded[place_in(written->shape, lanes, i)];
    scatter_on_host(p, &target, i, at.index->folded[i], element);
  }
  RECORD(y, at.mask ? kind->masked(x->recorded[c], at.index->recorded[c], written->recorded[c],
                                   at.mask->recorded[c])
                    : kind->plain(x->recorded[c], at.index->recorded[c], written->recorded[c]));
}

static void control(program *p, value *x) {
  (void)x;
  add_control(p);
}

void generate(program *p, uint64_t seed) {
  static void (*const STEPS[])(program *, value *) = {
      cast,    input,       arange,  variable,   reshape, broadcast_to, transpose,
      slice,   concatenate, reduce,  prefix_sum, sort,    matmul,       gather,
      scatter, scatter,     control, control,    reduce};
  // One size in eight fills several SIMD registers, subgroups or work groups.
  static const uint64_t SIZES[] = {2, 2, 2, 3, 3, 3, 3, 4, 4,  5,  5,  7,
                                   8, 9, 2, 3, 4, 1, 1, 0, 17, 33, 67, 300};
  p->random = (generator){seed};
  p->count = 0;
  for (int axis = 0; axis < MOST_AXES; axis++)
    p->sizes[axis] = SIZES[below(&p->random, COUNT(SIZES))];
  add_input(p, p->style == STYLE_SMOOTH ? TUFF_F64 : random_type(p, &p->random),
            (shape){1, {p->sizes[0]}});
  input(p, NULL);
  for (uint64_t steps = 2 + below(&p->random, 14); steps && p->count < MOST_VALUES - 16; steps--) {
    int before = p->count;
    uint64_t kind = below(&p->random, COUNT(STEPS) + 12);
    p->is_unspecified = false;
    (kind < COUNT(STEPS) ? STEPS[kind] : elementwise)(p, any_value(p));
    if (p->is_unspecified) p->count = before;
    if (below(&p->random, 8)) continue;
    for (int c = 0; c < p->context_count; c++)
      OK(tuff_eval(&p->values[p->count - 1].recorded[c], 1));
  }
}
