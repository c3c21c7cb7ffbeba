// What both forms of the texture recovery take in and give out.

#ifndef EXAMPLES_JOB_HPP
#define EXAMPLES_JOB_HPP

#include "../common/image.hpp"
#include "../common/program.hpp"
#include "scene.hpp"

namespace example {

struct Job {
  std::string device = "auto", texture, out = "build/texture-recovery";
  std::uint64_t steps = 300;

  std::vector<Flag> flags() {
    return {device_flag(device),
            {"texture", texture, "a PNG or JPEG for the albedo, in place of a generated one"},
            {"steps", steps, "steps of Adam"},
            {"out", out, "the folder for the pictures"}};
  }

  Material truth(const tuff::Context& context) const {
    Material material = true_material(context);
    if (!texture.empty()) {
      const Picture photograph = read_picture(texture, texture_side);
      material.albedo = context.array(photograph.rgb, {texture_side, texture_side, 3});
    }
    return material;
  }
};

inline Picture albedo_picture(const Material& material) {
  return {texture_side, texture_side, material.albedo.to_vector()};
}

/// Writes recovered.png and summary.png, and gives the albedo's PSNR.
inline double write_results(const Job& job, const tuff::Context& context, const Picture& target,
                            const Material& result, const std::vector<double>& losses) {
  const Picture recovered = albedo_picture(result);
  const double decibels = psnr(recovered, target);
  const Vec3<Float> first_view = render(result, make_views(context, 0, view_count));
  char caption[128];
  std::snprintf(caption, sizeof caption, "Loss on %s. The albedo's PSNR is %.1f dB.",
                context.device().name.c_str(), decibels);
  write_picture(job.out, "recovered.png", recovered);
  write_picture(job.out, "summary.png",
                summary({{"Target albedo", target},
                         {"Start", albedo_picture(first_guess(context))},
                         {"Recovered albedo", recovered},
                         {"Render of result", to_picture(first_view, image_side)}},
                        losses, caption));
  std::printf("wrote target.png, recovered.png and summary.png in %s\n", job.out.c_str());
  return decibels;
}

}  // namespace example

#endif
