#version 450
// `shade` in glsl.cpp, operation for operation.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#include "common.glsl"

// SignedZeroInfNanPreserve and RoundingModeRTE, which Tuff's kernels have. They make NVIDIA's driver
// round divisions correctly.
spirv_execution_mode(capabilities = [4466], 4461, 32);
spirv_execution_mode(capabilities = [4467], 4462, 32);

layout(binding = 0) restrict readonly buffer X { float x[]; };
layout(binding = 1) restrict readonly buffer Y { float y[]; };
layout(binding = 2) restrict writeonly buffer Z { float z[]; };

float under_light(vec3 normal, float alpha2, vec3 light, vec3 halfway) {
  precise float nl = max(normal.x * light.x + normal.y * light.y + normal.z * light.z, 0.001);
  precise float nh = normal.x * halfway.x + normal.y * halfway.y + normal.z * halfway.z;
  precise float spread = nh * nh * (alpha2 - 1) + 1, rest = 1 - alpha2;
  precise float hidden = nl * sqrt(normal.z * normal.z * rest + alpha2) +
                         normal.z * sqrt(nl * nl * rest + alpha2);
  precise float grazing = 1 - nl, grazing2 = grazing * grazing;
  precise float fresnel = 0.04 + 0.96 * (grazing2 * grazing2 * grazing);
  precise float seen = nl * (0.2 + fresnel * alpha2 / (6.2831853 * spread * spread * hidden));
  return seen;
}

void main() {
  FOR_EACH(i, count) {
    precise float u = x[i] - 0.5, v = y[i] - 0.5, size = sqrt(u * u + v * v + 1);
    precise vec3 normal = vec3(u / size, v / size, 1 / size);
    precise float alpha2 = 0.1 + 0.2 * x[i] * y[i];
    precise float total =
        under_light(normal, alpha2, vec3(0.48, 0.64, 0.6), vec3(0.268, 0.358, 0.894)) +
        under_light(normal, alpha2, vec3(-0.36, 0.48, 0.8), vec3(-0.19, 0.253, 0.949)) +
        under_light(normal, alpha2, vec3(0.576, -0.768, 0.28), vec3(0.36, -0.48, 0.8)) +
        under_light(normal, alpha2, vec3(-0.224, -0.168, 0.96), vec3(-0.113, -0.085, 0.99));
    z[i] = total;
  }
}
