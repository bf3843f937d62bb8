// A thread an element of c.
//
// Every term costs two loads, and a warp's loads of b lie a row apart, so each takes a sector of
// its own. The L1 is the limit.
#include "tiles.cuh"

namespace assay::gemm::naive {
namespace {

constexpr int kThreads = 256;

template <class In, class Out>
__global__ void multiply(Operands<In, Out> p) {
  const std::int64_t i = thread_index();
  if (i >= std::int64_t{p.m} * p.n) return;
  const In* a = p.a + i / p.n * p.k;
  const In* b = p.b + i % p.n * p.k;
  float sum = 0;
  for (int term = 0; term < p.k; ++term)
    sum += static_cast<float>(a[term]) * static_cast<float>(b[term]);
  p.c[i] = static_cast<Out>(sum);
}

void launch(const Matrices& p, Stream stream) {
  p.visit<__half, __nv_bfloat16>([&](auto typed) {
    multiply<<<blocks_for(std::int64_t{p.m} * p.n, kThreads), kThreads, 0, stream>>>(typed);
  });
}

const Register variant{{.name = "naive", .idea = "a thread an element"}, launch};

}  // namespace
}  // namespace assay::gemm::naive
