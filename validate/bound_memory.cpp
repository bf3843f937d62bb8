#include "validate/bound_memory.hpp"

#include <algorithm>
#include <vector>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "core/whole_array.hpp"
#include "core/workload.hpp"
#include "validate/fence.hpp"

namespace assay {
namespace {

constexpr std::int64_t kAlignment = 256;
constexpr double kMaxScratchBytes = 0x1p60;
// Of the problem's arrays: what a variant may bind before a lack of memory is its own fault.
constexpr double kFairMultiple = 4;

double arrays_bytes(const Workspace& workspace) {
  const Workload& workload = workspace.workload;
  double bytes = footprint(*workload.problem, workload.params).working_bytes;
  for (const auto& [name, count] : workspace.capacity) {
    const DType type = array_dtype(find_array(*workload.problem, name), workload.params);
    bytes += static_cast<double>(count) * dtype_bytes(type);
  }
  return bytes;
}

template <class Allocate>
auto for_the_workload(const Allocate& allocate) {
  try {
    return allocate();
  } catch (const OutOfMemory& error) {
    throw NoRoom(error.what());
  }
}

}  // namespace

std::int64_t BoundMemory::Buffer::used_bytes() const {
  return kind == Kind::kLate ? asked.value_or(0) * dtype_bytes(packing.type) : memory.bytes();
}

Region BoundMemory::Buffer::unasked() const {
  return {memory.data() + used_bytes(), std::min(kGuardBytes, memory.bytes() - used_bytes())};
}

BoundMemory::BoundMemory(Executor& executor, Workspace& workspace, Placement placement)
    : Bind(*workspace.workload.problem, workspace.workload.params),
      executor_(executor),
      workspace_(workspace),
      placement_(std::move(placement)) {}

GuardedBuffer BoundMemory::allocate(const Packing& packing, std::int64_t bytes, int element_bytes) {
  const auto serial = static_cast<int>(buffers_.size());
  Fence fence = placement_.fence;
  const bool fenced =
      fence.side != Fence::Side::kNone && (fence.only.empty() || fence.only == packing.name);
  // Libraries ask for aligned scratch, whatever its size.
  if (!packing.pack && !packing.unpack) fence.alignment = kUsualAlignment;
  const std::int64_t guard_bytes = workspace_.sanitizing || fenced ? 0 : kGuardBytes;
  const auto block = [&] {
    if (fenced) return fenced_block(executor_, bytes, fence);
    if (placement_.twin != nullptr) return executor_.allocate(bytes + 2 * guard_bytes);
    return workspace_.buffer(executor_, serial, bytes + 2 * guard_bytes);
  };
  const bool is_fair =
      allocated_bytes() + static_cast<double>(bytes) <= kFairMultiple * arrays_bytes(workspace_);
  return {executor_,     is_fair ? for_the_workload(block) : block(),
          packing.name,  bytes,
          element_bytes, is_floating(packing.type),
          serial,        guard_bytes};
}

const BoundMemory::Buffer* BoundMemory::twin_of(const Packing& packing) const {
  if (placement_.twin == nullptr) return nullptr;
  for (const Buffer& one : placement_.twin->buffers_) {
    if (one.packing.name == packing.name && packed_bytes(one.packing) == packed_bytes(packing))
      return &one;
  }
  return nullptr;
}

BoundMemory::Buffer& BoundMemory::add(Kind kind, Packing packing, std::int64_t bytes,
                                      int element_bytes) {
  if (sealed_) throw Misbehaviour("bound memory during a launch; it can only while preparing");
  GuardedBuffer memory = allocate(packing, bytes, element_bytes);
  const Buffer* twin = twin_of(packing);
  if (const Image* decoy = twin != nullptr ? twin->image(Input::kDecoy) : nullptr) {
    executor_.copy(memory.data(), decoy->block.get(), bytes);
    executor_.finish();
  } else if (packing.pack) {
    for_the_workload([&] { workspace_.load(executor_, packing, Input::kDecoy, memory.data()); });
  }
  return buffers_.emplace_back(Buffer{kind, std::move(packing), std::move(memory)});
}

BoundMemory::Buffer& BoundMemory::add_once(Kind kind, Packing packing) {
  for (Buffer& known : buffers_) {
    const Packing& first = known.packing;
    if (known.kind != kind || first.name != packing.name) continue;
    if (first.type == packing.type && first.count == packing.count) return known;
    throw Misbehaviour(fmt::format("bound two different buffers under the name '{}'", first.name));
  }
  const std::int64_t bytes = packed_bytes(packing);
  const int element_bytes = dtype_bytes(packing.type);
  return add(kind, std::move(packing), bytes, element_bytes);
}

void* BoundMemory::buffer(Packing packing) {
  if (workspace_.bare.empty()) return add_once(Kind::kPacked, std::move(packing)).memory.data();
  const auto* whole =
      packing.pack ? packing.pack.target<WholeArray>() : packing.unpack.target<WholeArray>();
  if (whole == nullptr) throw NoRoom(packing.name + " would have to be laid out anew");
  return workspace_.bare.at(whole->name).data();
}

void* BoundMemory::scratch_buffer(std::int64_t count, std::int64_t element_bytes) {
  if (count < 0) throw Misbehaviour(fmt::format("asked for {} elements of scratch", count));
  if (const double bytes = static_cast<double>(count) * static_cast<double>(element_bytes);
      bytes > kMaxScratchBytes) {
    throw OutOfMemory(fmt::format("cannot allocate {} of scratch memory", format_bytes(bytes)));
  }
  return add(Kind::kPacked, {fmt::format("scratch buffer {}", ++scratch_buffers_)},
             count * element_bytes, static_cast<int>(element_bytes))
      .memory.data();
}

std::int64_t* BoundMemory::counter(std::string_view name) {
  return reinterpret_cast<std::int64_t*>(
      add_once(Kind::kCounter, {std::string(name), DType::kInt64, 1}).memory.data());
}

std::function<void*(std::int64_t)> BoundMemory::late_buffer(std::string_view name) {
  const ArraySpec& spec = find_array(*workspace_.workload.problem, name);
  const auto capacity = workspace_.capacity.find(name);
  if (!spec.is_late() || capacity == workspace_.capacity.end()) {
    throw std::logic_error(fmt::format("'{}' is not a late output with a capacity", name));
  }
  Buffer& output =
      add_once(Kind::kLate, {spec.name, array_dtype(spec, params()), capacity->second});
  return [&output](std::int64_t count) -> void* {
    if (count < 0 || count > output.packing.count) {
      throw Misbehaviour(
          fmt::format("asked for {} elements of {}, and a right answer has at most {}", count,
                      output.packing.name, output.packing.count));
    }
    output.asked = count;
    return output.memory.data();
  };
}

void BoundMemory::let_destroy(const std::vector<std::string>& inputs,
                              std::function<std::string(const std::string&)> advice) {
  for (Buffer& one : buffers_) one.destroyed = std::ranges::count(inputs, one.packing.name) > 0;
  advice_ = std::move(advice);
}

void BoundMemory::seal() {
  sealed_ = true;
  for (Buffer& one : buffers_) {
    if (!one.is_output()) continue;
    one.snapshot_offset = snapshot_bytes_;
    snapshot_bytes_ += (one.memory.bytes() + kAlignment - 1) / kAlignment * kAlignment;
  }
  for_the_workload([&] {
    workspace_.snapshot(executor_,
                        snapshot_bytes_);  // allocating later would block behind the gate
    for (Buffer& one : buffers_) {
      one.memory.check();
      if (!one.packing.pack) continue;
      if (const Buffer* twin = twin_of(one.packing)) {
        one.images = twin->images;
        continue;
      }
      one.images = {workspace_.image(executor_, one.packing, Input::kDecoy),
                    workspace_.image(executor_, one.packing, Input::kReal)};
    }
  });
}

void BoundMemory::choose(const Contents& contents) {
  contents_ = contents;
  for (Buffer& one : buffers_) {
    // Another variant, or a probe that failed, may have left anything there.
    const bool is_unknown = workspace_.sharing || contents.input == Input::kProbe;
    if (is_unknown) one.memory.forget_guards();
    one.memory.set_guards(contents.guards);
    if (is_unknown || !one.is_read_only()) one.holds.reset();
    if (!one.packing.pack || one.image(contents.input) != nullptr || one.holds == contents.input)
      continue;
    workspace_.load(executor_, one.packing, contents.input, one.memory.data());
    one.digest = executor_.digests(std::array{Region{one.memory.data(), one.memory.bytes()}})[0];
    one.holds = contents.input;
  }
}

void BoundMemory::reset() {
  for (Buffer& one : buffers_) {
    one.asked.reset();
    if (one.packing.pack && one.holds != contents_.input) {
      const Image& image = *one.image(contents_.input);
      executor_.copy(one.memory.data(), image.block.get(), one.memory.bytes());
      one.holds = contents_.input;
      one.digest = image.digest;
    } else if (!one.packing.pack && !workspace_.sanitizing) {
      executor_.fill(one.memory.data(), one.memory.poison_for(contents_.poison),
                     one.memory.bytes());
    }
  }
  if (lead_in_) lead_in_();
}

void BoundMemory::demote() {
  for (const Buffer& one : buffers_) executor_.demote({one.memory.data(), one.memory.bytes()});
}

void BoundMemory::touch_inputs() {
  for (const Buffer& one : buffers_) {
    if (one.is_input()) executor_.touch({one.memory.data(), one.memory.bytes()});
  }
}

std::vector<std::string> BoundMemory::buffer_names() const {
  std::vector<std::string> names;
  names.reserve(buffers_.size());
  for (const Buffer& one : buffers_) names.push_back(one.packing.name);
  return names;
}

bool BoundMemory::holds(Region region) const {
  const auto overlaps = [&](const auto& memory) {
    return std::less()(region.data, memory.data() + memory.bytes()) &&
           std::less()(memory.data(), region.data + region.bytes);
  };
  return std::ranges::any_of(buffers_, overlaps, &Buffer::memory) ||
         std::ranges::any_of(workspace_.bare, overlaps, &Arrays::value_type::second);
}

double BoundMemory::allocated_bytes() const {
  double bytes = 0;
  for (const Buffer& one : buffers_) bytes += static_cast<double>(one.memory.bytes());
  return bytes;
}

}  // namespace assay
