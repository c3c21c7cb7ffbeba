// From rendered colours to pictures.

#ifndef EXAMPLES_IMAGE_HPP
#define EXAMPLES_IMAGE_HPP

#include <tuff.hpp>

#include "picture.hpp"

namespace example {

/// Computes a square image.
inline Picture to_picture(const tuff::Vec3<tuff::Float32>& colours, int side) {
  return {side, side, reshape(stack(colours, -1), {side, side, 3}).to_vector()};
}

}  // namespace example

#endif
