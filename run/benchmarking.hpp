// `assay run`: a plan through its repeats, shards and resumption, into one folder.
#pragma once

#include <string>

#include "run/shard.hpp"
#include "run/timed_run.hpp"

namespace assay {

struct RunOptions : TimingOptions {
  std::string gbench_out;
  std::string shard_text;
  Shard shard;
  std::int64_t repeat = 0;
  bool dry_run = false;
  bool resume = false;
  bool watch = false;
};

// Returns the exit code.
int run_benchmarks(RunOptions options, const Invocation& invocation);

}  // namespace assay
