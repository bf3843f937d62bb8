// Where this copy of assay keeps its files, whether it runs from a build folder or is installed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay {

struct Installation {
  std::filesystem::path program;
  std::filesystem::path library;
  std::filesystem::path built_ins;  // the plug-in of the built-in problems
  std::filesystem::path headers;    // the folder that holds assay/assay.hpp
  std::filesystem::path templates;  // of `assay new`
  std::filesystem::path package;    // the Python one
};

// An installed copy finds them from its library's place, so its prefix can be moved.
const Installation& installation();

// The files of every library that is loaded.
std::vector<std::string> loaded_libraries();
// It changes with any of their code.
std::string digest_of_libraries(const std::vector<std::string>& files);

}  // namespace assay
