// A CUDA variant of the problem in layer_norm.py: a block a row, which it reads three times.
#include <assay/assay.cuh>

namespace assay {
namespace {

constexpr int kThreads = 256;
constexpr float kEpsilon = 1e-5F;

__device__ float block_sum(float value) {
  __shared__ float warps[kThreads / kWarpSize];
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2)
    value += __shfl_xor_sync(kAllLanes, value, offset);
  __syncthreads();  // or a warp would overwrite its part of the sum before, which another still
                    // reads
  if (threadIdx.x % kWarpSize == 0) warps[threadIdx.x / kWarpSize] = value;
  __syncthreads();  // or a warp would read the others' parts before they are there
  float sum = 0;
  for (const float part : warps) sum += part;
  return sum;
}

__global__ void normalise_row(const float* x, const float* weight, const float* bias, float* out,
                              std::int64_t columns) {
  x += blockIdx.x * columns;
  out += blockIdx.x * columns;
  float sum = 0;
  for (std::int64_t i = threadIdx.x; i < columns; i += kThreads) sum += x[i];
  const float mean = block_sum(sum) / static_cast<float>(columns);
  float squares = 0;
  for (std::int64_t i = threadIdx.x; i < columns; i += kThreads)
    squares += (x[i] - mean) * (x[i] - mean);
  const float scale = rsqrtf(block_sum(squares) / static_cast<float>(columns) + kEpsilon);
  for (std::int64_t i = threadIdx.x; i < columns; i += kThreads)
    out[i] = (x[i] - mean) * scale * weight[i] + bias[i];
}

// The arrays and the parameters have the names that the Python file gives them.
Launch prepare(Bind& bind) {
  const auto rows = static_cast<unsigned>(bind.params().integer("rows"));
  return [rows, columns = bind.params().integer("columns"), x = bind.array<float>("x"),
          weight = bind.array<float>("weight"), bias = bind.array<float>("bias"),
          out = bind.array<float>("out")](Stream stream) {
    if (rows > 0) normalise_row<<<rows, kThreads, 0, stream>>>(x, weight, bias, out, columns);
  };
}

const Register variant{{.problem = "layer_norm", .name = "cuda", .idea = "a block a row"}, prepare};

}  // namespace
}  // namespace assay
