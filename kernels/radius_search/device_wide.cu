#include "device_wide.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/std/functional>

#include "assay/launch.cuh"

namespace assay::radius_search {
namespace {

// Two points are in the order of the axis on which they part at the highest binary place.
struct MortonLess {
  __device__ static int parting_place(float a, float b) {
    const unsigned first = __float_as_uint(a + 0.0F);  // -0 is 0
    const unsigned second = __float_as_uint(b + 0.0F);
    const int highest = 31 - __clz(static_cast<int>(first ^ second));
    if (highest < 0) return INT_MIN;
    if (highest == 31) return INT_MAX;
    const int exponent = max(static_cast<int>(max(first, second) >> 23U & 0xFFU), 1);
    return exponent + min(highest - 23, 0);
  }

  __device__ bool operator()(float4 a, float4 b) const {
    const int x = parting_place(a.x, b.x);
    const int y = parting_place(a.y, b.y);
    const int z = parting_place(a.z, b.z);
    if (x >= y && x >= z) return a.x < b.x;
    return y >= z ? a.y < b.y : a.z < b.z;
  }
};

// The type of the initial value is the one that CUB adds in.
template <class Sum, class Values>
void scan(void* storage, std::size_t& bytes, Values values, Sum* sums, std::int64_t count,
          Stream stream) {
  ASSAY_CUDA(cub::DeviceScan::ExclusiveScan(storage, bytes, values, sums, cuda::std::plus<Sum>(),
                                            Sum{0}, static_cast<unsigned>(count), stream));
}

auto from_bytes(const RowLengths& lengths) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), lengths);
}

void radix_sort(void* storage, std::size_t& bytes, unsigned* (&codes)[2], int* (&ids)[2], int count,
                int bits, Stream stream) {
  cub::DoubleBuffer keys(codes[0], codes[1]);
  cub::DoubleBuffer values(ids[0], ids[1]);
  ASSAY_CUDA(cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values, count, 0, bits, stream));
  if (keys.selector == 1) std::swap(codes[0], codes[1]);
  if (values.selector == 1) std::swap(ids[0], ids[1]);
}

void merge_sort(void* storage, std::size_t& bytes, float4* points, int count, Stream stream) {
  ASSAY_CUDA(cub::DeviceMergeSort::SortKeys(storage, bytes, points, count, MortonLess{}, stream));
}

// So that the driver need not stage a copy to it. It lasts as long as the process.
template <class T>
T* pinned() {
  thread_local T* place = nullptr;
  if (place == nullptr) ASSAY_CUDA(cudaHostAlloc(&place, sizeof(T), cudaHostAllocPortable));
  return place;
}

}  // namespace

template <class Sum>
Scanner<Sum>::Scanner(std::int64_t count, Bind& bind) : count_(count) {
  std::size_t for_bytes = 0;
  scan<Sum>(nullptr, bytes_, static_cast<const int*>(nullptr), nullptr, count_, nullptr);
  scan<Sum>(nullptr, for_bytes, from_bytes({}), nullptr, count_, nullptr);
  bytes_ = std::max(bytes_, for_bytes);
  storage_ = bind.scratch<std::byte>(static_cast<std::int64_t>(bytes_));
}

template <class Sum>
void Scanner<Sum>::enqueue(const int* values, Sum* sums, Stream stream) const {
  std::size_t bytes = bytes_;
  scan(storage_, bytes, values, sums, count_, stream);
}

template <class Sum>
void Scanner<Sum>::enqueue(const RowLengths& lengths, Sum* sums, Stream stream) const {
  if (lengths.bytes == nullptr) return enqueue(lengths.whole, sums, stream);
  std::size_t bytes = bytes_;
  scan(storage_, bytes, from_bytes(lengths), sums, count_, stream);
}

Sorter::Sorter(int count, Bind& bind) : count_(count) {
  unsigned* codes[2] = {};
  int* ids[2] = {};
  std::size_t merging = 0;
  radix_sort(nullptr, bytes_, codes, ids, count_, 32, nullptr);
  merge_sort(nullptr, merging, nullptr, count_, nullptr);
  bytes_ = std::max(bytes_, merging);
  storage_ = bind.scratch<std::byte>(static_cast<std::int64_t>(bytes_));
}

void Sorter::by_code(unsigned* (&codes)[2], int* (&ids)[2], int bits, Stream stream) const {
  std::size_t bytes = bytes_;
  radix_sort(storage_, bytes, codes, ids, count_, bits, stream);
}

void Sorter::by_exact_morton_order(float4* points, Stream stream) const {
  std::size_t bytes = bytes_;
  merge_sort(storage_, bytes, points, count_, stream);
}

template <class T>
T read_back(const T* value, Stream stream) {
  ASSAY_CUDA(cudaMemcpyAsync(pinned<T>(), value, sizeof(T), cudaMemcpyDeviceToHost, stream));
  ASSAY_CUDA(cudaStreamSynchronize(stream));
  return *pinned<T>();
}

int* empty_mailbox() {
  *pinned<int>() = -1;
  return pinned<int>();
}

int await_mail(Stream stream) {
  const volatile int& mail = *pinned<int>();
  // The stream is asked too, since a kernel that has failed sends nothing.
  cudaError_t status = cudaErrorNotReady;
  while (mail < 0 && status == cudaErrorNotReady) status = cudaStreamQuery(stream);
  if (status != cudaErrorNotReady) ASSAY_CUDA(status);
  return mail;
}

template class Scanner<int>;
template class Scanner<std::int64_t>;
template int read_back(const int*, Stream);
template std::int64_t read_back(const std::int64_t*, Stream);

}  // namespace assay::radius_search
