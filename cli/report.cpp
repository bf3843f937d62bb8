// assay report: render results files in another format.
#include <algorithm>
#include <array>
#include <memory>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "reports/charts/charts.hpp"
#include "reports/csv.hpp"
#include "reports/gbench.hpp"
#include "reports/html/html_report.hpp"
#include "reports/junit.hpp"
#include "reports/latex.hpp"
#include "reports/markdown.hpp"
#include "reports/signature.hpp"
#include "reports/trace.hpp"

namespace assay::cli::report_command {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::vector<std::string> paths;
  std::vector<std::string> baselines;
  std::string format;
  std::string out;
};

std::string gbench_report(const Report& report) {
  if (report.series.size() > 1) {
    throw InputError("Google Benchmark's format holds one run, so name one file or folder");
  }
  return series_gbench_json(report.series[0]);
}

std::string trace_report(const Report& report) {
  const Traces traces = traces_of(report);
  if (traces.lines.empty()) {
    throw InputError(
        "no case has a trace record. That takes a solution.json that was timed or that failed, on "
        "a workload of its definition's");
  }
  if (traces.left_out > 0) {
    print_message(fmt::format("note: no record for {}: skipped, unjudged or not timed",
                              counted(traces.left_out, "case")));
  }
  return traces.lines;
}

struct Format {
  const char* name;
  const char* extension;
  std::string (*render)(const Report&);  // null for the one that writes several files
};

constexpr std::array<Format, 8> kFormats{{{"html", ".html", html_report},
                                          {"md", ".md", markdown_report},
                                          {"csv", ".csv", csv_report},
                                          {"junit", ".xml", junit_report},
                                          {"latex", ".tex", latex_report},
                                          {"svg", ".svg", nullptr},
                                          {"gbench", ".json", gbench_report},
                                          {"trace", ".jsonl", trace_report}}};

const Format& chosen_format(const Options& options) {
  const std::string extension = lower_case(fs::path(options.out).extension().string());
  for (const Format& format : kFormats) {
    if (options.format.empty() ? extension == format.extension : options.format == format.name)
      return format;
  }
  return kFormats[0];
}

std::vector<Series> read_all(const Options& options) {
  std::vector<Series> all;
  for (const std::string& path : options.paths) {
    if (!all.emplace_back(read_series(path)).validated) {
      throw InputError(path +
                       " holds Google Benchmark's times, which nothing has validated. Only "
                       "`assay compare` reads those");
    }
  }
  for (const std::string& baseline : options.baselines) choose_baseline(all, baseline);
  return all;
}

void require_replaceable(const fs::path& path) {
  if (std::error_code ignored; !is_regular_file(path, ignored) || is_empty(path) || is_report(path))
    return;
  throw InputError(fmt::format(
      "--out would replace {}, which is no report of assay's. Choose another name, or remove it",
      path.string()));
}

void write_charts(const Report& report, const fs::path& folder) {
  if (folder.empty())
    throw InputError("--format svg writes a file for each chart, so it needs --out DIR");
  make_folder(folder);
  const std::vector<ChartFile> files = chart_files(report);
  for (const ChartFile& file : files) require_replaceable(folder / file.name);
  for (const ChartFile& file : files) write_file(folder / file.name, file.svg);
  print_message(
      fmt::format("wrote {} to {}", counted(std::ssize(files), "chart"), folder.string()));
}

void write_document(const Options& options, const Format& format, const std::string& text) {
  std::error_code ignored;
  fs::path path = options.out;
  if (!path.has_filename() || is_directory(path, ignored))
    path /= std::string("report") + format.extension;
  require_replaceable(path);
  if (path.has_parent_path()) make_folder(path.parent_path());
  write_file(path, text);
  print_message("wrote " + path.string());
}

int render(const Options& options) {
  const std::vector<Series> all = read_all(options);
  const Report report(all);
  const Format& format = chosen_format(options);
  if (format.render == nullptr) {
    write_charts(report, options.out);
  } else if (options.out.empty()) {
    print_result(format.render(report));
  } else {
    write_document(options, format, format.render(report));
  }
  int exit_code = kAllWell;
  for (const Series& series : all) {
    if (!series.results.context.complete)
      print_message("note: the run in " + series.source + " is incomplete");
    for (const std::string& shard : series.missing_shards) {
      print_message(fmt::format("assay: {} is missing {}", series.source, shard));
      exit_code = kVerdictFailed;
    }
  }
  return exit_code;
}

Action define(Arguments& arguments) {
  auto options = std::make_shared<Options>();
  std::vector<std::string> names(kFormats.size());
  std::ranges::transform(kFormats, names.begin(), &Format::name);
  arguments.list("RESULTS", "", options->paths, "Results files or folders; each becomes a series");
  arguments.require("RESULTS");
  arguments.choice("--format", names, options->format,
                   "Default: by the extension of --out, else html");
  arguments.text("--out", "PATH", options->out, "Default: standard output. For svg, a folder");
  arguments.list("--baseline", "VARIANT", options->baselines,
                 "Measure speed-ups against this variant or problem/variant");
  return [options](const Invocation&) { return render(*options); };
}

const RegisterSubcommand subcommand{
    {"report",
     "Render results as HTML, Markdown, CSV, JUnit, LaTeX, SVG, Google Benchmark's JSON or traces",
     "  assay report results/h100 results/a100 --out cards.html\n"
     "  assay report results/h100 --format md --baseline cpu\n"
     "  assay report results/h100 --format svg --out charts",
     define}};

}  // namespace
}  // namespace assay::cli::report_command
