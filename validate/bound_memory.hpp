// All the memory of one case: the harness's side of Bind.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "assay/bind.hpp"
#include "assay/error.hpp"
#include "core/prober.hpp"
#include "validate/guarded.hpp"
#include "validate/workspace.hpp"

namespace assay {

using Counts = std::map<std::string, std::int64_t>;

// The workload is too large for the memory that is free, whichever variant runs it.
struct NoRoom : OutOfMemory {
  using OutOfMemory::OutOfMemory;
};

// What one launch produced.
struct Outcome {
  Arrays outputs;
  Counts counts;
};

// What memory holds when a launch starts.
struct Contents {
  Input input = Input::kReal;
  Poison poison = Poison::kOnes;  // in outputs and scratch
  Poison guards = Poison::kOnes;
  std::string_view manner;  // of a probe
};

class BoundMemory;

// Where a probe's buffers lie.
struct Placement {
  Fence fence;
  // The same variant's memory in the same workspace, whose packed inputs serve here too.
  const BoundMemory* twin = nullptr;
  bool has_other_sizes = false;  // than the case's own
};

// While a variant prepares, its buffers hold the decoy.
class BoundMemory final : public Bind {
 public:
  BoundMemory(Executor& executor, Workspace& workspace, Placement placement = {});

  std::int64_t* counter(std::string_view name) override;

  // For outputs that a launch leaves elsewhere. `gather` runs after the clock has stopped, and
  // enqueues their copies before the snapshot's.
  void after_each_launch(std::function<void()> gather) { gather_ = std::move(gather); }
  // For work that a launch builds on. It runs on the restored inputs, before the clock starts.
  void before_each_launch(std::function<void()> lead_in) { lead_in_ = std::move(lead_in); }
  bool has_lead_in() const { return lead_in_ != nullptr; }
  // A launch may overwrite these inputs, which are bound already. `advice` gives the words with
  // which the variant could say that of another.
  void let_destroy(const std::vector<std::string>& inputs,
                   std::function<std::string(const std::string&)> advice);
  void note_returned_outputs() { returns_outputs_ = true; }
  bool returns_outputs() const { return returns_outputs_; }
  Executor& executor() const { return executor_; }
  const Placement& placement() const { return placement_; }
  std::string_view manner() const { return contents_.manner; }
  std::vector<std::string> buffer_names() const;
  // Whether it overlaps any buffer.
  bool holds(Region region) const;

  // No more can be bound after this.
  void seal();
  // Does what it takes to reach `contents` and has to wait for the device. reset() does the rest.
  void choose(const Contents& contents);
  // Enqueues the poison, the restoring of inputs, and the lead-in.
  void reset();
  // Enqueues the end of any hint that a buffer should stay in the cache.
  void demote();
  // Enqueues a read of the read-only inputs, which leaves them in the cache.
  void touch_inputs();
  // Enqueues a copy of the outputs.
  void take_snapshot();
  // The digest of the last snapshot. Throws Misbehaviour for a damaged guard zone or a changed
  // input.
  std::uint64_t inspect();
  // The last snapshot, unpacked.
  Outcome collect();

  double allocated_bytes() const;

 protected:
  void* buffer(Packing packing) override;
  void* scratch_buffer(std::int64_t count, std::int64_t element_bytes) override;
  std::function<void*(std::int64_t)> late_buffer(std::string_view name) override;

 private:
  enum class Kind : std::uint8_t { kPacked, kLate, kCounter };

  struct Buffer {
    Kind kind;
    Packing packing;
    GuardedBuffer memory;
    std::array<std::shared_ptr<const Image>, 2> images;  // by Input; null for want of room
    std::optional<Input> holds;                          // until a launch may have changed it
    std::uint64_t digest = 0;                            // of that
    std::optional<std::int64_t> asked;  // the elements that a launch took of a late output
    std::int64_t snapshot_offset = 0;
    bool destroyed = false;

    bool is_output() const { return kind != Kind::kPacked || packing.unpack; }
    bool is_input() const { return packing.pack && !packing.unpack; }
    bool is_read_only() const { return is_input() && !destroyed; }
    const Image* image(Input which) const {
      return which == Input::kProbe ? nullptr : images.at(static_cast<std::size_t>(which)).get();
    }
    std::int64_t used_bytes() const;
    // Of a late output: what the launch did not ask for serves as its guard zone.
    Region unasked() const;
  };

  GuardedBuffer allocate(const Packing& packing, std::int64_t bytes, int element_bytes);
  const Buffer* twin_of(const Packing& packing) const;
  Buffer& add(Kind kind, Packing packing, std::int64_t bytes, int element_bytes);
  Buffer& add_once(Kind kind, Packing packing);
  [[noreturn]] void refuse_changed(const Buffer& input);
  std::optional<Arrays> lent_outputs(const Block& snapshot) const;
  Array collect_late(const Buffer& output, const std::byte* copy);

  Executor& executor_;
  Workspace& workspace_;
  Placement placement_;
  std::deque<Buffer> buffers_;
  int scratch_buffers_ = 0;
  std::int64_t snapshot_bytes_ = 0;
  std::function<void()> gather_;
  std::function<void()> lead_in_;
  std::function<std::string(const std::string&)> advice_;
  Contents contents_;
  bool returns_outputs_ = false;
  bool sealed_ = false;
};

}  // namespace assay
