// A surface's colour and finish, each chosen for its lane by a switch.

#ifndef PATH_TRACER_MATERIALS_HPP
#define PATH_TRACER_MATERIALS_HPP

#include "finishes.hpp"
#include "surface.hpp"

namespace tracer {

inline Colour colour_at(const Scene& scene, const Surface& surface) {
  const std::vector<Float>& texels = scene.parameters.texels;
  const Colour plain = row(scene.parameters.colour, surface.object);
  if (texels.empty()) return plain;
  const UInt32 texture = gather(scene.texture, surface.object);
  return tuff::switch_among(texture, 1 + texels.size(), [&](std::size_t number) {
    if (number == 0) return plain;
    const tuff::Texture picture(texels[number - 1], tuff::Filter::linear, tuff::Wrap::repeat);
    return plain * picture.sample<3>(surface.uv);
  });
}

/// What a surface reflects from a given direction, and from one that it draws itself.
struct Scattering {
  Reflection given, drawn;
  Vector direction;
  TUFF_FIELDS(given, drawn, direction)
};

/// The direction and the densities have no derivative. The values carry all of it, which is
/// unbiased and lets a replay follow the same path.
inline Scattering scatter(const Scene& scene, const Surface& surface, const Vector& to_viewer,
                          const Vector& to_light, const Vector2& random) {
  const Frame frame(surface.normal);
  const Vector view = frame.to_local(to_viewer), light = frame.to_local(to_light);
  const auto with = [&](const auto& finish) {
    const Vector drawn = detach(finish.sample(view, random));
    return Scattering{finish.evaluate(view, light), finish.evaluate(view, drawn), drawn};
  };
  const UInt32& object = surface.object;
  const Scattering local = tuff::switch_on(
      gather(scene.finish, object), [&] { return with(Diffuse()); },
      [&] {
        return with(Conductor{gather(scene.parameters.roughness, object), row(scene.eta, object),
                              row(scene.k, object)});
      });

  const Colour colour = colour_at(scene, surface);
  // No light passes through the face, however its normal leans.
  const auto tinted = [&](const Reflection& reflection, const Vector& from) {
    const Bool above =
        view.z > 0 && dot(from, surface.normal) > 0 && dot(from, surface.face_normal) > 0;
    return Reflection{colour * select(above, reflection.value, 0),
                      select(above, detach(reflection.density), 0)};
  };
  const Vector direction = frame.to_world(local.direction);
  return {tinted(local.given, to_light), tinted(local.drawn, direction), direction};
}

}  // namespace tracer

#endif
