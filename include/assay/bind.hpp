// How a layout, or a variant while it prepares, gets its memory from the harness.
//
// Every buffer is on the variant's own side (host or device), is aligned to 256 bytes, lies between
// guard zones, and keeps its address for the life of the case. Packing and unpacking happen outside
// the clock. Before each launch, outputs and scratch are poisoned and inputs are restored, so
// nothing can be kept in them from one launch to the next. For a probe, a variant is prepared
// again, on other buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "assay/problem.hpp"

// Marks a layout's function that both CPU and GPU variants call.
#ifdef __CUDACC__
#define ASSAY_HOST_DEVICE __host__ __device__
#else
#define ASSAY_HOST_DEVICE
#endif

namespace assay {

// One buffer of a layout. With `pack` alone it is read-only, with `unpack` alone an output, with
// both in-place, and with neither scratch.
struct Packing {
  std::string name;  // for messages; within a variant, one name means one buffer
  DType type = DType::kFloat32;
  std::int64_t count = 0;  // elements of `type`
  std::function<void(const Arrays& inputs, std::byte* buffer)> pack;
  std::function<void(const std::byte* buffer, Arrays& outputs)> unpack;
};

class Bind {
 public:
  Bind(const Problem& problem, const Params& params) : problem_(problem), params_(params) {}
  Bind(const Bind&) = delete;
  Bind& operator=(const Bind&) = delete;
  virtual ~Bind() = default;

  const Params& params() const { return params_; }

  // A named array in C order: read-only, an output or in-place, as the problem declares it.
  // T is its element type, a CUDA type of the same size, or a record of several elements.
  template <class T>
  T* array(std::string_view name) {
    return static_cast<T*>(whole(name, std::nullopt, dtype_of<T>()));
  }
  // The two halves of an array that is both input and output, for working out of place.
  template <class T>
  const T* input(std::string_view name) {
    return static_cast<const T*>(whole(name, Role::kIn, dtype_of<T>()));
  }
  template <class T>
  T* output(std::string_view name) {
    return static_cast<T*>(whole(name, Role::kOut, dtype_of<T>()));
  }
  // One column of a two-dimensional array, as a buffer of its own.
  template <class T>
  T* column(std::string_view name, int index) {
    return static_cast<T*>(one_column(name, index, dtype_of<T>()));
  }
  // Any other arrangement.
  template <class T>
  T* packed(Packing packing) {
    return static_cast<T*>(buffer(std::move(packing)));
  }

  template <class T>
  T* scratch(std::int64_t count) {
    return static_cast<T*>(scratch_buffer(count, sizeof(T)));
  }

  // For an output with a late extent. The launch calls the function with the number of elements
  // once it knows it, and gets memory that the harness allocated beforehand.
  template <class T>
  std::function<T*(std::int64_t)> late_output(std::string_view name) {
    require_type(name, dtype_of<T>());
    return [ask = late_buffer(name)](std::int64_t count) { return static_cast<T*>(ask(count)); };
  }

  // A number that each launch writes and that the case reports among its counts, unjudged.
  virtual std::int64_t* counter(std::string_view name) = 0;

 protected:
  // The same name gives the same buffer.
  virtual void* buffer(Packing packing) = 0;
  virtual void* scratch_buffer(std::int64_t count, std::int64_t element_bytes) = 0;
  virtual std::function<void*(std::int64_t)> late_buffer(std::string_view name) = 0;

 private:
  void require_type(std::string_view name, std::optional<DType> type) const;
  void* whole(std::string_view name, std::optional<Role> half, std::optional<DType> type);
  void* one_column(std::string_view name, int index, std::optional<DType> type);

  const Problem& problem_;
  const Params& params_;
};

}  // namespace assay
