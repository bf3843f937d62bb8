// A fork can use neither the CUDA of its origin nor its other threads.
#include "plugins/forking.hpp"

#include <dlfcn.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "base/stopwatch.hpp"
#include "plugins/installation.hpp"

namespace assay {
namespace {

constexpr int kNotInitialised = 3;  // a CUresult

template <class Function>
Function* if_loaded(const std::string& library, const char* name) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
}

std::vector<std::string> other_threads() {
  std::vector<std::string> names;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() != std::to_string(getpid()))
      std::getline(std::ifstream(task.path() / "comm"), names.emplace_back());
  }
  return names;
}

bool is_the_drivers(const std::string& thread) { return thread.starts_with("cuda"); }

// Only starting the driver in a fork tells for sure. That is slow, so it takes a sign of its use.
bool has_a_fork_lost_cuda() {
  auto* current = if_loaded<int(void**)>("libcuda.so.1", "cuCtxGetCurrent");
  auto* start = if_loaded<int(unsigned)>("libcuda.so.1", "cuInit");
  void* context = nullptr;
  const bool is_suspect =
      current != nullptr && (current(&context) != kNotInitialised ||
                             std::ranges::any_of(other_threads(), is_the_drivers));
  if (context != nullptr) return true;
  const pid_t trial = fork();
  if (trial == 0) _exit(is_suspect && start(0) == kNotInitialised ? 1 : 0);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(trial, &status, 0));
  return status != 0;
}

}  // namespace

std::string prepare_to_fork() {
  for (const std::string& library : loaded_libraries()) {
    if (std::filesystem::path(library).filename().string().find("omp") == std::string::npos)
      continue;
    if (auto* pause = if_loaded<int(omp_pause_resource_t)>(library, "omp_pause_resource_all"))
      pause(omp_pause_hard);
  }
  std::fflush(nullptr);
  // OpenBLAS, for one, sends its threads away when it sees that fork.
  if (has_a_fork_lost_cuda()) return "CUDA was used";
  constexpr double kLeavingS = 0.1;  // a thread is listed for a moment after it has ended
  for (const Stopwatch clock;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    std::vector<std::string> threads = other_threads();
    std::erase_if(threads, is_the_drivers);
    if (threads.empty()) return "";
    if (clock.seconds() > kLeavingS) return "a thread (" + threads[0] + ") was left running";
  }
}

}  // namespace assay
