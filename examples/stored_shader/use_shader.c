// Loads the shader that export_shader.py wrote for one pixel, maps it over an image, and takes the
// gradient of the image's brightness for the light. It needs no Python.
//
// Usage: use_shader FILE [DEVICE]

#include <stdio.h>
#include <stdlib.h>
#include <tuff.h>

enum { SIDE = 256, MOST_BYTES = 1 << 20 };

// A call that gets a failed call's result fails too, so a few checks serve.
static void check(tuff_status status) {
  if (status == TUFF_OK) return;
  fprintf(stderr, "error: %s\n", tuff_last_error());
  exit(1);
}

static tuff_frozen load(tuff_context context, const char *path) {
  static char data[MOST_BYTES];
  FILE *file = fopen(path, "rb");
  if (!file) perror(path), exit(1);
  size_t bytes = fread(data, 1, sizeof data, file);
  fclose(file);
  return tuff_frozen_import(context, data, bytes);
}

// The centre of each pixel, as a row (x, y).
static tuff_array pixel_centres(tuff_context context) {
  static float centres[SIDE * SIDE][2];
  for (int i = 0; i < SIDE * SIDE; i++) {
    centres[i][0] = (i % SIDE + 0.5f) / SIDE;
    centres[i][1] = (i / SIDE + 0.5f) / SIDE;
  }
  tuff_array flat = tuff_from_host(context, TUFF_F32, centres, 2 * SIDE * SIDE);
  return tuff_reshape(flat, (uint64_t[]){SIDE * SIDE, 2}, 2);
}

static tuff_array render(tuff_frozen shader, tuff_array places, tuff_array light) {
  tuff_array inputs[2] = {0, light}, colour, image;
  uint64_t count = 1;
  tuff_body body = tuff_vmap_begin(&places, NULL, 1, &inputs[0]);
  check(tuff_frozen_call(shader, 0, inputs, 2, &colour, &count));
  check(tuff_vmap_end(body, &colour, NULL, 1, &image));
  return image;
}

int main(int argc, char **argv) {
  if (argc < 2) return fprintf(stderr, "usage: use_shader FILE [DEVICE]\n"), 1;
  tuff_context context = tuff_context_create(argc > 2 ? argv[2] : NULL);
  tuff_frozen shader = load(context, argv[1]);
  check(tuff_last_status());

  tuff_array light = tuff_variable(tuff_from_host(context, TUFF_F32, (float[]){0.6f, 0, 0.8f}, 3));
  tuff_array image = render(shader, pixel_centres(context), light), gradient;
  tuff_array brightness = tuff_div(tuff_sum(image), tuff_scalar_like(image, 3 * SIDE * SIDE));
  check(tuff_grad(brightness, &light, 1, &gradient));

  float value, slopes[3];
  check(tuff_eval((tuff_array[]){brightness, gradient}, 2));
  check(tuff_read(brightness, &value, sizeof value));
  check(tuff_read(gradient, slopes, sizeof slopes));
  printf("brightness=%.6f dx=%.6f dy=%.6f dz=%.6f\n", value, slopes[0], slopes[1], slopes[2]);
  return tuff_release(context) != TUFF_OK;
}
