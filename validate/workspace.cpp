#include "validate/workspace.hpp"

#include "base/host_memory.hpp"
#include "core/workload.hpp"

namespace assay {

Workspace::Workspace(Workload real, Workload for_warm_up,
                     decltype(Expected::capacity) late_capacity, bool for_sanitizer)
    : workload(std::move(real)),
      decoy(std::move(for_warm_up)),
      capacity(std::move(late_capacity)),
      sanitizing(for_sanitizer) {}

Block Workspace::buffer(Executor& executor, int serial, std::int64_t bytes) {
  std::weak_ptr<std::byte>& known = shared_[{&executor, serial, bytes}];
  Block block = sharing ? known.lock() : nullptr;
  if (!block) known = block = executor.allocate(bytes);
  return block;
}

std::byte* Workspace::staging(std::int64_t bytes) {
  if (staging_.bytes < bytes) {
    staging_ = {};
    staging_ = {allocate_host(bytes), bytes};
    // Touched by all threads now, or a download would fault the pages in one by one.
    parallel_fill(staging_.block.get(), 0, bytes);
  }
  return staging_.block.get();
}

std::byte* Workspace::snapshot(Executor& executor, std::int64_t bytes) {
  Growing& held = snapshots_[&executor];
  if (held.bytes < bytes) {
    held = {};
    held = {executor.allocate(bytes), bytes};
  }
  return held.block.get();
}

Region Workspace::pack(const Packing& packing, Input which) {
  std::byte* packed = staging(packed_bytes(packing));
  packing.pack(inputs(which), packed);
  return {packed, packed_bytes(packing)};
}

std::shared_ptr<const Image> Workspace::image(Executor& executor, const Packing& packing,
                                              Input which) {
  const Region packed = pack(packing, which);
  const std::uint64_t digest = host_digest(packed);
  std::weak_ptr<const Image>& known = images_[{&executor, packed.bytes, digest}];
  if (auto shared = known.lock()) return shared;
  // A variant may yet allocate for itself.
  constexpr double kRoomFactor = 3;
  constexpr std::int64_t kSmallBytes = 1 << 20;
  if (packed.bytes > kSmallBytes &&
      executor.free_bytes() < kRoomFactor * static_cast<double>(packed.bytes)) {
    return nullptr;
  }
  auto fresh = std::make_shared<const Image>(Image{executor.allocate(packed.bytes), digest});
  executor.upload(fresh->block.get(), packed.data, packed.bytes);
  known = fresh;
  return fresh;
}

Region Workspace::load(Executor& executor, const Packing& packing, Input which, std::byte* target) {
  const Region packed = pack(packing, which);
  executor.upload(target, packed.data, packed.bytes);
  return packed;
}

Arrays Workspace::blank_outputs(Poison poison) {
  if (outputs_.empty()) outputs_ = allocate_outputs(*workload.problem, workload.params);
  for (auto& [name, array] : outputs_) {
    array.fill_bytes(poison_byte(poison, is_floating(array.dtype()), dtype_bytes(array.dtype())));
  }
  return outputs_;
}

decltype(Expected::capacity) late_capacities(const Workload& workload) {
  return (has_late_output(*workload.problem) ? solve_workload(workload) : Expected{}).capacity;
}

}  // namespace assay
