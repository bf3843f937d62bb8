// How this library was built.
#pragma once

#include <string_view>

namespace assay {

struct BuildInfo {
  std::string_view version;
  std::string_view commit;
  std::string_view build_type;
  bool optimised;
  std::string_view cpp_compiler;
  std::string_view cuda_compiler;  // empty in a CPU-only build
  std::string_view cuda_flags;
  std::string_view gpu_targets;  // "80,90"
  std::string_view source_folder;
  std::string_view installed_headers;  // these four are relative to the library
  std::string_view installed_templates;
  std::string_view installed_package;
  std::string_view installed_program;
  bool is_prebuilt;  // a part of the wheel, whose user has no checkout to build again
};

const BuildInfo& build_info();

}  // namespace assay
