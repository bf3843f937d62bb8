// On the host: both inputs are repacked as float32 in panels, and a tile of sums stays in
// registers.
#include <algorithm>
#include <array>

#include "assay/helpers.hpp"
#include "assay/layouts/gemm.hpp"
#include "assay/register.hpp"

namespace assay::gemm::cpu {
namespace {

constexpr std::int64_t kRows = 6;
constexpr std::int64_t kColumns = 32;
constexpr std::int64_t kPanelsAtOnce = 16;  // of a, for each panel of b in the cache

using Tile = std::array<std::array<float, kColumns>, kRows>;

std::int64_t panels_of(std::int64_t rows, std::int64_t height) {
  return (rows + height - 1) / height;
}

// A panel is `height` rows with k as its outer axis. Zeros fill up the last.
template <class In>
void pack(const In* matrix, std::int64_t rows, std::int64_t k, std::int64_t height, float* panels) {
#pragma omp parallel for
  for (std::int64_t first = 0; first < rows; first += height) {
    for (std::int64_t term = 0; term < k; ++term) {
      for (std::int64_t row = first; row < first + height; ++row) {
        panels[first * k + term * height + row - first] =
            row < rows ? static_cast<float>(static_cast<double>(matrix[row * k + term])) : 0;
      }
    }
  }
}

ASSAY_VECTORISED Tile multiply_panels(const float* a, const float* b, std::int64_t k) {
  Tile sums{};
  for (std::int64_t term = 0; term < k; ++term) {
#pragma GCC unroll 6
    for (std::int64_t row = 0; row < kRows; ++row) {
#pragma omp simd
      for (std::int64_t column = 0; column < kColumns; ++column) {
        sums[row][column] += a[term * kRows + row] * b[term * kColumns + column];
      }
    }
  }
  return sums;
}

template <class In, class Out>
void multiply(Operands<In, Out> p, float* a, float* b) {
  pack(p.a, p.m, p.k, kRows, a);
  pack(p.b, p.n, p.k, kColumns, b);
#pragma omp parallel for collapse(2) schedule(static)
  for (std::int64_t band = 0; band < p.m; band += kPanelsAtOnce * kRows) {
    for (std::int64_t left = 0; left < p.n; left += kColumns) {
      for (std::int64_t top = band; top < std::min<std::int64_t>(band + kPanelsAtOnce * kRows, p.m);
           top += kRows) {
        const Tile sums = multiply_panels(a + top * p.k, b + left * p.k, p.k);
        for (std::int64_t row = 0; row < std::min(kRows, p.m - top); ++row) {
          std::transform(sums[row].begin(), sums[row].begin() + std::min(kColumns, p.n - left),
                         p.c + (top + row) * p.n + left,
                         [](float sum) { return static_cast<Out>(sum); });
        }
      }
    }
  }
}

CpuLaunch prepare(const Matrices& p, Bind& bind) {
  auto* a = bind.scratch<float>(panels_of(p.m, kRows) * kRows * p.k);
  auto* b = bind.scratch<float>(panels_of(p.n, kColumns) * kColumns * p.k);
  return [&p, a, b] { p.visit<Float16, BFloat16>([=](auto typed) { multiply(typed, a, b); }); };
}

const Register variant{{.name = "cpu", .idea = "packed panels and a tile in registers, threaded"},
                       prepare};

}  // namespace
}  // namespace assay::gemm::cpu
