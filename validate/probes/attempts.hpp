// Trying one probe on one variant. No attempt is made twice, even after it has ended the worker.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "validate/examination.hpp"

namespace assay {

// A probe's input.
struct Posed {
  Workload workload;
  std::unique_ptr<Question> question;  // null if the probe is void, or cannot be tried
  std::string obstacle;                // why it cannot
  double seconds = 0;
};

class Attempts {
 public:
  explicit Attempts(Examination& examination);

  Finding of(Candidate& candidate, const Probe& probe);
  // Valid until the next call of either.
  const Posed& posed(const Probe& probe, Side side);
  // The workload with the probe's change, on the side where the reference wants it.
  std::optional<Workload> altered(const Probe& probe, Side side) const;
  // Runs `action`, unless the journal has what came of it. The variant is to blame for a crash.
  Finding noted(const Candidate& candidate, const Probe& probe,
                const std::function<Finding()>& action);

  Examination& examination() const { return examination_; }
  const Prober& prober() const { return *prober_; }
  // Whether it is made on the case's own input, and so is judged as strictly.
  bool is_own_input(const Probe& probe) const;

 private:
  bool alter(const Probe& probe, Workload& workload) const;
  Finding on_own_input(Candidate& candidate, const Probe& probe);
  Finding in_own_buffers(Candidate& candidate, const Probe& probe);
  Finding in_new_buffers(const Candidate& candidate, const Probe& probe);
  Finding judged(const Candidate& candidate, const Probe& probe, const Arrays& outputs);
  void announce(const Candidate& candidate, const Probe& probe) const;
  void note(const std::string& key, const Finding& finding);
  void note_if_gpu_is_lost();

  Examination& examination_;
  std::shared_ptr<const Prober> prober_;
  Journal journal_;
  std::string posed_key_;
  Posed posed_;
  // A Python variant may still hold arrays that it was given.
  std::vector<std::unique_ptr<Trial>> kept_;
};

}  // namespace assay
