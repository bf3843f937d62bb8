#include "assay/dtype.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

namespace assay {
namespace {

struct Traits {
  std::string_view name;
  int bytes;
  int fraction_bits;  // 0 for integers, and for scales
  int min_exponent;   // of the smallest normal number; 0 for integers
  bool has_infinity = true;
};

// In the order of DType.
constexpr std::array<Traits, 13> kTraits{{{"float16", 2, 10, -14},
                                          {"bfloat16", 2, 7, -126},
                                          {"float32", 4, 23, -126},
                                          {"float64", 8, 52, -1022},
                                          {"int32", 4, 0, 0},
                                          {"int64", 8, 0, 0},
                                          {"int8", 1, 0, 0},
                                          {"uint8", 1, 0, 0},
                                          {"bool", 1, 0, 0},
                                          {"float8_e4m3fn", 1, 3, -6, false},
                                          {"float8_e5m2", 1, 2, -14},
                                          {"float8_e8m0fnu", 1, 0, -127},
                                          {"float4_e2m1fn_x2", 1, 0, 0}}};

const Traits& traits(DType type) { return kTraits.at(static_cast<std::size_t>(type)); }

// The bits of a float of one or two bytes.
struct Narrow {
  explicit Narrow(DType type) : format(traits(type)) {}

  const Traits& format;
  int sign_bit = 1 << (8 * format.bytes - 1);
  int nan = sign_bit - 1;
  // The first magnitude that is not finite.
  int overflow = format.has_infinity ? nan >> format.fraction_bits << format.fraction_bits : nan;

  int encode(double value) const {
    const int sign = std::signbit(value) ? sign_bit : 0;
    if (std::isnan(value)) return sign | nan;
    if (std::isinf(value)) return sign | overflow;
    const int exponent = std::max(std::ilogb(value), format.min_exponent);
    const auto significand = static_cast<int>(
        std::nearbyint(std::ldexp(std::abs(value), format.fraction_bits - exponent)));
    // The hidden bit, and a carry out of the rounding, add themselves to the exponent field.
    const int bits = ((exponent - format.min_exponent) << format.fraction_bits) + significand;
    return sign | std::min(bits, overflow);
  }

  double decode(int bits) const {
    const int magnitude = bits & nan;
    if (magnitude > overflow || magnitude == nan) return std::numeric_limits<double>::quiet_NaN();
    const int shift = std::max((magnitude >> format.fraction_bits) - 1, 0);
    const double value = magnitude == overflow
                             ? std::numeric_limits<double>::infinity()
                             : (magnitude - (shift << format.fraction_bits)) *
                                   power_of_two(shift + format.min_exponent - format.fraction_bits);
    return (bits & sign_bit) != 0 ? -value : value;
  }

  static double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
  }
};

constexpr int kScaleBias = 127;
constexpr int kScaleNan = 0xFF;

constexpr std::array kFp4Sizes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
constexpr unsigned kFp4Sign = 8;

unsigned encode_fp4(double value) {
  if (std::isnan(value)) return kFp4Sign - 1;
  unsigned code = 0;
  for (; code + 1 < kFp4Sizes.size(); ++code) {
    const double halfway = (kFp4Sizes.at(code) + kFp4Sizes.at(code + 1)) / 2;
    if (std::abs(value) < halfway || (std::abs(value) == halfway && code % 2 == 0)) break;
  }
  return std::signbit(value) ? code | kFp4Sign : code;
}

double decode_fp4(unsigned code) {
  const double size = kFp4Sizes.at(code % kFp4Sign);
  return (code & kFp4Sign) != 0 ? -size : size;
}

int encode_scale(double value) {
  if (!std::isfinite(value)) return kScaleNan;
  // The least scale is a subnormal float32, and from there PyTorch rounds halfway down.
  if (std::abs(value) <= std::ldexp(1.5, -kScaleBias)) return 0;
  const int exponent = std::ilogb(value);
  const int carry = std::abs(value) >= std::ldexp(1.5, exponent) ? 1 : 0;
  return std::min(exponent + carry + kScaleBias, kScaleNan);
}

}  // namespace

Float16::Float16(double value) : bits(Narrow(DType::kFloat16).encode(value)) {}
Float16::operator double() const { return Narrow(DType::kFloat16).decode(bits); }
BFloat16::BFloat16(double value) : bits(Narrow(DType::kBFloat16).encode(value)) {}
BFloat16::operator double() const { return Narrow(DType::kBFloat16).decode(bits); }
Float8E4M3::Float8E4M3(double value) : bits(Narrow(DType::kFloat8E4M3).encode(value)) {}
Float8E4M3::operator double() const { return Narrow(DType::kFloat8E4M3).decode(bits); }
Float8E5M2::Float8E5M2(double value) : bits(Narrow(DType::kFloat8E5M2).encode(value)) {}
Float8E5M2::operator double() const { return Narrow(DType::kFloat8E5M2).decode(bits); }

Float8E8M0::Float8E8M0(double value) : bits(encode_scale(value)) {}
Float8E8M0::operator double() const {
  return bits == kScaleNan ? std::numeric_limits<double>::quiet_NaN()
                           : Narrow::power_of_two(bits - kScaleBias);
}

Float4E2M1x2::Float4E2M1x2(double first, double second)
    : bits(encode_fp4(first) | encode_fp4(second) << 4U) {}
double Float4E2M1x2::first() const { return decode_fp4(bits & 0xFU); }
double Float4E2M1x2::second() const { return decode_fp4(bits >> 4U); }

std::string_view dtype_name(DType type) { return traits(type).name; }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kTraits, name, &Traits::name);
  if (found == kTraits.end()) return std::nullopt;
  return static_cast<DType>(found - kTraits.begin());
}

int dtype_bytes(DType type) { return traits(type).bytes; }

bool is_floating(DType type) { return traits(type).min_exponent < 0; }

double unit_roundoff(DType type) {
  return is_floating(type) ? std::ldexp(0.5, -traits(type).fraction_bits) : 0.0;
}

double ulp(DType type, double value) {
  if (!is_floating(type)) return 1;
  if (!std::isfinite(value)) return std::numeric_limits<double>::infinity();
  const Traits& format = traits(type);
  return std::ldexp(1.0, std::max(std::ilogb(value), format.min_exponent) - format.fraction_bits);
}

double largest_finite(DType type) {
  const Traits& format = traits(type);
  if (type == DType::kBool) return 1;
  if (type == DType::kUInt8 || type == DType::kFloat4E2M1x2) return 255;
  if (type == DType::kFloat8E8M0) return std::ldexp(1.0, kScaleBias);
  if (!format.has_infinity) return Narrow(type).decode(Narrow(type).overflow - 1);
  if (!is_floating(type)) return std::ldexp(1.0, 8 * format.bytes - 1) - 1;
  return std::ldexp(2 - std::ldexp(1.0, -format.fraction_bits), 1 - format.min_exponent);
}

}  // namespace assay
