// What tests in every suite need.
#pragma once

#include <gtest/gtest.h>
#include <omp.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "assay/error.hpp"

namespace assay::testing {

// Of `count` generated cases. A sanitizer makes each ten times as slow, and is there for the paths
// that they take, not for their statistics.
constexpr int affordable(int count) {
#ifdef __SANITIZE_ADDRESS__
  return count / 4;
#else
  return count;
#endif
}

// A fresh folder, removed with its contents at the end of the scope.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// For EXPECT_TRUE: on failure it shows both strings.
::testing::AssertionResult contains(std::string_view text, std::string_view part);

// The message of the Error that `action` throws, or "nothing was thrown".
template <class Error = InputError>
std::string error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

// What `action` returns while OpenMP has that many threads.
template <class Action>
auto on_threads(int threads, Action action) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  auto result = action();
  omp_set_num_threads(before);
  return result;
}

// A file of the checkout, such as "examples/particles.csv".
std::filesystem::path source_path(std::string_view relative);

}  // namespace assay::testing
