#include "results/other_tools.hpp"

#include "assay/error.hpp"
#include "base/format.hpp"

namespace assay {

void refuse_other_tools(const Json& document) {
  struct Mark {
    const char* tool;
    const char* pointer;  // to a member that only its files have
  };
  constexpr Mark kMarks[] = {{"nvbench", "/benchmarks/0/states"},
                             {"pytest-benchmark", "/machine_info"},
                             {"pyperf", "/benchmarks/0/runs"},
                             {"hyperfine", "/results/0/command"},
                             {"nanobench", "/results/0/median(elapsed)"},
                             {"JMH", "/0/primaryMetric"}};
  if (document.contains("format")) return;
  for (const Mark& mark : kMarks) {
    // A counter of Google Benchmark's can have any name, but its row has a time as well.
    if (!document.contains(Json::json_pointer(mark.pointer)) ||
        document.contains(Json::json_pointer("/benchmarks/0/real_time"))) {
      continue;
    }
    throw InputError(fmt::format(
        "it is in the format of {}. assay reads its own results and Google Benchmark's JSON",
        mark.tool));
  }
}

}  // namespace assay
