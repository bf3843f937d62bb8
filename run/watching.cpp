#include "run/watching.hpp"

#include <unistd.h>

#include <chrono>
#include <mutex>
#include <thread>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "reports/terminal.hpp"
#include "reports/terminal_text.hpp"
#include "results/results_file.hpp"
#include "run/claim.hpp"
#include "run/folder_lock.hpp"
#include "run/out_folder.hpp"
#include "run/resume.hpp"
#include "run/watched_files.hpp"

namespace assay {
namespace {

constexpr std::chrono::milliseconds kWatchPause{50};
constexpr double kLookEveryS = 0.2;

// The code that is running is no longer the code that is saved.
struct Outdated : std::exception {};

std::string change_of(const CaseResult& before, const CaseResult& now) {
  if (before.timed() && now.timed())
    return fmt::format("{:+.1f}% from {}", 100 * (now.time_s / before.time_s - 1),
                       format_seconds(before.time_s));
  return before.verdict.status == now.verdict.status
             ? ""
             : fmt::format("was {}", status_name(before.verdict.status));
}

class Watcher {
 public:
  Watcher(const RunOptions& options, const Invocation& invocation)
      : options_(options), invocation_(invocation), request_(invocation.host.request()) {
    for (const auto& names : {request_.files, request_.flags.linked, Words{options.request.input}})
      for (const std::string& name : names) files_.add(name);
    // It would start a process in each round.
    request_.capabilities = [found = request_.capabilities()] { return found; };
    stem_ = start_stem(request_);
  }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { also_interrupt_by(nullptr); }

  void run_once() {
    files_.begin();
    try {
      run_round();
    } catch (const Interrupted&) {
      throw;
    } catch (const Outdated&) {
      invocation_.tell("a file has changed, so that run is dropped");
      return;
    } catch (const std::exception& error) {
      // What it would have gone on to import or include is not known.
      for (const std::filesystem::path file : request_.files)
        files_.add_sources_in(absolute(file).parent_path());
      for (const std::string& folder : request_.flags.include_folders)
        files_.add_sources_in(folder);
      if (!is_outdated()) invocation_.tell(fmt::format("assay: {}", error.what()));
    }
    if (!is_outdated()) invocation_.tell("waiting for a file to be saved. Ctrl-C ends this");
  }

  void wait_for_change() {
    do {
      throw_if_interrupted();
      std::this_thread::sleep_for(kWatchPause);
    } while (!is_outdated());
    std::this_thread::sleep_for(kWatchPause);  // an editor may save in several steps
  }

 private:
  bool is_outdated() {
    const std::scoped_lock lock(mutex_);  // compilations ask from their own threads
    for (const std::string& file : files_compiled()) {
      if (!file.starts_with("/usr/")) files_.add(file);
    }
    if (std::this_thread::get_id() == owner_ && running_ != nullptr) {
      for (const auto& [file, digest] : running_->files_read) {
        if (is_editable_source(file)) files_.add(path_of_recorded(file));
      }
    }
    return files_.has_changed();
  }

  void require_current() {
    if (is_outdated()) throw Outdated();
  }

  // While one exists, a change ends whatever is being waited for, a hang among them.
  class Alert {
   public:
    explicit Alert(Watcher& watcher) : watcher_(watcher) {
      also_interrupt_by([&watcher] {
        thread_local Stopwatch since;
        if (since.seconds() < kLookEveryS) return;
        since = {};
        watcher.require_current();
      });
    }
    Alert(const Alert&) = delete;
    Alert& operator=(const Alert&) = delete;
    ~Alert() {
      also_interrupt_by(nullptr);
      watcher_.running_ = nullptr;
    }

   private:
    Watcher& watcher_;
  };

  void show(const Context& context, std::span<const CaseResult> cases) {
    require_current();
    std::string text = terminal_table(context, cases, style_for(STDOUT_FILENO));
    std::vector<std::string> changes;
    for (const CaseResult& now : cases) {
      const std::string change = shown_.contains(now.id) ? change_of(shown_.at(now.id), now) : "";
      if (!change.empty()) changes.push_back(now.variant + " " + change);
      shown_[now.id] = now;
    }
    if (!text.empty() && !changes.empty())
      text.insert(text.size() - 1, wrapped("since the last table: " + join(changes, "; "), 2, 4));
    invocation_.print(text);
  }

  void run_round() {
    Host host(request_, invocation_.tell, stem_.get());
    const Invocation invocation{invocation_.command_line, invocation_.print, invocation_.tell,
                                host};
    RunOptions options = options_;
    std::optional<Session> session;
    const Alert alert(*this);
    options.settle(invocation);
    session.emplace(options, invocation);
    Context& context = session->results.context;
    running_ = &context;
    const Plan plan = session->plan(options.request);
    session->begin(measured_ ? Task::kDescribe : Task::kMeasure);
    if (!measured_) {
      measured_ = context;
      invocation_.print(terminal_header(context, style_for(STDOUT_FILENO)));
    }
    context.gpu_ceilings = measured_->gpu_ceilings;
    context.cpu_ceilings = measured_->cpu_ceilings;
    context.no_kernel_time_reason = measured_->no_kernel_time_reason;
    context.label = options.label;
    context.suite = options.suite;

    const std::filesystem::path file = std::filesystem::path(options.out) / "results.json";
    Claim claim(options.out, options.overwrite || has_claimed_);
    claim.results({file});
    claim.file(file.parent_path() / kPageName);
    claim.failures(cases_of(plan));
    claim.clear();
    has_claimed_ = true;
    session->run(plan, options.timing_job(),
                 [&](std::span<const CaseResult> cases, Job&) { show(context, cases); });
    require_current();
    invocation_.print(terminal_summary(session->results, style_for(STDOUT_FILENO)));
    write_results(file, session->results);
    write_page(options.out, invocation_.tell);
  }

  const RunOptions& options_;
  const Invocation& invocation_;
  PluginRequest request_;
  std::unique_ptr<Child> stem_;
  std::mutex mutex_;
  WatchedFiles files_;
  const Context* running_ = nullptr;
  std::thread::id owner_ = std::this_thread::get_id();  // which alone may read that
  std::optional<Context> measured_;
  std::map<std::string, CaseResult> shown_;
  bool has_claimed_ = false;
};

}  // namespace

void watch(RunOptions options, const Invocation& invocation) {
  if (invocation.host.request().files.empty()) throw InputError("--watch needs a file: add --with");
  if (options.resume || options.dry_run || options.repeat > 0 || !options.shard_text.empty() ||
      !options.gbench_out.empty()) {
    throw InputError(
        "--watch takes none of --repeat, --shard, --resume, --dry-run and --benchmark_out");
  }
  if (options.out.empty()) options.out = fresh_folder();
  const FolderLock lock(options.out);
  Claim(options.out, options.overwrite)
      .results({std::filesystem::path(options.out) / "results.json"});
  catch_interrupts();
  for (Watcher watcher(options, invocation);; watcher.wait_for_change()) watcher.run_once();
}

}  // namespace assay
