// The prefix sum in chunks shared among the cores, and then the gather.
//
// The density is read twice: for each chunk's moments, and then to scan it from their total.
#include <algorithm>
#include <array>
#include <bit>
#include <string_view>
#include <vector>

#include "assay/helpers.hpp"
#include "assay/layouts/pic_field.hpp"
#include "assay/register.hpp"

namespace assay::pic_field::cpu {
namespace {

constexpr int kChunk = 8192;

ASSAY_VECTORISED Moments sum_chunk(Grid grid, int first, int end) {
  double total = 0;
  double lever = 0;
#pragma omp simd reduction(+ : total, lever)
  for (int i = first; i < end; ++i) {
    total += grid.density[i];
    lever += grid.moments_of(i, grid.density[i]).lever;
  }
  return {total, lever};
}

void solve(const Grid& grid) {
  const int chunks = (grid.cells + kChunk - 1) / kChunk;
  const auto end_of = [&](int chunk) { return std::min((chunk + 1) * kChunk, grid.cells); };
  std::vector<Moments> running(chunks + 1);
#pragma omp parallel for schedule(static) if (chunks > 2)
  for (int chunk = 0; chunk < chunks; ++chunk) {
    running[chunk + 1] = sum_chunk(grid, chunk * kChunk, end_of(chunk));
  }
  for (int chunk = 0; chunk < chunks; ++chunk)
    running[chunk + 1] = running[chunk + 1] + running[chunk];
  const Moments line = running.back();
#pragma omp parallel for schedule(static) if (chunks > 2)
  for (int chunk = 0; chunk < chunks; ++chunk) {
    double before = running[chunk].total;
    const int end = end_of(chunk);
    for (int i = chunk * kChunk; i < end; before += grid.density[i++]) {
      grid.grid_field[i] = grid.exact_field(i, grid.density[i], before, line);
    }
  }
}

// The first loop has no branch, because it leaves particles beyond the last cell to the second.
ASSAY_VECTORISED void gather_chunk(Positions p, std::int64_t first, std::int64_t end) {
  // As unsigned integers, negative floats compare above all the positive ones.
  const auto limit =
      std::bit_cast<std::uint32_t>(static_cast<float>(std::min(p.cells - 1, 1 << 24)));
  const float* field = p.grid_field;
  const float* following = field + p.next(0);
  const float* x = p.x + first;
  float* gathered = p.particle_field + first;
  const float scale = p.cells_per_length;
  const auto size = static_cast<int>(end - first);
  std::array<char, kChunk> beyond{};
#pragma GCC ivdep
  for (int i = 0; i < size; ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(x[i] * scale);
    const std::uint32_t outside = bits >= limit ? 1 : 0;
    const auto position = std::bit_cast<float>(bits & (outside - 1));
    const int cell = static_cast<int>(position);
    const float fraction = position - static_cast<float>(cell);
    gathered[i] = (1 - fraction) * field[cell] + fraction * following[cell];
    beyond[i] = static_cast<char>(outside);
  }
  const std::string_view marks(beyond.data(), size);
  for (std::size_t i = 0; (i = marks.find(char{1}, i)) != std::string_view::npos; ++i) {
    gathered[i] = p.field_at(field, x[i]);
  }
}

void launch(const Positions& p) {
  solve(p);
#pragma omp parallel for schedule(static) if (p.count > 2 * kChunk)
  for (std::int64_t first = 0; first < p.count; first += kChunk) {
    gather_chunk(p, first, std::min(first + kChunk, p.count));
  }
}

const Register variant{
    {.name = "cpu", .idea = "the prefix sum and the gather, threaded and vectorised"}, launch};

}  // namespace
}  // namespace assay::pic_field::cpu
