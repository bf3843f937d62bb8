// All that the parent, the host and the workers say to each other.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "device/gpus.hpp"
#include "validate/witness.hpp"
#include "worker/catalog.hpp"
#include "worker/job.hpp"
#include "worker/planning.hpp"

namespace assay {

struct Plugin {
  std::string given;    // the file that the user named
  std::string library;  // the parent's copy of its code; empty for a script, or with a `failure`
  std::string tuning;
  Version version = Version::kBoth;
  std::string failure;  // why this setting did not compile. It follows one that did
};

// To a host, which answers with a Catalog.
struct Load {
  std::vector<Plugin> plugins;
  bool will_fork = false;
  // For scripts.
  bool has_gpu = false;
  std::string reference_side;  // "cpu" or "gpu", where that is forced
  std::string tolerance;       // "RTOL,ATOL" in place of the traced bound; may be empty
};

// To a host: the paths of the new worker's pipes, and of the one for its keeper's report.
struct Fork {
  std::string reads;
  std::string writes;
  std::string report;
};

// The next of a simulation's slices begins.
struct Step {
  std::int64_t steps = 0;
};

// For the journal.
struct Noted {
  std::string attempt;
  Finding finding;
};

// About how an input was read.
struct Note {
  std::string text;
};

// For standard output.
struct Printed {
  std::string text;
};

// The user's code depends on this file.
struct FileRead {
  std::string path;
};

// In place of Done.
struct Failure {
  enum class Kind : std::uint8_t { kInput, kMachine, kThrown };
  Kind kind = Kind::kThrown;
  std::string text;
};

// It ends the answer to a request. From the parent, it ends the process.
struct Done {};

using Message =
    std::variant<Done, Load, Fork, Job, Catalog, GpuSurvey, ProblemInfo, PlannedWorkload, Context,
                 CaseResult, Doing, Noted, Step, Note, Printed, FileRead, Failure>;

std::string encode(const Message& message);
Message decode(std::string_view bytes);

}  // namespace assay
