#include <sstream>

#include "check.hpp"

CASE(small_integers_wrap_and_convert) {
  const tuff::UInt8 pixels = context.array<std::uint8_t>({0, 51, 255});
  CHECK_IS(sum(pixels), 306);
  CHECK_IS(prefix_sum(pixels), 0, 51, 306);
  CHECK_IS(prod(slice(pixels, 0, 1, 2)), 13005);
  const tuff::Int16 samples = context.array<std::int16_t>({-32768, 300});
  CHECK((pixels + 10).to_vector() == std::vector<std::uint8_t>{10, 61, 9});
  CHECK((samples * 2 - 1).to_vector() == std::vector<std::int16_t>{-1, 599});
  CHECK((pixels * std::int64_t{300}).to_vector() == std::vector<std::int64_t>{0, 15300, 76500});
  CHECK(tuff::Int8(Float(samples)).to_vector() == std::vector<std::int8_t>{-128, 127});
  CHECK_NEAR(Float(pixels) / 255, 1e-6, 0, 0.2, 1);
  CHECK_THROWS(tuff::InvalidArgumentError, pixels + 256);
  std::ostringstream text;
  text << pixels << tuff::bit_cast<std::int8_t>(pixels);
  CHECK(text.str() == "[0, 51, 255][0, 51, -1]");
}

CASE(brackets_take_rows) {
  const Float table = variable(context.array<float>({1, 2, 3, 4, 5, 6}, {3, 2}));
  const tuff::UInt8 rows = context.array<std::uint8_t>({2, 0, 2});
  CHECK_IS(table[1], 3, 4);
  CHECK(table[2][0].item() == 5);
  CHECK_IS(table[rows], 5, 6, 1, 2, 5, 6);
  CHECK_IS(grad(sum(table[rows]), table), 1, 1, 0, 0, 2, 2);
  const Float column = context.array<float>({7, 8, 9});
  CHECK_IS(tuff::cond(rows > 0, [&] { return column[rows]; }, [&] { return column[1]; }), 9, 8, 9);
  CHECK_THROWS(tuff::IndexError, table[3].to_vector());
  CHECK_THROWS(tuff::IndexError, table[-1].to_vector());
  static_assert(!std::is_assignable_v<decltype(table[0]), Float>);
}

CASE(smoothstep_is_hermites_cubic) {
  const Float x = variable(context.array<float>({0, 1.5, 2, 4}));
  CHECK_IS(smoothstep(1, 3, x), 0, 0.15625, 0.5, 1);
  CHECK_IS(grad(sum(smoothstep(1, 3, x)), x), 0, 0.5625, 0.75, 0);
  CHECK_IS(smoothstep(2, 2, x), 0, 0, 1, 1);
  CHECK_IS(grad(sum(smoothstep(2, 2, x)), x), 0, 0, 0, 0);
  CHECK_IS(smoothstep(3, 1, tuff::Vec3<float>(0, 1.5, 4)), 1, 0.84375, 0);
}

CASE(a_texture_takes_an_array_of_points) {
  const tuff::Texture<float> texture(context.array<float>({1, 10, 2, 20, 3, 30, 6, 60}, {2, 2, 2}));
  const Float points = context.array<float>({0.75, 0.25, 0.25, 0.75, 0.5, 0.25}, {3, 2});
  CHECK(texture.sample_points(points).shape() == tuff::Shape{3, 2});
  CHECK_IS(texture.sample_points(points), 2, 20, 3, 30, 1.5, 15);
  CHECK_IS(texture.sample_points(points, 1), 3, 30, 3, 30, 3, 30);
  CHECK_THROWS(tuff::ShapeError, texture.sample_points(reshape(points, {2, 3})));
}

CASE(a_context_has_a_default_float) {
  CHECK(context.default_float() == TUFF_F64);
  tuff::ContextOptions options;
  options.default_float = tuff::dtype_of<float>;
  CHECK(tuff::Context("cpu", options).default_float() == TUFF_F32);
  options.default_float = TUFF_U8;
  CHECK_THROWS(tuff::InvalidArgumentError, tuff::Context("cpu", options));
}
