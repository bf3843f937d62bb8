// Two versions of one file in one process. Their variants are told apart by one more setting in the
// brackets of --tune: mine[version=old].
#pragma once

#include <string>

#include "core/text.hpp"

namespace assay {

constexpr const char* kOldVersion = "version=old";
constexpr const char* kNewVersion = "version=new";
// For OLD's copy of a --with file, of which only the problems count.
constexpr const char* kOldProblems = "version=old_problems";

// Of a variant's name or a case's id.
inline std::string without_version(std::string name) {
  for (const char* version : {kOldVersion, kNewVersion}) {
    name = with_replaced(name, std::string("[").append(version).append("]"), "");
    name = with_replaced(name, std::string(",").append(version).append("]"), "]");
  }
  return name;
}

inline std::string with_version(const std::string& tuning, const std::string& version) {
  return tuning + (tuning.empty() || version.empty() ? "" : ",") + version;
}

inline bool is_of_version(const std::string& name, const std::string& version) {
  return name.find(version + "]") != std::string::npos;
}

}  // namespace assay
