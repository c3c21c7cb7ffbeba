#include "scenes.hpp"

namespace tracer {
namespace {

const HostVector x_axis(1, 0, 0), whole(1, 1, 1);

Material metal(float roughness, const HostColour& eta, const HostColour& k) {
  return {{1, 1, 1}, {}, Finish::conductor, roughness, eta, k};
}

/// A tube along the curve that winds twice round a ring and three times through it.
Shape trefoil(float thickness) {
  const auto centre = [](float along) {
    const float angle = 2 * pi * along, radius = 0.7f + 0.3f * std::cos(3 * angle);
    return HostVector(radius * std::sin(2 * angle), -radius * std::cos(2 * angle),
                      0.36f * std::sin(3 * angle));
  };
  return grid(24, 240, [&](float u, float v) {
    const float around = 2 * pi * std::fmod(u, 1), along = std::fmod(v, 1);
    const HostVector ahead = normalize(centre(along + 1e-3f) - centre(along - 1e-3f));
    const HostVector side = normalize(cross(ahead, HostVector(0, 0, 1)));
    const HostVector normal = side * std::cos(around) + cross(ahead, side) * std::sin(around);
    return Corner{centre(along) + normal * thickness, normal, {u, v}};
  });
}

}  // namespace

Material gold(float roughness) { return metal(roughness, {0.14, 0.37, 1.44}, {3.98, 2.39, 1.6}); }
Material copper(float roughness) { return metal(roughness, {0.2, 0.92, 1.1}, {3.91, 2.45, 2.14}); }
Material aluminium(float roughness) {
  return metal(roughness, {1.66, 0.88, 0.52}, {9.22, 6.27, 4.84});
}

Material painted(int side, const std::function<HostColour(float, float)>& colour_at) {
  Material material;
  material.texture = {side, side, {}};
  for (int texel = 0; texel < side * side; ++texel) {
    const HostColour colour = colour_at((texel % side + 0.5f) / side, (texel / side + 0.5f) / side);
    material.texture->rgb.insert(material.texture->rgb.end(), {colour.x, colour.y, colour.z});
  }
  return material;
}

std::vector<Object> cornell::room() {
  const HostColour white(0.885809, 0.698859, 0.666422);
  return {{place(square(), {-1, 0, 0}, whole, 90 * degree), {{0.570068, 0.0430135, 0.0443706}}},
          {place(square(), {1, 0, 0}, whole, -90 * degree), {{0.105421, 0.37798, 0.076425}}},
          {place(square(), {0, 0, -1}), {white}},
          {place(square(), {0, -1, 0}, whole, -90 * degree, x_axis), {white}},
          {place(square(), {0, 1, 0}, whole, 90 * degree, x_axis), {white}},
          {place(square(), {0, 0.99, 0.01}, {0.23, 0.19, 1}, 90 * degree, x_axis),
           {white, {18.387, 13.9873, 6.75357}}}};
}

std::vector<Object> cornell::box() {
  std::vector<Object> objects = room();
  const Material white = objects[floor].material;
  objects.push_back({place(cube(), {0.335, -0.7, 0.38}, {0.3, 0.3, 0.3}, -17 * degree), white});
  objects.push_back({place(cube(), {-0.33, -0.4, -0.28}, {0.3, 0.61, 0.3}, 18.25 * degree), white});
  return objects;
}

Camera cornell::camera(std::uint64_t width, std::uint64_t height) {
  return {{0, 0, 3.9}, {0, 0, 0}, 39.3077 * degree, width, height};
}

std::vector<Object> still_life::objects() {
  const Material tiles = painted(512, [](float u, float v) {
    const bool is_dark = (int(16 * u) + int(16 * v)) % 2;
    return is_dark ? HostColour(0.33, 0.35, 0.38) : HostColour(0.66, 0.64, 0.6);
  });
  const Material stripes = painted(256, [](float u, float v) {
    return int(12 * u + 9 * v) % 2 ? HostColour(0.75, 0.07, 0.04) : HostColour(0.85, 0.8, 0.72);
  });
  const auto ball = [](float x, float z, float radius) {
    return place(sphere(), {x, radius, z}, HostVector(radius), 25 * degree, {1, 0, 0.6});
  };
  return {
      {place(square(), {0, 0, 0}, {7, 7, 1}, -90 * degree, x_axis), tiles},
      {place(square(), {0, 4, -2.6}, {9, 4, 1}), {{0.05, 0.24, 0.3}}},
      {place(square(), {0, 4, 8}, {9, 4, 1}, 180 * degree), {{0.8, 0.8, 0.8}}},
      {place(square(), {-5.2, 3, 2.6}, {2.5, 2.4, 1}, 115 * degree), {{}, {4.4, 3.8, 3.1}}},
      {place(square(), {1.2, 5.5, 1.5}, {4, 3, 1}, 90 * degree, x_axis), {{}, {1.3, 1.45, 1.75}}},
      {place(cube(), {0, 0.12, 0}, {0.8, 0.12, 0.6}, 20 * degree), {{0.8, 0.78, 0.74}}},
      {place(trefoil(0.19), {0, 1.43, 0}, whole, 20 * degree), gold(0.14)},
      {ball(-2.1, -0.1, 0.7), stripes},
      {ball(2.1, -0.2, 0.75), aluminium(0.04)},
      {ball(1.25, 1.4, 0.34), copper(0.3)},
      {ball(-1.3, 1.45, 0.27), {{0.05, 0.2, 0.7}}}};
}

Camera still_life::camera(std::uint64_t width, std::uint64_t height) {
  return {{0, 2.3, 7.2}, {0, 1, 0}, 27 * degree, width, height};
}

}  // namespace tracer
