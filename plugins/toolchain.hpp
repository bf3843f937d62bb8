// The compiler for a plug-in, and the flags that it always gets.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay {

using Words = std::vector<std::string>;

struct Toolchain {
  bool is_nvcc = false;
  Words command;
  std::string identity;           // changes with the compiler, and with the variables that it reads
  bool has_hidden_flags = false;  // from nvcc's variables
  std::filesystem::path runtime;  // nvcc's own libcudart; empty if it is among the system's
};

// $CXX, or c++. Throws MachineError if it is missing.
Toolchain host_toolchain();

// `targets` is the value of --arch, such as "80,90a". If it is empty they are the GPUs of these
// compute capabilities, or failing those the ones that assay was built for. Throws MachineError
// without nvcc, and InputError for a target that it lacks.
Toolchain cuda_toolchain(const std::string& targets, std::vector<int> capabilities);

// The -gencode flags, for an nvcc that knows the capabilities `supported`.
Words gencode_flags(const std::string& targets, const std::vector<int>& capabilities,
                    const std::vector<int>& supported);

}  // namespace assay
