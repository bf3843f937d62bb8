// One array per field, in chunks shared among the cores.
//
// Memory or the last cache is the limit, so it takes the layout that moves least, and vectorises.
// A thread gets the same chunks in every step and may find them in its own cache. Small sets stay
// on one core, since waking the others costs more than the step.
#include <algorithm>

#include "assay/helpers.hpp"
#include "assay/layouts/particles.hpp"
#include "assay/register.hpp"

namespace assay::particles::cpu {
namespace {

constexpr std::int64_t kChunk = 4096;
constexpr std::int64_t kLeastForThreads = 8 * kChunk;

// By value, so that no store can change the constants.
ASSAY_VECTORISED void advance_range(Soa p, std::int64_t first, std::int64_t end) {
#pragma omp simd
  for (std::int64_t i = first; i < end; ++i) p.advance_one(i);
}

void launch(const Soa& p) {
#pragma omp parallel for schedule(static) if (p.count >= kLeastForThreads)
  for (std::int64_t first = 0; first < p.count; first += kChunk) {
    advance_range(p, first, std::min(first + kChunk, p.count));
  }
}

const Register variant{{.name = "cpu",
                        .idea = "one array per field, threaded and vectorised",
                        .bytes_moved = soa_bytes},
                       launch};

}  // namespace
}  // namespace assay::particles::cpu
