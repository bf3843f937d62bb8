#include "plugins/workshop.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace assay {

namespace fs = std::filesystem;

bool is_plain_path(std::string_view path) {
  return path.find_first_of("\"'`$\\,;:#&|<>()*?!=\n") == std::string_view::npos;
}

Workshop::Workshop() {
  std::error_code error;
  std::string name = fs::temp_directory_path(error) / "assay-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    throw MachineError(
        fmt::format("cannot make a temporary folder: {}. Set TMPDIR to another place",
                    error ? error.message() : std::generic_category().message(errno)));
  }
  folder_ = fs::canonical(name);
}

Workshop::~Workshop() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Workshop::name_for(const fs::path& path) {
  const fs::path absolute = fs::absolute(path);
  if (is_plain_path(absolute.string())) return absolute;
  const std::string extension = path.extension();
  const std::string link =
      folder_ / fmt::format("link_{}_{}", links_.size(), is_plain_path(extension) ? extension : "");
  fs::create_symlink(absolute, link);
  links_.emplace_back(link, absolute.string());
  return link;
}

Finished Workshop::run(const std::vector<std::string>& command) const {
  Finished finished = run_program(command);
  for (const auto& [link, target] : links_) {
    finished.printed = with_replaced(std::move(finished.printed), link, target);
  }
  const auto says = [&](const char* words) {
    return finished.printed.find(words) != std::string::npos;
  };
  if (!finished.succeeded && (says("No space left on device") || says("Disk quota exceeded"))) {
    throw MachineError(fmt::format("the disk is full:\n{}", trim(finished.printed)));
  }
  return finished;
}

}  // namespace assay
