// The packing of an array whose axes lie in memory at given strides.
#pragma once

#include "assay/bind.hpp"

namespace assay {

// `strides` count elements, and none is negative. Gaps hold NaN or -1.
Packing strided_packing(const ArraySpec& spec, const Params& params, const Shape& strides);

}  // namespace assay
