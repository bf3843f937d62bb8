#include "initial.hpp"

#include <algorithm>
#include <array>

#include "assay/helpers.hpp"

namespace assay::gray_scott {
namespace {

struct Concentrations {
  double u;
  double v;
};

template <class CellAt>
void fill(Workload& workload, const CellAt& cell_at) {
  const std::int64_t width = workload.params.integer("width");
  const std::int64_t height = workload.params.integer("height");
  const auto u = workload.input<float>("u");
  const auto v = workload.input<float>("v");
#pragma omp parallel for if (width * height > kParallelElements)
  for (std::int64_t y = 0; y < height; ++y) {
    for (std::int64_t x = 0; x < width; ++x) {
      const Concentrations cell = cell_at(x, y);
      u[y * width + x] = static_cast<float>(cell.u);
      v[y * width + x] = static_cast<float>(cell.v);
    }
  }
}

// White noise would die out. Live blocks in a quiet background keep reacting, reach the edges, and
// start outside [0, 1], so that the clamp matters.
void fill_random(Workload& workload, Rng& rng) {
  constexpr std::int64_t kBlock = 8;
  const Rng blocks(rng.next());
  const Rng cells(rng.next());
  fill(workload, [&](std::int64_t x, std::int64_t y) -> Concentrations {
    const bool live =
        (x < kBlock && y < kBlock) || blocks.at(y / kBlock).at(x / kBlock).uniform() < 0.25;
    Rng own = cells.at(y).at(x);
    if (live) return {own.uniform(-0.25, 1.25), own.uniform(-0.25, 1.25)};
    return {1 - own.uniform() / 16, own.uniform() / 16};
  });
}

struct Disc {
  double x;
  double y;
  double radius;

  bool holds(std::int64_t column, std::int64_t row) const {
    const double dx = static_cast<double>(column) - x;
    const double dy = static_cast<double>(row) - y;
    return dx * dx + dy * dy <= radius * radius;
  }
};

// In [0, 1]. The discs do not depend on the seed.
double hashed(std::uint64_t n) {
  constexpr std::uint64_t kLow24 = 0xFFFFFF;
  return static_cast<double>(Rng(n).next() & kLow24) / kLow24;
}

void fill_discs(Workload& workload) {
  const double width = workload.params.real("width");
  const double height = workload.params.real("height");
  const double radius = std::max(std::min(width, height) / 96, 2.0);
  std::array<Disc, 14> discs{};
  for (std::size_t b = 0; b < discs.size(); ++b) {
    discs[b] = {(0.84 * hashed(2 * b + 1) + 0.08) * width,
                (0.84 * hashed(2 * b + 2) + 0.08) * height, radius * (0.7 + 0.6 * hashed(b + 97))};
  }
  fill(workload, [&](std::int64_t x, std::int64_t y) {
    const bool inside = std::ranges::any_of(discs, [&](const Disc& d) { return d.holds(x, y); });
    return inside ? Concentrations{0.45, 0.28} : Concentrations{1, 0};
  });
}

}  // namespace

void generate(Workload& workload, Rng& rng) {
  if (workload.params.choice("init") == "discs") {
    fill_discs(workload);
  } else {
    fill_random(workload, rng);
  }
}

}  // namespace assay::gray_scott
