// Tiles of a and b in shared memory.
//
// A block loads each tile once, along its rows, and uses every value 32 times. But a term still
// costs two loads, now from shared memory, and those are the limit.
#include "tiles.cuh"

namespace assay::gemm::tiled {
namespace {

constexpr int kSide = 32;
using Order = Tiles<kSide, kSide>;

template <class In, class Out>
__global__ void __launch_bounds__(kSide* kSide) multiply(Operands<In, Out> p) {
  __shared__ float a[kSide][kSide];
  __shared__ float b[kSide]
                    [kSide + 1];  // read down a column, which the padding spreads over the banks
  const int2 corner = Order(p.m, p.n).corner(blockIdx.x);
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const auto element = [&](const In* matrix, int row, int rows, int term) {
    return row < rows && term < p.k ? static_cast<float>(matrix[std::int64_t{row} * p.k + term])
                                    : 0;
  };
  float sum = 0;
  for (int first = 0; first < p.k; first += kSide) {
    a[y][x] = element(p.a, corner.y + y, p.m, first + x);
    b[y][x] = element(p.b, corner.x + y, p.n, first + x);
    __syncthreads();  // or a thread would read a tile that is not whole yet
    for (int term = 0; term < kSide; ++term) sum += a[y][term] * b[x][term];
    __syncthreads();  // or the next tile would replace one that is still being read
  }
  if (corner.y + y < p.m && corner.x + x < p.n)
    p.c[std::int64_t{corner.y + y} * p.n + corner.x + x] = static_cast<Out>(sum);
}

void launch(const Matrices& p, Stream stream) {
  const int blocks = Order(p.m, p.n).count();
  if (blocks == 0) return;
  p.visit<__half, __nv_bfloat16>(
      [&](auto typed) { multiply<<<blocks, dim3(kSide, kSide), 0, stream>>>(typed); });
}

const Register variant{{.name = "tiled", .idea = "tiles of both inputs in shared memory"}, launch};

}  // namespace
}  // namespace assay::gemm::tiled
