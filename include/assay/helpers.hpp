// For references and CPU variants. assay.hpp leaves it out, so that its names take none of a
// user's.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Compiles a function once per x86-64 vector width and picks one when the program
// loads, so that a binary built on one machine is both safe and fast on another. Put it on the
// function that holds the inner loop: an OpenMP region inside it would not be cloned.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(__CUDACC__) && !defined(__SANITIZE_ADDRESS__)
#define ASSAY_VECTORISED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define ASSAY_VECTORISED
#endif

namespace assay {

// Below this many elements, waking the threads costs more than a simple loop does.
constexpr std::int64_t kParallelElements = 1 << 15;

// What can be allocated without swapping, within this process's cgroup.
double available_host_bytes();

std::string format_bytes(double bytes);                          // "1.07 GB"
std::string counted(std::int64_t count, std::string_view noun);  // "1 case", "2 cases"

}  // namespace assay
