// What the loaded files declare, as plain data. It is all that the parent knows of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/registry.hpp"

namespace assay {

struct ParamInfo {
  std::string name;
  std::string about;
  std::vector<std::string> choices;
  std::string follows;
};

struct ArrayInfo {
  std::string name;
  Role role = Role::kIn;
  std::string element;  // a type's name, or a parameter's
  bool element_is_param = false;
  std::vector<std::string> extents;
};

struct VariantInfo {
  VariantId id;
  std::string idea;
  Side side = Side::kGpu;
  std::string layout;
  std::string accuracy;
  bool is_strictest = false;  // of the problem's classes
  bool tuned = false;
  bool may_decline = false;
  bool is_solution = false;
};

struct ProblemInfo {
  std::string name;
  std::string about;
  std::vector<ParamInfo> params;
  Params defaults;
  std::vector<ArrayInfo> arrays;  // a host leaves them out where only the user's code can tell
  std::vector<VariantInfo> variants;
  std::vector<VariantId> mutants;
  bool is_users = false;  // a file of theirs adds it, or adds to it
};

struct Catalog {
  std::vector<ProblemInfo> problems;
  std::map<std::string, std::string> details;  // for Context::details
  std::string why_no_fork;                     // empty if the host can

  // Throws InputError, suggesting the nearest name.
  const ProblemInfo& named(const std::string& name) const;
};

ProblemInfo info_of(const Problem& problem);

}  // namespace assay
