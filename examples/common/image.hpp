// From rendered colours to pictures.

#ifndef EXAMPLES_IMAGE_HPP
#define EXAMPLES_IMAGE_HPP

#include <tuff.hpp>

#include "picture.hpp"

namespace example {

/// Computes an image whose channels have the shape [height, width].
inline Picture to_picture(const tuff::Vec3<tuff::Float32>& colours) {
  const tuff::Shape shape = colours.x.shape();
  return {int(shape.at(1)), int(shape.at(0)), stack(colours, -1).to_vector()};
}

/// Computes a square image, of any shape.
inline Picture to_picture(const tuff::Vec3<tuff::Float32>& colours, int side) {
  return {side, side, reshape(stack(colours, -1), {side, side, 3}).to_vector()};
}

}  // namespace example

#endif
