#version 450
// Leaves one sum for each work group, and runs again on those. The last vector is padded with zeros.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 0) restrict readonly buffer X { vec4 x[]; };
layout(binding = 2) restrict writeonly buffer Z { float z[]; };

shared float parts[gl_WorkGroupSize.x];

void main() {
  vec4 totals = vec4(0);
  FOR_EACH(i, (count + 3) / 4) totals += x[i];
  float total = subgroupAdd((totals.x + totals.y) + (totals.z + totals.w));
  if (subgroupElect()) parts[gl_SubgroupID] = total;
  barrier();
  if (gl_LocalInvocationID.x == 0) {
    for (uint part = 1; part < gl_NumSubgroups; ++part) total += parts[part];
    z[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = total;
  }
}
