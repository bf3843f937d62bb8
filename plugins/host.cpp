#include "plugins/host.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/keeper.hpp"
#include "plugins/forking.hpp"
#include "plugins/load.hpp"
#include "plugins/python/bridge.hpp"
#include "worker/worker.hpp"

namespace assay {
namespace {

// Returns in the host, and in the new worker, whose pipes are then the host's no more.
bool fork_worker(const Fork& request) {
  const int reads = open(request.reads.c_str(), O_RDONLY | O_CLOEXEC);
  const int writes = open(request.writes.c_str(), O_WRONLY | O_CLOEXEC);
  const int report = open(request.report.c_str(), O_WRONLY | O_CLOEXEC);
  if (std::min({reads, writes, report}) < 0) throw MachineError("cannot open the parent's pipes");
  while (waitpid(-1, nullptr, WNOHANG) > 0) continue;  // the keepers of earlier workers
  const pid_t host = getpid();
  const bool is_new =
      (python::is_present() ? python::call("fork", Json::object()).at("id").get<pid_t>()
                            : fork()) == 0;
  if (is_new) {
    fork_under_keeper(host, report);
    dup3(reads, kChildReads, O_CLOEXEC);
    dup3(writes, kChildWrites, O_CLOEXEC);
  }
  for (const int descriptor : {reads, writes, report}) close(descriptor);
  return is_new;
}

// Returns whether a Done is due.
bool answer(const Message& request, const Channel& channel, Worker& worker) {
  if (const auto* fork = std::get_if<Fork>(&request)) return !fork_worker(*fork);
  if (const auto* load = std::get_if<Load>(&request)) {
    Catalog catalog = load_plugins(*load, {[&](const Doing& doing) { channel.send(doing); }});
    if (load->will_fork) catalog.why_no_fork = prepare_to_fork();
    channel.send(std::move(catalog));
    return true;
  }
  const Job& job = std::get<Job>(request);
  if ((job.task == Task::kTime || job.task == Task::kLoad) && python::is_present())
    python::follow_reads([&channel](const std::string& path) { channel.send(FileRead{path}); });
  worker.perform(job);
  return true;
}

}  // namespace

void assay_serve() {
  for (const int descriptor : {kChildReads, kChildWrites}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  // A crash is an ordinary result here, and its core would be as large as the workload.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  // Never destroyed, since a thread of the user's may still read a file.
  static auto* const channel = new Channel(kChildReads, kChildWrites);
  Worker worker(*channel);
  while (!channel->ended()) {
    const std::optional<Message> request = channel->receive();
    if (!request) continue;
    if (std::holds_alternative<Done>(*request)) return;
    try {
      if (answer(*request, *channel, worker)) channel->send(Done{});
    } catch (const InputError& error) {
      channel->send(Failure{Failure::Kind::kInput, error.what()});
    } catch (const MachineError& error) {
      channel->send(Failure{Failure::Kind::kMachine, error.what()});
    } catch (const std::exception& error) {
      channel->send(Failure{Failure::Kind::kThrown, error.what()});
    }
  }
}

}  // namespace assay
