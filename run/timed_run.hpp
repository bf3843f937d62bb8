// Validating and timing a plan into a folder: what `run` and `profile` share.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "run/session.hpp"

namespace assay {

struct TimingOptions : WorkloadOptions {
  std::string suite;
  std::string out;
  std::string label;
  std::int64_t samples = 0;
  bool warm = false;
  bool overwrite = false;

  // Fills in the defaults.
  void settle(const Invocation& invocation);
  Job timing_job() const;
};

// Prints the tables, and keeps `file` current, also if an exception ends the run. It stays
// incomplete if the session came with pending cases.
void time_plan(const TimingOptions& options, Session& session, const Plan& plan,
               const std::filesystem::path& file);

// report.html of all the results in `folder`, unless shards are still to come.
void write_page(const std::filesystem::path& folder, const Tell& tell);

}  // namespace assay
