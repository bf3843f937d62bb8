// The tables and the folder of results that the Python package holds.
#include <filesystem>

#include "assay/error.hpp"
#include "formats/json.hpp"
#include "reports/html/page.hpp"
#include "reports/ladder.hpp"
#include "reports/notes.hpp"
#include "reports/terminal.hpp"
#include "reports/wording.hpp"
#include "results/figures.hpp"
#include "results/results_file.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/timed_run.hpp"

namespace assay {
namespace {

// Without the page's style, which would change a notebook's.
Markup notebook_table(const Context& context, std::span<const CaseResult> cases) {
  const std::vector<Entry> entries = entries_of(context, cases);
  const Ladder table = ladder(entries);
  const std::vector<Column> columns = table.all_columns();
  return block("div", {},
               block("p", {}, element("b", {}, workload_title(cases[0])) + " " + table.legend()) +
                   html_table({columns.begin(), columns.end()}) +
                   html_list(table_notes(entries), "notes"));
}

std::string tables_of(const Results& results, bool as_html) {
  std::string text;
  for (const auto& positions : workload_positions(results.cases)) {
    const auto cases = std::span(results.cases).subspan(positions[0], positions.size());
    text += as_html ? notebook_table(results.context, cases).str()
                    : terminal_table(results.context, cases, {});
  }
  return text;
}

void save_results(const Results& results, const std::filesystem::path& folder, bool overwrite) {
  const FolderLock lock(folder);
  Claim claim(folder, overwrite);
  claim.results({folder / "results.json"});
  claim.file(folder / kPageName);
  require_writable(folder / "results.json");
  claim.clear();
  write_results(folder / "results.json", results);
  write_page(folder, [](std::string_view) {});
}

}  // namespace

// The answer stays valid until this thread's next call.
extern "C" const char* assay_render(const char* results_text, const char* format,
                                    const char* folder, bool overwrite) {
  thread_local std::string answer;
  try {
    const Results results = results_from_json(results_text, "the results");
    if (folder != nullptr) save_results(results, folder, overwrite);
    answer = dump_json({{"text", tables_of(results, std::string_view(format) == "html")}});
  } catch (const std::exception& error) {
    answer = dump_json({{"error", error.what()}});
  }
  return answer.c_str();
}

}  // namespace assay
