// The parent's hold on the host, from which it gets its catalog and its workers.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plugins/build.hpp"
#include "run/child.hpp"

namespace assay {

// Asks a process of its own, which loads nothing.
GpuSurvey survey_apart();

// An interpreter that has imported the frameworks which the scripts use, and none of the user's
// code. Hosts fork from it. Null without scripts, or if it cannot fork.
std::unique_ptr<Child> start_stem(const PluginRequest& request);

// Nothing is compiled or started until it is first needed. A file that cannot be loaded is then an
// InputError or a MachineError.
class Host {
 public:
  Host(PluginRequest request, Tell tell, Child* stem = nullptr);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  const PluginRequest& request() const { return request_; }
  const Catalog& catalog();

  // A fork, or a fresh process where the host cannot fork.
  std::unique_ptr<Child> new_worker();
  // A fresh one, as the last arguments of the `tool`.
  std::unique_ptr<Child> new_worker_under(std::vector<std::string> tool, int log);
  // Lets it tidy up. Later workers come from another, whose memory is laid out afresh.
  void finish();

 private:
  void start();

  PluginRequest request_;
  Tell tell_;
  Child* stem_;
  std::vector<UsersFile> files_;
  std::optional<BuiltPlugins> built_;
  std::optional<Catalog> catalog_;
  std::unique_ptr<Child> process_;
  bool has_told_ = false;  // why it cannot fork
};

}  // namespace assay
