#include "picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "assay/error.hpp"

namespace assay::gray_scott {
namespace {

// Larger pictures are slow to encode, and viewers refuse them.
constexpr std::int64_t kMaxPngSide = 8192;

using Rgb = std::array<std::uint8_t, 3>;

// A cubehelix ramp (D. A. Green, 2011): the hue turns from blue through red to yellow while the
// perceived brightness rises evenly, so the picture also reads in grey.
Rgb colour(double share) {
  const double brightness = 0.06 + 0.88 * share;
  const double angle = 2 * std::numbers::pi * (0.6 * brightness - 0.02);
  const double saturation = 0.8 * brightness * (1 - brightness);
  const auto channel = [&](double along_cos, double along_sin) {
    const double tint = along_cos * std::cos(angle) + along_sin * std::sin(angle);
    return static_cast<std::uint8_t>(
        std::lround(255 * std::clamp(brightness + saturation * tint, 0.0, 1.0)));
  };
  return {channel(-0.14861, 1.78277), channel(-0.29227, -0.90649), channel(1.97294, 0)};
}

}  // namespace

void write_picture(const std::filesystem::path& path, const Array& field) {
  const std::int64_t height = field.shape()[0];
  const std::int64_t width = field.shape()[1];
  const std::int64_t stride = (std::max(width, height) - 1) / kMaxPngSide + 1;
  double largest = 0;
  for (std::int64_t i = 0; i < field.size(); ++i) largest = std::max(largest, field.get(i));

  std::vector<Rgb> pixels;
  for (std::int64_t y = 0; y < height; y += stride) {
    for (std::int64_t x = 0; x < width; x += stride) {
      const double share = field.get(y * width + x) / largest;
      pixels.push_back(colour(share > 0 ? share : 0));  // NaN too is dark
    }
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>((width - 1) / stride + 1),
                  .height = static_cast<png_uint_32>((height - 1) / stride + 1),
                  .format = PNG_FORMAT_RGB};
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0)
    throw MachineError("cannot write " + path.string() + ": " + image.message);
}

}  // namespace assay::gray_scott
