// Softmax along each row, in float32 or bfloat16: a problem of one's own, with a derived bound.
//
//   assay run --with examples/softmax.cu
//   assay audit --with examples/softmax.cu
#include <cuda_bf16.h>

#include <assay/assay.cuh>

namespace assay {
namespace {

// The problem. Kernels compute in float32, with at least a warp to a row.
void solve(const Workload& workload, Expected& expected) {
  const Array& x = workload.inputs.at("x");
  const std::int64_t columns = workload.params.integer("columns");
  const double depth = static_cast<double>(columns) / kWarpSize + 16;  // a lane's loop, then a tree
  const TrackedOutput y(workload, expected, "y");
#pragma omp parallel for
  for (std::int64_t row = 0; row < x.size(); row += columns) {
    double largest = -HUGE_VAL;
    for (std::int64_t i = row; i < row + columns; ++i) largest = std::fmax(largest, x.get(i));
    const auto power = [&](std::int64_t i) { return exp(Tracked<float>(x.get(i)) - largest); };
    TrackedSum<float> sum(depth);
    for (std::int64_t i = row; i < row + columns; ++i) sum.add(power(i));
    // One more rounding allows multiplying by the reciprocal.
    for (std::int64_t i = row; i < row + columns; ++i) y.set(i, (power(i) / sum.total()).rounded());
  }
}

// A large offset for each row, which overflows exp() unless the largest is taken off first.
void generate(Workload& workload, Rng& rng) {
  Array& x = workload.inputs.at("x");
  const std::int64_t columns = workload.params.integer("columns");
#pragma omp parallel for
  for (std::int64_t i = 0; i < x.size(); ++i) {
    x.set(i, rng.at(i).uniform(-4, 4) + (i / columns % 2 == 1 ? 100 : 0));
  }
}

Work work(const Params& params) {
  const double values = params.real("rows") * params.real("columns");
  return {{{"values", values}}, (params.choice("dtype") == "float32" ? 8 : 4) * values};
}

const Register problem{Problem{
    .name = "softmax",
    .about = "the softmax of each row",
    .params = {integer_param("rows", 2048, "", 1), integer_param("columns", 8192, "", 1),
               choice_param("dtype", {"float32", "bfloat16"})},
    .arrays = {{"x", Role::kIn, "dtype", {"rows", "columns"}},
               {"y", Role::kOut, "dtype", {"rows", "columns"}}},
    .solve = solve,
    .work = work,
    .generate = generate,
    .suites =
        {.smoke = {{"rows=7 dtype=float32,bfloat16"}},
         .standard = {{"dtype=float32,bfloat16"}},
         .awkward = {{"rows=1,5 columns=1,2,31,32,33,1023,1025,8191 dtype=float32,bfloat16"}}},
    .domain = {{"x", {-1e4, 1e4}}},
}};

// The variants: a warp or a block to a row.
template <int kThreads, class Combine>
__device__ float over_row(float value, Combine combine) {
  __shared__ float warps[kThreads / kWarpSize];
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, offset));
  }
  if (threadIdx.x % kWarpSize == 0) warps[threadIdx.x / kWarpSize] = value;
  __syncthreads();  // or a warp would read the others' values before they are there
  value = warps[0];
  for (int warp = 1; warp < kThreads / kWarpSize; ++warp) value = combine(value, warps[warp]);
  return value;
}

template <class T, int kThreads>
__global__ void softmax_row(const T* x, T* y, std::int64_t columns) {
  const std::int64_t first = blockIdx.x * columns + threadIdx.x;
  const std::int64_t end = (blockIdx.x + 1) * columns;
  float largest = -INFINITY;
  for (std::int64_t i = first; i < end; i += kThreads) largest = fmaxf(largest, x[i]);
  largest = over_row<kThreads>(largest, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for (std::int64_t i = first; i < end; i += kThreads)
    sum += expf(static_cast<float>(x[i]) - largest);
  const float scale = 1 / over_row<kThreads>(sum, [](float a, float b) { return a + b; });
  for (std::int64_t i = first; i < end; i += kThreads)
    y[i] = expf(static_cast<float>(x[i]) - largest) * scale;
}

template <class T, int kThreads>
Launch prepare_as(Bind& bind) {
  const auto rows = static_cast<unsigned>(bind.params().integer("rows"));
  const std::int64_t columns = bind.params().integer("columns");
  const T* x = bind.array<T>("x");
  T* y = bind.array<T>("y");
  return [=](Stream stream) {
    softmax_row<T, kThreads><<<rows, kThreads, 0, stream>>>(x, y, columns);
  };
}

template <int kThreads>
Launch prepare(Bind& bind) {
  return bind.params().choice("dtype") == "float32" ? prepare_as<float, kThreads>(bind)
                                                    : prepare_as<__nv_bfloat16, kThreads>(bind);
}

const Register variants[] = {
    {{.problem = "softmax", .name = "warp", .idea = "a warp to a row"}, prepare<kWarpSize>},
    {{.problem = "softmax", .name = "block", .idea = "a block to a row"}, prepare<256>},
};

}  // namespace
}  // namespace assay
