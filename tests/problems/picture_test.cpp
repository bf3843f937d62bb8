// Pictures, read back with a decoder.
#include "reference/gray_scott/picture.hpp"

#include <png.h>

#include "tests/support/support.hpp"
#include "tests/support/variants.hpp"

namespace assay::testing {
namespace {

struct Picture {
  explicit Picture(const std::filesystem::path& path) {
    png_image image{.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_file(&image, path.c_str()) == 0) return;
    image.format = PNG_FORMAT_RGB;
    width = static_cast<int>(image.width);
    height = static_cast<int>(image.height);
    std::vector<png_byte> decoded(std::size_t{3} * width * height);
    if (png_image_finish_read(&image, nullptr, decoded.data(), 0, nullptr) == 0) return;
    bytes.assign(decoded.begin(), decoded.end());
  }
  double luma(std::size_t i) const {
    return 0.30 * bytes.at(3 * i) + 0.59 * bytes.at(3 * i + 1) + 0.11 * bytes.at(3 * i + 2);
  }

  int width = 0;
  int height = 0;
  std::vector<int> bytes;
};

TEST(GrayScottPicture, BrightensSteadilyWithV) {
  const TempDir folder;
  Workload workload = workload_of("gray_scott", "width=16 height=2");
  for (int i = 0; i < 32; ++i) workload.inputs.at("v").set(i, i / 100.0);
  workload.problem->simulation.write(workload, workload.inputs, folder.path().string());
  const Picture picture(folder / "v.png");
  ASSERT_EQ(picture.width, 16);
  ASSERT_EQ(picture.height, 2);
  const double even_rise = (picture.luma(31) - picture.luma(0)) / 31;
  EXPECT_GT(even_rise, 6);
  for (int i = 1; i < 32; ++i)
    EXPECT_NEAR(picture.luma(i) - picture.luma(i - 1), even_rise, 1.5) << i;
}

TEST(GrayScottPicture, ThinsOutAGridThatIsTooWide) {
  const TempDir folder;
  Array field(DType::kFloat32, {3, 8193});
  field.fill_bytes(0);
  gray_scott::write_picture(folder / "v.png", field);
  const Picture picture(folder / "v.png");
  EXPECT_EQ(picture.width, 4097);
  EXPECT_EQ(picture.height, 2);
}

}  // namespace
}  // namespace assay::testing
