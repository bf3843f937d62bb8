#include "reports/winners.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "reports/wording.hpp"

namespace assay {
namespace {

// Those with a timed case, in the order in which they first appear.
std::vector<std::string> timed_classes(const ProblemEntries& problem) {
  std::vector<std::string> classes;
  for (const WorkloadEntries& workload : problem.workloads) {
    for (const Entry* winner : class_winners(workload)) {
      if (std::ranges::count(classes, winner->result->accuracy) == 0)
        classes.push_back(winner->result->accuracy);
    }
  }
  return classes;
}

Cell speedup_over_baseline(const WorkloadEntries& workload, const Entry& winner) {
  const CaseResult& result = *winner.result;
  const std::optional<Speedup>& speedup = winner.figures.speedup;
  if (!speedup) return {};
  if (result.variant == result.baseline)
    return {workload.size() > 1 ? "the baseline" : "", Ink::kDim};
  const std::string other_class = other_class_of_baseline(workload, winner);
  return {fmt::format("{}× over {}{}", rounded(speedup->ratio), result.baseline,
                      other_class.empty() ? "" : " (" + other_class + ")")};
}

std::vector<Cell> winner_row(const WorkloadEntries& workload, const Entry& winner) {
  const CaseResult& result = *winner.result;
  const Figures& figures = winner.figures;
  std::string rate;
  if (!figures.rates.empty())
    rate = format_quantity(figures.rates[0].per_s, figures.rates[0].unit + "/s");
  std::string limit = figures.limit ? limit_text(*figures.limit) : "";
  if (figures.limit && figures.cached) limit += ", cached";
  return {{result.problem},
          {element_types(result)},
          {result.accuracy},
          {winner.series_label},
          {result.variant, Ink::kBold},
          {format_seconds(result.time_s)},
          {rate},
          speedup_over_baseline(workload, winner),
          {limit},
          {workload_name(result), Ink::kDim}};
}

void add_winners(std::vector<Column>& columns, const ProblemEntries& of_one_type,
                 std::size_t series_count) {
  for (const std::string& accuracy : timed_classes(of_one_type)) {
    for (std::size_t s = 0; s < series_count; ++s) {
      const WorkloadEntries* workload = leading_workload(of_one_type, s, accuracy);
      if (workload == nullptr) continue;
      for (const Entry* winner : class_winners(*workload)) {
        if (winner->series == s && winner->result->accuracy == accuracy)
          add_row(columns, winner_row(*workload, *winner));
      }
    }
  }
}

}  // namespace

std::vector<const Entry*> class_winners(const WorkloadEntries& workload) {
  std::vector<const Entry*> winners;
  for (const Entry& entry : workload) {
    if (!entry.result->timed()) continue;
    const auto rival = std::ranges::find_if(winners, [&](const Entry* other) {
      return other->series == entry.series && other->result->accuracy == entry.result->accuracy;
    });
    if (rival == winners.end()) {
      winners.push_back(&entry);
    } else if (entry.result->time_s < (*rival)->result->time_s) {
      *rival = &entry;
    }
  }
  return winners;
}

std::vector<Column> winners_table(const Report& report) {
  std::vector<Column> columns{{"problem", Align::kLeft},
                              {"type", Align::kLeft},
                              {"class", Align::kLeft},
                              {"series", Align::kLeft},
                              {"fastest", Align::kLeft},
                              {"time"},
                              {"rate"},
                              {"speed-up"},
                              {"limit"},
                              {"largest workload", Align::kLeft}};
  for (const ProblemEntries& problem : report.problems) {
    for (const ProblemEntries& of_one_type : by_element_type(problem))
      add_winners(columns, of_one_type, report.series.size());
  }
  return columns;
}

}  // namespace assay
