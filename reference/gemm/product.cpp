// Eigen picks its instructions when it is compiled. So on x86-64 this file is compiled again for
// each wider vector, with another ASSAY_PRODUCT and another name for Eigen's namespace.
#include "product.hpp"

#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

namespace assay::gemm {

// NOLINTNEXTLINE(misc-use-internal-linkage): the other compilations have them
decltype(product) product_avx2, product_avx512f;

#ifdef ASSAY_PRODUCT
void ASSAY_PRODUCT(const double* a, const double* b, double* c, std::int64_t m, std::int64_t n,
                   std::int64_t k) {
#else
void product(const double* a, const double* b, double* c, std::int64_t m, std::int64_t n,
             std::int64_t k) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    (__builtin_cpu_supports("avx512f") ? product_avx512f : product_avx2)(a, b, c, m, n, k);
    return;
  }
#endif
#endif
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  constexpr std::int64_t kBlock = 512;
  const Eigen::Map<const Matrix> left(a, m, k);
  const Eigen::Map<const Matrix> right(b, n, k);
  Eigen::Map<Matrix> result(c, m, n);
#pragma omp parallel for collapse(2) schedule(dynamic) if (m > kBlock || n > kBlock)
  for (std::int64_t row = 0; row < m; row += kBlock) {
    for (std::int64_t column = 0; column < n; column += kBlock) {
      const std::int64_t rows = m - row < kBlock ? m - row : kBlock;
      const std::int64_t columns = n - column < kBlock ? n - column : kBlock;
      result.block(row, column, rows, columns).noalias() =
          left.middleRows(row, rows) * right.middleRows(column, columns).transpose();
    }
  }
}

}  // namespace assay::gemm
