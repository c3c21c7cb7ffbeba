// From rendered colours to pictures.

#ifndef EXAMPLES_IMAGE_HPP
#define EXAMPLES_IMAGE_HPP

#include <tuff.hpp>

#include "picture.hpp"

namespace example {

/// Computes a square image.
inline Picture to_picture(const tuff::Vec3<tuff::Float32>& colours, int side) {
  tuff::eval(colours);
  Picture picture{side, side, std::vector<float>(3 * side * side)};
  for (int channel = 0; channel < 3; ++channel) {
    const std::vector<float> values = reshape(colours[channel], side * side).to_vector();
    for (std::size_t i = 0; i < values.size(); ++i) picture.rgb[3 * i + channel] = values[i];
  }
  return picture;
}

}  // namespace example

#endif
