// Triangle meshes, and rays that are traced against them inside a kernel.

#ifndef TUFF_MESH_HPP
#define TUFF_MESH_HPP

#include <limits>

#include "vec.hpp"

namespace tuff {

/// The face of a ray that misses.
inline constexpr std::uint32_t no_face = TUFF_NO_FACE;

/// The points `origin + t * direction`, for t from `t_min` to `t_max`, both included. The direction
/// need not have length 1.
template <class T>
struct Ray {
  Vec3<Array<T>> origin, direction;
  Array<T> t_min = 0, t_max = std::numeric_limits<T>::infinity();
  TUFF_FIELDS(origin, direction, t_min, t_max)
};

/// Where a ray meets a face: at `t` along the ray, and with the weights `1 - u - v`, `u` and `v`
/// for the face's corners. A miss has an infinite `t`, `no_face`, and 0 for `u` and `v`.
template <class T>
struct Hit {
  Array<T> t;
  UInt32 face;
  Array<T> u, v;
  Bool valid;
  TUFF_FIELDS(t, face, u, v, valid)
};

/// A point on a silhouette edge. Where none was found, `hit` is a miss and the rest are 0.
template <class T>
struct Silhouette {
  /// It moves with the vertices.
  Vec3<Array<T>> point;
  /// At right angles to the edge and the line of sight, and away from the edge's faces.
  Vec3<Array<T>> normal;
  /// The reciprocal of the point's density for each radian.
  Array<T> weight;
  /// The point on one of those faces, with its distance from the viewpoint as `t`.
  Hit<T> hit;
  TUFF_FIELDS(point, normal, weight, hit)
};

/// Whether edges also count as silhouettes where faces meet that do not share their vertices.
enum class Seams { skip, include };

/// Triangles, and a tree over them. Copies share it, and a reset keeps it.
template <class T>
class Mesh {
 public:
  /// A value of an attribute of `Channels` channels. 0 stands for any number.
  template <int Channels>
  using Attribute = detail::Channels<Array<T>, Channels>;

  /// `vertices` has the shape [vertices, 3], and `faces` is [faces, 3] indices of them.
  template <class I>
  Mesh(const Array<T>& vertices, const Array<I>& faces)
      : context_(detail::or_recent(detail::context_among(vertices, faces))),
        handle_(tuff_mesh_create(vertices.handle_in(context_).get(),
                                 faces.handle_in(context_).get())) {}

  tuff_mesh handle() const noexcept { return handle_.get(); }
  Array<T> vertices() const { return Array<T>(Handle(tuff_mesh_vertices(handle()))); }
  UInt32 faces() const { return UInt32(Handle(tuff_mesh_faces(handle()))); }
  /// Gives later rays other vertices, of the same shape.
  void set_vertices(const Array<T>& vertices) {
    check(tuff_mesh_set_vertices(handle(), vertices.handle_in(context_).get()));
  }

  /// The nearest hit of each ray. A lane whose mask is false misses.
  Hit<T> intersect(const Ray<T>& ray, const Bool& mask = true) const {
    tuff_hit hit;
    check(trace(tuff_mesh_intersect, ray, mask, &hit));
    return own(hit);
  }

  /// Whether each ray has a hit, which is quicker to tell.
  Bool occluded(const Ray<T>& ray, const Bool& mask = true) const {
    return Bool(Handle(trace(tuff_mesh_occluded, ray, mask)));
  }

  /// An attribute at each hit's `face`, `u` and `v`, and 0 for a miss. `values` is [vertices] or
  /// [vertices, channels].
  template <int Channels = 0>
  Attribute<Channels> interpolate(const Hit<T>& hit, const Array<T>& values) const {
    return blend<Channels>(tuff_mesh_interpolate, values, hit.face, hit.u, hit.v);
  }

  /// The same for values with an index of their own: `corners` is [faces, 3] rows of `values`.
  template <int Channels = 0, class I>
  Attribute<Channels> interpolate(const Hit<T>& hit, const Array<T>& values,
                                  const Array<I>& corners) const {
    return blend<Channels>(tuff_mesh_interpolate_indexed, values, corners, hit.face, hit.u, hit.v);
  }

