// Products that are wrong on purpose, each in a way that real kernels have been. All take float32.
#include <bit>

#include "assay/layouts/gemm.hpp"
#include "assay/register.hpp"

namespace assay::gemm::mutants {
namespace {

// c[row, column] = add(... add(0, a0, b0) ...) over the first `terms` of k.
template <class Add>
void fill(const Matrices& matrices, std::int64_t terms, Add add, bool transposed = true) {
  const Operands p = matrices.as<float>();
#pragma omp parallel for
  for (std::int64_t row = 0; row < p.m; ++row) {
    for (std::int64_t column = 0; column < p.n; ++column) {
      float sum = 0;
      for (std::int64_t i = 0; i < terms; ++i) {
        sum = add(sum, p.a[row * p.k + i], p.b[transposed ? column * p.k + i : i * p.n + column]);
      }
      p.c[row * p.n + column] = sum;
    }
  }
}

constexpr auto kAdd = [](float sum, float a, float b) { return sum + a * b; };

void drops_a_term(const Matrices& p) { fill(p, p.k - 1, kAdd); }
void drops_the_partial_tile(const Matrices& p) { fill(p, p.k - p.k % 32, kAdd); }
void forgets_to_transpose(const Matrices& p) { fill(p, p.k, kAdd, false); }

void sums_in_half(const Matrices& p) {
  fill(p, p.k, [](float sum, float a, float b) {
    return static_cast<float>(static_cast<double>(Float16(sum + a * b)));
  });
}

void rounds_to_tf32(const Matrices& p) {
  const auto cut = [](float x) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000U) & ~0x1FFFU);
  };
  fill(p, p.k, [&](float sum, float a, float b) { return sum + cut(a) * cut(b); });
}

const Register mutants[] = {
    {{.name = "term_dropped",
      .idea = "the loop over k ends one short",
      .caught_on = "m=16 n=16 k=16384"},
     drops_a_term},
    {{.name = "partial_tile_dropped",
      .idea = "only whole tiles of k",
      .caught_on = "m=33 n=40 k=65"},
     drops_the_partial_tile},
    {{.name = "half_sums", .idea = "sums in float16", .caught_on = "m=16 n=16 k=16384"},
     sums_in_half},
    {{.name = "tf32_as_f32",
      .idea = "TF32 operands in the class f32",
      .caught_on = "m=32 n=32 k=4096"},
     rounds_to_tf32},
    {{.name = "not_transposed", .idea = "b read as (k, n)", .caught_on = "m=33 n=40 k=65"},
     forgets_to_transpose},
};

}  // namespace
}  // namespace assay::gemm::mutants
