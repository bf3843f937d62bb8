// CUB's sorts and scans with their scratch. They are compiled once, since each takes many seconds.
#pragma once

#include <vector_types.h>

#include <cstddef>
#include <cstdint>

#include "assay/variant.hpp"

namespace assay::radius_search {

// They are written in no order, which is slow once they outgrow the L2. So where they are many,
// each is a byte, and only those that need more go to the array of whole integers.
struct RowLengths {
  static constexpr int kLong = 255;
  static constexpr int kLeastForBytes = 2'000'000;  // rows

  __device__ void set(int row, int length) const {
    if (bytes != nullptr) bytes[row] = length < kLong ? length : kLong;
    if (bytes == nullptr || length >= kLong) whole[row] = length;
  }
  // Where there are bytes.
  __host__ __device__ int operator()(int row) const {
    return bytes[row] < kLong ? bytes[row] : whole[row];
  }

  std::uint8_t* bytes = nullptr;
  int* whole = nullptr;
};

// Exclusive sums of `count` integers. Sum is int or std::int64_t.
template <class Sum>
class Scanner {
 public:
  Scanner(std::int64_t count, Bind& bind);
  void enqueue(const int* values, Sum* sums, Stream stream) const;
  void enqueue(const RowLengths& lengths, Sum* sums, Stream stream) const;

 private:
  std::int64_t count_;
  std::size_t bytes_ = 0;
  void* storage_ = nullptr;
};

class Sorter {
 public:
  Sorter(int count, Bind& bind);

  // Each pair is an array and its spare. On return the first holds the result.
  void by_code(unsigned* (&codes)[2], int* (&ids)[2], int bits, Stream stream) const;
  // In place, along the Morton curve of the exact coordinates. It is several times slower.
  void by_exact_morton_order(float4* points, Stream stream) const;

 private:
  int count_;
  std::size_t bytes_ = 0;
  void* storage_ = nullptr;
};

// Waits for the stream.
template <class T>
T read_back(const T* value, Stream stream);

// A number from a kernel, which the host can read while later kernels keep the GPU busy. A copy in
// between would hold them up for microseconds. Each thread has one such mailbox.
int* empty_mailbox();           // for the kernel to write, with a number that is not negative
int await_mail(Stream stream);  // in which that kernel is

}  // namespace assay::radius_search
