// A variant: one way to do a problem's job, on the GPU or the CPU.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/bind.hpp"

struct CUstream_st;

namespace assay {

using Stream = CUstream_st*;  // the same type as cudaStream_t

// Enqueues the work on the stream. Work on any other stream must be joined to it by events.
using Launch = std::function<void(Stream)>;
// Does the work before it returns.
using CpuLaunch = std::function<void()>;

enum class Side : std::uint8_t { kGpu, kCpu };

// What a variant says about itself. It has no say in the bound.
struct Variant {
  std::string problem;  // a layout supplies it
  std::string name;
  std::string idea;      // one line
  std::string accuracy;  // one of the problem's classes; the first if empty
  bool tuned = false;    // `assay simulate` picks it when the user names none
  // Why it does not take a workload; empty if it does. To decline on seeing the data, throw
  // Unsupported.
  std::function<std::string(const Params&)> declines;
  // The traffic to and from memory that it really causes, given the parameters joined by the
  // counts.
  std::function<double(const Params&)> bytes_moved;
  // Makes it a mutant: wrong on purpose, run by `assay audit` alone, and to be caught on the
  // workload with these settings, such as "width=33 height=17".
  std::string caught_on;
  // It launches on the default stream, as <<<grid, block>>> does. That is then the stream that it
  // is given, and on which it is gated, timed and judged.
  bool default_stream = false;
  // What it needs and does not check, such as "given_sizes". Probes that break it are not tried.
  std::vector<std::string> assumes;
  // The inputs that it may overwrite. They are restored outside the clock.
  std::vector<std::string> destroys;
};

// Names a part of a launch, from construction to destruction. It is an NVTX range, and its time is
// reported beside the whole.
class Phase {
 public:
  explicit Phase(std::string_view name);
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase();
};

}  // namespace assay
