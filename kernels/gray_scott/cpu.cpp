// Each core sweeps a band of rows, and takes up to four steps on the way, so that only the last
// goes to memory.
//
// The steps before the last reach beyond the band, which repeats a neighbour's work. So low bands
// get fewer steps a pass. Loses on a grid of fewer rows than cores.
#include <omp.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <utility>

#include "assay/helpers.hpp"
#include "assay/layouts/gray_scott.hpp"
#include "assay/register.hpp"

namespace assay::gray_scott::cpu {
namespace {

constexpr std::int64_t kLeastForThreads = 1 << 16;  // cells; below it the barriers cost more
constexpr std::int64_t kMostDepth = 4;
constexpr std::int64_t kRowsForAStep = 8;  // of a band's, for each step of a pass
constexpr std::int64_t kKeptRows = 3;      // of each step before the last
constexpr std::int64_t kLineFloats = 16;
// Rows a multiple of 4 KiB apart would make each load wait for an unrelated store.
constexpr std::int64_t kPadFloats = 3 * kLineFloats;

// Where v fades out it becomes subnormal, which many x86 cores handle in slow microcode. While one
// of these exists its thread treats such values as zero, an error far below the bound.
class FlushSubnormals {
#ifdef __SSE__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | kFlushResults | kFlushOperands); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushOperands = 0x0040;
  unsigned saved_ = _mm_getcsr();
#endif
};

// The grid comes by value, so that no store can change the rates.
ASSAY_VECTORISED void step_row(Grid grid, Fields<const float> above, Fields<const float> row,
                               Fields<const float> below, Fields<float> to) {
  const auto step_cell = [&](std::int64_t i, std::int64_t left, std::int64_t right)
      __attribute__((always_inline)) {
    const Cell next = grid.advance({row.u[i], row.v[i]},
                                   {(row.u[left] + row.u[right]) + (above.u[i] + below.u[i]),
                                    (row.v[left] + row.v[right]) + (above.v[i] + below.v[i])});
    to.u[i] = next.u;
    to.v[i] = next.v;
  };
  const std::int64_t last = grid.width - 1;
  step_cell(0, 0, last > 0 ? 1 : 0);
  // In two parts, so that the vectors of the long one do not straddle cache lines.
  for (const auto& [first, end] :
       {std::pair(std::int64_t{1}, std::min(kLineFloats, last)), {kLineFloats, last}}) {
#pragma GCC ivdep
    for (std::int64_t i = first; i < end; ++i) step_cell(i, i - 1, i + 1);
  }
  if (last > 0) step_cell(last, last - 1, last);
}

struct Plan {
  explicit Plan(const Grid& grid)
      : bands(grid.cells() >= kLeastForThreads ? omp_get_max_threads() : 1),
        depth(std::clamp<std::int64_t>(grid.height / bands / kRowsForAStep, 1, kMostDepth)),
        passes((grid.steps + depth - 1) / depth),
        kept_floats(2 * (depth - 1) * kKeptRows * (grid.width + kPadFloats)) {}

  std::int64_t bands;
  std::int64_t depth;  // steps a pass
  std::int64_t passes;
  std::int64_t kept_floats;  // for each band
};

// Each step follows one row behind the step before.
void sweep(const Planar& p, const Plan& plan, std::int64_t pass, std::int64_t band, float* kept) {
  const std::int64_t steps = std::min(plan.depth, p.steps - pass * plan.depth);
  const std::int64_t top = band * p.height / plan.bands;
  const std::int64_t bottom = (band + 1) * p.height / plan.bands;
  const Fields<const float> source = p.source(pass, plan.passes);
  const Fields<float> target = p.target(pass, plan.passes);
  const auto output = [&](std::int64_t step, std::int64_t y) -> Fields<float> {
    if (step == steps - 1) return {target.u + y * p.width, target.v + y * p.width};
    float* u = kept + 2 * (step * kKeptRows + y % kKeptRows) * (p.width + kPadFloats);
    return {u, u + p.width + kPadFloats};
  };
  const auto input = [&](std::int64_t step, std::int64_t y) -> Fields<const float> {
    y = std::clamp<std::int64_t>(y, 0, p.height - 1);
    if (step == 0) return {source.u + y * p.width, source.v + y * p.width};
    const Fields<float> row = output(step - 1, y);
    return {row.u, row.v};
  };
  for (std::int64_t front = top - (steps - 1); front < bottom + (steps - 1); ++front) {
    for (std::int64_t step = 0; step < steps; ++step) {
      const std::int64_t y = front - step;
      const std::int64_t beyond = steps - 1 - step;
      if (y < 0 || y < top - beyond || y >= p.height) continue;
      step_row(p, input(step, y - 1), input(step, y), input(step, y + 1), output(step, y));
    }
  }
}

CpuLaunch prepare(const Planar& p, Bind& bind) {
  const Plan plan(p);
  return [&p, plan, kept = bind.scratch<float>(plan.bands * plan.kept_floats)] {
#pragma omp parallel if (plan.bands > 1)
    {
      [[maybe_unused]] const FlushSubnormals flush;
      for (std::int64_t pass = 0; pass < plan.passes; ++pass) {
        // The loop's barrier keeps a pass from reading rows that the one before has not written.
#pragma omp for schedule(static)
        for (std::int64_t band = 0; band < plan.bands; ++band)
          sweep(p, plan, pass, band, kept + band * plan.kept_floats);
      }
    }
  };
}

double bytes_moved(const Params& params) {
  return pass_bytes(params) * static_cast<double>(Plan(Grid(params)).passes);
}

const Register variant{{.name = "cpu",
                        .idea = "up to four steps a pass, threaded and vectorised",
                        .bytes_moved = bytes_moved},
                       prepare};

}  // namespace
}  // namespace assay::gray_scott::cpu
