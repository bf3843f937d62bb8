// The step of `soa`, with the launch left to Thrust.
//
// Memory is the limit, as there. The library picks the grid and guards the tail, and `par_nosync`
// keeps it from waiting for the stream after every step. It sees only an index, so it cannot widen
// the accesses as `soa_vector` does.
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>

#include "assay/launch.cuh"
#include "assay/layouts/particles.hpp"

namespace assay::particles::with_thrust {
namespace {

struct AdvanceOne {
  Soa p;
  __device__ void operator()(std::int64_t i) const { p.advance_one(i); }
};

void launch(const Soa& p, Stream stream) {
  thrust::for_each_n(thrust::cuda::par_nosync.on(stream),
                     thrust::counting_iterator<std::int64_t>(0), p.count, AdvanceOne{p});
}

const Register variant{{.name = "thrust",
                        .idea = "one array per field, through thrust::for_each_n",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = nullptr,
                        .bytes_moved = soa_bytes},
                       launch};

}  // namespace
}  // namespace assay::particles::with_thrust
