// Textures of one, two or three dimensions.

#ifndef TUFF_TEXTURE_HPP
#define TUFF_TEXTURE_HPP

#include "vec.hpp"

namespace tuff {

enum class Filter : tuff_filter {
  nearest = TUFF_FILTER_NEAREST,
  linear = TUFF_FILTER_LINEAR,
  cubic = TUFF_FILTER_CUBIC,
};

enum class Wrap : tuff_wrap {
  clamp = TUFF_WRAP_CLAMP,
  repeat = TUFF_WRAP_REPEAT,
  mirror = TUFF_WRAP_MIRROR,
};

/// A grid of texels, and the way to look it up. Copies share it, and a reset keeps it.
template <class T>
class Texture {
 public:
  /// The type of coordinates and of results.
  using Value = Array<std::conditional_t<std::is_same_v<T, Half>, float, T>>;
  /// What a lookup of `Channels` channels gives. 0 stands for any number.
  template <int Channels>
  using Texel = detail::Channels<Value, Channels>;

  /// `texels` has the shape [width, channels], [height, width, channels] or
  /// [depth, height, width, channels].
  explicit Texture(const Array<T>& texels, Filter filter = Filter::linear, Wrap wrap = Wrap::clamp)
      : Texture(texels, filter, std::array<Wrap, 3>{wrap, wrap, wrap}) {}
  /// With a wrap for each of x, y and z.
  Texture(const Array<T>& texels, Filter filter, const std::array<Wrap, 3>& wraps)
      : context_(detail::or_recent(texels.context_handle())) {
    detail::Sized<tuff_texture_options> options;
    options.filter = static_cast<tuff_filter>(filter);
    for (std::size_t i = 0; i < 3; ++i) options.wrap[i] = static_cast<tuff_wrap>(wraps[i]);
    handle_ = Handle(tuff_texture_create(texels.handle_in(context_).get(), &options));
    channels_ = texels.shape().back();
  }

  tuff_texture handle() const noexcept { return handle_.get(); }
  std::size_t channels() const noexcept { return channels_; }
  Array<T> texels() const { return Array<T>(Handle(tuff_texture_texels(handle()))); }
  /// Gives later lookups other texels, of the same rank and as many channels.
  void set_texels(const Array<T>& texels) {
    check(tuff_texture_set_texels(handle(), texels.handle_in(context_).get()));
  }

  /// The texture at a point, which is a `Value`, or a `Vec2` or `Vec3` of them, from 0 to 1.
  template <int Channels = 0, class Point>
  Texel<Channels> sample(const Point& point) const {
    return look_up<Channels>(point, [&](auto... arguments) {
      return tuff_texture_sample(handle(), arguments...);
    });
  }

  /// The same in the mipmap that `level` names, or between two.
  template <int Channels = 0, class Point>
  Texel<Channels> sample(const Point& point, const Value& level) const {
    return look_up<Channels>(point, [&](auto coordinates, auto count, auto... results) {
      return tuff_texture_sample_level(handle(), coordinates, count,
                                       level.handle_in(context_).get(), results...);
    });
  }

  /// For `points` whose last axis holds their coordinates, an array with the channels there.
  Value sample_points(const Value& points) const {
    return Value(Handle(tuff_texture_sample_points(handle(), points.handle_in(context_).get())));
  }
  Value sample_points(const Value& points, const Value& level) const {
    return Value(Handle(tuff_texture_sample_points_level(handle(), points.handle_in(context_).get(),
                                                         level.handle_in(context_).get())));
  }

 private:
  template <int Channels, class Point, class F>
  Texel<Channels> look_up(const Point& point, F call) const {
    using Traced = std::conditional_t<vec_size<Point> == 0, Value, Vec<Value, vec_size<Point>>>;
    const detail::Handles coordinates(detail::leaves<Traced>(point), context_);
    return detail::receive_channels<Value, Channels>(channels_, [&](auto... results) {
      return call(coordinates.data(), coordinates.size(), results...);
    });
  }

  tuff_context context_;
  Handle handle_;
  std::size_t channels_;
};

}  // namespace tuff

#endif
