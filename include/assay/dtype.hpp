// The element types that arrays can have.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace assay {

enum class DType : std::uint8_t {
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kInt32,
  kInt64,
  kInt8,
  kUInt8,
  kBool,
  kFloat8E4M3,
  kFloat8E5M2,
  kFloat8E8M0,
  kFloat4E2M1x2
};

// Host storage for the 16-bit floats, with the same bits as CUDA's __half and __nv_bfloat16.
// Conversion from double rounds once, to nearest even.
struct Float16 {
  std::uint16_t bits;
  Float16() = default;
  explicit Float16(double value);
  explicit operator double() const;
};

struct BFloat16 {
  std::uint16_t bits;
  BFloat16() = default;
  explicit BFloat16(double value);
  explicit operator double() const;
};

// The same for __nv_fp8_e4m3, which has no infinity and overflows to NaN, and __nv_fp8_e5m2.
struct Float8E4M3 {
  std::uint8_t bits;
  Float8E4M3() = default;
  explicit Float8E4M3(double value);
  explicit operator double() const;
};

struct Float8E5M2 {
  std::uint8_t bits;
  Float8E5M2() = default;
  explicit Float8E5M2(double value);
  explicit operator double() const;
};

// The scale of a block, as __nv_fp8_e8m0: a power of two from 2^-127 to 2^127, or NaN. Conversion
// is PyTorch's: it drops the sign, rounds halfway up, and gives the least scale for zero.
struct Float8E8M0 {
  std::uint8_t bits;
  Float8E8M0() = default;
  explicit Float8E8M0(double value);
  explicit operator double() const;
};

// Two fp4 numbers in one element, the first in the low bits, as __nv_fp4x2_e2m1. Each is 0, 0.5, 1,
// 1.5, 2, 3, 4 or 6, with a sign. Conversion rounds to nearest even and saturates; NaN gives 6.
// Where an element must be one number, as in Array::get(), it is its byte.
struct Float4E2M1x2 {
  std::uint8_t bits;
  Float4E2M1x2() = default;
  Float4E2M1x2(double first, double second);
  double first() const;
  double second() const;
};

std::string_view dtype_name(DType type);  // NumPy's spelling: "float32"
std::optional<DType> dtype_named(std::string_view name);
int dtype_bytes(DType type);
bool is_floating(DType type);  // not a pair of fp4, which is judged as a byte

// The largest relative error of one rounding to `type`: 2^-24 for float32, 0 for integers.
double unit_roundoff(DType type);
// The gap between neighbouring values of `type` at `value`, subnormals included; 1 for integers.
double ulp(DType type, double value);
// The largest finite value.
double largest_finite(DType type);

// The DType that T stores; none for records and for CUDA's own types.
template <class T>
constexpr std::optional<DType> dtype_of() {
  using U = std::remove_cv_t<T>;
  if (std::is_same_v<U, Float16>) return DType::kFloat16;
  if (std::is_same_v<U, BFloat16>) return DType::kBFloat16;
  if (std::is_same_v<U, float>) return DType::kFloat32;
  if (std::is_same_v<U, double>) return DType::kFloat64;
  if (std::is_same_v<U, std::int32_t>) return DType::kInt32;
  if (std::is_same_v<U, std::int64_t>) return DType::kInt64;
  if (std::is_same_v<U, std::int8_t>) return DType::kInt8;
  if (std::is_same_v<U, std::uint8_t>) return DType::kUInt8;
  if (std::is_same_v<U, bool>) return DType::kBool;
  if (std::is_same_v<U, Float8E4M3>) return DType::kFloat8E4M3;
  if (std::is_same_v<U, Float8E5M2>) return DType::kFloat8E5M2;
  if (std::is_same_v<U, Float8E8M0>) return DType::kFloat8E8M0;
  if (std::is_same_v<U, Float4E2M1x2>) return DType::kFloat4E2M1x2;
  return std::nullopt;
}

// Calls `visitor` with a value of the C++ type that stores `type`. A bool comes as std::uint8_t,
// since a kernel may leave any byte in one, and so does a pair of fp4.
template <class Visitor>
decltype(auto) visit_any_dtype(DType type, const Visitor& visitor) {
  if (type == DType::kFloat16) return visitor(Float16{});
  if (type == DType::kBFloat16) return visitor(BFloat16{});
  if (type == DType::kFloat32) return visitor(float{});
  if (type == DType::kFloat64) return visitor(double{});
  if (type == DType::kInt32) return visitor(std::int32_t{});
  if (type == DType::kInt64) return visitor(std::int64_t{});
  if (type == DType::kInt8) return visitor(std::int8_t{});
  if (type == DType::kFloat8E4M3) return visitor(Float8E4M3{});
  if (type == DType::kFloat8E5M2) return visitor(Float8E5M2{});
  if (type == DType::kFloat8E8M0) return visitor(Float8E8M0{});
  return visitor(std::uint8_t{});
}

}  // namespace assay
