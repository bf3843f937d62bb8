// Which variants to examine on which workload.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/registry.hpp"
#include "core/workload.hpp"
#include "results/results.hpp"

namespace assay {

// What came of each attempt at a probe, by its key. A worker that follows a crash goes on from it.
using Journal = std::map<std::string, Finding>;

struct Probing {
  enum class Depth : std::uint8_t {
    kNone,
    kOrdinary,  // the memory and the values: what a time must hold for
    kAll,
  };

  Depth depth = Depth::kNone;
  // No other process can take over, so none is tried that is meant to end in a fault.
  bool must_survive = false;
  std::string only;  // the text of a probe's file, in place of all others
  Journal journal;
};

struct Assignment {
  std::string problem;
  Params params;  // complete
  Params given;   // what the user set, which is what reading an input goes by
  std::string input;
  std::string columns;  // of the input, as --columns takes them
  std::uint64_t seed = kDefaultSeed;
  std::vector<VariantId> variants;
  bool sanitize = false;
  std::string out;     // where failures are saved, if anywhere; for a simulation, the case folder
  bool store = false;  // whether solved references are kept and used again
  Probing probing;
};

// Reads the input, or generates it.
Workload workload_of(const Assignment& assignment);
// A generated one, which is on the GPU if the problem's Solver wants it there.
Workload workload_for_solver(const Problem& problem, const Params& params, std::uint64_t seed);
bool is_solved_on_gpu(const Problem& problem, const Params& params);

// A case with all that is known of it before it runs.
CaseResult describe_case(const Problem& problem, const RegisteredVariant& variant,
                         const Params& params);

}  // namespace assay
