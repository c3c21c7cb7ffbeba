#include "random_program.h"

#define TYPE(dtype) (1u << (dtype))
enum {
  SMALL = TYPE(TUFF_I8) | TYPE(TUFF_U8) | TYPE(TUFF_I16) | TYPE(TUFF_U16),
  INTEGERS = SMALL | TYPE(TUFF_I32) | TYPE(TUFF_U32) | TYPE(TUFF_I64) | TYPE(TUFF_U64),
  FLOATS = TYPE(TUFF_F16) | TYPE(TUFF_F32) | TYPE(TUFF_F64),
  NUMBERS = INTEGERS | FLOATS,
  BITS = INTEGERS | TYPE(TUFF_BOOL),
  ALL = NUMBERS | BITS,
};

bool is_float(tuff_dtype dtype) { return TYPE(dtype) & FLOATS; }

size_t size_of(tuff_dtype dtype) {
  if (dtype == TUFF_BOOL || dtype == TUFF_I8 || dtype == TUFF_U8) return 1;
  if (dtype == TUFF_F16 || dtype == TUFF_I16 || dtype == TUFF_U16) return 2;
  return dtype == TUFF_I32 || dtype == TUFF_U32 || dtype == TUFF_F32 ? 4 : 8;
}

uint64_t bits_of(tuff_array literal) {
  uint64_t bits = 0;
  OK(tuff_read(literal, &bits, sizeof bits));
  return bits;
}

static double number_in(tuff_array literal) {
  double number;
  OK(tuff_read(tuff_cast(literal, TUFF_F64), &number, sizeof number));
  return number;
}

static bool is_subnormal(tuff_dtype dtype, double number) {
  double least = dtype == TUFF_F16 ? 0x1p-14 : dtype == TUFF_F32 ? 0x1p-126 : 0x1p-1022;
  return number != 0 && fabs(number) < least;
}

tuff_dtype random_type(const program *p, generator *random) {
  // The small integers come last, and are drawn half as often.
  tuff_dtype dtype = TUFF_BOOL + (tuff_dtype)below(random, 20) % 12;
  return p->style == STYLE_SMOOTH && (is_float(dtype) || below(random, 2)) ? TUFF_F64 : dtype;
}

uint64_t random_bits(const program *p, generator *random, tuff_dtype dtype) {
  static const double special[] = {0,      -0.0,    1,       -1,     0.5,      2.5,       65504,
                                   0x1p31, -0x1p31, 0x1p32,  0x1p63, INFINITY, -INFINITY, NAN,
                                   1e-6,   1e-40,   0x1p127, 1e300,  1e-310,   -1.5};
  uint64_t bits = draw(random), kind = below(random, 8), width = 8 * size_of(dtype);
  if (dtype == TUFF_BOOL) return bits & 1;
  if (!is_float(dtype)) {
    if (kind == 0) bits = (1ull << (width - 1)) - bits % 2;
    else if (kind > 2) bits = bits % (kind == 3 ? 70 : 9) - 2;
    return bits & UINT64_MAX >> (64 - width);
  }
  double number = 2 * signed_unit(random);
  if (p->style != STYLE_SMOOTH && kind == 0) number = special[bits % COUNT(special)];
  if (p->style != STYLE_SMOOTH && kind == 1) number = ldexp(number, (int)(bits % 80) - 40);
  if (kind == 2) number = rint(number);
  if (p->style == STYLE_PORTABLE && is_subnormal(dtype, number)) number = 0;
  return bits_of(tuff_scalar(p->folder, dtype, number));
}

static tuff_array reinterpret(tuff_array x) {
  static const tuff_dtype others[] = {
      [TUFF_I32] = TUFF_F32, [TUFF_U32] = TUFF_I32, [TUFF_F32] = TUFF_U32,
      [TUFF_I64] = TUFF_U64, [TUFF_U64] = TUFF_F64, [TUFF_F64] = TUFF_I64,
      [TUFF_I8] = TUFF_U8,   [TUFF_U8] = TUFF_I8,   [TUFF_I16] = TUFF_U16,
      [TUFF_U16] = TUFF_F16, [TUFF_F16] = TUFF_I16};
  return tuff_bitcast(x, others[describe(x).dtype]);
}

static tuff_array cube(tuff_array x) { return tuff_powi(x, 3); }

