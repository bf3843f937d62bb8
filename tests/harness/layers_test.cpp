// Each folder uses only those before it, and the harness names no problem.
#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "core/registry.hpp"
#include "tests/support/support.hpp"

namespace assay::testing {
namespace {

// Calls check(file, line) for each line of C++ in the folder.
template <class Check>
void for_each_source_line(const std::string& folder, Check check) {
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(folder))) {
    if (!std::set<std::string>{".cpp", ".hpp", ".cu", ".cuh"}.contains(entry.path().extension()))
      continue;
    ++files;
    for (const std::string& line : split(read_file(entry.path(), 1 << 20), '\n'))
      check(entry.path(), line);
  }
  EXPECT_GT(files, 0) << folder;
}

// The first folder in the path of what the line includes from this project; "." for none.
std::optional<std::string> included_folder(const std::string& line) {
  if (!line.starts_with("#include \"")) return std::nullopt;
  const std::vector<std::string> path = split(split(line, '"')[1], '/');
  return path.size() > 1 ? path[0] : ".";
}

TEST(Layers, AFolderIncludesOnlyThoseThatItMay) {
  std::set<std::string> above{"assay"};
  std::map<std::string, std::set<std::string>> allowed{{"include", above}, {"layouts", above}};
  for (const char* folder : {"base", "core", "formats", "results", "device", "validate", "bench",
                             "worker", "plugins", "run", "cli"}) {
    above.insert(folder);
    allowed[folder] = above;
  }
  allowed["reports"] = {"assay", "base", "core", "formats", "results", "reports"};
  for (const char* folder : {"run", "cli"}) allowed[folder].insert("reports");
  // The parent reaches the hardware only through a worker.
  for (const char* folder : {"device", "validate", "bench"}) allowed["cli"].erase(folder);
  allowed["reference"] = {"assay", "."};
  allowed["kernels"] = {"assay", ".", ".."};
  for (const auto& layer : allowed) {
    for_each_source_line(
        layer.first, [&](const std::filesystem::path& file, const std::string& line) {
          const auto folder = included_folder(line);
          EXPECT_TRUE(!folder || (layer.second.contains(*folder) && !contains(line, "../../")))
              << file << ": " << line;
        });
  }
}

TEST(Layers, TheParentCallsNoProblemAndNoVariant) {
  for (const char* folder : {"reports", "run", "cli"}) {
    for_each_source_line(folder, [](const std::filesystem::path& file, const std::string& line) {
      for (const char* name :
           {"find_problem(", "all_problems(", "variants_of(", "dlopen(", "survey_gpus("})
        EXPECT_FALSE(contains(line, name)) << file << ": " << line;
    });
  }
}

TEST(Layers, TheVocabularyAndTheParentIncludeNoCudaHeader) {
  for (const char* folder :
       {"base", "core", "formats", "results", "reference", "reports", "run", "cli"}) {
    for_each_source_line(folder, [](const std::filesystem::path& file, const std::string& line) {
      for (const char* start : {"#include <cu", "#include <nv", "#include <thrust"}) {
        EXPECT_FALSE(line.starts_with(start)) << file << ": " << line;
      }
    });
  }
}

TEST(Layers, TheHarnessNamesNoProblemOutsideItsComments) {
  std::vector<std::string> names;
  for (const Problem* problem : all_problems()) {
    for (const char* after : {"\"", "/", "::"}) names.push_back(problem->name + after);
  }
  for (const char* folder : {"base", "core", "formats", "results", "device", "validate", "bench",
                             "worker", "plugins", "reports", "run"}) {
    for_each_source_line(folder, [&](const std::filesystem::path& file, const std::string& line) {
      const std::string code = line.substr(0, line.find("//"));
      for (const std::string& name : names)
        EXPECT_EQ(code.find(name), std::string::npos) << file << ": " << line;
    });
  }
}

}  // namespace
}  // namespace assay::testing
