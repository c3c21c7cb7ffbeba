// A Gauss-Newton fit of y = b1 (1 - exp(-b2 x)) to NIST's Misra1a, whose answer is certified.

#include "check.h"

enum { OBSERVATIONS = 14 };

typedef struct {
  double starts[2][2], certified[2], x[OBSERVATIONS], y[OBSERVATIONS];
} problem;

static problem read_problem(void) {
  FILE *file = open_data("nist/Misra1a.dat");
  problem read;
  int parameters = 0, rows = 0;
  char line[256];
  while (fgets(line, sizeof line, file)) {
    if (parameters < 2) {
      parameters += sscanf(line, " b%*d = %lf %lf %lf", &read.starts[0][parameters],
                           &read.starts[1][parameters], &read.certified[parameters]) == 3;
    } else if (rows < OBSERVATIONS) {
      rows += sscanf(line, "%lf %lf", &read.y[rows], &read.x[rows]) == 2;
    }
  }
  fclose(file);
  CHECK(parameters == 2 && rows == OBSERVATIONS);
  return read;
}

static double dot(tuff_array a, tuff_array b) { return value_of(tuff_sum(tuff_mul(a, b))); }

static void improve(double b[2], tuff_array x, tuff_array y) {
  tuff_scope scope = tuff_scope_begin();
  tuff_array b1 = tuff_variable(F64(b[0])), b2 = tuff_variable(F64(b[1]));
  tuff_array model = tuff_neg(tuff_mul(b1, tuff_expm1(tuff_neg(tuff_mul(b2, x)))));
  tuff_array residual = tuff_sub(y, model), j1 = forward(model, b1), j2 = forward(model, b2);
  OK(tuff_eval(ARRAYS(residual, j1, j2)));
  // The normal equations, by Cramer's rule.
  double a11 = dot(j1, j1), a12 = dot(j1, j2), a22 = dot(j2, j2);
  double r1 = dot(j1, residual), r2 = dot(j2, residual), determinant = a11 * a22 - a12 * a12;
  b[0] += (a22 * r1 - a12 * r2) / determinant;
  b[1] += (a11 * r2 - a12 * r1) / determinant;
  OK(tuff_scope_end(scope, NULL, 0));
}

CASE(misra1a_to_eight_digits_from_both_starts) {
  problem misra = read_problem();
  tuff_array x = tuff_from_host(context, TUFF_F64, misra.x, OBSERVATIONS);
  tuff_array y = tuff_from_host(context, TUFF_F64, misra.y, OBSERVATIONS);
  for (int start = 0; start < 2; start++) {
    double *b = misra.starts[start];
    for (int step = 0; step < 30; step++) improve(b, x, y);
    EXPECT_NEAR(F64(b[0], b[1]), 1e-9, misra.certified[0], misra.certified[1]);
  }
}
