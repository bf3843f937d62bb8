// A nameless file in memory, for a child process to write or read.
#pragma once

#include <string>
#include <string_view>

namespace assay {

class ScratchFile {
 public:
  // Throws MachineError.
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  int descriptor() const { return descriptor_; }
  // For this process and its children, while it exists.
  std::string path() const;
  std::string text() const;
  void append(std::string_view bytes) const;

 private:
  int descriptor_;
};

}  // namespace assay
