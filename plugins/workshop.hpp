// A temporary folder for a compiler's files, and for plain names of what has none.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "base/process.hpp"

namespace assay {

class Workshop {
 public:
  // Throws MachineError.
  Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const {
    return folder_ / name;
  }

  // An absolute path that nvcc can take: the file's own, or else that of a link to it.
  std::string name_for(const std::filesystem::path& path);
  // In the current folder. Messages get the true names back.
  Finished run(const std::vector<std::string>& command) const;

 private:
  std::filesystem::path folder_;
  std::vector<std::pair<std::string, std::string>> links_;
};

// nvcc builds shell commands from its arguments, and splits them at commas.
bool is_plain_path(std::string_view path);

}  // namespace assay
