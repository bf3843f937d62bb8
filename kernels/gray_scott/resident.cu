// The whole run in one launch, with the grid in the registers of all the multiprocessors.
//
// A block keeps a tile and its halo, which lasts for eight steps. Blocks then pass their cells to
// their neighbours through the L2. No barrier spans the GPU for that: a cell's spare sign bit tells
// its reader that it has arrived. A launch for every eight steps would take half as long again. It
// declines a grid whose blocks cannot all run at once, since they wait for each other.
#include <cooperative_groups.h>

#include "mirrored.cuh"
#include "temporal.cuh"

namespace assay::gray_scott::resident {
namespace {

using temporal::Rates;

constexpr int kSide = 4;     // of a thread's square of cells
constexpr int kAcross = 16;  // threads, each way
constexpr int kThreads = kAcross * kAcross;
constexpr int kDepth = 8;
constexpr int kKept = kSide * kAcross - 2 * kDepth;
constexpr int kMostBlocks = 1024;
constexpr const char* kTooLarge = "the grid does not fit in the GPU's registers";

struct Job {
  Rates rates;
  Fields<const float> first;
  Fields<float> last;
  std::uint64_t* mail;  // two boxes for each cell, which the exchanges use in turn
  int width;
  int height;
  int steps;
};

template <class Action>
__device__ void for_each_cell(Action action) {
#pragma unroll
  for (int j = 0; j < kSide; ++j) {
#pragma unroll
    for (int i = 0; i < kSide; ++i) action(j, i);
  }
}

// A thread's square of one field.
struct Square {
  __device__ float4 row(int j) const { return {at[j][0], at[j][1], at[j][2], at[j][3]}; }

  // The sums of the four neighbours. Those beside the square come by shuffle.
  __device__ Square around(float4 above, float4 below) const {
    const float up[kSide] = {above.x, above.y, above.z, above.w};
    const float down[kSide] = {below.x, below.y, below.z, below.w};
    Square sums;
    for_each_cell([&](int j, int i) {
      const float left = i > 0 ? at[j][i - 1] : __shfl_up_sync(kAllLanes, at[j][kSide - 1], 1);
      const float right = i + 1 < kSide ? at[j][i + 1] : __shfl_down_sync(kAllLanes, at[j][0], 1);
      // Each half is also a half of a diagonal neighbour's sum.
      sums.at[j][i] = (right + (j + 1 < kSide ? at[j + 1][i] : down[i])) +
                      ((j > 0 ? at[j - 1][i] : up[i]) + left);
    });
    return sums;
  }

  float at[kSide][kSide];
};

// Each step spoils one more ring of the halo. With kUnitStep, dt must be 1.
template <bool kUnitStep>
__device__ void step(const Rates& rates, Square& u, Square& v, int turn) {
  __shared__ float4 edges[2][4][kThreads];  // in turn, so that one barrier a step is enough
  auto& edge = edges[turn % 2];
  edge[0][threadIdx.x] = u.row(0), edge[1][threadIdx.x] = u.row(kSide - 1);
  edge[2][threadIdx.x] = v.row(0), edge[3][threadIdx.x] = v.row(kSide - 1);
  __syncthreads();  // or a thread would read edges that are not there yet
  const unsigned above = (threadIdx.x - kAcross) % kThreads;
  const unsigned below = (threadIdx.x + kAcross) % kThreads;
  const Square u_around = u.around(edge[1][above], edge[0][below]);
  const Square v_around = v.around(edge[3][above], edge[2][below]);
  for_each_cell([&](int j, int i) {
    const float w = kUnitStep ? v.at[j][i] : rates.dt * v.at[j][i];
    const float u_own = fmaf(u.at[j][i], fmaf(-w, v.at[j][i], rates.u_self), rates.u_feed);
    const float v_own = v.at[j][i] * fmaf(u.at[j][i], w, rates.v_self);
    u.at[j][i] = __saturatef(fmaf(rates.u_around, u_around.at[j][i], u_own));
    v.at[j][i] = __saturatef(fmaf(rates.v_around, v_around.at[j][i], v_own));
  });
}

// Where a thread's cells lie in the grid, and which of them it sends and receives.
class Place {
 public:
  __device__ explicit Place(const Job& job)
      : width_(job.width), vectors_((job.width + kSide - 1) / kSide) {
    const int left = blockIdx.x * kKept;
    const int top = blockIdx.y * kKept;
    const int right = min(left + kKept, job.width);
    const int bottom = min(top + kKept, job.height);
    const int x = left - kDepth + threadIdx.x % kAcross * kSide;
    const int y = top - kDepth + threadIdx.x / kAcross * kSide;
    temporal::Mirrored column(x, job.width);
    temporal::Mirrored row(y, job.height);
#pragma unroll
    for (int k = 0; k < kSide; ++k, column.advance(), row.advance()) {
      xs_[k] = column.index;
      ys_[k] = row.index;
    }
    for_each_cell([&](int j, int i) {
      if (x + i >= left && x + i < right && y + j >= top && y + j < bottom) {
        owned_ |= bit(j, i);
      } else if (x + i < right + kDepth && y + j < bottom + kDepth) {
        wanted_ |= bit(j, i);
      }
    });
  }

