// Running the built program, as a user would.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "results/results.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {

struct Ran {
  int code = 0;  // 128 plus the signal, if one ended it
  std::string out;
  std::string err;
};

// A file of the build folder, such as "assay".
std::filesystem::path built_path(std::string_view relative);

// A test with a folder of its own, in which the program runs and keeps its cache.
class ProgramTest : public ::testing::Test {
 protected:
  // The words are split at spaces, unless they come as a list.
  Ran assay(std::string_view words) { return assay_with(words_of(words)); }
  Ran assay_with(const std::vector<std::string>& words);
  // Any program on the PATH.
  Ran execute(const std::vector<std::string>& command);

  // The same in two halves.
  Process& start(std::string_view words);
  Ran finish();

  Results results_in(std::string_view file) const;
  std::string text_of(std::string_view file) const;
  void write(std::string_view file, std::string_view text) const;

  TempDir folder;
  std::vector<std::string> environment;  // NAME=VALUE

 private:
  static std::vector<std::string> words_of(std::string_view words);
  Process& spawn(const std::vector<std::string>& command);

  TempDir streams_;
  std::optional<Process> process_;
};

// The case of `variant`. Throws if there is none.
const CaseResult& case_of(const Results& results, std::string_view variant);

}  // namespace assay::testing
