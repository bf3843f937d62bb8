#include "reports/html/kernels_table.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/html/page.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

constexpr std::size_t kMostKernelsOfACase = 30;
constexpr std::size_t kMostOpenKernelRows = 16;

// The longest first. Those past the limit become one row.
std::vector<KernelTime> listed_kernels(std::vector<KernelTime> kernels) {
  std::ranges::sort(kernels, std::greater(), &KernelTime::time_s);
  if (kernels.size() <= kMostKernelsOfACase + 1) return kernels;
  KernelTime rest{fmt::format("and {} more", kernels.size() - kMostKernelsOfACase)};
  for (const KernelTime& kernel : std::span(kernels).subspan(kMostKernelsOfACase)) {
    rest.launches += kernel.launches;
    rest.time_s += kernel.time_s;
  }
  kernels.resize(kMostKernelsOfACase);
  kernels.push_back(rest);
  return kernels;
}

// "void a::b<int>(int*)" gives "b": no type, namespaces or arguments.
std::string bare_kernel_name(const std::string& name) {
  std::string bare;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '<' || letter == '(') ++depth;
    if (depth == 0) bare += letter;
    if (depth > 0 && (letter == '>' || letter == ')')) --depth;
  }
  if (const std::size_t colons = bare.rfind("::"); colons != std::string::npos)
    bare.erase(0, colons + 2);
  if (bare.starts_with("void ")) bare.erase(0, bare.find(' ') + 1);
  return trim(bare).empty() ? name : bare;
}

// A long one shows in full when it is opened.
Markup kernel_name_markup(const std::string& name) {
  constexpr int kWidestName = 48;
  if (display_width(name) <= kWidestName) return name;
  return html_fold("symbol", false, cut_to_width(bare_kernel_name(name), kWidestName),
                   element("code", {}, name));
}

std::vector<Cell> kernel_row(const Entry& entry, Cell variant, const KernelTime& kernel) {
  const double time_s = entry.result->time_s;
  return {std::move(variant),
          {kernel.name},
          {std::to_string(kernel.launches)},
          {format_seconds(kernel.time_s)},
          {time_s > 0 ? percent(kernel.time_s / time_s) : ""},
          {kernel.grid},
          {kernel.block},
          {kernel.registers > 0 ? std::to_string(kernel.registers) : ""},
          {kernel.shared_bytes > 0 ? format_bytes(static_cast<double>(kernel.shared_bytes)) : ""},
          {kernel.stream > 0 ? std::to_string(kernel.stream) : ""}};
}

}  // namespace

Markup kernels_section(const WorkloadEntries& workload) {
  std::vector<Column> columns{{"variant", Align::kLeft},
                              {"kernel", Align::kLeft},
                              {"launches"},
                              {"kernel time"},
                              {"of the time"},
                              {"grid"},
                              {"block"},
                              {"registers"},
                              {"shared"},
                              {"other stream"}};
  for (const Entry& entry : workload) {
    const CaseResult& result = *entry.result;
    if (!result.timed() || !result.busy_s) continue;
    Cell variant{entry.in_series(result.variant), Ink::kBold};
    if (result.kernels.size() != 1) {
      add_row(columns, kernel_row(entry, std::exchange(variant, {}),
                                  {"all together", result.launches, *result.busy_s}));
    }
    for (const KernelTime& kernel : listed_kernels(result.kernels))
      add_row(columns, kernel_row(entry, std::exchange(variant, {}), kernel));
  }
  const std::size_t rows = columns[0].cells.size();
  if (rows == 0) return {};
  std::vector<HtmlColumn> table(columns.begin(), columns.end());
  table[1].cells.clear();
  for (const Cell& name : columns[1].cells) table[1].cells.push_back(kernel_name_markup(name.text));
  return html_fold("kernels", rows <= kMostOpenKernelRows, "Kernels", html_table(std::move(table)));
}

}  // namespace assay
