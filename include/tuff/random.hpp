// Counter-based random numbers. Each is a function of a seed, a stream and a counter alone, which
// are integers or arrays of them, so it can be drawn again, on any device and inside a body.

#ifndef TUFF_RANDOM_HPP
#define TUFF_RANDOM_HPP

#include "vec.hpp"

namespace tuff {

#define TUFF_RANDOM(name, function)                                                             \
  template <class T, int Count = 1, class Seed, class Stream, class Counter>                    \
  detail::Bundle<Array<T>, Count> name(const Seed& seed, const Stream& stream,                  \
                                       const Counter& counter) {                                \
    const detail::Leaves key = detail::leaves(detail::Indices<Seed>(seed),                      \
                                              detail::Indices<Stream>(stream),                  \
                                              detail::Indices<Counter>(counter));               \
    const detail::Handles of(key, detail::context_for(key));                                    \
    const auto draw = [&](tuff_array* out) {                                                    \
      return function(of.data()[0], of.data()[1], of.data()[2], dtype_of<T>, out, Count);       \
    };                                                                                          \
    return detail::rebuild(detail::Bundle<Array<T>, Count>(), detail::receive(Count, draw));    \
  }

// `random_uniform<float>` gives an array, and `random_uniform<float, 3>` a `Vec3` of them for the
// same price. A draw has up to 4 numbers of 32 bits, or 2 of 64.
TUFF_RANDOM(random_bits, tuff_random_bits)
TUFF_RANDOM(random_uniform, tuff_random_uniform)
TUFF_RANDOM(random_normal, tuff_random_normal)

#undef TUFF_RANDOM

}  // namespace tuff

#endif
