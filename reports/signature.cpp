#include "reports/signature.hpp"

#include <fstream>
#include <regex>

namespace assay {

bool is_report(const std::filesystem::path& file) {
  static const std::regex opening(
      R"re(<!DOCTYPE html>[\s\S]*\n<title>assay: |)re"
      R"re((##|%) ((All |\d+ of )?\d+ cases? (passed|failed)|No case was run)|)re"
      R"re(series,device,id,problem,|)re"
      R"re(<\?xml .*\n<testsuites name="assay">|)re"
      R"re(<svg xmlns="[^"]*" class="chart" role="img" aria-label=|)re"
      R"re(\{"writer":"assay","definition":|)re"
      R"re(\{"context":\{"date":"[^"]*","executable":"assay",)re");
  if (std::error_code ignored; !is_regular_file(file, ignored)) return false;
  std::string start(512, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return std::regex_search(start, opening, std::regex_constants::match_continuous);
}

}  // namespace assay
