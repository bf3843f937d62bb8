// --with FILE.py.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/plugin.hpp"

namespace assay::python {

struct ScriptOptions {
  double timeout_s = 0;
  bool gpu_reference = false;
  std::string tolerance;  // "RTOL,ATOL" in place of the traced bound; may be empty
};

// Starts the program again inside $ASSAY_PYTHON or python3, which imports `scripts` first. Returns
// only where it runs inside one already. Throws MachineError.
void enter_interpreter(const std::vector<std::string>& scripts,
                       const std::vector<std::string>& arguments);

struct Script {
  Plugin plugin;                     // for workers
  std::vector<std::string> modules;  // the files of all that it and earlier scripts imported
  std::map<std::string, std::string> versions;  // of Python and its libraries, by name
};

// In the parent. `has_gpu` is asked only where the script leaves the device open. Throws
// InputError.
Script load_script(const std::string& file, const std::string& version,
                   const ScriptOptions& options, const std::function<bool()>& has_gpu);

// `declared` is what load_script() found.
void register_script(const std::string& file, const std::string& declared);

}  // namespace assay::python
