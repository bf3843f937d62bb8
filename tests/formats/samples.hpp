// Table layouts and .npy bytes for the tests of the readers.
#pragma once

#include <string>
#include <vector>

#include "assay/problem.hpp"

namespace assay::testing {

using Numbers = std::vector<double>;

inline TableInput xy() { return {{"x", "y"}}; }
inline TableInput spheres() { return {{"x", "y", "z", "r"}, 1, {{"radius", "r"}}}; }
inline TableInput particles() { return {{"x", "y", "z", "mass", "vx", "vy", "vz", "charge"}}; }

inline Numbers numbers_of(const Array& array) {
  Numbers numbers(array.size());
  for (std::int64_t i = 0; i < array.size(); ++i) numbers[i] = array.get(i);
  return numbers;
}

template <class T>
std::string bytes_of(const std::vector<T>& elements) {
  const auto* begin = reinterpret_cast<const char*>(elements.data());
  return {begin, begin + elements.size() * sizeof(T)};
}

// By NumPy's description of the format. `dictionary` must be shorter than 255 bytes.
inline std::string npy_with(const std::string& dictionary, const std::string& data = "",
                            char version = 1) {
  std::string bytes = "\x93NUMPY";
  bytes += {version, 0, static_cast<char>(dictionary.size() + 1), 0};
  if (version > 1) bytes += {0, 0};
  return bytes + dictionary + "\n" + data;
}

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool fortran_order = false, char version = 1) {
  return npy_with("{'descr': '" + type + "', 'fortran_order': " +
                      (fortran_order ? "True" : "False") + ", 'shape': " + shape + ", }",
                  data, version);
}

}  // namespace assay::testing
