// `brute`, with the points staged through shared memory.
//
// A block fetches a tile of points together, and a test is then one 16-byte read. The hits of 32
// points gather in a mask, so that the tests run without a branch between them.
#include "brute.cuh"

namespace assay::radius_search::brute_tiled {
namespace {

constexpr int kTile = 512;
constexpr int kMaskBits = 32;

struct EveryTile : Unsorted {
  template <class Sink>
  __device__ void run(const Query& own, Sink& sink) const {
    __shared__ float4 tile[kTile];
    for (int first = 0; first < count; first += kTile) {
      __syncthreads();  // or it would overwrite points that other threads still test
      for (int k = threadIdx.x, i = first + k; k < kTile;
           k += kSearchThreads, i += kSearchThreads) {
        tile[k] =
            i < count ? float4{points.x[i], points.y[i], points.z[i], 0} : float4{NAN, 0, 0, 0};
      }
      __syncthreads();  // or a thread would test points that are not staged yet
      for (int group = 0; group < min(kTile, count - first); group += kMaskBits) {
        unsigned hits = 0;
#pragma unroll
        for (int k = 0; k < kMaskBits; ++k) {
          const float4 point = tile[group + k];
          if (own.holds(point.x, point.y, point.z)) hits |= 1U << k;
        }
        for (; hits != 0; hits &= hits - 1)
          sink.add(first + group + __ffs(static_cast<int>(hits)) - 1);
      }
    }
  }
};

const Register variant{{.name = "brute_tiled",
                        .idea = "every pair, with tiles of points in shared memory",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = too_many_pairs},
                       prepare_brute<EveryTile>};

}  // namespace
}  // namespace assay::radius_search::brute_tiled
