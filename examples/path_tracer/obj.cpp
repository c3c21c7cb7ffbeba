// Wavefront OBJ files, through tinyobjloader.

#define TINYOBJLOADER_IMPLEMENTATION
#include <tiny_obj_loader.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "shape.hpp"

namespace tracer {
namespace {

/// The parser would take a word that is missing or is no number for 0.
void check_numbers(const std::string& line, std::size_t line_number) {
  std::istringstream words(line);
  std::string keyword;
  words >> keyword;
  const int count = keyword == "v" || keyword == "vn" ? 3 : keyword == "vt" ? 1 : 0;
  for (int i = 0; i < count; ++i) {
    std::string word;
    words >> word;
    char* end;
    const float value = std::strtof(word.c_str(), &end);
    if (!word.empty() && *end == '\0' && std::isfinite(value)) continue;
    throw std::runtime_error("line " + std::to_string(line_number) + " has " +
                             (word.empty() ? "too few numbers" : word + " in place of a number"));
  }
}

/// The file's statements, one a line, with no byte order mark and no comments.
std::string read_text(const std::string& path) {
  std::ifstream file(path);
  std::string text, statement;
  std::size_t number = 0;
  for (std::string chunk; std::getline(file, chunk);) {
    if (number == 0 && chunk.rfind("\xEF\xBB\xBF", 0) == 0) chunk.erase(0, 3);
    std::istringstream lines(chunk.empty() ? "\r" : chunk);
    for (std::string line; std::getline(lines, line, '\r');) {
      ++number;
      statement += line.substr(0, line.find('#'));
      if (!statement.empty() && statement.back() == '\\') {
        statement.back() = ' ';
      } else {
        check_numbers(statement, number);
        text += std::exchange(statement, "") + '\n';
      }
    }
  }
  if (!file.eof()) throw std::runtime_error(std::strerror(errno));
  return text + statement;
}

template <int N>
tuff::Vec<float, N> element(const std::vector<float>& numbers, int index, const char* what) {
  if (std::size_t(index) >= numbers.size() / N) {
    throw std::runtime_error(std::string("a face names a ") + what + " that the file lacks");
  }
  tuff::Vec<float, N> found;
  for (int i = 0; i < N; ++i) found[i] = numbers[std::size_t(index) * N + i];
  return found;
}

/// Gives each corner without a normal that of its vertex, or that of its face at a crease.
void fill_normals(Shape& shape, const std::vector<int>& vertex_of, std::size_t vertex_count) {
  std::vector<HostVector> around(vertex_count);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    around[vertex_of[i]] += area_vector(shape, i - i % 3);
  }
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (length(shape[i].normal) > 0) continue;
    const HostVector flat = normalize(area_vector(shape, i - i % 3));
    const HostVector smooth = normalize(around[vertex_of[i]]);
    shape[i].normal = dot(flat, smooth) > std::cos(30 * degree) ? smooth : flat;
  }
}

Shape parse(const std::string& text) {
  tinyobj::ObjReader reader;
  if (!reader.ParseFromString(text, "")) {
    throw std::runtime_error(reader.Error().substr(0, reader.Error().find('\n')));
  }
  // The parser drops these faces with only a warning.
  for (const auto& [warning, cause] :
       {std::pair("Degenerated face", "a face has fewer than three corners"),
        std::pair("invalid vertex index", "a face names a vertex that the file lacks")}) {
    if (reader.Warning().find(warning) != std::string::npos) throw std::runtime_error(cause);
  }

  const tinyobj::attrib_t& file = reader.GetAttrib();
  Shape shape;
  std::vector<int> vertex_of;
  for (const tinyobj::shape_t& group : reader.GetShapes()) {
    for (const auto& [vertex, normal, uv] : group.mesh.indices) {
      Corner& corner = shape.emplace_back();
      corner.position = element<3>(file.vertices, vertex, "vertex");
      if (normal != -1) corner.normal = element<3>(file.normals, normal, "normal");
      if (uv != -1) corner.uv = element<2>(file.texcoords, uv, "texture coordinate");
      corner.uv.y = 1 - corner.uv.y;
      vertex_of.push_back(vertex);
    }
  }
  if (shape.empty()) throw std::runtime_error("it has no faces, or is not ASCII or UTF-8 text");
  if (!(area(shape) > 0)) throw std::runtime_error("its faces have no area");
  fill_normals(shape, vertex_of, file.vertices.size() / 3);
  return shape;
}

}  // namespace

Shape read_obj(const std::string& path) {
  try {
    return parse(read_text(path));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot read " + path + " as an OBJ file: " + error.what());
  }
}

}  // namespace tracer
