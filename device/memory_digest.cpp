#include "device/memory_digest.hpp"

#include <algorithm>
#include <cstring>

#include "assay/helpers.hpp"
#include "base/host_memory.hpp"

namespace assay {
namespace {

ASSAY_VECTORISED std::uint64_t sum_of_terms(const std::byte* data, std::int64_t first,
                                            std::int64_t end) {
  std::uint64_t sum = 0;
  for (std::int64_t i = first; i < end; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, data + 8 * i, 8);
    sum += digest_term(word, i);
  }
  return sum;
}

}  // namespace

std::uint64_t host_digest(Region region) {
  const std::int64_t whole = region.bytes / 8;
  std::uint64_t sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum) if (whole > 8 * kParallelElements)
  for (std::int64_t first = 0; first < whole; first += kParallelElements) {
    sum += sum_of_terms(region.data, first, std::min(first + kParallelElements, whole));
  }
  if (region.bytes % 8 == 0) return sum;
  std::uint64_t tail = 0;
  std::memcpy(&tail, region.data + 8 * whole, region.bytes % 8);
  return sum + digest_term(tail, whole);
}

}  // namespace assay
