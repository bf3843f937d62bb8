#include "assay/array.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "core/borrowing.hpp"

namespace assay {
namespace {

std::string listed(const Shape& numbers) {
  std::string text;
  for (const std::int64_t number : numbers)
    text += (text.empty() ? "" : ", ") + std::to_string(number);
  return text;
}

// Whether `value` survives conversion to To, apart from a floating-point rounding.
template <class To, class From>
bool fits(From value) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return std::in_range<To>(+value);
  } else {
    const auto real = static_cast<double>(value);
    if constexpr (std::is_integral_v<To>) {
      const auto lowest = static_cast<double>(std::numeric_limits<To>::min());
      const double past = std::ldexp(1.0, std::numeric_limits<To>::digits);
      return real >= lowest && real < past && real == std::trunc(real);
    } else if constexpr (std::is_same_v<To, Float8E8M0>) {
      // Rounding a scale would change its block by up to a half.
      return std::isnan(real) || static_cast<double>(To(real)) == real;
    } else {
      return !std::isfinite(real) || std::isfinite(static_cast<double>(static_cast<To>(real)));
    }
  }
}

// Returns the index of the first element that does not fit, or the size.
template <class To, class From>
std::int64_t convert(std::span<const From> from, std::span<To> to) {
  const std::int64_t size = std::ssize(from);
  std::int64_t first_misfit = size;
#pragma omp parallel for reduction(min : first_misfit) if (size > kParallelElements)
  for (std::int64_t i = 0; i < size; ++i) {
    if (!fits<To>(from[i])) {
      first_misfit = std::min(first_misfit, i);
    } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
      to[i] = static_cast<To>(from[i]);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
    } else {
      to[i] = static_cast<To>(static_cast<double>(from[i]));
    }
  }
  return first_misfit;
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  double count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) throw InputError("the shape " + format_shape(shape) + " has a negative size");
    count *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  }
  if (count > static_cast<double>(kMaxElements)) {
    throw InputError("the shape " + format_shape(shape) + " is past the limit of 2^40 elements");
  }
  return std::ranges::find(shape, 0) == shape.end() ? static_cast<std::int64_t>(count) : 0;
}

std::string format_shape(const Shape& shape) {
  return fmt::format("({}{})", listed(shape), shape.size() == 1 ? "," : "");
}

std::string format_index(const Shape& shape, std::int64_t index) {
  if (shape.empty()) return "";
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return fmt::format("[{}]", listed(position));
}

struct Array::Elements::Owner {
  std::shared_ptr<std::byte> block;
  bool on_gpu = false;
};

Array Borrowing::array(DType type, Shape shape, std::shared_ptr<std::byte> block, bool on_gpu) {
  Array made;
  made.type_ = type;
  made.size_ = element_count(shape);
  made.shape_ = std::move(shape);
  made.data_.data_ = block.get();
  made.data_.owner_ = new Array::Elements::Owner{std::move(block), on_gpu};
  return made;
}

std::shared_ptr<std::byte> Borrowing::block_of(const Array& array) {
  return array.data_.owner_ != nullptr ? array.data_.owner_->block : nullptr;
}

bool Borrowing::is_on_gpu(const Array& array) {
  return array.data_.owner_ != nullptr && array.data_.owner_->on_gpu;
}

Array::Elements::Elements(std::int64_t bytes) : owner_(new Owner{allocate_reused(bytes)}) {
  data_ = owner_->block.get();
}

Array::Elements::Elements(const Elements& other)
    : data_(other.data_), owner_(other.owner_ != nullptr ? new Owner(*other.owner_) : nullptr) {}

Array::Elements::~Elements() { delete owner_; }

Array::Array(DType type, Shape shape)
    : type_(type), shape_(std::move(shape)), size_(element_count(shape_)), data_(bytes()) {}

double Array::get(std::int64_t index) const {
  return visit_any_dtype(type_, [&]<class T>(T) {
    return static_cast<double>(reinterpret_cast<const T*>(data())[index]);
  });
}

void Array::set(std::int64_t index, double value) {
  visit_any_dtype(type_, [&]<class T>(T) {
    reinterpret_cast<T*>(data())[index] =
        static_cast<T>(std::is_integral_v<T> ? std::nearbyint(value) : value);
  });
}

void Array::fill_bytes(std::uint8_t byte) { parallel_fill(data(), byte, bytes()); }

Array Array::clone() const {
  Array copy(type_, shape_);
  copy.copy_from(data(), bytes());
  return copy;
}

Array Array::converted(DType type) const {
  if (type == type_) return *this;
  if ((type == DType::kFloat4E2M1x2 && type_ != DType::kUInt8) ||
      (type_ == DType::kFloat4E2M1x2 && type != DType::kUInt8)) {
    throw InputError(
        fmt::format("{} cannot be converted to {}: a pair of fp4 is converted only to and from its "
                    "byte, as uint8",
                    dtype_name(type_), dtype_name(type)));
  }
  Array result(type, shape_);
  std::int64_t misfit = visit_any_dtype(type_, [&]<class From>(From) {
    return visit_any_dtype(type,
                           [&]<class To>(To) { return convert(as<From>(), result.as<To>()); });
  });
  if (type == DType::kBool) {
    const auto bytes = result.as<std::uint8_t>().first(misfit);
    misfit =
        std::ranges::find_if(bytes, [](std::uint8_t byte) { return byte > 1; }) - bytes.begin();
  }
  if (misfit < size_) {
    throw InputError(fmt::format("element {} is {}, which {} cannot hold",
                                 format_index(shape_, misfit), get(misfit), dtype_name(type)));
  }
  return result;
}

void Array::require(std::optional<DType> type) const {
  const bool is_byte = type_ == DType::kBool || type_ == DType::kFloat4E2M1x2;
  if (type == type_ || (type == DType::kUInt8 && is_byte)) return;
  throw std::logic_error(fmt::format("an array of {} was read as {}", dtype_name(type_),
                                     type ? dtype_name(*type) : "another type"));
}

void Array::copy_from(const void* source, std::int64_t source_bytes) {
  if (source_bytes != bytes()) {
    throw std::logic_error("the elements do not fill the shape " + format_shape(shape_));
  }
  parallel_copy(data(), source, source_bytes);
}

const Array& Arrays::at(std::string_view name) const {
  const auto found = find(name);
  if (found == end()) throw std::logic_error(fmt::format("there is no array named '{}'", name));
  return found->second;
}

Array& Arrays::at(std::string_view name) {
  return const_cast<Array&>(std::as_const(*this).at(name));
}

bool identical(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         (a.size() == 0 || std::memcmp(a.data(), b.data(), a.bytes()) == 0);
}

}  // namespace assay
