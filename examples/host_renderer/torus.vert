#version 450
// A tumbling torus, made from the vertex's number alone.

layout(push_constant) uniform Frame { float time; };
layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 normal;

const int segments = 32;
const float tau = 6.2831853;
const ivec2 corners[6] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};

vec2 turn(vec2 point, float angle) {
  return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * point;
}

vec3 tumble(vec3 point) {
  point.yz = turn(point.yz, time);
  point.xz = turn(point.xz, 0.37 * time);
  return point;
}

void main() {
  int quad = gl_VertexIndex / 6;
  uv = vec2(ivec2(quad % segments, quad / segments) + corners[gl_VertexIndex % 6]) / segments;
  vec3 outward = vec3(turn(vec2(1, 0), tau * uv.x), 0);
  vec3 away = outward * cos(tau * uv.y) + vec3(0, 0, sin(tau * uv.y));
  vec3 position = tumble(0.65 * outward + 0.3 * away);
  normal = tumble(away);
  gl_Position = vec4(position.xy, 0.5 - 0.5 * position.z, 1);
}
