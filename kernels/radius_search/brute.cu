// A thread tests its sphere against every point.
//
// There is nothing to build, so it beats the tree up to about a thousand points. The lanes of a
// warp read the same point, which the cache broadcasts, but each test still waits on three loads.
#include "brute.cuh"

namespace assay::radius_search::brute {
namespace {

struct EveryPoint : Unsorted {
  template <class Sink>
  __device__ void run(const Query& own, Sink& sink) const {
#pragma unroll 4
    for (int i = 0; i < count; ++i) {
      if (own.holds(__ldg(points.x + i), __ldg(points.y + i), __ldg(points.z + i))) sink.add(i);
    }
  }
};

const Register variant{{.name = "brute",
                        .idea = "every sphere against every point",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = too_many_pairs},
                       prepare_brute<EveryPoint>};

}  // namespace
}  // namespace assay::radius_search::brute
