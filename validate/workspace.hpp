// What the variants of one workload share: its inputs, and the buffers that only the harness uses.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>

#include "assay/problem.hpp"
#include "device/executor.hpp"
#include "validate/guarded.hpp"

namespace assay {

enum class Input : std::uint8_t { kDecoy, kReal, kProbe };

// A packed input on an executor, to restore a buffer from.
struct Image {
  Block block;
  std::uint64_t digest = 0;
};

class Workspace {
 public:
  // `late_capacity` is Expected::capacity. With `for_sanitizer` there are no guard zones and no
  // poison, which would hide overruns from memcheck and unwritten memory from initcheck.
  Workspace(Workload real, Workload for_warm_up, decltype(Expected::capacity) late_capacity,
            bool for_sanitizer = false);

  // A variant's buffer of that number. With `sharing` it is the one of any other of the same size,
  // since where memory lies can change a time by more than an edit does.
  Block buffer(Executor& executor, int serial, std::int64_t bytes);
  // At least `bytes` of host memory, valid until the next call.
  std::byte* staging(std::int64_t bytes);
  // The same on the executor, for the copy of the outputs.
  const Block& snapshot(Executor& executor, std::int64_t bytes);
  const Arrays& host_inputs(Input which);
  // What Input::kProbe is from now on.
  void set_probe(Arrays inputs);
  // The input as `packing` lays it out. Variants whose packings give the same bytes share it. Null
  // where the executor has no room to spare for it.
  std::shared_ptr<const Image> image(Executor& executor, const Packing& packing, Input which);
  // Writes the input to `target` as `packing` lays it out.
  void load(Executor& executor, const Packing& packing, Input which, std::byte* target);
  // The outputs, poisoned anew. They share their elements with those of the call before.
  Arrays blank_outputs(Poison poison);

  const Workload workload;
  const Workload decoy;
  const decltype(Expected::capacity) capacity;
  const bool sanitizing;
  bool sharing = false;
  bool lends_outputs = false;  // whether they may be judged in the snapshot, wherever that is
  // If there are any, a variant works on these very arrays, and nothing is guarded or restored.
  Arrays bare;

 private:
  struct Growing {
    Block block;
    std::int64_t bytes = -1;
  };

  const Arrays& inputs(Input which) const {
    if (which == Input::kProbe) return probe_;
    return which == Input::kReal ? workload.inputs : decoy.inputs;
  }
  // The input that `packing` leaves as it is, if that is on the executor's GPU already.
  const Array* resident(const Executor& executor, const Packing& packing, Input which) const;
  Region pack(const Packing& packing, Input which);

  std::map<Input, Arrays> host_inputs_;
  Growing staging_;
  std::map<Executor*, Growing> snapshots_;
  std::map<std::tuple<Executor*, std::int64_t, std::uint64_t>, std::weak_ptr<const Image>> images_;
  std::map<std::tuple<Executor*, int, std::int64_t>, std::weak_ptr<std::byte>> shared_;
  Arrays outputs_;
  Arrays probe_;
};

// Expected::capacity, which takes solving the workload only if it has a late output.
decltype(Expected::capacity) late_capacities(const Workload& workload);

inline std::int64_t packed_bytes(const Packing& packing) {
  return packing.count * dtype_bytes(packing.type);
}

}  // namespace assay
