#include "run/repeating_script.hpp"

#include <cstdlib>
#include <filesystem>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "formats/case_folder.hpp"
#include "formats/json.hpp"
#include "reports/reproduce.hpp"
#include "results/sharing.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr const char* kScript =
    R"("""Tries the probe in {probe} again. It exits with 1 while the variant still fails."""

import os
import re
import sys
from pathlib import Path

probe = Path(__file__).resolve().with_name("{probe}")
command = {command}
command = [re.sub(r"^(-\w|--\w+=)?~/", lambda m: f"{{m[1] or ''}}{{Path.home()}}/", x) for x in command]
os.chdir(os.path.expanduser({folder}))
os.environ.setdefault("ASSAY_PYTHON", os.path.expanduser({python}))
os.execvp(command[0], [*command, "--probe", str(probe)])
)";

}  // namespace

void write_repeating_script(const Context& context, CaseResult& result) {
  if (!result.saved_probe) return;
  // The folder may be shared, as its results are.
  const Results shared = fit_to_share({context, {result}});
  const auto quoted = [](const std::string& path) { return dump_json(without_home(path)); };
  std::vector<std::string> words{without_home(fs::read_symlink("/proc/self/exe")), "validate"};
  std::ranges::move(case_arguments(shared.context, shared.cases[0]), std::back_inserter(words));
  if (!context.no_gpu_reason.empty()) words.insert(words.end(), {"--device", "cpu"});
  const char* python = std::getenv("ASSAY_PYTHON");
  try {
    // A string of JSON is one of Python too.
    write_file(
        fs::path(result.saved_to) / kReproduceName,
        fmt::format(kScript, fmt::arg("probe", kProbeFileName),
                    fmt::arg("folder", quoted(fs::current_path())),
                    fmt::arg("python", python != nullptr ? quoted(python) : "sys.executable"),
                    fmt::arg("command", dump_json(words, 4))));
  } catch (const std::runtime_error& error) {
    result.warnings.push_back(fmt::format("no script repeats the failure: {}", error.what()));
  }
}

}  // namespace assay
