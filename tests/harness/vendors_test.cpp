// What assay assumes of NVIDIA's libraries.
#include "base/files.hpp"
#include "base/scoped_variable.hpp"
#include "base/text.hpp"
#include "device/gpu_monitor.hpp"
#include "plugins/shared_object.hpp"
#include "tests/support/program.hpp"
#ifdef ASSAY_WITH_CUDA
#include "kernels/vendor_library.hpp"
#endif

namespace assay::testing {
namespace {

using Answer = std::optional<std::string>;

std::string warnings_where_nvml_says(const Answer& reasons, const Answer& computing,
                                     const Answer& drawing) {
  const ScopedVariable first("NVML_REASONS", reasons);
  const ScopedVariable second("NVML_COMPUTING", computing);
  const ScopedVariable third("NVML_DRAWING", drawing);
  return join(GpuMonitor("GPU-1", built_path("tests/plugins/libnvml.so").c_str()).warnings(), "; ");
}

TEST(Nvml, ARefusalIsNoIdleCardAndGraphicsCount) {
  const std::string unknown = "NVML does not say whether other processes share the GPU";
  EXPECT_EQ(warnings_where_nvml_says("0", "1", "0"), "");
  EXPECT_EQ(warnings_where_nvml_says("0", "2", {}), "other processes share the GPU");
  EXPECT_EQ(warnings_where_nvml_says("0", "1", "1"), "other processes share the GPU");
  EXPECT_EQ(warnings_where_nvml_says("0", "0", "0"), unknown);
  EXPECT_EQ(warnings_where_nvml_says({}, {}, {}),
            "NVML does not say whether the GPU is throttled; " + unknown);
  EXPECT_TRUE(contains(GpuMonitor("GPU-1", "no such library").warnings().at(0), "no NVML"));
}

TEST(Nvml, TheBoardsLimitsThrottleAndIdlingDoesNot) {
  EXPECT_EQ(throttle_warnings(0x200 | 0x400).size(), 2U);
  EXPECT_TRUE(throttle_warnings(0x1).empty());
}

// PyTorch's wheels for CUDA 12.6 bring a runtime without them.
TEST(CudaRuntime, NoFunctionOfCuda128IsLinked) {
  for (const char* library : {"libassay.so", "libassay_builtin.so"}) {
    std::string bytes = read_file(built_path(library), 1 << 30);
    const std::vector<std::string> imported = bind_to_itself(bytes).symbols;
    ASSERT_FALSE(imported.empty());
    for (const std::string& symbol : imported)
      EXPECT_FALSE(symbol.starts_with("cudaLibrary")) << symbol;
  }
}

TEST(Libassay, NeedsNoneOfTheLibrariesOfTheBuiltInProblems) {
  const std::string needed =
      run_program({find_program("ldd").value(), built_path("libassay.so")}).printed;
  EXPECT_TRUE(contains(needed, "libzip"));
  for (const char* library : {"cufft", "cublas", "nvrtc", "png", "builtin"})
    EXPECT_FALSE(contains(needed, library));
}

TEST(BuiltIns, LoadWithoutNvidiasLibraries) {
  std::string bytes = read_file(built_path("libassay_builtin.so"), 1 << 30);
  const std::string needed = join(bind_to_itself(bytes).libraries, " ");
  EXPECT_TRUE(contains(needed, "libassay"));
  for (const char* library : {"cufft", "cublas", "nvrtc"}) EXPECT_FALSE(contains(needed, library));
}

#ifdef ASSAY_WITH_CUDA
TEST(BuiltIns, AMissingLibrarySkipsTheCaseAndSaysWhatToInstall) {
  const auto load = [] { VendorLibrary{"cuFFT", "cufft", 99}.function<void()>("cufftCreate"); };
  EXPECT_TRUE(contains(error_from<Unsupported>(load),
                       "(libcufft.so.99) was not found: pip install 'cuda-toolkit[cufft]=="));
}
#endif

}  // namespace
}  // namespace assay::testing
