#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 0) restrict readonly buffer X { vec4 x[]; };
layout(binding = 2) restrict writeonly buffer Z { vec4 z[]; };

void main() {
  FOR_EACH(i, count / 4) z[i] = x[i];
}
