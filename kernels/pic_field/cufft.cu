// A direct solve: transform the density, scale each mode, and transform back.
//
// The work no longer depends on a tolerance, and grows as n log n where Jacobi's grows as n^3. It
// must be in float64, since the longest waves are divided by the smallest numbers. Each transform
// makes several passes over memory, which is why `scan` wins.
#include <cufft.h>

#include <algorithm>
#include <memory>
#include <string>

#include "../vendor_library.hpp"
#include "assay/launch.cuh"
#include "steps.hpp"

namespace assay::pic_field::cufft {
namespace {

constexpr int kThreads = 256;
constexpr VendorLibrary kCufft{"cuFFT", "cufft", CUFFT_VER_MAJOR};

void check_cufft(cufftResult status, const std::string& what) {
  if (status == CUFFT_ALLOC_FAILED) throw OutOfMemory("cuFFT cannot allocate while " + what);
  if (status == CUFFT_SUCCESS) return;
  throw std::runtime_error("cuFFT gave error " + std::to_string(status) + " while " + what);
}

class Plan {
 public:
  Plan(int cells, cufftType type, Bind& bind) {
    check_cufft(ASSAY_FROM(kCufft, cufftCreate)(&handle_), "creating a plan");
    try {
      std::size_t bytes = 0;
      check_cufft(ASSAY_FROM(kCufft, cufftSetAutoAllocation)(handle_, 0), "planning");
      check_cufft(ASSAY_FROM(kCufft, cufftMakePlan1d)(handle_, cells, type, 1, &bytes), "planning");
      auto* work_area = bind.scratch<std::byte>(static_cast<std::int64_t>(bytes));
      check_cufft(ASSAY_FROM(kCufft, cufftSetWorkArea)(handle_, work_area), "planning");
    } catch (...) {
      destroy_(handle_);
      throw;
    }
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { destroy_(handle_); }

  cufftHandle on(Stream stream) const {
    check_cufft(set_stream_(handle_, stream), "setting the stream");
    return handle_;
  }

 private:
  decltype(&cufftDestroy) destroy_ = ASSAY_FROM(kCufft, cufftDestroy);
  decltype(&cufftSetStream) set_stream_ = ASSAY_FROM(kCufft, cufftSetStream);
  cufftHandle handle_ = 0;
};

// Solving and differencing together multiply mode m by i * dx/2 * cot(pi*m/cells).
__global__ void density_to_field(Grid grid, cufftDoubleComplex* modes) {
  const int m = blockIdx.x * kThreads + threadIdx.x;
  if (m > grid.cells / 2) return;
  double sine = 0;
  double cosine = 0;
  sincospi(static_cast<double>(m) / grid.cells, &sine, &cosine);
  const double factor = m == 0 ? 0 : 0.5 * grid.dx * grid.per_cell * cosine / sine;
  const cufftDoubleComplex mode = modes[m];
  modes[m] = {-factor * mode.y, factor * mode.x};
}

__global__ void narrow(Grid grid, const double* field) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < grid.cells) grid.grid_field[i] = static_cast<float>(field[i]);
}

Launch prepare(const Positions& p, Bind& bind) {
  const int mode_count = p.cells / 2 + 1;
  auto* modes = bind.scratch<cufftDoubleComplex>(mode_count);
  auto* field = bind.scratch<double>(p.cells);
  const auto forward = std::make_shared<Plan>(p.cells, CUFFT_D2Z, bind);
  const auto backward = std::make_shared<Plan>(p.cells, CUFFT_Z2D, bind);
  auto* to_modes = ASSAY_FROM(kCufft, cufftExecD2Z);
  auto* from_modes = ASSAY_FROM(kCufft, cufftExecZ2D);
  return [=, &p](Stream stream) {
    check_cufft(to_modes(forward->on(stream), const_cast<double*>(p.density), modes),
                "transforming the density");
    density_to_field<<<blocks_for(mode_count, kThreads), kThreads, 0, stream>>>(p, modes);
    check_cufft(from_modes(backward->on(stream), modes, field), "transforming the field");
    narrow<<<blocks_for(p.cells, kThreads), kThreads, 0, stream>>>(p, field);
    enqueue_gather(p, stream);
  };
}

const Register variant{{.name = "cufft", .idea = "a direct solve by two float64 transforms"},
                       prepare};

}  // namespace
}  // namespace assay::pic_field::cufft
