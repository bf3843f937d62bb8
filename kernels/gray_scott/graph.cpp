// The launches of `naive`, recorded once as a CUDA graph.
//
// On a small grid a step is over sooner than the next can be launched. A graph hands the GPU all
// the steps in one call, and shortens the gaps between them. It gains nothing once memory is the
// limit, and recording, which the clock leaves out, pays only if the graph is used again.
#include <memory>

#include <fmt/format.h>
#include "assay/cuda_check.hpp"
#include "assay/register.hpp"
#include "naive.hpp"

namespace assay::gray_scott::graph {
namespace {

constexpr std::int64_t kMostNodes = 1 << 16;  // each takes memory, and time to instantiate

std::string declines(const Params& params) {
  if (params.integer("steps") <= kMostNodes) return "";
  return fmt::format("the graph has a node for each step, and takes at most {}", kMostNodes);
}

using OwnedGraph = std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)>;
using OwnedStream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;

// What `enqueue` puts on the stream that it is given, which does not run.
OwnedGraph capture(const Launch& enqueue) {
  cudaStream_t stream = nullptr;
  ASSAY_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const OwnedStream owner(stream, cudaStreamDestroy);
  ASSAY_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  cudaGraph_t graph = nullptr;
  try {
    enqueue(stream);
    check_cuda(cudaGetLastError(), "a launch recorded for a graph");
  } catch (...) {
    // A capture left open would make this thread's later calls fail.
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  ASSAY_CUDA(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

Launch prepare(const Planar& p, Bind&) {
  const OwnedGraph graph = capture([&p](Stream stream) { launch_naive(p, stream); });
  cudaGraphExec_t made = nullptr;
  ASSAY_CUDA(cudaGraphInstantiateWithFlags(&made, graph.get(), 0));
  const std::shared_ptr<CUgraphExec_st> executable(made, cudaGraphExecDestroy);
  return [executable](Stream stream) { ASSAY_CUDA(cudaGraphLaunch(executable.get(), stream)); };
}

const Register variant{{.name = "graph",
                        .idea = "the naive launches as one CUDA graph",
                        .declines = declines,
                        .bytes_moved = bytes_for_a_pass_a_step},
                       prepare};

}  // namespace
}  // namespace assay::gray_scott::graph
