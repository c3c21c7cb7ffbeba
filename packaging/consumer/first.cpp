// Prints what first.c prints, through the C++ headers.

#include <cstdio>
#include <tuff.hpp>

int main() {
  const tuff::Context context;
  const auto x = tuff::variable(context.array({2.0f, 3.0f, 4.0f}));
  // The slope of 2/3 x^(3/2) is the square root.
  const auto roots = tuff::grad(sum(x * sqrt(x) / 1.5f), x).to_vector();
  std::printf("%.4f %.4f %.4f\n", roots[0], roots[1], roots[2]);
}
