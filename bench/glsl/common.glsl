// What the shaders share. Each work group takes one tile of the elements, and each of its members
// `run` of those, a group's width apart. The benchmark tries several widths and runs.

#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x_id = 0) in;
layout(push_constant) uniform Arguments {
  uint count;
  uint run;
  uint cells;
  float factor;
};

// The elements below `limit` that this invocation takes.
#define FOR_EACH(i, limit)                                                            \
  for (uint tile = gl_WorkGroupSize.x * run,                                          \
            start = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * tile, \
            end = min(start + tile, limit), i = start + gl_LocalInvocationID.x;       \
       i < end; i += gl_WorkGroupSize.x)
