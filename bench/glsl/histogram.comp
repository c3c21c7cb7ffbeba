#version 450
// A scatter into no more cells than a work group has members, through its shared memory.
#extension GL_EXT_shader_atomic_float : require
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 0) restrict readonly buffer X { float x[]; };
layout(binding = 1) restrict readonly buffer Y { uint index[]; };
layout(binding = 2) restrict buffer Z { float z[]; };

shared float own[gl_WorkGroupSize.x];

void main() {
  uint cell = gl_LocalInvocationID.x;
  own[cell] = 0;
  barrier();
  FOR_EACH(i, count) {
    if (index[i] < cells) atomicAdd(own[index[i]], x[i]);
  }
  barrier();
  if (cell < cells) atomicAdd(z[cell], own[cell]);
}
