#include "run/host.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/cache_folder.hpp"
#include "base/text.hpp"
#include "plugins/host.hpp"
#include "plugins/installation.hpp"

namespace assay {
namespace {

// With a file in Python it is the user's interpreter, which gets the files at once, to import them
// while others compile.
Words host_command(const std::vector<UsersFile>& files) {
  Words scripts;
  for (const UsersFile& file : files) {
    if (is_script(file.path)) scripts.push_back(file.path);
  }
  if (scripts.empty()) return {installation().program, kHostCommand};
  const char* chosen = std::getenv("ASSAY_PYTHON");
  const std::string name = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  const auto interpreter = find_program(name);
  if (!interpreter)
    throw MachineError(
        name + " was not found: a .py file needs Python. Set ASSAY_PYTHON to an interpreter");
  scripts.insert(scripts.begin(), {*interpreter, installation().package / "_host.py",
                                   installation().library, cache_folder("bytecode").value_or("")});
  return scripts;
}

// Google Benchmark would take its flags from them.
void hide_benchmark_variables() {
  Words names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("BENCHMARK_")) names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

}  // namespace

GpuSurvey survey_apart() {
  return answer_to<GpuSurvey>(Job{{}, Task::kSurvey}, Child(host_command({})));
}

std::unique_ptr<Child> start_stem(const PluginRequest& request) {
  const std::vector<UsersFile> files = request.all_files();
  if (std::ranges::none_of(files, is_script, &UsersFile::path)) return nullptr;
  hide_benchmark_variables();
  Words command = host_command(files);
  command.insert(command.begin() + 4, "--later");
  auto stem = std::make_unique<Child>(command);
  Catalog catalog;
  const bool can_fork =
      !stem->ask(Load{.will_fork = true}, keeping(catalog)) && catalog.why_no_fork.empty();
  return can_fork ? std::move(stem) : nullptr;
}

Host::Host(PluginRequest request, Tell tell, Child* stem)
    : request_(std::move(request)),
      tell_(std::move(tell)),
      stem_(stem),
      files_(request_.all_files()) {}

Host::~Host() {
  try {
    finish();
  } catch (const std::exception&) {
    process_.reset();  // after an interrupt it gets no time to tidy up
  }
}

void Host::start() {
  catch_interrupts();
  hide_benchmark_variables();
  auto process = stem_ != nullptr ? stem_->fork() : nullptr;
  if (!process) process = std::make_unique<Child>(host_command(files_));
  if (!built_) built_ = build_plugins(request_, tell_);
  Load load = built_->load;
  load.will_fork = true;
  Catalog catalog;
  if (const auto loss = process->ask(load, keeping(catalog))) {
    Words names;
    for (const UsersFile& file : files_) names.push_back(file.path);
    throw InputError("cannot load " +
                     (names.empty() ? "the built-in problems" : join(names, ", ")) + ": " +
                     loss->verdict.reason);
  }
  if (!catalog_) catalog_ = catalog;
  catalog_->why_no_fork = catalog.why_no_fork;
  process_ = std::move(process);
}

const Catalog& Host::catalog() {
  if (!catalog_) start();
  return catalog_.value();
}

std::unique_ptr<Child> Host::new_worker() {
  if (!catalog().why_no_fork.empty() && !process_ && !std::exchange(has_told_, true))
    tell_("note: each worker loads the files again, since " + catalog().why_no_fork +
          " while they loaded");
  if (process_ && catalog().why_no_fork.empty()) {
    if (auto worker = process_->fork()) return worker;
    process_.reset();
  }
  if (!process_) start();
  if (!catalog().why_no_fork.empty()) return std::move(process_);
  if (auto worker = process_->fork()) return worker;
  throw MachineError("the host has ended before it could start a worker");
}

std::unique_ptr<Child> Host::new_worker_under(Words tool, int log) {
  catalog();
  for (std::string& word : host_command(files_)) tool.push_back(std::move(word));
  auto worker = std::make_unique<Child>(tool, log);
  // If that loses it, so will its first job.
  worker->ask(built_.value().load);
  return worker;
}

void Host::finish() {
  constexpr double kPatienceS = 5;
  if (const auto process = std::move(process_)) process->finish(kPatienceS);
}

}  // namespace assay
