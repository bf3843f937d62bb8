// Whichever rung suits the shape. It times nothing: see plans.cu.
#include "assay/tensor_cores.cuh"
#include "direct.hpp"
#include "plans.cuh"

namespace assay::gemm::tuned {
namespace {

Launch prepare(const Matrices& p, Bind& bind) {
  if (hopper::is_current_gpu() && direct::suits(p)) return direct::launch_of(p);
  const auto launch_of = [&](const Matrices&, const Plan& plan) {
    if (plan.rung == Rung::kLongK) return long_k::launch_of(p, plan, bind);
    return plan.rung == Rung::kWgmma ? wgmma::launch_of(p, plan) : split_k::launch_of(p, plan);
  };
  return quickest_launch(p, {Rung::kWgmma, Rung::kSplitK, Rung::kFewRows, Rung::kLongK}, launch_of);
}

const Register variant{{.name = "tuned",
                        .idea = "the rung and the tile that suit the shape",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = unless_16_bit},
                       prepare};

}  // namespace
}  // namespace assay::gemm::tuned
