// A pass over memory for every step would leave the cores waiting, so each tile is copied with a
// halo into a window that fits the cache, and taken several steps there. A cell's value depends on
// neither the tile nor the thread that computes it.
#include "evolve.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "assay/helpers.hpp"

namespace assay::gray_scott {
namespace {

constexpr std::int64_t kDepth = 8;  // steps a pass, and so the halo
constexpr std::int64_t kTileWidth = 256;
constexpr std::int64_t kTileHeight = 48;
// A window's row has room for the repeated edge, and starts the tile on a cache line.
constexpr std::int64_t kMargin = kDepth + 8;
constexpr std::int64_t kPitch = kTileWidth + 2 * kMargin;
// Planes a multiple of 4 KiB apart would make each load wait for an unrelated store.
constexpr std::int64_t kPlane = kPitch * (kTileHeight + 2 * kDepth) + 136;
constexpr std::int64_t kWindowDoubles = 4 * kPlane;  // u and v, before and after a step
constexpr std::int64_t kCellsPerHash = 64;

struct Rates {
  double du, dv, feed, kill, dt;
};

struct Run {
  std::int64_t width;
  std::int64_t height;
  Rates rates;
  Shadow shadow;
};

// From `first` up to, but without, `end`.
struct Span {
  std::int64_t first;
  std::int64_t end;

  std::int64_t size() const { return end - first; }
  Span grown(std::int64_t by, std::int64_t extent) const {
    return {std::max<std::int64_t>(first - by, 0), std::min(end + by, extent)};
  }
};

struct Tile {
  Span x;
  Span y;

  // Where a cell of the grid lies in a plane of this tile's window.
  std::int64_t at(std::int64_t column, std::int64_t row) const {
    return (row - y.first + kDepth) * kPitch + column - x.first + kMargin;
  }
};

Rng row_noise(Shadow shadow, std::int64_t step, std::int64_t y) {
  return Rng(static_cast<std::uint64_t>(shadow)).at(step).at(y);
}

std::uint64_t nudge_bits(const Rng& noise, std::int64_t x) {
  return noise.at(x / kCellsPerHash).next() >> (x % kCellsPerHash);
}

// `cells` points at column x.first.
ASSAY_VECTORISED void nudge_row(double* cells, Span x, Rng noise) {
  // The factor is built from its bits, because a choice between two doubles does not vectorise.
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  constexpr int kShift = std::countr_zero(kOne - std::bit_cast<std::uint64_t>(1 - kNudge));
  while (x.size() > 0) {
    const std::uint64_t bits = nudge_bits(noise, x.first);
    const std::int64_t count = std::min(x.size(), kCellsPerHash - x.first % kCellsPerHash);
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
      cells[i] *= std::bit_cast<double>(kOne - (((bits >> i) & 1U) << kShift));
    }
    cells += count;
    x.first += count;
  }
}

double clamp01(double x) {
  const double below = x < 1 ? x : 1.0;
  return below > 0 ? below : 0.0;
}

// `from` and `to` point into u, and v lies one plane further. `up` and `down` are offsets.
ASSAY_VECTORISED void step_row(const double* from, std::int64_t up, std::int64_t down, double* to,
                               std::int64_t count, Rates r) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t j = i + kPlane;
    const double u = from[i];
    const double v = from[j];
    const double laplace_u = from[i - 1] + from[i + 1] + from[i + up] + from[i + down] - 4 * u;
    const double laplace_v = from[j - 1] + from[j + 1] + from[j + up] + from[j + down] - 4 * v;
    to[i] = clamp01(u + r.dt * (r.du * laplace_u - u * v * v + r.feed * (1 - u)));
    to[j] = clamp01(v + r.dt * (r.dv * laplace_v + u * v * v - (r.feed + r.kill) * v));
  }
}

// Inside the grid these copies are wrong, and spoil one more cell of the halo with each step.
void repeat_ends(double* row, std::int64_t count) {
  for (double* field : {row, row + kPlane}) {
    field[-1] = field[0];
    field[count] = field[count - 1];
  }
}

