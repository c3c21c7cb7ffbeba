// What the benchmarks share. They check their results with the harness's check.h.

#ifndef MEASURE_H
#define MEASURE_H

#include "check.h"

// Each benchmark defines these, and measure.c has its `main`:
//
//     NAME DEVICE[,DEVICE...] [SIZE...]
//
// It prints a Markdown table with a row for each device and size, each measured in a new process.

// The headings of the size's column and of those that `measure` prints, such as "Steps | Seconds".
extern const char COLUMNS[];
// The sizes to take if none is given, ending in 0.
extern const int SIZES[];
// Works in `context`, and prints its cells, such as "1.25".
void measure(int size);

#endif