  __device__ bool owns(int j, int i) const { return (owned_ & bit(j, i)) != 0; }
  __device__ bool wants(int j, int i) const { return (wanted_ & bit(j, i)) != 0; }
  __device__ bool wants_any() const { return wanted_ != 0; }
  __device__ int cell(int j, int i) const { return ys_[j] * width_ + xs_[i]; }
  // Neighbouring threads' boxes lie side by side.
  __device__ int box(int j, int i, int round) const {
    return ((2 * ys_[j] + round % 2) * kSide + xs_[i] % kSide) * vectors_ + xs_[i] / kSide;
  }

 private:
  __device__ static unsigned bit(int j, int i) { return 1U << (j * kSide + i); }

  int width_;
  int vectors_;
  int xs_[kSide];
  int ys_[kSide];
  unsigned owned_ = 0;
  unsigned wanted_ = 0;
};

// A box is not written again before it has been read: its reader is a neighbour, whose next cells
// this block must have received by then.
__device__ void exchange(volatile std::uint64_t* mail, const Place& place, int round, Square& u,
                         Square& v) {
  constexpr unsigned kSign = 1U << 31U;
  const unsigned stamp = round / 2 % 2 == 0 ? kSign : 0;
  const auto letter = [&](int j, int i) {
    return std::uint64_t{__float_as_uint(v.at[j][i])} << 32U | __float_as_uint(fabsf(u.at[j][i])) |
           stamp;
  };
  for_each_cell([&](int j, int i) {
    if (place.owns(j, i)) mail[place.box(j, i, round)] = letter(j, i);
  });
  for (bool late = place.wants_any(); late;) {
    std::uint64_t letters[kSide][kSide];  // all the loads are in flight at once
    for_each_cell([&](int j, int i) {
      letters[j][i] = letter(j, i);
      if (place.wants(j, i)) letters[j][i] = mail[place.box(j, i, round)];
    });
    unsigned differences = 0;
    for_each_cell([&](int j, int i) {
      const auto low = static_cast<unsigned>(letters[j][i]);
      differences |= low ^ stamp;
      u.at[j][i] = fabsf(__uint_as_float(low));
      v.at[j][i] = __uint_as_float(static_cast<unsigned>(letters[j][i] >> 32U));
    });
    late = (differences & kSign) != 0;
  }
}

template <bool kUnitStep>
__global__ void __launch_bounds__(kThreads, 2) evolve(const __grid_constant__ Job job) {
  const Place place(job);
  Square u;
  Square v;
  for_each_cell([&](int j, int i) {
    u.at[j][i] = job.first.u[place.cell(j, i)];
    v.at[j][i] = job.first.v[place.cell(j, i)];
  });
  for_each_cell([&](int j, int i) {
    if (place.owns(j, i)) job.mail[place.box(j, i, 0)] = job.mail[place.box(j, i, 1)] = 0;
  });
  cooperative_groups::this_grid().sync();  // or what the boxes held before could pass for mail

  for (int done = 0, round = 0; done < job.steps; ++round) {
    if (round > 0) exchange(job.mail, place, round - 1, u, v);
    const int until = min(done + kDepth, job.steps);
#pragma unroll 2
    for (; done < until; ++done) step<kUnitStep>(job.rates, u, v, done);
  }
  for_each_cell([&](int j, int i) {
    if (!place.owns(j, i)) return;
    job.last.u[place.cell(j, i)] = u.at[j][i];
    job.last.v[place.cell(j, i)] = v.at[j][i];
  });
}

std::string declines(const Params& params) {
  const std::int64_t blocks =
      ceil_div(params.integer("width"), kKept) * ceil_div(params.integer("height"), kKept);
  return blocks > kMostBlocks ? kTooLarge : "";
}

Launch prepare(const Planar& p, Bind& bind) {
  const auto kernel = p.dt == 1 ? evolve<true> : evolve<false>;
  const dim3 blocks(blocks_for(p.width, kKept), blocks_for(p.height, kKept));
  if (std::int64_t{blocks.x} * blocks.y > resident_blocks(kernel, kThreads))
    throw Unsupported(kTooLarge);
  Job job{Rates(p),
          p.first,
          p.last,
          bind.scratch<std::uint64_t>(2 * p.height * kSide * ceil_div(p.width, kSide)),
          static_cast<int>(p.width),
          static_cast<int>(p.height),
          static_cast<int>(p.steps)};
  return [=](Stream stream) mutable {
    void* arguments[] = {&job};
    ASSAY_CUDA(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel), blocks, kThreads,
                                           arguments, 0, stream));
  };
}

const Register variant{{.name = "resident",
                        .idea = "one launch, with the whole grid in registers",
                        .accuracy = "f32",
                        .tuned = false,
                        .declines = declines,
                        .bytes_moved = pass_bytes},
                       prepare};

}  // namespace
}  // namespace assay::gray_scott::resident
