#include "run/checkouts.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <set>

#include "base/cache_folder.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

// A descriptor that holds the folder's lock, or -1.
int lock_of(const fs::path& folder, int how) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(descriptor, LOCK_EX | how) == 0) return descriptor;
  close(descriptor);
  return -1;
}

// The first number that no living command has, locked for the life of this one. What the dead have
// left goes. Empty where the cache has no locks, or cannot be written.
fs::path place_in_cache() {
  const auto all = cache_folder("revisions");
  if (!all) return {};
  const int door = lock_of(*all, 0);
  if (door < 0) return {};
  std::error_code ignored;
  for (const fs::path& other : std::set<fs::path>(fs::directory_iterator(*all, ignored), {})) {
    const int lock = lock_of(other, LOCK_NB);
    if (lock >= 0) fs::remove_all(other, ignored);
    close(lock);
  }
  int number = 0;
  while (exists(*all / std::to_string(number), ignored)) ++number;
  const fs::path place = *all / std::to_string(number);
  const bool taken = mkdir(place.c_str(), S_IRWXU) == 0 && lock_of(place, LOCK_NB) >= 0;
  close(door);
  return taken ? place : fs::path();
}

// For a command that is killed. A shell waits for the end of a pipe that this process holds open,
// and removes the folder, unless by then that name is another's.
void remove_after_exit(const fs::path& folder) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  std::array<std::string, 4> words{
      "sh", "-c", R"(cd "$0" && { read -r _; [ ! . -ef "$0" ] || rm -rf "$0"; })", folder};
  std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(),
                                 nullptr};
  posix_spawn_file_actions_t streams{};
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t own_group{};
  posix_spawnattr_init(&own_group);
  posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
  posix_spawn(nullptr, "/bin/sh", &streams, &own_group, arguments.data(), environ);
  posix_spawnattr_destroy(&own_group);
  posix_spawn_file_actions_destroy(&streams);
  close(ends[0]);
}

}  // namespace

Checkouts::Checkouts() {
  folder_ = place_in_cache();
  if (folder_.empty()) {
    outside_cache_ = std::make_unique<Workshop>();
    folder_ = outside_cache_->folder();
  }
  remove_after_exit(folder_);
}

Checkouts::~Checkouts() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

}  // namespace assay
