// Whether a plug-in's code can depend on anything but its arguments.
#pragma once

#include <string>
#include <vector>

namespace assay {

// Whether all the symbols that the loaded `library` imports are known to read nothing from outside
// the process, such as a file, the environment or the clock.
bool is_self_contained(void* library, const std::vector<std::string>& imported);

}  // namespace assay
