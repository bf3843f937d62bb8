// Arrays in memory that Array did not allocate. No code of a user's is given one that is on a GPU.
#pragma once

#include <memory>

#include "assay/array.hpp"

namespace assay {

struct Borrowing {
  static Array array(DType type, Shape shape, std::shared_ptr<std::byte> block, bool on_gpu);
  static std::shared_ptr<std::byte> block_of(const Array& array);
  static bool is_on_gpu(const Array& array);
};

}  // namespace assay
