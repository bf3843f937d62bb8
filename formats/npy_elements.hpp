// The elements that follow a .npy header, or the like of one in another format.
#pragma once

#include <istream>
#include <optional>

#include "formats/npy_header.hpp"

namespace assay {

struct StoredArray {
  Array array;
  bool from_bits = false;  // unsigned integers were taken for the bits of the declared type
};

// `present` is how many bytes the elements have; `declared` is as for read_npy(). Every limit is
// checked before anything is allocated or read. Throws InputError with the cause.
StoredArray read_elements(std::istream& stream, const NpyHeader& header, std::int64_t present,
                          std::optional<DType> declared);

// A whole .npy file of `size` bytes.
StoredArray read_stored_npy(std::istream& stream, std::int64_t size, std::optional<DType> declared);

}  // namespace assay
