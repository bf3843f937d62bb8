#include "device/anywhere.hpp"

#include <algorithm>
#include <cstring>

#include "base/host_memory.hpp"
#include "device/gpu_memory.hpp"

namespace assay {

Array array_on_gpu(DType type, Shape shape) {
  Block block = gpu_allocate(element_count(shape) * dtype_bytes(type));
  return Borrowing::array(type, std::move(shape), std::move(block), true);
}

Array on_host(const Array& array) {
  if (!Borrowing::is_on_gpu(array)) return array;
  Array copy(array.dtype(), array.shape());
  copy.fill_bytes(0);  // all threads touch the pages, which the copy would fault in one by one
  gpu_copy(copy.data(), array.data(), array.bytes());
  return copy;
}

Arrays on_host(Arrays arrays) {
  for (auto& [name, array] : arrays) array = on_host(array);
  return arrays;
}

Array cloned_in_place(const Array& array) {
  if (!Borrowing::is_on_gpu(array)) return array.clone();
  Array copy = array_on_gpu(array.dtype(), array.shape());
  gpu_copy(copy.data(), array.data(), array.bytes());
  return copy;
}

Array elements_of(const Array& array, std::int64_t first, std::int64_t count) {
  const Block whole = Borrowing::block_of(array);
  return on_host(Borrowing::array(array.dtype(), {count},
                                  {whole, whole.get() + first * dtype_bytes(array.dtype())},
                                  Borrowing::is_on_gpu(array)));
}

std::uint64_t array_digest(const Array& array) {
  const Region region{array.data(), array.bytes()};
  return Borrowing::is_on_gpu(array) ? gpu_digest(region) : host_digest(region);
}

bool are_identical(const Array& a, const Array& b) {
  if (!Borrowing::is_on_gpu(a) && !Borrowing::is_on_gpu(b)) return identical(a, b);
  return a.dtype() == b.dtype() && a.shape() == b.shape() && array_digest(a) == array_digest(b);
}

bool is_constant(const Array& array) {
  if (array.size() < 2) return true;
  const int step = dtype_bytes(array.dtype());
  const Region early{array.data(), array.bytes() - step};
  const Region late{array.data() + step, early.bytes};
  if (Borrowing::is_on_gpu(array)) return gpu_digest(early) == gpu_digest(late);
  return std::memcmp(early.data, late.data, early.bytes) == 0;
}

std::int64_t count_filled(const Array& array, std::uint8_t byte) {
  if (Borrowing::is_on_gpu(array))
    return gpu_count_filled({array.data(), array.bytes()}, dtype_bytes(array.dtype()), byte);
  const std::uint64_t bits = 0x0101010101010101ULL * byte;
  return visit_any_dtype(array.dtype(), [&]<class T>(T) {
    std::int64_t found = 0;
#pragma omp parallel for reduction(+ : found) if (array.size() > kParallelElements)
    for (std::int64_t i = 0; i < array.size(); ++i)
      found += std::memcmp(array.data() + i * sizeof(T), &bits, sizeof(T)) == 0 ? 1 : 0;
    return found;
  });
}

}  // namespace assay
