#include "tests/support/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/files.hpp"
#include "base/text.hpp"
#include "results/results_file.hpp"

namespace assay::testing {
namespace {

constexpr std::int64_t kMostTextBytes = 1 << 28;

// As the value of CXX, which cannot hold a path with a space.
std::string plug_in_compiler() {
  const char* chosen = std::getenv("CXX");
  const std::string compiler = chosen != nullptr && *chosen != '\0' ? chosen : "c++";
  const std::string cached = source_path("tests/support/cached_compiler");
  return cached.find(' ') == std::string::npos ? cached + " " + compiler : compiler;
}

}  // namespace

std::filesystem::path built_path(std::string_view relative) {
  return std::filesystem::path(ASSAY_BUILD_DIR) / relative;
}

std::vector<std::string> ProgramTest::words_of(std::string_view words) {
  std::vector<std::string> parts = split(words, ' ');
  std::erase(parts, "");
  return parts;
}

Process& ProgramTest::spawn(const std::vector<std::string>& command) {
  std::vector<std::string> whole{"/usr/bin/env", "-C", folder.path(),
                                 "ASSAY_CACHE=" + (folder / "cache").string(),
                                 "CXX=" + plug_in_compiler()};
  whole.insert(whole.end(), environment.begin(), environment.end());
  whole.insert(whole.end(), command.begin(), command.end());
  constexpr int kFresh = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
  const int out = open((streams_ / "out").c_str(), kFresh, 0600);
  const int err = open((streams_ / "err").c_str(), kFresh, 0600);
  Process& process =
      process_.emplace(whole, std::map<int, int>{{STDOUT_FILENO, out}, {STDERR_FILENO, err}});
  close(out);
  close(err);
  return process;
}

Process& ProgramTest::start(std::string_view words) {
  std::vector<std::string> command = words_of(words);
  command.insert(command.begin(), built_path("assay"));
  return spawn(command);
}

Ran ProgramTest::finish() {
  constexpr double kPatienceS = 600;
  if (!process_ || !process_->wait(kPatienceS)) throw std::runtime_error("it did not end");
  return {process_->exit_code(), read_file(streams_ / "out", kMostTextBytes),
          read_file(streams_ / "err", kMostTextBytes)};
}

Ran ProgramTest::execute(const std::vector<std::string>& command) {
  spawn(command);
  return finish();
}

Ran ProgramTest::assay_with(const std::vector<std::string>& words) {
  std::vector<std::string> command{built_path("assay")};
  command.insert(command.end(), words.begin(), words.end());
  return execute(command);
}

Results ProgramTest::results_in(std::string_view file) const { return read_results(folder / file); }

std::string ProgramTest::text_of(std::string_view file) const {
  return read_file(folder / file, kMostTextBytes);
}

void ProgramTest::write(std::string_view file, std::string_view text) const {
  make_folder((folder / file).parent_path());
  write_file(folder / file, text);
}

const CaseResult& case_of(const Results& results, std::string_view variant) {
  const auto found = std::ranges::find(results.cases, variant, &CaseResult::variant);
  if (found == results.cases.end()) throw std::runtime_error("no case of " + std::string(variant));
  return *found;
}

}  // namespace assay::testing