static tuff_array choose(tuff_array a, tuff_array b, tuff_array c) {
  return tuff_select(tuff_cast(c, TUFF_BOOL), a, b);
}

static tuff_array choose_by_order(tuff_array a, tuff_array b, tuff_array c) {
  return tuff_select(tuff_lt(a, b), c, a);
}

#define UNARY(name, types, kind) {#name, types, kind, name, NULL, NULL}
#define BINARY(name, types, kind) {#name, types, kind, NULL, name, NULL}
#define TERNARY(name, types, kind) {#name, types, kind, NULL, NULL, name}
#define ELEMENTARY(name) UNARY(name, FLOATS, LOOSE)

// The first few are drawn more often.
enum { USUAL = 6 };
static const operation OPERATIONS[] = {
    BINARY(tuff_add, NUMBERS, EXACT),        BINARY(tuff_sub, NUMBERS, EXACT),
    BINARY(tuff_mul, NUMBERS, EXACT),        TERNARY(choose, ALL, EXACT),
    TERNARY(choose_by_order, NUMBERS, EXACT), ELEMENTARY(tuff_sin),
    BINARY(tuff_div, INTEGERS, EXACT),       BINARY(tuff_div, FLOATS, LOOSE),
    BINARY(tuff_rem, INTEGERS, EXACT),       BINARY(tuff_rem, FLOATS, LOOSE),
    BINARY(tuff_floor_div, INTEGERS, EXACT), BINARY(tuff_floor_div, FLOATS, CPU_ONLY),
    BINARY(tuff_floor_rem, INTEGERS, EXACT), BINARY(tuff_floor_rem, FLOATS, CPU_ONLY),
    BINARY(tuff_minimum, NUMBERS, EXACT),    BINARY(tuff_maximum, NUMBERS, EXACT),
    BINARY(tuff_mul_high, INTEGERS, EXACT),  BINARY(tuff_shl, INTEGERS, EXACT),
    BINARY(tuff_shr, INTEGERS, EXACT),       BINARY(tuff_and, BITS, EXACT),
    BINARY(tuff_or, BITS, EXACT),            BINARY(tuff_xor, BITS, EXACT),
    BINARY(tuff_eq, ALL, EXACT),             BINARY(tuff_ne, ALL, EXACT),
    BINARY(tuff_lt, NUMBERS, EXACT),         BINARY(tuff_le, NUMBERS, EXACT),
    BINARY(tuff_gt, NUMBERS, EXACT),         BINARY(tuff_ge, NUMBERS, EXACT),
    UNARY(tuff_neg, NUMBERS, EXACT),         UNARY(tuff_abs, NUMBERS, EXACT),
    UNARY(tuff_not, BITS, EXACT),            UNARY(tuff_sign, NUMBERS, EXACT),
    UNARY(tuff_popcount, INTEGERS, EXACT),   UNARY(tuff_leading_zeros, INTEGERS, EXACT),
    UNARY(tuff_floor, FLOATS, EXACT),        UNARY(tuff_ceil, FLOATS, EXACT),
    UNARY(tuff_trunc, FLOATS, EXACT),        UNARY(tuff_rint, FLOATS, EXACT),
    UNARY(tuff_round, FLOATS, EXACT),        UNARY(tuff_isnan, ALL, EXACT),
    UNARY(tuff_isinf, ALL, EXACT),           UNARY(tuff_isfinite, ALL, EXACT),
    UNARY(tuff_detach, ALL, EXACT),          TERNARY(tuff_clip, NUMBERS, EXACT),
    BINARY(tuff_copysign, FLOATS, READS_NAN_BITS),
    UNARY(reinterpret, NUMBERS, READS_NAN_BITS),
    TERNARY(tuff_fma, FLOATS, CPU_ONLY),     TERNARY(tuff_lerp, FLOATS, CPU_ONLY),
    UNARY(cube, NUMBERS, CPU_ONLY),          UNARY(tuff_lgamma, FLOATS, CPU_ONLY),
    BINARY(tuff_pow, FLOATS, LOOSE),         BINARY(tuff_atan2, FLOATS, LOOSE),
    BINARY(tuff_hypot, FLOATS, LOOSE),
    ELEMENTARY(tuff_sqrt),  ELEMENTARY(tuff_rsqrt), ELEMENTARY(tuff_cbrt),  ELEMENTARY(tuff_exp),
    ELEMENTARY(tuff_exp2),  ELEMENTARY(tuff_expm1), ELEMENTARY(tuff_log),   ELEMENTARY(tuff_log2),
    ELEMENTARY(tuff_log10), ELEMENTARY(tuff_log1p), ELEMENTARY(tuff_cos),   ELEMENTARY(tuff_tan),
    ELEMENTARY(tuff_asin),  ELEMENTARY(tuff_acos),  ELEMENTARY(tuff_atan),  ELEMENTARY(tuff_sinh),
    ELEMENTARY(tuff_cosh),  ELEMENTARY(tuff_tanh),  ELEMENTARY(tuff_asinh), ELEMENTARY(tuff_acosh),
    ELEMENTARY(tuff_atanh), ELEMENTARY(tuff_erf),   ELEMENTARY(tuff_erfinv),
    ELEMENTARY(tuff_sigmoid), ELEMENTARY(tuff_softplus),
};

