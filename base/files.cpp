#include "base/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int code) {
  const std::string message =
      fmt::format("cannot {} {}: {}", action, path.string(), std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) throw MachineError(message);
  throw InputError(message);
}

}  // namespace

std::ifstream open_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail("read", path, error.value());
  if (fs::is_directory(status)) fail("read", path, EISDIR);
  if (!fs::is_regular_file(status)) throw InputError(path.string() + " is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("read", path, errno);
  return file;
}

std::int64_t size_of(std::ifstream& file) {
  const std::int64_t size = file.seekg(0, std::ios::end).tellg();
  file.clear();
  file.seekg(0);
  return std::max<std::int64_t>(size, 0);
}

std::string read_file(const fs::path& path, std::int64_t max_bytes) {
  std::ifstream file = open_file(path);
  const std::int64_t size = size_of(file);
  if (size > max_bytes) {
    throw InputError(fmt::format("{} is {}, past the limit of {}", path.string(),
                                 format_bytes(static_cast<double>(size)),
                                 format_bytes(static_cast<double>(max_bytes))));
  }
  std::string bytes(size, '\0');
  if (!file.read(bytes.data(), size)) fail("read", path, EIO);
  return bytes;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("create the folder", path, error.value());
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path_, ignored);
  if (fs::is_directory(status)) fail("write", path_, EISDIR);
  // Renaming would replace a device or a link, rather than write to it.
  if (!fs::is_other(status)) {
    if (fs::exists(status) && fs::is_symlink(path_, ignored)) path_ = fs::canonical(path_);
    temporary_ =
        path_.parent_path() / fmt::format(".{}.{}.part", path_.filename().string(), gettid());
  }
  descriptor_ = open((temporary_.empty() ? path_ : temporary_).c_str(),
                     O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("write", path_, errno);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write", path_, errno);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::commit() {
  if (close(std::exchange(descriptor_, -1)) != 0) fail("write", path_, errno);
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) {
    fail("write", path_, errno);
  }
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace assay
