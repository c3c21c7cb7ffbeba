// The value and the gradient of a graph in which one node has many users.

#include "measure.h"
#include "programs.h"

const char COLUMNS[] = "Users | Seconds";
const int SIZES[] = {10000, 100000, 1000000, 0};

void measure(int users) {
  double start = now();
  give_one_node_many_users(users);
  printf("%.2f", now() - start);
}
