// NVIDIA's command-line tools, and how to get the ones that are missing.
#pragma once

#include <array>
#include <optional>
#include <string>

namespace assay {

struct Tool {
  const char* program;
  const char* purpose;
  const char* remedy;
};

inline constexpr Tool kNcu{
    "ncu", "hardware counters",
    "install Nsight Compute (part of the CUDA Toolkit) and put ncu on the PATH"};
inline constexpr Tool kNsys{
    "nsys", "timelines",
    "install Nsight Systems (part of the CUDA Toolkit) and put nsys on the PATH"};
inline constexpr Tool kSanitizer{
    "compute-sanitizer", "memory and race checks",
    "install the CUDA Toolkit's sanitizer package and put it on the PATH"};
inline constexpr Tool kNvcc{"nvcc", "compiling kernels",
                            "put the CUDA Toolkit's nvcc on the PATH or set CUDA_HOME, or pip "
                            "install 'cuda-toolkit[nvcc,cccl]==13.*'"};
inline constexpr std::array kTools{kNcu, kNsys, kSanitizer, kNvcc};

// On the PATH, under CUDA_HOME, or where the toolkit installs itself.
std::optional<std::string> find_tool(const Tool& tool);
// Throws MachineError with the remedy.
std::string require_tool(const Tool& tool);

}  // namespace assay
