#include "picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <stdexcept>

namespace example {
namespace {

using Colour = std::array<float, 3>;
constexpr Colour ink{0.1f, 0.1f, 0.12f}, faint{0.85f, 0.85f, 0.87f}, curve{0.1f, 0.35f, 0.8f};
constexpr int margin = 16, panel_side = 300, glyph_side = 16, plot_height = 220;

void fill(Picture& sheet, int left, int top, int width, int height, const Colour& colour) {
  for (int y = std::max(top, 0); y < std::min(top + height, sheet.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, sheet.width); ++x) {
      std::copy(colour.begin(), colour.end(), &sheet.rgb[3 * (y * sheet.width + x)]);
    }
  }
}

void draw_text(Picture& sheet, int left, int top, const std::string& text) {
  constexpr int dot = glyph_side / 8;
  for (const char character : text) {
    const std::uint64_t glyph = picture_glyph(static_cast<std::uint8_t>(character));
    for (int bit = 0; bit < 64; ++bit) {
      if (glyph >> bit & 1) fill(sheet, left + bit % 8 * dot, top + bit / 8 * dot, dot, dot, ink);
    }
    left += glyph_side;
  }
}

void draw_panel(Picture& sheet, int left, int top, const Picture& panel) {
  for (int y = 0; y < panel_side; ++y) {
    for (int x = 0; x < panel_side; ++x) {
      const int row = y * panel.height / panel_side, column = x * panel.width / panel_side;
      const float* pixel = &panel.rgb[3 * (row * panel.width + column)];
      fill(sheet, left + x, top + y, 1, 1, {pixel[0], pixel[1], pixel[2]});
    }
  }
}

void draw_losses(Picture& sheet, int top, const std::vector<double>& losses) {
  std::vector<double> logs;
  for (const double loss : losses) logs.push_back(std::fmin(std::fmax(std::log10(loss), -19), 9));
  const int lowest = static_cast<int>(std::floor(*std::min_element(logs.begin(), logs.end())));
  const int highest = static_cast<int>(std::floor(*std::max_element(logs.begin(), logs.end()))) + 1;
  const int left = margin + 11 * glyph_side / 2, width = sheet.width - margin - left;
  const auto row_of = [&](double log) {
    return top + static_cast<int>(plot_height * (highest - log) / (highest - lowest));
  };

  for (int decade = highest; decade >= lowest; decade -= 1 + (highest - lowest) / 10) {
    fill(sheet, left, row_of(decade), width, 1, faint);
    draw_text(sheet, margin, row_of(decade) - glyph_side / 2, "1e" + std::to_string(decade));
  }
  for (int x = 0, previous = row_of(logs[0]); x < width; ++x) {
    const double step = (logs.size() - 1.0) * x / (width - 1);
    const double before = logs[static_cast<std::size_t>(step)];
    const double after = logs[static_cast<std::size_t>(std::ceil(step))];
    const int row = row_of(before + (after - before) * (step - std::floor(step)));
    fill(sheet, left + x, std::min(row, previous), 2, std::abs(row - previous) + 2, curve);
    previous = row;
  }
  const std::string last = "step " + std::to_string(losses.size());
  const int below = top + plot_height + margin;
  draw_text(sheet, left, below, "step 1");
  draw_text(sheet, left + width - glyph_side * static_cast<int>(last.size()), below, last);
}

}  // namespace

Picture read_picture(const std::string& path, int side) {
  std::vector<std::uint8_t> bytes(3 * side * side);
  if (const char* why = picture_read(path.c_str(), side, bytes.data())) {
    throw std::runtime_error("cannot read " + path + " as a PNG or JPEG: " + why);
  }
  Picture picture{side, side, {}};
  for (const std::uint8_t byte : bytes) picture.rgb.push_back(byte / 255.0f);
  return picture;
}

void write_picture(const std::string& folder, const std::string& name, const Picture& picture) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::runtime_error("cannot make the folder " + folder + ": " + error.message());
  std::vector<std::uint8_t> bytes;
  for (const float value : picture.rgb) {
    bytes.push_back(static_cast<std::uint8_t>(std::fmin(std::fmax(value, 0), 1) * 255 + 0.5));
  }
  const std::string path = folder + "/" + name;
  if (const char* why = picture_write(path.c_str(), picture.width, picture.height, bytes.data())) {
    throw std::runtime_error("cannot write " + path + ": " + why);
  }
}

Picture srgb_to_linear(Picture picture) {
  for (float& x : picture.rgb) x = x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
  return picture;
}

Picture linear_to_srgb(Picture picture) {
  for (float& x : picture.rgb) x = x <= 0.0031308 ? x * 12.92 : 1.055 * std::pow(x, 1 / 2.4) - 0.055;
  return picture;
}

double psnr(const Picture& a, const Picture& b) {
  double total = 0;
  for (std::size_t i = 0; i < a.rgb.size(); ++i) total += std::pow(a.rgb[i] - b.rgb.at(i), 2);
  return -10 * std::log10(total / a.rgb.size());
}

Picture summary(const std::vector<std::pair<std::string, Picture>>& panels,
                const std::vector<double>& losses, const std::string& caption) {
  constexpr int panel_top = margin + glyph_side + margin / 2;
  constexpr int caption_top = panel_top + panel_side + 2 * margin;
  constexpr int plot_top = caption_top + glyph_side + 3 * margin / 2;
  Picture sheet{margin + static_cast<int>(panels.size()) * (panel_side + margin),
                plot_top + plot_height + glyph_side + 2 * margin, {}};
  sheet.rgb.assign(3 * sheet.width * sheet.height, 1);
  int left = margin;
  for (const auto& [title, panel] : panels) {
    draw_text(sheet, left, margin, title);
    draw_panel(sheet, left, panel_top, panel);
    left += panel_side + margin;
  }
  draw_text(sheet, margin, caption_top, caption);
  draw_losses(sheet, plot_top, losses);
  return sheet;
}

}  // namespace example
