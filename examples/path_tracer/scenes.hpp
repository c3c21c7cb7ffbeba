// Scenes that are made in code.

#ifndef PATH_TRACER_SCENES_HPP
#define PATH_TRACER_SCENES_HPP

#include "tracer.hpp"

namespace tracer {

/// Conductors, of a given roughness.
Material gold(float roughness);
Material copper(float roughness);
Material aluminium(float roughness);

/// A colour for each (u, v), as a texture on white.
Material painted(int side, const std::function<HostColour(float, float)>& colour_at);

/// The Cornell box from -1 to 1, open towards +z, with the measures that Mitsuba 3 gives it.
namespace cornell {

/// The objects' numbers.
enum Part { left_wall, right_wall, back_wall, floor, ceiling, lamp, small_block, tall_block };

/// Without the blocks.
std::vector<Object> room();
std::vector<Object> box();
Camera camera(std::uint64_t width, std::uint64_t height);

}  // namespace cornell

/// A gold knot and some balls in a studio.
namespace still_life {

std::vector<Object> objects();
Camera camera(std::uint64_t width, std::uint64_t height);

}  // namespace still_life

}  // namespace tracer

#endif
