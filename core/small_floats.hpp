// The one-byte types that hold no integers: fp8, scales, and pairs of fp4.
#pragma once

#include "assay/dtype.hpp"

namespace assay {

inline bool is_small_float(DType type) {
  return type == DType::kFloat4E2M1x2 || (is_floating(type) && dtype_bytes(type) == 1);
}

}  // namespace assay
