// The header of a .npy file: a Python dictionary with the keys descr, fortran_order and shape.
#pragma once

#include <cstdint>
#include <istream>
#include <string>

#include "assay/array.hpp"

namespace assay {

constexpr std::int64_t kMaxNpyHeaderBytes = 1 << 16;
constexpr std::size_t kMaxNpyAxes = 32;

struct NpyHeader {
  char kind = 'f';  // NumPy's letter: f, i, u, b or V
  int element_bytes = 4;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

// Leaves the stream at the first element. Throws InputError with the cause.
NpyHeader read_npy_header(std::istream& stream);

// Everything before the elements, in version 1.
std::string npy_header_bytes(DType type, const Shape& shape);

}  // namespace assay
