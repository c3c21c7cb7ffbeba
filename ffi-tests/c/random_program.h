// Random programs. Each is recorded in a few contexts, and also worked out on the host: every
// element is a literal of its own, so the constant folder does the arithmetic and no kernel runs.

#ifndef RANDOM_PROGRAM_H
#define RANDOM_PROGRAM_H

#include "check.h"
#include "seeds.h"

enum { MOST_ELEMENTS = 320, MOST_AXES = 3, MOST_VALUES = 160, MOST_CONTEXTS = 3 };

typedef enum {
  // Every type, operation and special value.
  STYLE_ANY,
  // Without what Vulkan leaves open: subnormals, and further work on an inexact result.
  STYLE_PORTABLE,
  // Floats are f64 variables of moderate size. The host's values are then only a guide.
  STYLE_SMOOTH,
} style;

typedef struct {
  uint64_t rank, dims[MOST_AXES];
} shape;

typedef struct {
  const char *made_by;
  tuff_dtype dtype;
  shape shape;
  // A device may differ from the folder in its last bits.
  bool is_loose;
  tuff_array folded[MOST_ELEMENTS], recorded[MOST_CONTEXTS];
} value;

typedef struct {
  style style;
  tuff_context folder, contexts[MOST_CONTEXTS];
  int context_count;
  // If it is set, it gives the array that each input is recorded as, in place of its own.
  tuff_array (*replace_input)(tuff_array own);

  generator random;
  // The sizes that its axes have, so that many shapes broadcast.
  uint64_t sizes[3];
  value values[MOST_VALUES];
  int count;
  // The contract allows the step that is being made more than one result, so it will be dropped.
  bool is_unspecified;
} program;

// Replaces the program's values. Its style and contexts are set.
void generate(program *p, uint64_t seed);

// What follows serves the generator's own files.

// random_elements.c: single elements, and the operations on each.

typedef struct {
  const char *name;
  // A bit for each type that it takes.
  unsigned types;
  enum { EXACT, READS_NAN_BITS, LOOSE, CPU_ONLY } kind;
  tuff_array (*unary)(tuff_array);
  tuff_array (*binary)(tuff_array, tuff_array);
  tuff_array (*ternary)(tuff_array, tuff_array, tuff_array);
} operation;

// A kind of scatter, and what it does to one element.
typedef struct {
  const char *name;
  tuff_array (*plain)(tuff_array, tuff_array, tuff_array);
  tuff_array (*masked)(tuff_array, tuff_array, tuff_array, tuff_array);
  tuff_array (*combine)(tuff_array, tuff_array);
} scattering;

bool is_float(tuff_dtype dtype);
size_t size_of(tuff_dtype dtype);
// Zero-extended.
uint64_t bits_of(tuff_array literal);
tuff_dtype random_type(const program *p, generator *random);
uint64_t random_bits(const program *p, generator *random, tuff_dtype dtype);
const operation *random_operation(const program *p, generator *random, bool may_be_loose);
const scattering *random_scattering(generator *random, tuff_dtype dtype);
int arity(const operation *op);
// Takes `preferred` if it can.
tuff_dtype type_for(const program *p, generator *random, const operation *op, tuff_dtype preferred);
tuff_array apply(const operation *op, const tuff_array *operands);
// `apply` and `tuff_cast` on literals. They note a result that is unspecified.
tuff_array fold(program *p, const operation *op, const tuff_array *operands);
tuff_array fold_cast(program *p, tuff_array x, tuff_dtype dtype);
// Small whole numbers, whose sums are exact in any order. Integers and smooth programs need none.
tuff_array summable(const program *p, tuff_array x);

// A scatter's target, as the host works it out.
typedef struct {
  const scattering *kind;
  tuff_array *cells;
  // The lane that last wrote each cell, counted from 1.
  uint64_t writers[MOST_ELEMENTS];
} host_target;

void scatter_on_host(program *p, host_target *target, uint64_t lane, tuff_array index,
                     tuff_array x);

// random_values.c: whole arrays, and the ways to find an operand.

uint64_t count_of(shape s);
// The element of `from` that broadcasts to element `at` of `to`.
uint64_t place_in(shape from, shape to, uint64_t at);
// Widens `to`, unless the two do not broadcast or that would be too large.
bool broadcast(shape *to, shape other);
shape random_shape(program *p);
value *add_value(program *p, const char *made_by, tuff_dtype dtype, shape s);
value *add_input(program *p, tuff_dtype dtype, shape s);
// Prefers a recent value.
value *any_value(program *p);
// A value of that type whose shape broadcasts into `s`.
value *value_within(program *p, tuff_dtype dtype, shape s);
value *cast_to(program *p, value *x, tuff_dtype dtype);
value *made_summable(program *p, value *x);
value *add_elementwise(program *p, const operation *op, value **operands, shape s);

// random_bodies.c: a loop or a switch, with others inside it.

void add_control(program *p);

#endif
