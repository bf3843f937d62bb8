// --with and --tune: compiling and loading the user's files.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/plugin.hpp"
#include "core/problem.hpp"
#include "plugins/compiler.hpp"
#include "plugins/isolation.hpp"
#include "plugins/python/scripts.hpp"

namespace assay {

// A file of `assay ab`.
struct Version {
  std::string label;  // kOldVersion, kNewVersion or kOldProblems
  std::string file;
  CompilerFlags flags;
};

struct PluginRequest {
  std::vector<std::string> files;
  std::vector<Version> versions;  // loaded after the files, the new one first
  std::vector<std::string> tunings;
  CompilerFlags flags;
  python::ScriptOptions scripts;
  std::string targets;  // --arch
  // Those of the GPUs that will run the plug-ins, if there are any. Asked only when it is needed.
  std::function<std::vector<int>()> capabilities;

  std::vector<std::string> all_files() const;
};

struct LoadedPlugins {
  std::vector<Plugin> plugins;
  std::vector<std::string> own_problems;  // those that they add, or add to
  std::vector<std::shared_ptr<const IsolatedLibrary>>
      libraries;  // workers need them while they last
  // The libraries that a problem's reference may run code from. Other plug-ins are not among them.
  // Empty where its answer may depend on more, and it does not say on what.
  std::map<const Problem*, std::vector<std::string>> problem_libraries;
  std::vector<std::string> modules;             // the files of the Python code
  std::map<std::string, std::string> versions;  // of Python and its libraries, by name
};

// Takes what a compiler printed.
using Tell = std::function<void(std::string_view)>;

// Throws InputError, also for a compiler's errors.
LoadedPlugins load_plugins(const PluginRequest& request, const Tell& tell);

}  // namespace assay
