#include "device/gpu_island.hpp"

#include <cuda.h>

#include <algorithm>
#include <bit>

#include "assay/cuda_check.hpp"
#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

// Through the runtime, since linking the driver would keep the program from starting without one.
void* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 13000  // a runtime of CUDA 12 may be older than its toolkit, and lack this
  ASSAY_CUDA(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
#else
  ASSAY_CUDA(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
  return function;
}

#define ASSAY_DRIVER(name) reinterpret_cast<decltype(&(name))>(driver_function(#name))

struct VirtualMemory {
  decltype(&cuMemGetAllocationGranularity) granularity =
      ASSAY_DRIVER(cuMemGetAllocationGranularity);
  decltype(&cuMemAddressReserve) reserve = ASSAY_DRIVER(cuMemAddressReserve);
  decltype(&cuMemAddressFree) unreserve = ASSAY_DRIVER(cuMemAddressFree);
  decltype(&cuMemCreate) create = ASSAY_DRIVER(cuMemCreate);
  decltype(&cuMemRelease) release = ASSAY_DRIVER(cuMemRelease);
  decltype(&cuMemMap) map = ASSAY_DRIVER(cuMemMap);
  decltype(&cuMemUnmap) unmap = ASSAY_DRIVER(cuMemUnmap);
  decltype(&cuMemSetAccess) set_access = ASSAY_DRIVER(cuMemSetAccess);
};

}  // namespace

Island gpu_allocate_apart(int gpu, std::int64_t bytes) {
  static const VirtualMemory driver;
  const auto require = [&](CUresult status) {
    if (status == CUDA_SUCCESS) return;
    const std::string size = format_bytes(static_cast<double>(bytes));
    throw OutOfMemory(status == CUDA_ERROR_OUT_OF_MEMORY
                          ? fmt::format("cannot allocate {} of device memory", size)
                          : fmt::format("the driver cannot map {} of device memory (error {})",
                                        size, static_cast<int>(status)));
  };
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu};
  std::size_t page = 0;
  require(driver.granularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  const std::size_t mapped = std::max<std::size_t>((bytes + page - 1) / page, 1) * page;
  const std::size_t moat = mapped + kLeastMoatBytes;
  CUdeviceptr start = 0;
  require(driver.reserve(&start, mapped + 2 * moat, 0, 0, 0));
  const Block block(std::bit_cast<std::byte*>(start + moat), [=](std::byte*) {
    cudaDeviceSynchronize();  // unlike cudaFree, unmapping does not wait
    driver.unmap(start + moat, mapped);
    driver.unreserve(start, mapped + 2 * moat);
  });
  CUmemGenericAllocationHandle memory = 0;
  require(driver.create(&memory, mapped, &properties, 0));
  const CUresult status = driver.map(start + moat, mapped, 0, memory, 0);
  driver.release(memory);  // it lives for as long as it is mapped
  require(status);
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  require(driver.set_access(start + moat, mapped, &access, 1));
  return {block, static_cast<std::int64_t>(mapped)};
}

}  // namespace assay
