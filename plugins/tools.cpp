#include "plugins/tools.hpp"

#include <cstdlib>
#include <vector>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/process.hpp"

namespace assay {

std::optional<std::string> find_tool(const Tool& tool) {
  const char* home = std::getenv("CUDA_HOME");
  return find_program(tool.program,
                      {std::string(home != nullptr ? home : "/usr/local/cuda") + "/bin"});
}

std::string require_tool(const Tool& tool) {
  if (auto path = find_tool(tool)) return *path;
  throw MachineError(fmt::format("{} was not found: {}", tool.program, tool.remedy));
}

}  // namespace assay
