#include "run/out_folder.hpp"

#include <unistd.h>

#include <array>
#include <ctime>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "results/results_file.hpp"

namespace assay {

namespace fs = std::filesystem;

fs::path fresh_folder() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
  // The process id keeps apart runs that start in the same second.
  return fs::path("results") / fmt::format("{}-{}", stamp.data(), getpid());
}

void require_writable(const fs::path& file) {
  if (file.has_parent_path()) make_folder(file.parent_path());
  if (std::error_code ignored; fs::is_other(file, ignored))
    return;  // a device would keep the probe
  AtomicFile(file).write(std::string(4096, ' '));
}

GrowingResults::GrowingResults(fs::path path, Results& results)
    : path_(std::move(path)), results_(results) {
  finish(false);
}

void GrowingResults::update() {
  constexpr double kCheapS = 0.02;
  if (write_s_ < kCheapS || since_written_.seconds() > 10 * write_s_) finish(false);
}

void GrowingResults::finish(bool complete) {
  const Stopwatch clock;
  results_.context.complete = complete;
  write_results(path_, results_);
  write_s_ = clock.seconds();
  since_written_ = {};
}

}  // namespace assay
