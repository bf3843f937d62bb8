#include "results/sources.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace assay {

std::string sources_text(const Context& context) {
  std::map<std::string, std::vector<std::string>> files_by_state;
  for (const SourceFile& source : context.sources) {
    const std::string changes = source.dirty ? " with uncommitted changes" : "";
    files_by_state[source.commit.empty() ? "no commit" : "commit " + source.commit + changes]
        .push_back(source.file);
  }
  std::vector<std::string> parts;
  for (const auto& [state, files] : files_by_state) {
    const bool speaks_for_all = files_by_state.size() == 1 && !context.sources[0].commit.empty();
    parts.push_back(speaks_for_all ? state : state + " for " + join(files, " and "));
  }
  return join(parts, ", ");
}

std::string tested_commits(const Context& context) {
  if (context.sources.empty()) return context.commit;
  std::set<std::string> commits;
  for (const SourceFile& source : context.sources) commits.insert(source.commit);
  commits.erase("");
  return join({commits.begin(), commits.end()}, " ");
}

bool has_dirty_source(const Context& context) {
  return std::ranges::any_of(context.sources, &SourceFile::dirty);
}

}  // namespace assay