// Computes the tile and `halo` rows around it. Rows keep their whole halo, so that they stay whole
// vectors, and the wrong cells at their ends never reach the tile.
void step_window(const Run& run, const Tile& tile, std::int64_t halo, std::int64_t step,
                 const double* from, double* to) {
  const Span x = tile.x.grown(kDepth, run.width);
  const Span rows = tile.y.grown(halo, run.height);
  for (std::int64_t y = rows.first; y < rows.end; ++y) {
    const std::int64_t at = tile.at(x.first, y);
    step_row(from + at, y > 0 ? -kPitch : 0, y + 1 < run.height ? kPitch : 0, to + at, x.size(),
             run.rates);
    if (run.shadow != Shadow::kNone) {
      nudge_row(to + at + (run.shadow == Shadow::kV ? kPlane : 0), x,
                row_noise(run.shadow, step, y));
    }
    repeat_ends(to + at, x.size());
  }
}

template <class T>
void advance_tile(const Run& run, const Tile& tile, Span steps, const T* u, const T* v,
                  State target, double* window) {
  double* now = window;
  double* next = window + 2 * kPlane;
  const Span x = tile.x.grown(kDepth, run.width);
  const Span rows = tile.y.grown(steps.size(), run.height);
  for (std::int64_t y = rows.first; y < rows.end; ++y) {
    double* row = now + tile.at(x.first, y);
    std::copy_n(u + y * run.width + x.first, x.size(), row);
    std::copy_n(v + y * run.width + x.first, x.size(), row + kPlane);
    repeat_ends(row, x.size());
  }
  for (std::int64_t step = steps.first; step < steps.end; ++step) {
    step_window(run, tile, steps.end - 1 - step, step, now, next);
    std::swap(now, next);
  }
  for (std::int64_t y = tile.y.first; y < tile.y.end; ++y) {
    const double* row = now + tile.at(tile.x.first, y);
    std::copy_n(row, tile.x.size(), &target.u[y * run.width + tile.x.first]);
    std::copy_n(row + kPlane, tile.x.size(), &target.v[y * run.width + tile.x.first]);
  }
}

std::int64_t pieces(std::int64_t extent, std::int64_t size) { return (extent + size - 1) / size; }

Span piece(std::int64_t index, std::int64_t size, std::int64_t extent) {
  return {index * size, std::min((index + 1) * size, extent)};
}

// `windows` holds one for each thread.
template <class T>
void make_pass(const Run& run, Span steps, const T* u, const T* v, State target,
               std::span<double> windows) {
  const std::int64_t across = pieces(run.width, kTileWidth);
  const std::int64_t tiles = across * pieces(run.height, kTileHeight);
#pragma omp parallel for schedule(guided) if (tiles > 4)
  for (std::int64_t i = 0; i < tiles; ++i) {
    const Tile tile{piece(i % across, kTileWidth, run.width),
                    piece(i / across, kTileHeight, run.height)};
    advance_tile(run, tile, steps, u, v, target, &windows[omp_get_thread_num() * kWindowDoubles]);
  }
}

}  // namespace

bool is_nudged(Shadow shadow, std::int64_t step, std::int64_t x, std::int64_t y) {
  return shadow != Shadow::kNone && (nudge_bits(row_noise(shadow, step, y), x) & 1U) != 0;
}

bool needs_spare(std::int64_t steps) { return steps > kDepth; }

void evolve(const Workload& workload, Shadow shadow, State result, State spare) {
  const Params& p = workload.params;
  const Run run{p.integer("width"),
                p.integer("height"),
                {p.real("du"), p.real("dv"), p.real("feed"), p.real("kill"), p.real("dt")},
                shadow};
  const std::int64_t steps = p.integer("steps");
  const std::int64_t passes = pieces(steps, kDepth);
  Array windows(DType::kFloat64, {omp_get_max_threads(), kWindowDoubles});

  // The passes alternate so that the last one lands in `result`.
  State now = passes % 2 == 1 ? result : spare;
  State next = passes % 2 == 1 ? spare : result;
  make_pass(run, piece(0, kDepth, steps), workload.input<float>("u").data(),
            workload.input<float>("v").data(), now, windows.as<double>());
  for (std::int64_t pass = 1; pass < passes; ++pass) {
    make_pass(run, piece(pass, kDepth, steps), now.u.data(), now.v.data(), next,
              windows.as<double>());
    std::swap(now, next);
  }
}

}  // namespace assay::gray_scott
