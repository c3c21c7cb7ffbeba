// Meshes, as C sees them. The Python suite compares many rays with a search of every face.

#include "check.h"

// The unit square at z = 0 and again at z = 1, each cut along its diagonal.
static tuff_array floors(void) {
  return RESHAPE(F32(0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 0, 1, 1), 8, 3);
}

static tuff_array floor_faces(void) {
  return RESHAPE(I32(0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7), 4, 3);
}

static tuff_array number(double value) { return tuff_scalar(context, TUFF_F32, value); }

static tuff_array always(void) { return tuff_scalar(context, TUFF_BOOL, 1); }

// Rays that fall from (x, 0.25, z).
static tuff_hit drop(tuff_mesh mesh, tuff_array x, tuff_array z) {
  tuff_array origin[] = {x, number(0.25), z}, direction[] = {number(0), number(0), number(-1)};
  tuff_hit hit;
  OK(tuff_mesh_intersect(mesh, origin, direction, number(0), number(INFINITY), always(), &hit));
  return hit;
}

OPERAND_CASE(rays_hit_the_nearest_face) {
  tuff_mesh mesh = tuff_mesh_create(floors(), floor_faces());
  tuff_array x = OPERANDS(TUFF_F32, 0.75, 0.125, 0.25, 2), z = OPERANDS(TUFF_F32, 3, 0.5, 2, 2);
  tuff_hit hit = drop(mesh, x, z);
  EXPECT(hit.t, 2, 0.5, 1, INFINITY);
  EXPECT(hit.face, 2, 1, 2, TUFF_NO_FACE);
  EXPECT(hit.u, 0.5, 0.125, 0, 0);
  EXPECT(hit.v, 0.25, 0.125, 0.25, 0);
  EXPECT(hit.valid, 1, 1, 1, 0);
  EXPECT(drop(mesh, operand(TUFF_F32, 0.5), operand(TUFF_F32, 4)).t, 3);

  tuff_array origin[] = {x, number(0.25), z}, direction[] = {number(0), number(0), number(-1)};
  EXPECT(tuff_mesh_occluded(mesh, origin, direction, number(0.75), number(2), BOOLS(1, 1, 0, 1)), 1,
         0, 0, 0);
  tuff_array point[3], normal[3], label;
  OK(tuff_mesh_interpolate(mesh, tuff_mesh_vertices(mesh), hit.face, hit.u, hit.v, point, 3));
  EXPECT(point[0], 0.75, 0.125, 0.25, 0);
  EXPECT(point[2], 1, 0, 1, 0);
  tuff_array floor_of = tuff_div(tuff_mesh_faces(mesh), tuff_scalar(context, TUFF_U32, 4));
  OK(tuff_mesh_interpolate_indexed(mesh, F32(5, 7), floor_of, hit.face, hit.u, hit.v, &label, 1));
  EXPECT(label, 7, 5, 7, 0);
  OK(tuff_mesh_normal(mesh, hit.face, normal));
  EXPECT(normal[2], 1, 1, 1, 0);
}

CASE(a_mesh_outlives_a_reset_and_earlier_hits_an_update) {
  tuff_mesh mesh = tuff_mesh_create(tuff_variable(floors()), floor_faces());
  tuff_hit before = drop(mesh, F32(0.75, 1.5), number(5));
  OK(tuff_mesh_set_vertices(mesh, tuff_variable(times(tuff_mesh_vertices(mesh), 2))));
  EXPECT(drop(mesh, F32(0.75, 1.5), number(5)).t, 3, 3);
  EXPECT(before.t, 4, INFINITY);

  OK(tuff_graph_reset(context, NULL, 0));
  tuff_array slopes = reverse(drop(mesh, F32(1.25, 3), number(5)).t, tuff_mesh_vertices(mesh));
  tuff_array by_height = tuff_take(slopes, tuff_scalar(context, TUFF_U32, 2), 1);
  EXPECT(by_height, 0, 0, 0, 0, -0.375, -0.5, -0.125, 0);
  OK(tuff_release(mesh));
  OK(tuff_graph_reset(context, NULL, 0));
  CHECK(stats().live_nodes == 0 && stats().device_bytes == 0);
}

