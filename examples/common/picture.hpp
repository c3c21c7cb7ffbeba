// Pictures for the examples: files, and a summary sheet with a loss curve.

#ifndef EXAMPLES_PICTURE_HPP
#define EXAMPLES_PICTURE_HPP

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// From examples/picture_io. A result that is not null is the reason for a failure.
extern "C" {
const char* picture_read(const char* path, std::uint32_t side, std::uint8_t* rgb);
const char* picture_write(const char* path, std::uint32_t width, std::uint32_t height,
                          const std::uint8_t* rgb);
std::uint64_t picture_glyph(std::uint8_t character);
}

namespace example {

/// Red, green and blue from 0 to 1, row by row from the top.
struct Picture {
  int width, height;
  std::vector<float> rgb;
};

/// The middle square of a PNG or JPEG file, scaled.
Picture read_picture(const std::string& path, int side);

/// Writes a PNG file, and makes its folder if need be.
void write_picture(const std::string& folder, const std::string& name, const Picture& picture);

/// Between the numbers of a file and amounts of light.
Picture srgb_to_linear(Picture picture);
Picture linear_to_srgb(Picture picture);

/// The peak signal-to-noise ratio, in decibels.
double psnr(const Picture& a, const Picture& b);

/// Titled panels in a row, above the losses on a logarithmic scale.
Picture summary(const std::vector<std::pair<std::string, Picture>>& panels,
                const std::vector<double>& losses, const std::string& caption);

}  // namespace example

#endif
