// What the harness does with an array that may be on the GPU, where its elements cannot be read.
#pragma once

#include "core/borrowing.hpp"

namespace assay {

Array array_on_gpu(DType type, Shape shape);
// The array itself if it is there, and otherwise a copy.
Array on_host(const Array& array);
Arrays on_host(Arrays arrays);
Array cloned_in_place(const Array& array);  // on the same side
// `count` elements from the flat index `first`, on the host.
Array elements_of(const Array& array, std::int64_t first, std::int64_t count);

std::uint64_t array_digest(const Array& array);
bool are_identical(const Array& a, const Array& b);
bool is_constant(const Array& array);
// How many of its elements hold nothing but `byte`.
std::int64_t count_filled(const Array& array, std::uint8_t byte);

}  // namespace assay
