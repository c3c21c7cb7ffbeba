#include "shape.hpp"

namespace tracer {

HostVector area_vector(const Shape& shape, std::size_t first) {
  const HostVector& from = shape[first].position;
  return cross(shape[first + 1].position - from, shape[first + 2].position - from) / 2;
}

double area(const Shape& shape) {
  double total = 0;
  for (std::size_t i = 0; i < shape.size(); i += 3) total += length(area_vector(shape, i));
  return total;
}

Shape grid(int columns, int rows, const std::function<Corner(float, float)>& corner_at) {
  constexpr int two_triangles[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
  Shape shape;
  for (int cell = 0; cell < columns * rows; ++cell) {
    for (const auto& [right, up] : two_triangles) {
      shape.push_back(
          corner_at(float(cell % columns + right) / columns, float(cell / columns + up) / rows));
    }
  }
  return shape;
}

Shape square() {
  return grid(1, 1, [](float u, float v) {
    return Corner{{2 * u - 1, 2 * v - 1, 0}, {0, 0, 1}, {u, 1 - v}};
  });
}

Shape cube() {
  Shape shape;
  for (const float side : {-1, 1}) {
    for (int axis = 0; axis < 3; ++axis) {
      for (const Corner& flat : square()) {
        Corner& corner = shape.emplace_back(Corner{{}, {}, flat.uv});
        corner.position[axis] = corner.normal[axis] = side;
        corner.position[(axis + 1) % 3] = side * flat.position.x;
        corner.position[(axis + 2) % 3] = flat.position.y;
      }
    }
  }
  return shape;
}

Shape sphere() {
  return grid(64, 32, [](float u, float v) {
    // The seam and the poles close exactly, so that no ray slips in.
    const float around = 2 * pi * std::fmod(u, 1), ring = std::sin(pi * std::fmin(v, 1 - v));
    const HostVector point(ring * std::sin(around), -std::cos(pi * v), ring * std::cos(around));
    return Corner{point, point, {u, 1 - v}};
  });
}

Shape place(Shape shape, const HostVector& position, const HostVector& size, float angle,
            const HostVector& axis) {
  const tuff::Mat4<float> turn = rotation(axis, angle);
  const auto turned = tuff::Mat3<float>::of([&](int i, int j) { return turn[i][j]; });
  for (Corner& corner : shape) {
    corner.position = position + turned * (corner.position * size);
    corner.normal = turned * normalize(corner.normal / size);
  }
  return shape;
}

Shape fit(const Shape& shape) {
  HostVector low = shape.at(0).position, high = low;
  for (const Corner& corner : shape) {
    low = min(low, corner.position);
    high = max(high, corner.position);
  }
  const HostVector extent = high - low;
  const float scale = 2 / std::fmax(extent.x, std::fmax(extent.y, extent.z));
  Shape fitted = shape;
  for (Corner& corner : fitted) corner.position = (corner.position - (low + high) / 2) * scale;
  return fitted;
}

}  // namespace tracer
