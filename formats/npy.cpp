#include "formats/npy.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "core/small_floats.hpp"
#include "formats/npy_elements.hpp"

namespace assay {
namespace {

static_assert(std::endian::native == std::endian::little);

// Bytes stay bytes only where such a type is declared, and are otherwise widened.
std::optional<DType> one_byte_type(char kind, std::optional<DType> declared) {
  const bool narrow = declared && dtype_bytes(*declared) == 1;
  const bool as_bits = declared && is_small_float(*declared);
  if (kind == 'f') return DType::kFloat8E5M2;  // as ml_dtypes saves it
  if (as_bits && (kind == 'V' || kind == 'u')) return declared;
  if (kind == 'V')
    throw InputError(
        "it holds one-byte void, which is read only where an fp8 or fp4 type is declared");
  if (as_bits && kind == 'i') {
    throw InputError(
        fmt::format("it holds int8, which could be numbers or the bits of {}. Save bits as uint8, "
                    "and numbers as floats",
                    dtype_name(*declared)));
  }
  if (!narrow) return std::nullopt;
  if (kind == 'b') return DType::kBool;
  return kind == 'i' ? DType::kInt8 : DType::kUInt8;
}

DType holding_type(const NpyHeader& header, std::optional<DType> declared) {
  const int bytes = header.element_bytes;
  if (const auto type = bytes == 1 ? one_byte_type(header.kind, declared) : std::nullopt)
    return *type;
  if (bytes == 2 && declared == DType::kBFloat16 && header.kind != 'f') {
    if (header.kind != 'i') return DType::kBFloat16;
    throw InputError(
        "it holds int16, which could be numbers or the bits of bfloat16. Save bits as uint16, as "
        "with .view(np.uint16), and numbers as floats");
  }
  if (header.kind == 'V') {
    throw InputError("it holds two-byte void, which is read only where bfloat16 is declared");
  }
  if (header.kind == 'f') {
    if (bytes == 2) return DType::kFloat16;
    return bytes == 4 ? DType::kFloat32 : DType::kFloat64;
  }
  return bytes < 4 || (bytes == 4 && header.kind == 'i') ? DType::kInt32 : DType::kInt64;
}

// The file's elements lie packed at the start. Working backwards overwrites none that is unread.
template <class Narrow, class Wide>
void widen_in_place(Array& array) {
  const std::span<Wide> elements = array.as<Wide>();
  for (std::int64_t i = array.size(); i-- > 0;) {
    Narrow value = 0;
    std::memcpy(&value, array.data() + i * sizeof(Narrow), sizeof(Narrow));
    if (!std::in_range<Wide>(+value)) {
      throw InputError(fmt::format("it holds {}, which is too large for int64", +value));
    }
    elements[i] = static_cast<Wide>(+value);
  }
}

void widen_integers(const NpyHeader& header, Array& array) {
  const int bytes = header.element_bytes;
  if (header.kind == 'i') {
    if (bytes == 1) widen_in_place<std::int8_t, std::int32_t>(array);
    if (bytes == 2) widen_in_place<std::int16_t, std::int32_t>(array);
  } else if (header.kind == 'u' || header.kind == 'b') {
    if (bytes == 1) widen_in_place<std::uint8_t, std::int32_t>(array);
    if (bytes == 2) widen_in_place<std::uint16_t, std::int32_t>(array);
    if (bytes == 4) widen_in_place<std::uint32_t, std::int64_t>(array);
    if (bytes == 8) widen_in_place<std::uint64_t, std::int64_t>(array);
  }
}

// In Fortran order the first axis varies fastest.
Array in_c_order(const Array& fortran) {
  const Shape& shape = fortran.shape();
  Array array(fortran.dtype(), shape);
  Shape strides(shape.size(), 1);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  }
  visit_any_dtype(array.dtype(), [&]<class T>(T) {
    const auto source = fortran.as<T>();
    Shape position(shape.size(), 0);
    std::int64_t from = 0;
    for (T& element : array.as<T>()) {
      element = source[from];
      for (std::size_t axis = shape.size(); axis-- > 0;) {
        from += strides[axis];
        if (++position[axis] < shape[axis]) break;
        from -= std::exchange(position[axis], 0) * strides[axis];
      }
    }
  });
  return array;
}

}  // namespace

StoredArray read_elements(std::istream& stream, const NpyHeader& header, std::int64_t present,
                          std::optional<DType> declared) {
  const DType type = holding_type(header, declared);
  const std::int64_t claimed = element_count(header.shape) * header.element_bytes;
  if (claimed != present) {
    throw InputError(
        fmt::format("{}: the shape {} needs {} bytes of data, and the file has {}",
                    claimed > present ? "it is truncated" : "it holds more than one array's data",
                    format_shape(header.shape), claimed, present));
  }
  Array array(type, header.shape);
  if (!stream.read(reinterpret_cast<char*>(array.data()), claimed)) {
    throw InputError("its data cannot be read");
  }
  if (header.big_endian) {
    for (std::int64_t at = 0; at < claimed; at += header.element_bytes) {
      std::reverse(array.data() + at, array.data() + at + header.element_bytes);
    }
  }
  if (dtype_bytes(type) > 1 && !is_floating(type)) widen_integers(header, array);
  return {header.fortran_order && header.shape.size() > 1 ? in_c_order(array) : array,
          header.kind == 'u' && (is_floating(type) || is_small_float(type))};
}

StoredArray read_stored_npy(std::istream& stream, std::int64_t size,
                            std::optional<DType> declared) {
  const NpyHeader header = read_npy_header(stream);
  return read_elements(stream, header, size - stream.tellg(), declared);
}

Array read_npy(std::istream& stream, std::int64_t size, std::optional<DType> declared) {
  return read_stored_npy(stream, size, declared).array;
}

Array read_npy(const std::filesystem::path& path, std::optional<DType> declared) {
  std::ifstream file = open_file(path);
  return with_context(path.string(), [&] { return read_npy(file, size_of(file), declared); });
}

void write_npy(const std::filesystem::path& path, const Array& array) {
  NpyWriter writer(path, array.dtype(), array.shape());
  writer.append(array);
  writer.commit();
}

NpyWriter::NpyWriter(const std::filesystem::path& path, DType type, const Shape& shape)
    : file_(path), type_(type), remaining_(element_count(shape)) {
  file_.write(npy_header_bytes(type, shape));
}

void NpyWriter::append(const Array& slice) {
  if (slice.dtype() != type_ || slice.size() > remaining_) {
    throw std::logic_error("the slice does not fit the .npy file");
  }
  file_.write(
      {reinterpret_cast<const char*>(slice.data()), static_cast<std::size_t>(slice.bytes())});
  remaining_ -= slice.size();
}

void NpyWriter::commit() {
  if (remaining_ != 0) throw std::logic_error("the slices do not fill the .npy file");
  file_.commit();
}

}  // namespace assay
