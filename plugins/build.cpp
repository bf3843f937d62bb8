#include "plugins/build.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <set>

#include "assay/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "plugins/tuning.hpp"

namespace assay {
namespace {

namespace fs = std::filesystem;

CompilerFlags defining(CompilerFlags flags, const Words& definitions) {
  flags.definitions.insert(flags.definitions.end(), definitions.begin(), definitions.end());
  return flags;
}

struct Build {
  std::shared_ptr<const IsolatedLibrary> library;  // null if it did not compile
  std::string messages;
};

// A source, and its build for each combination of the tuned macros.
struct Source {
  const UsersFile& file;
  const Toolchain& toolchain;
  std::vector<Build> builds;
};

Build build_of(const Source& source, const Words& definitions) {
  auto workshop = std::make_unique<Workshop>();
  Compiled compiled = compile_plugin(source.toolchain, source.file.path,
                                     defining(source.file.flags, definitions), *workshop);
  if (compiled.library.empty()) return {nullptr, compiled.messages};
  return {std::make_shared<IsolatedLibrary>(std::move(compiled.library), std::move(workshop)),
          compiled.messages};
}

void compile_all(std::vector<Source>& sources, const std::vector<Words>& combinations) {
  const std::size_t count = sources.size() * combinations.size();
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = 0; (i = next++) < count;) {
      Source& source = sources[i / combinations.size()];
      const std::size_t combination = i % combinations.size();
      source.builds[combination] = build_of(source, combinations[combination]);
    }
  };
  std::vector<std::future<void>> threads(std::min<std::size_t>(omp_get_num_procs(), count));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
}

std::string first_error(const std::string& messages) {
  const std::vector<std::string> lines = split(messages, '\n');
  const auto error = std::ranges::find_if(
      lines, [](const std::string& line) { return line.find("error") != std::string::npos; });
  return error == lines.end() ? lines[0] : *error;
}

class Builder {
 public:
  Builder(const PluginRequest& request, const Tell& tell) : request_(request), tell_(tell) {}

  // Sources are compiled side by side: even a cached one costs a run of the preprocessor.
  BuiltPlugins build() {
    check_tunings();
    std::vector<Source> sources;
    for (const UsersFile& file : files_) {
      if (is_source(file.path))
        sources.push_back(
            {file, toolchain_for(file.path), std::vector<Build>(combinations_.size())});
    }
    compile_all(sources, combinations_);
    auto next = sources.begin();
    for (const UsersFile& file : files_) {
      if (is_source(file.path)) {
        add_builds(file, (next++)->builds);
      } else if (is_script(file.path)) {
        built_.load.plugins.push_back({.given = file.path, .version = file.version});
      } else {
        add(file, "", with_context("cannot load " + file.path, [&] {
              return std::make_shared<IsolatedLibrary>(file.path);
            }));
      }
    }
    return std::move(built_);
  }

 private:
  // nvcc takes .cpp files too, and a --cflag that is meant for it would stop another compiler.
  const Toolchain& toolchain_for(const std::string& source) {
    const auto is_cuda = [](const std::string& file) { return file.ends_with(".cu"); };
    const bool with_nvcc =
        std::ranges::any_of(sources_of(source, request_.flags), is_cuda) ||
        (!request_.flags.raw.empty() && std::ranges::any_of(files_, is_cuda, &UsersFile::path));
    if (!toolchains_.contains(with_nvcc)) {
      toolchains_[with_nvcc] =
          with_nvcc
              ? cuda_toolchain(request_.targets, request_.targets.empty() ? request_.capabilities()
                                                                          : std::vector<int>())
              : host_toolchain();
    }
    return toolchains_.at(with_nvcc);
  }

  void check_tunings() {
    if (request_.tunings.empty()) return;
    std::vector<Preprocess> sources;
    for (const UsersFile& file : files_) {
      for (const std::string& source :
           is_source(file.path) ? sources_of(file.path, file.flags) : Words()) {
        sources.emplace_back([this, file, source](const Words& definitions) {
          return preprocessed_digest(toolchain_for(file.path), source,
                                     defining(file.flags, definitions));
        });
      }
    }
    if (sources.empty()) throw InputError("--tune needs a source to compile: add --with FILE.cu");
    require_macros_used(combinations_, sources);
  }

  void add(const UsersFile& file, const std::string& tuning,
           std::shared_ptr<const IsolatedLibrary> library) {
    built_.load.plugins.push_back({file.path, library->path(), tuning, file.version});
    built_.libraries.push_back(std::move(library));
  }

  void add_builds(const UsersFile& file, const std::vector<Build>& builds) {
    const auto first =
        std::ranges::find_if(builds, [](const Build& one) { return one.library != nullptr; });
    const std::string_view messages = trim((first != builds.end() ? *first : builds[0]).messages);
    if (!messages.empty()) tell_(messages);
    if (first == builds.end()) throw InputError(file.path + " did not compile");
    for (std::size_t i = 0; i < builds.size(); ++i) {
      if (builds[i].library) add(file, join(combinations_[i], ","), builds[i].library);
    }
    for (std::size_t i = 0; i < builds.size(); ++i) {
      if (builds[i].library) continue;
      built_.load.plugins.push_back({file.path, "", join(combinations_[i], ","), file.version,
                                     "it did not compile: " + first_error(builds[i].messages)});
    }
  }

  const PluginRequest& request_;
  const Tell& tell_;
  std::vector<UsersFile> files_ = request_.all_files();
  std::vector<Words> combinations_ = combinations_of(request_.tunings);
  std::map<bool, Toolchain> toolchains_;
  BuiltPlugins built_;
};

}  // namespace

bool is_script(const std::string& file) {
  static const std::set<fs::path> extensions{".py", ".yml", ".yaml", ".json", ".jsonl"};
  return extensions.contains(fs::path(file).extension());
}

std::vector<UsersFile> PluginRequest::all_files() const {
  std::vector<UsersFile> all;
  std::set<fs::path> seen;
  for (const std::string& file : files) {
    open_file(file);
    if (seen.insert(fs::canonical(file)).second) all.push_back({Version::kBoth, file, flags});
  }
  for (const UsersFile& file : versions) open_file(all.emplace_back(file).path);
  if ((!flags.linked.empty() || !flags.raw.empty() || !targets.empty()) &&
      std::ranges::none_of(all, is_source, &UsersFile::path))
    throw InputError("--link, --cflag and --arch need a source to compile: add --with FILE.cu");
  if ((gpu_reference || cpu_reference || !tolerance.empty()) &&
      std::ranges::none_of(all, is_script, &UsersFile::path))
    throw InputError(
        "--cpu-reference, --gpu-reference and --tolerance are for problems in Python: add --with "
        "FILE.py");
  if (gpu_reference && cpu_reference)
    throw InputError("--cpu-reference and --gpu-reference exclude each other");
  return all;
}

BuiltPlugins build_plugins(const PluginRequest& request, const Tell& tell) {
  BuiltPlugins built = Builder(request, tell).build();
  Load& load = built.load;
  load.has_gpu = std::ranges::any_of(load.plugins, is_script, &Plugin::given) &&
                 !request.capabilities().empty();
  if (request.gpu_reference) load.reference_side = "gpu";
  if (request.cpu_reference) load.reference_side = "cpu";
  load.tolerance = request.tolerance;
  if (request.gpu_reference && !load.has_gpu) throw MachineError("--gpu-reference needs a GPU");
  return built;
}

}  // namespace assay