  /// The unit normal of each face, on the side from which its corners run anticlockwise. It is 0
  /// for `no_face`.
  Vec3<Array<T>> normal(const UInt32& face) const {
    return detail::receive_channels<Array<T>, 3>(3, [&](tuff_array* out, std::uint64_t) {
      return tuff_mesh_normal(handle(), face.handle_in(context_).get(), out);
    });
  }

  /// The same image, whose derivatives also have the motion of its silhouettes, intersections and
  /// creases. It is [..., height, width, channels], and its rays broadcast to [..., height, width].
  template <class U>
  Array<U> edge_gradients(const Array<U>& image, const Vec3<Array<T>>& origin,
                          const Vec3<Array<T>>& direction) const {
    const detail::Handles rays(detail::leaves(origin, direction), context_);
    return Array<U>(Handle(tuff_mesh_edge_gradients(handle(), image.handle_in(context_).get(),
                                                    rays.data(), rays.data() + 3)));
  }

  /// Draws a point on the edges that are silhouettes from each viewpoint, hidden or not. `random` is
  /// uniform from 0 to 1. The mean of `weight * f(point)` is the integral of f over their angle.
  Silhouette<T> sample_silhouette(const Vec3<Array<T>>& viewpoint, const Vec2<Array<T>>& random,
                                  Seams seams = Seams::skip) const {
    const detail::Handles given(detail::leaves(viewpoint, random), context_);
    tuff_silhouette found;
    check(tuff_mesh_sample_silhouette(handle(), given.data(), given.data() + 3,
                                      seams == Seams::include, &found));
    return {own(found.point), own(found.normal), Array<T>(Handle(found.weight)), own(found.hit)};
  }

  /// [vertices, 3]: the mean of each vertex's faces' normals, weighted by their areas.
  Array<T> vertex_normals() const { return Array<T>(Handle(tuff_mesh_vertex_normals(handle()))); }

  /// For a row for each vertex: the sum of its differences from its neighbours' rows.
  template <class U>
  Array<U> laplacian(const Array<U>& values) const {
    return Array<U>(Handle(tuff_mesh_laplacian(handle(), values.handle_in(context_).get())));
  }

  /// The x for which `x + weight * laplacian(x)` is `values`. For "Large Steps", optimise `values`
  /// and take x for the vertices.
  template <class U>
  Array<U> smooth(const Array<U>& values, const std::decay_t<Array<U>>& weight) const {
    return Array<U>(Handle(tuff_mesh_smooth(handle(), values.handle_in(context_).get(),
                                            weight.handle_in(context_).get())));
  }

 private:
  static Hit<T> own(const tuff_hit& hit) {
    return detail::rebuild(Hit<T>(), {Handle(hit.t), Handle(hit.face), Handle(hit.u), Handle(hit.v),
                                      Handle(hit.valid)});
  }
  static Vec3<Array<T>> own(const tuff_array (&xyz)[3]) {
    return {Array<T>(Handle(xyz[0])), Array<T>(Handle(xyz[1])), Array<T>(Handle(xyz[2]))};
  }

  template <class F, class... Out>
  auto trace(F function, const Ray<T>& ray, const Bool& mask, Out... out) const {
    const detail::Handles given(detail::leaves(ray, mask), context_);
    const tuff_array* at = given.data();
    return function(handle(), at, at + 3, at[6], at[7], at[8], out...);
  }

  template <int Channels, class F, class... Rest>
  Attribute<Channels> blend(F function, const Array<T>& values, const Rest&... rest) const {
    const std::uint64_t count = Channels == 0 && values.rank() == 2 ? values.shape()[1] : 1;
    return detail::receive_channels<Array<T>, Channels>(count, [&](auto... results) {
      return function(handle(), values.handle_in(context_).get(), rest.handle_in(context_).get()...,
                      results...);
    });
  }

  tuff_context context_;
  Handle handle_;
};

}  // namespace tuff

#endif
