#version 450
// Writes the layers of the G-buffer, in the order of `Layer` in rasteriser.hpp.

layout(binding = 0) uniform sampler2D paint;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec2 coordinates;
layout(location = 1) out vec4 normals;
layout(location = 2) out vec4 albedo;
layout(location = 3) out vec4 picture;

// Stands in for a camera's picture of the real torus, whose paint is to be found.
vec3 photograph(vec3 unit_normal) {
  vec3 true_paint = 0.5 + 0.4 * sin(6.2831853 * vec3(3 * uv.x, 2 * uv.y, 2 * uv.x + uv.y));
  return true_paint * (0.3 + 0.7 * max(dot(unit_normal, vec3(0.36, -0.48, 0.8)), 0));
}

void main() {
  vec3 unit_normal = normalize(normal);
  coordinates = uv;
  normals = vec4(unit_normal, 0);
  albedo = texture(paint, uv);
  picture = vec4(photograph(unit_normal), 0);
}
