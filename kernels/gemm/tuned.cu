// Whichever of wgmma, split_k and few_rows suits the shape. It times nothing: see plans.cu.
#include "plans.cuh"

namespace assay::gemm::tuned {
namespace {

Launch launch_of(const Matrices& p, const Plan& plan) {
  return plan.rung == Rung::kWgmma ? wgmma::launch_of(p, plan) : split_k::launch_of(p, plan);
}

Launch prepare(const Matrices& p, Bind&) {
  return quickest_launch(p, {Rung::kWgmma, Rung::kSplitK, Rung::kFewRows}, launch_of);
}

const Register variant{{.name = "tuned",
                        .idea = "the rung and the tile that suit the shape",
                        .accuracy = "f32",
                        .tuned = true,
                        .declines = unless_16_bit},
                       prepare};

}  // namespace
}  // namespace assay::gemm::tuned