// Strips across the unit square, at heights 0, 1, 2 and so on.
CASE(a_tree_of_several_levels) {
  enum { STEPS = 1024 };
  static float corners[STEPS][3][3], middles[STEPS];
  for (int i = 0; i < STEPS; i++) {
    float left = (float)i / STEPS, right = (float)(i + 1) / STEPS, z = (float)i;
    memcpy(corners[i], (float[]){left, 0, z, right, 0, z, left, 1, z}, sizeof corners[i]);
    middles[i] = (left + right) / 2;
  }
  tuff_array vertices = tuff_from_host(context, TUFF_F32, corners, 9 * STEPS);
  tuff_array faces = RESHAPE(tuff_arange(context, TUFF_U64, 3 * STEPS), STEPS, 3);
  tuff_mesh mesh = tuff_mesh_create(RESHAPE(vertices, 3 * STEPS, 3), faces);
  tuff_hit hit = drop(mesh, tuff_from_host(context, TUFF_F32, middles, STEPS), number(STEPS));
  double *t = values_of(hit.t), *face = values_of(hit.face);
  for (int i = 0; i < STEPS; i++) CHECK(face[i] == i && t[i] == STEPS - i);
}

// A bumpy sheet, and a ray through each inner vertex and the middle of each edge.
CASE(no_ray_passes_between_faces) {
  enum { SIDE = 24, CELLS = (SIDE - 1) * (SIDE - 1), RAYS = 4 * (SIDE - 2) * (SIDE - 2) };
  static float points[SIDE * SIDE][3], aims[3][RAYS];
  static uint32_t corners[CELLS][6];
  const int steps[] = {0, 1, SIDE + 1, 0, SIDE + 1, SIDE};
  for (int i = 0; i < SIDE * SIDE; i++) {
    float point[] = {0.1f * (float)(i % SIDE), 0.1f * (float)(i / SIDE), 0.01f * (float)sin(i)};
    memcpy(points[i], point, sizeof point);
  }
  for (int cell = 0; cell < CELLS; cell++)
    for (int k = 0; k < 6; k++) corners[cell][k] = (uint32_t)(cell + cell / (SIDE - 1) + steps[k]);
  for (int ray = 0; ray < RAYS; ray++) {
    int from = (ray / 4 / (SIDE - 2) + 1) * SIDE + ray / 4 % (SIDE - 2) + 1;
    int to = from + steps[ray % 4 == 3 ? 5 : ray % 4];
    for (int k = 0; k < 3; k++) aims[k][ray] = (points[from][k] + points[to][k]) / 2;
  }
  tuff_mesh mesh = tuff_mesh_create(
      RESHAPE(tuff_from_host(context, TUFF_F32, points, 3 * SIDE * SIDE), SIDE * SIDE, 3),
      RESHAPE(tuff_from_host(context, TUFF_U32, corners, 6 * CELLS), 2 * CELLS, 3));
  // With ray queries, the last is beyond the reach of the device's own structure.
  const double slants[] = {0.7, 0, -1}, distances[] = {1, 1000, 30000};
  for (int i = 0; i < 3; i++) {
    tuff_array origin[3], direction[3];
    for (int k = 0; k < 3; k++) {
      direction[k] = number(slants[k] * distances[i]);
      origin[k] = tuff_sub(tuff_from_host(context, TUFF_F32, aims[k], RAYS), direction[k]);
    }
    double *hits =
        values_of(tuff_mesh_occluded(mesh, origin, direction, number(0), number(2), always()));
    for (int ray = 0; ray < RAYS; ray++) CHECK(hits[ray] == 1);
  }
}

