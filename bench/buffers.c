// The value and the gradients of one expression over many buffers.

#include "measure.h"
#include "programs.h"

const char COLUMNS[] = "Buffers | Seconds";
const int SIZES[] = {1000, 10000, 0};

void measure(int count) {
  double start = now();
  sum_many_buffers(count);
  printf("%.2f", now() - start);
}
