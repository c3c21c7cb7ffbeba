#include "random_program.h"

uint64_t count_of(shape s) {
  uint64_t count = 1;
  for (uint64_t axis = 0; axis < s.rank; axis++) count *= s.dims[axis];
  return count;
}

uint64_t place_in(shape from, shape to, uint64_t at) {
  uint64_t place = 0, stride = 1;
  for (uint64_t back = 1; back <= from.rank; back++) {
    uint64_t size = from.dims[from.rank - back], full = to.dims[to.rank - back];
    place += at % full % size * stride;
    at /= full, stride *= size;
  }
  return place;
}

bool broadcast(shape *to, shape other) {
  shape both = to->rank > other.rank ? *to : other, lesser = to->rank > other.rank ? other : *to;
  uint64_t bound = 1;
  for (uint64_t back = 1; back <= both.rank; back++) {
    uint64_t *size = &both.dims[both.rank - back];
    uint64_t given = back <= lesser.rank ? lesser.dims[lesser.rank - back] : 1;
    if (*size == 1) *size = given;
    if (given != 1 && given != *size) return false;
    bound *= *size ? *size : 1;
  }
  if (bound <= MOST_ELEMENTS) *to = both;
  return bound <= MOST_ELEMENTS;
}

shape random_shape(program *p) {
  for (;;) {
    shape s = {.rank = below(&p->random, MOST_AXES + 1)}, checked = {0};
    for (uint64_t back = 1; back <= s.rank; back++) {
      s.dims[s.rank - back] = below(&p->random, 4) ? p->sizes[back - 1] : 1;
    }
    if (broadcast(&checked, s)) return s;
  }
}

value *add_value(program *p, const char *made_by, tuff_dtype dtype, shape s) {
  CHECK(p->count < MOST_VALUES && count_of(s) <= MOST_ELEMENTS);
  value *added = &p->values[p->count++];
  added->made_by = made_by, added->dtype = dtype, added->shape = s, added->is_loose = false;
  return added;
}

value *add_input(program *p, tuff_dtype dtype, shape s) {
  value *input = add_value(p, "input", dtype, s);
  bool is_literal = below(&p->random, 5) == 0;
  uint64_t first = random_bits(p, &p->random, dtype), count = count_of(s);
  unsigned char bytes[8 * MOST_ELEMENTS];
  for (uint64_t i = 0; i < count; i++) {
    uint64_t bits = is_literal ? first : random_bits(p, &p->random, dtype);
    memcpy(bytes + i * size_of(dtype), &bits, size_of(dtype));
    input->folded[i] = tuff_scalar_from_host(p->folder, dtype, &bits);
  }
  for (int c = 0; c < p->context_count; c++) {
    tuff_array flat = is_literal ? tuff_scalar_from_host(p->contexts[c], dtype, &first)
                                 : tuff_from_host(p->contexts[c], dtype, bytes, count);
    tuff_array x = (is_literal ? tuff_broadcast_to : tuff_reshape)(flat, s.dims, s.rank);
    // Or no scatter could work in place.
    OK(tuff_release(flat));
    if (p->replace_input) x = p->replace_input(x);
    input->recorded[c] = p->style == STYLE_SMOOTH && is_float(dtype) ? tuff_variable(x) : x;
  }
  return input;
}

value *any_value(program *p) {
  for (;;) {
    uint64_t count = (uint64_t)p->count, reach = below(&p->random, 2) && count > 3 ? 3 : count;
    value *found = &p->values[count - 1 - below(&p->random, reach)];
    if (!found->is_loose) return found;
  }
}

value *value_within(program *p, tuff_dtype dtype, shape s) {
  for (int tries = 0; tries < 6; tries++) {
    value *found = any_value(p);
    shape both = s;
    bool fits = broadcast(&both, found->shape) && both.rank == s.rank &&
                !memcmp(both.dims, s.dims, s.rank * sizeof *s.dims);
    if (fits && (found->dtype == dtype || tries > 1)) return cast_to(p, found, dtype);
  }
  return add_input(p, dtype, s);
}

value *cast_to(program *p, value *x, tuff_dtype dtype) {
  if (x->dtype == dtype) return x;
  value *y = add_value(p, "cast", dtype, x->shape);
  for (uint64_t i = 0; i < count_of(x->shape); i++)
    y->folded[i] = fold_cast(p, x->folded[i], dtype);
  for (int c = 0; c < p->context_count; c++) y->recorded[c] = tuff_cast(x->recorded[c], dtype);
  return y;
}

value *made_summable(program *p, value *x) {
  if (!is_float(x->dtype)) return x;
  value *y = add_value(p, "summable", x->dtype, x->shape);
  for (uint64_t i = 0; i < count_of(x->shape); i++) y->folded[i] = summable(p, x->folded[i]);
  for (int c = 0; c < p->context_count; c++) y->recorded[c] = summable(p, x->recorded[c]);
  return y;
}

value *add_elementwise(program *p, const operation *op, value **operands, shape s) {
  value *y = add_value(p, op->name, 0, s);
  tuff_array x[3];
  for (uint64_t i = 0; i < count_of(s); i++) {
    for (int k = 0; k < arity(op); k++)
      x[k] = operands[k]->folded[place_in(operands[k]->shape, s, i)];
    y->folded[i] = fold(p, op, x);
  }
  for (int c = 0; c < p->context_count; c++) {
    for (int k = 0; k < arity(op); k++) x[k] = operands[k]->recorded[c];
    y->recorded[c] = apply(op, x);
  }
  y->dtype = describe(y->recorded[0]).dtype;
  y->is_loose = p->style == STYLE_PORTABLE && op->kind == LOOSE;
  return y;
}
