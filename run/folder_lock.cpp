// The locks are on bytes of an empty file. Each number of shards has a block of bytes, with one for
// each shard. Byte 0 is the door: only who holds it looks at the rest, or removes the file.
#include "run/folder_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"

namespace assay {
namespace {

constexpr off_t kLockBlock = 1 << 20;  // more than there can be shards
constexpr off_t kToTheEnd = 0;

// Returns the type of lock that results, or for F_OFD_GETLK that stands in the way. Where the file
// system has no locks, that is F_UNLCK.
int control_lock(int descriptor, int command, short type, off_t start, off_t bytes) {
  struct flock range {
    .l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = bytes
  };
  while (fcntl(descriptor, command, &range) != 0) {
    if (errno != EINTR) return F_UNLCK;
  }
  return range.l_type;
}

void hold_door(int descriptor) { control_lock(descriptor, F_OFD_SETLKW, F_WRLCK, 0, 1); }

bool others_hold(int descriptor, off_t start, off_t bytes) {
  return control_lock(descriptor, F_OFD_GETLK, F_WRLCK, start, bytes) != F_UNLCK;
}

bool is_still_at(int descriptor, const std::filesystem::path& path) {
  struct stat held {};
  struct stat named {};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder, int shard, int shards)
    : file_(folder / ".assay-lock") {
  std::error_code ignored;
  for (auto path = folder; path.has_relative_path() && !exists(path, ignored);
       path = path.parent_path()) {
    made_.push_back(path);
  }
  enter();
  const off_t block = (shards + 1) * kLockBlock;
  if (others_hold(descriptor_, 1, block - 1) || others_hold(descriptor_, block + shard, 1) ||
      others_hold(descriptor_, block + kLockBlock, kToTheEnd)) {
    close(descriptor_);
    throw InputError(
        fmt::format("another run is writing to {}. Choose another folder, or wait for it to end",
                    folder.string()));
  }
  control_lock(descriptor_, F_OFD_SETLK, F_WRLCK, block + shard, 1);
  control_lock(descriptor_, F_OFD_SETLK, F_UNLCK, 0, 1);
}

// Opens the file and holds its door. A run that is just leaving may remove the file or the folder.
void FolderLock::enter() {
  constexpr int kMostAttempts = 100;
  for (int attempt = 1;; ++attempt) {
    make_folder(file_.parent_path());
    descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ >= 0) {
      hold_door(descriptor_);
      if (is_still_at(descriptor_, file_) || attempt >= kMostAttempts) return;
      close(descriptor_);
    } else if (const int code = errno; code != ENOENT || attempt >= kMostAttempts) {
      const std::string message =
          fmt::format("cannot write to {}: {}", file_.parent_path().string(),
                      std::generic_category().message(code));
      if (code == ENOSPC || code == EDQUOT) throw MachineError(message);
      throw InputError(message);
    }
  }
}

FolderLock::~FolderLock() {
  hold_door(descriptor_);
  if (!others_hold(descriptor_, 1, kToTheEnd) && is_still_at(descriptor_, file_))
    unlink(file_.c_str());
  close(descriptor_);
  for (const std::filesystem::path& folder : made_) rmdir(folder.c_str());
}

}  // namespace assay
