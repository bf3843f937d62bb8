#include "validate/workspace.hpp"

#include "base/host_memory.hpp"
#include "core/whole_array.hpp"
#include "core/workload.hpp"
#include "device/anywhere.hpp"
#include "device/gpu_memory.hpp"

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
    staging_ = {allocate_reused(bytes), bytes};
    // Touched by all threads now, or a download would fault the pages in one by one.
    parallel_fill(staging_.block.get(), 0, bytes);
  }
  return staging_.block.get();
}

const Block& Workspace::snapshot(Executor& executor, std::int64_t bytes) {
  Growing& held = snapshots_[&executor];
  if (held.bytes < bytes) {
    held = {};
    held = {executor.allocate(bytes), bytes};
  }
  return held.block;
}

const Arrays& Workspace::host_inputs(Input which) {
  if (!host_inputs_.contains(which)) host_inputs_[which] = on_host(inputs(which));
  return host_inputs_.at(which);
}

void Workspace::set_probe(Arrays inputs) {
  probe_ = std::move(inputs);
  host_inputs_.erase(Input::kProbe);
}

const Array* Workspace::resident(const Executor& executor, const Packing& packing,
                                 Input which) const {
  const auto* whole = packing.pack.target<WholeArray>();
  if (whole == nullptr || executor.gpu_index() < 0) return nullptr;
  const Array& array = inputs(which).at(whole->name);
  return Borrowing::is_on_gpu(array) ? &array : nullptr;
}

Region Workspace::pack(const Packing& packing, Input which) {
  if (const auto* whole = packing.pack.target<WholeArray>())
    return {host_inputs(which).at(whole->name).data(), packed_bytes(packing)};
  std::byte* packed = staging(packed_bytes(packing));
  packing.pack(host_inputs(which), packed);
  return {packed, packed_bytes(packing)};
}

std::shared_ptr<const Image> Workspace::image(Executor& executor, const Packing& packing,
                                              Input which) {
  if (const Array* array = resident(executor, packing, which))
    return std::make_shared<const Image>(Image{Borrowing::block_of(*array), array_digest(*array)});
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

void Workspace::load(Executor& executor, const Packing& packing, Input which, std::byte* target) {
  if (const Array* array = resident(executor, packing, which)) {
    gpu_copy(target, array->data(), array->bytes());
    return;
  }
  const Region packed = pack(packing, which);
  executor.upload(target, packed.data, packed.bytes);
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
