#version 450
#extension GL_EXT_shader_atomic_float : require
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 0) restrict readonly buffer X { float x[]; };
layout(binding = 1) restrict readonly buffer Y { uint index[]; };
layout(binding = 2) restrict buffer Z { float z[]; };

void main() {
  FOR_EACH(i, count) {
    if (index[i] < cells) atomicAdd(z[index[i]], x[i]);
  }
}
