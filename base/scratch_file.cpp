#include "base/scratch_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "assay/error.hpp"
#include "base/process.hpp"

namespace assay {

ScratchFile::ScratchFile() : descriptor_(memfd_create("assay", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw MachineError("cannot create a file in memory");
  fcntl(descriptor_, F_SETFL, O_APPEND);  // several processes may write to it
}

ScratchFile::~ScratchFile() { close(descriptor_); }

std::string ScratchFile::path() const { return path_of_descriptor(descriptor_); }

void ScratchFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written <= 0) throw MachineError("cannot write a file in memory");
    bytes.remove_prefix(written);
  }
}

std::string ScratchFile::text() const {
  std::string text;
  std::array<char, 1 << 14> buffer{};
  for (ssize_t got = 0;
       (got = pread(descriptor_, buffer.data(), buffer.size(), std::ssize(text))) > 0;) {
    text.append(buffer.data(), got);
  }
  return text;
}

}  // namespace assay
