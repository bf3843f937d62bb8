// The interpreter that this process runs inside, if it does.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/plugin.hpp"

namespace assay {

struct ScriptHost {
  std::string program;  // the assay program itself
  std::vector<std::string>
      command;  // starts it again inside the interpreter, with the same scripts
  // Registers a script's problems and variants. Its `tuning` is what the parent found out about it.
  std::function<void(const Plugin&)> load;
  // Has the listener told of each file that the scripts have read, and will read, on any thread.
  std::function<void(std::function<void(const std::string& path)>)> follow_reads;
};

// All empty outside an interpreter.
ScriptHost& script_host();

inline bool is_script(const std::string& file) { return file.ends_with(".py"); }

// What starts another process of the program that can load `plugins`.
std::vector<std::string> command_for(const std::vector<Plugin>& plugins);

}  // namespace assay
