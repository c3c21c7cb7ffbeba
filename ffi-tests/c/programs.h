// Large graphs, which the harness tests and bench/ times.

#ifndef PROGRAMS_H
#define PROGRAMS_H

#include <tuff.h>

// From 0, z = z * 0.99999 + a.
tuff_array chain(tuff_array a, int steps);
// The chain's value is this times a.
double chain_gain(int steps);

// These build a graph, and check its value and its gradient.
void give_one_node_many_users(int users);
void sum_many_buffers(int count);

#endif