CASE(bad_meshes_and_rays_are_refused) {
  tuff_array vertices = floors(), faces = floor_faces(), out[3];
  REFUSED(tuff_mesh_create(vertices, RESHAPE(I32(0, 1, 2, 0, 8, 1), 2, 3)), TUFF_ERROR_INDEX,
          "face 1 names vertex 8");
  REFUSED(tuff_mesh_create(vertices, RESHAPE(I32(0, -1, 2), 1, 3)), TUFF_ERROR_INDEX, "vertex -1");
  REFUSED(tuff_mesh_create(vertices, I32(0, 1, 2)), TUFF_ERROR_SHAPE, "[count, 3]");
  REFUSED(tuff_mesh_create(vertices, vertices), TUFF_ERROR_TYPE, "integers");
  REFUSED(tuff_mesh_create(faces, faces), TUFF_ERROR_TYPE, "f32 or f64");

  tuff_mesh mesh = tuff_mesh_create(vertices, faces);
  FAILS(tuff_mesh_set_vertices(mesh, RESHAPE(F32(1, 2, 3), 1, 3)), TUFF_ERROR_SHAPE, "new mesh");
  tuff_array x = number(1), wide = F64(1), point[] = {x, x, x}, wide_point[] = {wide, wide, wide};
  REFUSED(tuff_mesh_occluded(mesh, wide_point, wide_point, wide, wide, always()), TUFF_ERROR_TYPE,
          "rays are f64");
  REFUSED(tuff_mesh_occluded(mesh, point, point, x, x, x), TUFF_ERROR_TYPE, "mask");
  REFUSED(tuff_mesh_occluded(mesh, point, NULL, x, x, always()), TUFF_ERROR_INVALID_ARGUMENT,
          "null");
  tuff_hit hit = {1, 1, 1, 1, 1};
  FAILS(tuff_mesh_intersect(mesh, point, point, F32(1, 2), F32(1, 2, 3), always(), &hit),
        TUFF_ERROR_SHAPE, "broadcast");
  CHECK(hit.t == 0 && hit.valid == 0);
  FAILS(tuff_mesh_interpolate(mesh, F32(1, 2), U32(0), x, x, out, 1), TUFF_ERROR_SHAPE,
        "8 vertices");
  FAILS(tuff_mesh_interpolate(mesh, vertices, U32(0), x, x, out, 2), TUFF_ERROR_SHAPE,
        "2 channels");

  // Three times each of these wraps round to an index that is in range.
  float value;
  OK(tuff_mesh_normal(mesh, U32(0x55555556), out));
  FAILS(tuff_read(out[0], &value, sizeof value), TUFF_ERROR_INDEX, "out of range");
  tuff_array corners = RESHAPE(tuff_full(context, TUFF_U32, 0x55555556, 12), 4, 3);
  OK(tuff_mesh_interpolate_indexed(mesh, vertices, corners, U32(0), x, x, out, 3));
  FAILS(tuff_read(out[0], &value, sizeof value), TUFF_ERROR_INDEX, "out of range");
}

static tuff_array hundredths(tuff_array x) { return tuff_round(times(x, 100)); }

CASE(silhouettes_move_with_the_vertices) {
  tuff_array vertices = tuff_variable(floors());
  tuff_mesh mesh = tuff_mesh_create(vertices, floor_faces());
  tuff_array x = RESHAPE(F32(-0.25, 0.25, 0.75, 1.25), 1, 4);
  tuff_array origin[] = {x, number(0.5), number(2)}, down[] = {number(0), number(0), number(-1)};
  tuff_array image = tuff_mesh_edge_gradients(mesh, RESHAPE(F32(0, 1, 1, 0), 1, 4, 1), origin, down);
  EXPECT(image, 0, 1, 1, 0);
  // The row is two pixels long for each unit of the upper square's width.
  tuff_array slopes = reverse(tuff_sum(image), vertices);
  EXPECT(hundredths(tuff_take(slopes, tuff_scalar(context, TUFF_U32, 0), 1)), 0, 0, 0, 0, -100, 100,
         100, -100);

  // The middle of each edge is equally far from the point between the squares.
  tuff_array eye[] = {number(0.5), number(0.5), number(0.5)}, random[] = {number(0.3), number(0.5)};
  tuff_silhouette edge;
  OK(tuff_mesh_sample_silhouette(mesh, eye, random, 0, &edge));
  EXPECT(hundredths(edge.hit.t), 71);
  EXPECT(edge.hit.valid, 1);
}

CASE(smoothing_undoes_the_laplacian) {
  tuff_mesh mesh = tuff_mesh_create(floors(), floor_faces());
  tuff_array spike = F32(1, 0, 0, 0, 0, 0, 0, 0), rough = tuff_mesh_laplacian(mesh, spike);
  EXPECT(rough, 3, -1, -1, -1, 0, 0, 0, 0);
  EXPECT(hundredths(tuff_abs(tuff_mesh_smooth(mesh, tuff_add(spike, rough), number(1)))), 100, 0, 0, 0,
         0, 0, 0, 0);
  EXPECT(tuff_sum(tuff_mesh_vertex_normals(mesh)), 8);
}
