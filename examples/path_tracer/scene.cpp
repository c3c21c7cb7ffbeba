#include "scene.hpp"

#include <unordered_map>

namespace tracer {
namespace {

using Indices = std::vector<std::uint32_t>;

Lights upload_lights(const tuff::Context& context, const std::vector<Material>& materials,
                     const Shape& corners, const Indices& object_of) {
  std::vector<float> brightness, cumulative;
  for (const Material& material : materials) {
    brightness.push_back(material.emission.x + material.emission.y + material.emission.z);
  }
  Indices faces;
  double power = 0;
  for (std::uint32_t face = 0; face < object_of.size(); ++face) {
    if (brightness[object_of[face]] <= 0) continue;
    faces.push_back(face);
    power += brightness[object_of[face]] * length(area_vector(corners, 3 * face));
    cumulative.push_back(float(power));
  }
  if (!(power > 0)) throw std::runtime_error("the scene has no light; give an object an emission");
  cumulative.pop_back();
  const Lights lights{context.array(faces), context.array(cumulative) / power,
                      context.array(brightness) / power};
  eval(lights.cumulative, lights.density);
  return lights;
}

/// Adds a shape's distinct corners to `vertices`, and their indices to `faces`.
void add_vertices(const Shape& shape, Shape& vertices, Indices& faces) {
  std::unordered_map<std::string_view, std::uint32_t> known;
  for (const Corner& corner : shape) {
    const std::string_view bytes(reinterpret_cast<const char*>(&corner), sizeof corner);
    const auto [entry, is_new] = known.try_emplace(bytes, std::uint32_t(vertices.size()));
    if (is_new) vertices.push_back(corner);
    faces.push_back(entry->second);
  }
}

}  // namespace

Scene upload(const tuff::Context& context, const std::vector<Object>& objects) {
  Shape corners, vertices;
  std::vector<Material> materials;
  Indices faces, object_of, vertex_object, finish, texture;
  std::vector<float> roughness;
  std::vector<Float> texels;
  for (const auto& [shape, material] : objects) {
    corners.insert(corners.end(), shape.begin(), shape.end());
    object_of.resize(corners.size() / 3, std::uint32_t(materials.size()));
    add_vertices(shape, vertices, faces);
    vertex_object.resize(vertices.size(), std::uint32_t(materials.size()));
    materials.push_back(material);
    finish.push_back(std::uint32_t(material.finish));
    roughness.push_back(material.roughness);
    if (const auto& picture = material.texture) {
      texels.push_back(context.array(picture->rgb, {picture->height, picture->width, 3}));
    }
    texture.push_back(material.texture ? std::uint32_t(texels.size()) : 0);
  }
  const tuff::Mesh mesh(tabulate(context, vertices, &Corner::position),
                        context.array(faces, {object_of.size(), 3}));
  const Float face_normal = stack(mesh.normal(context.arange<std::uint32_t>(object_of.size())), -1);
  eval(face_normal);
  return {mesh,
          context.array(object_of),
          face_normal,
          context.array(vertex_object),
          tabulate(context, vertices, &Corner::normal),
          tabulate(context, vertices, &Corner::uv),
          context.array(finish),
          context.array(texture),
          tabulate(context, materials, &Material::eta),
          tabulate(context, materials, &Material::k),
          upload_lights(context, materials, corners, object_of),
          {tabulate(context, materials, &Material::colour),
           tabulate(context, materials, &Material::emission), context.array(roughness), texels}};
}

}  // namespace tracer
