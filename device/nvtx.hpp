// NVTX ranges in the domain "assay". In a CPU-only build they do nothing.
#pragma once

#include <string>
#include <string_view>

namespace assay {

// `text` in letters, digits and '_', since Nsight's filters give other characters a meaning.
std::string nvtx_name(std::string_view text);

void nvtx_push(std::string_view name);
void nvtx_pop();

// A case's range with one of its stages inside: "setup", "warmup", "timed" or "validation".
class CaseRange {
 public:
  CaseRange(std::string_view case_id, std::string_view stage) {
    nvtx_push(case_id);
    nvtx_push(stage);
  }
  CaseRange(const CaseRange&) = delete;
  CaseRange& operator=(const CaseRange&) = delete;
  ~CaseRange() {
    nvtx_pop();
    nvtx_pop();
  }
};

// Whether Nsight Compute, Nsight Systems or compute-sanitizer has attached itself.
bool under_tool();

}  // namespace assay
