// A typed, C-ordered array in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/dtype.hpp"

namespace assay {

using Shape = std::vector<std::int64_t>;  // empty for a scalar

// No array has more elements than this, so byte counts cannot overflow.
constexpr std::int64_t kMaxElements = std::int64_t{1} << 40;

// Throws InputError for a negative extent or more than kMaxElements.
std::int64_t element_count(const Shape& shape);
std::string format_shape(const Shape& shape);                      // "(3, 4)", "(5,)", "()"
std::string format_index(const Shape& shape, std::int64_t index);  // flat index to "[2, 1]"

// Copies share their elements, as in NumPy; clone() does not.
class Array {
 public:
  Array() = default;
  // The elements start undefined. Throws OutOfMemory with the size.
  Array(DType type, Shape shape);

  template <class T>
  static Array of(Shape shape, const std::vector<T>& elements) {
    Array array(dtype_of<T>().value(), std::move(shape));
    array.copy_from(elements.data(), static_cast<std::int64_t>(elements.size() * sizeof(T)));
    return array;
  }

  DType dtype() const { return type_; }
  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return size_; }
  std::int64_t bytes() const { return size_ * dtype_bytes(type_); }
  std::byte* data() { return data_.get(); }
  const std::byte* data() const { return data_.get(); }

  // The elements as T, which must be the array's own type.
  template <class T>
  std::span<T> as() {
    require(dtype_of<T>());
    return {reinterpret_cast<T*>(data()), static_cast<std::size_t>(size_)};
  }
  template <class T>
  std::span<const T> as() const {
    require(dtype_of<T>());
    return {reinterpret_cast<const T*>(data()), static_cast<std::size_t>(size_)};
  }

  // One element by flat index, whatever the type. set() rounds to nearest.
  double get(std::int64_t index) const;
  void set(std::int64_t index, double value);

  void fill_bytes(std::uint8_t byte);
  Array clone() const;
  // Rounded to `type`; shares the elements if it has that type already. Throws InputError, naming
  // the element, where a finite value would overflow or an integer type cannot hold it exactly.
  Array converted(DType type) const;

 private:
  friend struct Borrowing;  // the harness's own arrays may lie in other memory

  // A std::shared_ptr, behind a pointer so that this header needs no <memory>.
  class Elements {
   public:
    Elements() = default;
    explicit Elements(std::int64_t bytes);
    Elements(const Elements& other);
    Elements(Elements&& other) noexcept { swap(other); }
    Elements& operator=(Elements other) noexcept {
      swap(other);
      return *this;
    }
    ~Elements();
    std::byte* get() const { return data_; }

   private:
    friend struct Borrowing;
    struct Owner;
    void swap(Elements& other) noexcept {
      std::swap(data_, other.data_);
      std::swap(owner_, other.owner_);
    }
    std::byte* data_ = nullptr;
    Owner* owner_ = nullptr;
  };

  void require(std::optional<DType> type) const;
  void copy_from(const void* source, std::int64_t source_bytes);

  DType type_ = DType::kFloat32;
  Shape shape_{0};
  std::int64_t size_ = 0;
  Elements data_;
};

// Arrays by name.
struct Arrays : std::map<std::string, Array, std::less<>> {
  using map::map;
  // As the map's own, but the error names the missing array.
  Array& at(std::string_view name);
  const Array& at(std::string_view name) const;
};

// Whether both have the same type, shape and bits.
bool identical(const Array& a, const Array& b);

}  // namespace assay
