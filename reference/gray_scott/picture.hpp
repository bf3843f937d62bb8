// A field as a picture.
#pragma once

#include <filesystem>

#include "assay/array.hpp"

namespace assay::gray_scott {

// Writes a two-dimensional array as a PNG, dark at 0 and light at its largest value. A cell is a
// pixel, unless the grid is too large for that: then the picture takes every n-th.
void write_picture(const std::filesystem::path& path, const Array& field);

}  // namespace assay::gray_scott
