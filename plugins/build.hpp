// --with and --tune, in the parent: compiling the user's files, and keeping copies for the host.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/compiler.hpp"
#include "plugins/isolation.hpp"
#include "worker/messages.hpp"

namespace assay {

struct UsersFile {
  Version version = Version::kBoth;
  std::string path;
  CompilerFlags flags;
};

struct PluginRequest {
  std::vector<std::string> files;
  std::vector<UsersFile> versions;  // of `assay ab`: loaded after the files, the new one first
  std::vector<std::string> tunings;
  CompilerFlags flags;
  bool gpu_reference = false;
  bool cpu_reference = false;
  std::string tolerance;
  std::string targets;  // --arch
  // Those of the GPUs that will run the plug-ins, if there are any. Asked only when it is needed.
  std::function<std::vector<int>()> capabilities;

  // Each once. Throws InputError for one that cannot be read, or an option that none of them takes.
  std::vector<UsersFile> all_files() const;
};

struct BuiltPlugins {
  Load load;
  std::vector<std::shared_ptr<const IsolatedLibrary>> libraries;  // which `load` refers to
};

// Whether Python reads it: a script, or a file of another project's problems or solutions.
bool is_script(const std::string& file);

// Takes what a compiler printed.
using Tell = std::function<void(std::string_view)>;

// Throws InputError, also for a compiler's errors.
BuiltPlugins build_plugins(const PluginRequest& request, const Tell& tell);

}  // namespace assay
