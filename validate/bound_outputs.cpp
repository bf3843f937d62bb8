// What a launch has left in a BoundMemory: the snapshot, its checks, and the outputs.
#include <algorithm>
#include <vector>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/host_memory.hpp"
#include "base/text.hpp"
#include "core/whole_array.hpp"
#include "core/workload.hpp"
#include "device/anywhere.hpp"
#include "validate/bound_memory.hpp"

namespace assay {

void BoundMemory::take_snapshot() {
  if (gather_) gather_();
  std::byte* snapshot = workspace_.snapshot(executor_, snapshot_bytes_).get();
  for (const Buffer& one : buffers_) {
    if (!one.is_output()) continue;
    executor_.copy(snapshot + one.snapshot_offset, one.memory.data(), one.used_bytes());
  }
}

void BoundMemory::refuse_changed(const Buffer& input) {
  const std::int64_t bytes = input.memory.bytes();
  std::byte* given = workspace_.staging(2 * bytes);
  std::byte* found = given + bytes;
  executor_.download(found, input.memory.data(), bytes);
  parallel_copy(given, found, bytes);  // a packing may leave gaps
  input.packing.pack(workspace_.host_inputs(contents_.input), given);
  const std::int64_t first = std::mismatch(given, found, found).first - given;
  throw Misbehaviour(fmt::format(
      "changed the read-only input {}, {}{}", input.packing.name,
      first < bytes ? fmt::format("first at element {}", first / dtype_bytes(input.packing.type))
                    : "in its padding",
      advice_ ? advice_(input.packing.name) : ""));
}

std::uint64_t BoundMemory::inspect() {
  // For each buffer: its two zones, its contents, and the rest of a late output.
  constexpr std::size_t kEach = 4;
  const std::byte* snapshot = workspace_.snapshot(executor_, snapshot_bytes_).get();
  const bool poisoned = !workspace_.sanitizing;
  std::vector<Region> regions;
  for (const Buffer& one : buffers_) {
    Region contents;
    if (one.is_read_only()) contents = {one.memory.data(), one.memory.bytes()};
    if (poisoned && one.is_output() && one.kind != Kind::kCounter) {
      contents = {snapshot + one.snapshot_offset, one.used_bytes()};
    }
    const auto [before, after] = one.memory.zones();
    regions.insert(regions.end(), {before, after, contents,
                                   poisoned && one.kind == Kind::kLate ? one.unasked() : Region{}});
  }
  const std::vector<std::uint64_t> found = executor_.digests(regions);

  std::uint64_t outputs = 0;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const Buffer& one = buffers_[i];
    const std::uint64_t* own = &found[kEach * i];
    if (own[0] != one.memory.zone_digest() || own[1] != one.memory.zone_digest())
      one.memory.check();
    if (one.is_read_only() && own[2] != one.digest) refuse_changed(one);
    if (!one.is_read_only()) outputs = digest_term(outputs ^ own[2], one.used_bytes());
    const std::vector rest(regions[kEach * i + 3].bytes,
                           std::byte{one.memory.poison_for(contents_.poison)});
    if (own[3] != host_digest({rest.data(), std::ssize(rest)})) {
      throw Misbehaviour(fmt::format("wrote outside a buffer: past the {} of {} that it asked for",
                                     counted(one.asked.value_or(0), "element"), one.packing.name));
    }
  }
  return outputs;
}

Array BoundMemory::collect_late(const Buffer& output, const std::byte* copy) {
  Array array(output.packing.type, {output.asked.value_or(0)});
  array.fill_bytes(0);  // all threads touch the pages, as for the staging buffer
  executor_.download(array.data(), copy, array.bytes());
  return array;
}

// Only where each output is bound as it is.
std::optional<Arrays> BoundMemory::lent_outputs(const Block& snapshot) const {
  Arrays outputs;
  for (const ArraySpec& spec : workspace_.workload.problem->arrays) {
    if (!spec.is_output()) continue;
    const auto bound = std::ranges::find_if(buffers_, [&](const Buffer& one) {
      const auto* whole = one.packing.unpack.target<WholeArray>();
      return whole != nullptr && whole->name == spec.name;
    });
    if (bound == buffers_.end()) return std::nullopt;
    outputs[spec.name] = Borrowing::array(bound->packing.type, array_shape(spec, params()),
                                          {snapshot, snapshot.get() + bound->snapshot_offset},
                                          executor_.gpu_index() >= 0);
  }
  return outputs;
}

Outcome BoundMemory::collect() {
  const Block& snapshot = workspace_.snapshot(executor_, snapshot_bytes_);
  const std::optional<Arrays> lent =
      workspace_.lends_outputs ? lent_outputs(snapshot) : std::nullopt;
  Outcome outcome{lent ? *lent : workspace_.blank_outputs(contents_.poison)};
  for (const Buffer& one : buffers_) {
    const std::byte* copy = snapshot.get() + one.snapshot_offset;
    if (one.kind == Kind::kCounter) {
      executor_.download(&outcome.counts[one.packing.name], copy, sizeof(std::int64_t));
    } else if (one.kind == Kind::kLate) {
      outcome.outputs[one.packing.name] = collect_late(one, copy);
    } else if (lent || !one.is_output()) {
      continue;
    } else if (const auto* whole = one.packing.unpack.target<WholeArray>()) {
      executor_.download(outcome.outputs.at(whole->name).data(), copy, one.memory.bytes());
    } else {
      std::byte* packed = workspace_.staging(one.memory.bytes());
      executor_.download(packed, copy, one.memory.bytes());
      one.packing.unpack(packed, outcome.outputs);
    }
  }
  const Problem& problem = *workspace_.workload.problem;
  for (const ArraySpec& spec : problem.arrays) {
    if (spec.is_late())
      outcome.outputs.try_emplace(spec.name, array_dtype(spec, params()), Shape{0});
  }
  for (auto& [name, array] : outcome.outputs) {
    if (array.shape().empty()) array = on_host(array);  // it may be a count
  }
  outcome.counts.merge(counts_of(problem, outcome.outputs));
  return outcome;
}

}  // namespace assay
