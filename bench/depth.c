// The value and the gradient of a long chain.

#include "measure.h"
#include "programs.h"

const char COLUMNS[] = "Steps | Record s | Differentiate s | Evaluate s | Total s";
const int SIZES[] = {100000, 1000000, 10000000, 0};

void measure(int steps) {
  double start = now();
  tuff_array a = tuff_variable(F64(3, 1)), z = chain(a, steps);
  double recorded = now();
  tuff_array slope = reverse(z, a);
  double differentiated = now(), gain = chain_gain(steps);
  OK(tuff_eval(ARRAYS(z, slope)));
  EXPECT_NEAR(z, 1e-9, 3 * gain, gain);
  EXPECT_NEAR(slope, 1e-9, gain, gain);
  double end = now();
  printf("%.2f | %.2f | %.2f | %.2f", recorded - start, differentiated - recorded,
         end - differentiated, end - start);
}
