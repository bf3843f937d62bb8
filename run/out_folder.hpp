// Where results go, and keeping them current there.
#pragma once

#include <filesystem>
#include <string>

#include "base/stopwatch.hpp"
#include "results/results.hpp"

namespace assay {

// A name under results/, from the time, that nothing has yet. The folder is not created.
std::filesystem::path fresh_folder();

// Creates the file's folder, and throws now if the file could not be written later.
void require_writable(const std::filesystem::path& file);

// A results file that is replaced as a run goes on.
class GrowingResults {
 public:
  // Writes it at once, marked incomplete.
  GrowingResults(std::filesystem::path path, Results& results);
  // Writes it, unless writing has been taking a tenth of the run's time.
  void update();
  void finish(bool complete);

 private:
  std::filesystem::path path_;
  Results& results_;
  Stopwatch since_written_;
  double write_s_ = 0;
};

}  // namespace assay