const operation *random_operation(const program *p, generator *random, bool may_be_loose) {
  for (;;) {
    uint64_t bound = below(random, 3) ? COUNT(OPERATIONS) : USUAL;
    const operation *op = &OPERATIONS[below(random, bound)];
    bool is_portable = op->kind != CPU_ONLY && (op->kind != LOOSE || may_be_loose);
    bool is_smooth = op->unary != reinterpret;
    if (p->style == STYLE_PORTABLE ? is_portable : p->style == STYLE_ANY || is_smooth) return op;
  }
}

const scattering *random_scattering(generator *random, tuff_dtype dtype) {
  static const scattering kinds[] = {
      {"scatter", tuff_scatter, tuff_scatter_masked, NULL},
      {"scatter_add", tuff_scatter_add, tuff_scatter_add_masked, tuff_add},
      {"scatter_min", tuff_scatter_min, tuff_scatter_min_masked, tuff_minimum},
      {"scatter_max", tuff_scatter_max, tuff_scatter_max_masked, tuff_maximum},
  };
  return &kinds[below(random, dtype == TUFF_BOOL ? 1 : COUNT(kinds))];
}

int arity(const operation *op) { return op->unary ? 1 : op->binary ? 2 : 3; }

tuff_dtype type_for(const program *p, generator *random, const operation *op,
                    tuff_dtype preferred) {
  while (!(op->types & TYPE(preferred))) preferred = random_type(p, random);
  return preferred;
}

tuff_array apply(const operation *op, const tuff_array *x) {
  tuff_array result = op->unary    ? op->unary(x[0])
                      : op->binary ? op->binary(x[0], x[1])
                                   : op->ternary(x[0], x[1], x[2]);
  if (!result) FAIL("%s failed", op->name);
  return result;
}

static tuff_array vetted(program *p, tuff_array literal) {
  tuff_dtype dtype = p->style == STYLE_ANY ? TUFF_BOOL : describe(literal).dtype;
  if (!is_float(dtype)) return literal;
  double number = number_in(literal);
  p->is_unspecified |=
      p->style == STYLE_SMOOTH ? !(fabs(number) < 100) : is_subnormal(dtype, number);
  return literal;
}

tuff_array fold(program *p, const operation *op, const tuff_array *operands) {
  if (op->kind == READS_NAN_BITS) p->is_unspecified |= isnan(number_in(operands[arity(op) - 1]));
  return vetted(p, apply(op, operands));
}

tuff_array fold_cast(program *p, tuff_array x, tuff_dtype dtype) {
  return vetted(p, tuff_cast(x, dtype));
}

tuff_array summable(const program *p, tuff_array x) {
  if (p->style == STYLE_SMOOTH || !is_float(describe(x).dtype)) return tuff_retain(x);
  // Adding 0 leaves one kind of zero.
  return plus(tuff_rint(tuff_clip(x, tuff_scalar_like(x, -4), tuff_scalar_like(x, 4))), 0);
}

void scatter_on_host(program *p, host_target *target, uint64_t lane, tuff_array index,
                     tuff_array x) {
  uint64_t at = bits_of(index), *writer = &target->writers[at];
  tuff_array *cell = &target->cells[at];
  bool is_race = !target->kind->combine && *writer && *writer != lane + 1;
  p->is_unspecified |= is_race && p->style != STYLE_SMOOTH;
  *cell = target->kind->combine ? target->kind->combine(*cell, x) : x;
  *writer = lane + 1;
}
