// NumPy's .npy files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <optional>

#include "assay/array.hpp"
#include "base/files.hpp"

namespace assay {

// Versions 1 to 3, either order and either byte order. The result is in C order and has the file's
// element type, or the narrowest DType that holds it. Where `declared` is kBFloat16, two-byte void
// and uint16 are its bits. Throws InputError, naming the file and the cause.
Array read_npy(const std::filesystem::path& path, std::optional<DType> declared = std::nullopt);

// The same from a stream of `size` bytes. Errors give the cause alone.
Array read_npy(std::istream& stream, std::int64_t size, std::optional<DType> declared);

void write_npy(const std::filesystem::path& path, const Array& array);

// Writes an array in slices of its first axis, so that it never has to be in memory whole.
class NpyWriter {
 public:
  NpyWriter(const std::filesystem::path& path, DType type, const Shape& shape);
  void append(const Array& slice);
  // The file appears now. The slices must have added up to the shape.
  void commit();

 private:
  AtomicFile file_;
  DType type_;
  std::int64_t remaining_;
};

}  // namespace assay
