// Meshes.

#include "check.hpp"

using namespace tuff;

namespace {

/// The unit square at z = 0, cut along its diagonal.
Mesh<double> square(const Context& context) {
  return Mesh(variable(context.array(Numbers{0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0}, {4, 3})),
              context.array(std::vector<int>{0, 1, 2, 0, 2, 3}, {2, 3}));
}

}  // namespace

CASE(rays_hit_meshes) {
  Mesh<double> mesh = square(context);
  Ray<double> ray{{context.array({0.75, 0.125, 2.0}), 0.25, 1}, {0, 0, -2}};
  const Hit<double> hit = mesh.intersect(ray);
  CHECK(hit.t.to_vector() == Numbers{0.5, 0.5, std::numeric_limits<double>::infinity()});
  CHECK_IS(hit.face, 0, 1, no_face);
  CHECK_IS(mesh.interpolate<3>(hit, mesh.vertices()), 0.75, 0.125, 0, 0.25, 0.25, 0, 0, 0, 0);
  const Double colours = context.array(Numbers{1, 2, 3, 4}, {2, 2});
  CHECK_IS(mesh.interpolate(hit, colours, mesh.faces() / 3).at(1), 2, 2.25, 0);
  CHECK_IS(mesh.normal(hit.face).z, 1, 1, 0);
  CHECK_IS(mesh.occluded(ray, ray.origin.x > 0.5), 1, 0, 0);
  CHECK_THROWS(ShapeError, mesh.interpolate<2>(hit, colours));

  const Double first = mesh.intersect(ray, ray.origin.x > 0.5).t;
  CHECK_IS(grad(sum(first), mesh.vertices()), 0, 0, -0.125, 0, 0, -0.25, 0, 0, -0.125, 0, 0, 0);
  const Hit<double> fixed = detach(hit);
  CHECK_IS(fixed.face, 0, 1, no_face);
  CHECK_IS(grad(sum(fixed.u), mesh.vertices()), Numbers(12));
  mesh.set_vertices(mesh.vertices() * 3);
  CHECK_IS(mesh.intersect(ray).valid, 1, 1, 1);
  ray.t_max = 0.25;
  CHECK_IS(mesh.occluded(ray), 0, 0, 0);
}

CASE(meshes_have_silhouettes_and_shapes) {
  const Mesh<double> mesh = square(context);
  const auto hundredths = [](const Double& x) { return round(100 * x); };
  const Double centres = (context.arange<double>(8) - 1.5) / 4;
  const Vec3<Double> origin(centres, reshape(centres, {8, 1}), 1), down(0, 0, -1);
  const Double image = reshape(Double(mesh.occluded({origin, down})), {8, 8, 1});
  const Double area = sum(mesh.edge_gradients(image, origin, down)) / 16;
  CHECK_IS(hundredths(grad(area, mesh.vertices())), -50, -50, 0, 50, -50, 0, 50, 50, 0, -50, 50, 0);

  // Each side spans 2 atan(1 / sqrt(5)).
  const Vec2<Double> random((context.arange<double>(4000) + 0.5) / 4000, 0.5);
  const Silhouette<double> edge = mesh.sample_silhouette({0.5, 0.5, 1}, random, Seams::include);
  CHECK_IS(hundredths(mean(edge.weight)), 336);
  CHECK_IS(hundredths(mean(edge.hit.t)), 112);
  CHECK_IS(hundredths(mean(dot(edge.normal, edge.point - Vec3<Double>(0.5, 0.5, 0)))), 45);

  CHECK_IS(mesh.vertex_normals(), 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1);
  const Double spike = context.array({1.0, 0.0, 0.0, 0.0});
  CHECK_IS(mesh.laplacian(spike), 3, -1, -1, -1);
  CHECK_IS(hundredths(mesh.smooth(spike + 2 * mesh.laplacian(spike), 2)), 100, 0, 0, 0);
}
