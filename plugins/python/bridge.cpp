#include "plugins/python/bridge.hpp"

#include <bit>
#include <utility>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "core/borrowing.hpp"
#include "validate/blame.hpp"
#include "validate/guarded.hpp"

namespace assay::python {
namespace {

// The answers stay valid until the next call. That of a launch is null unless it failed.
const char* (*answer_request)(const char* request) = nullptr;
const char* (*answer_launch)(std::int64_t handle) = nullptr;

std::function<void(const std::string&)> on_file_read;

struct TooLargeForDevice : std::runtime_error, ExceedsDevice {
  using std::runtime_error::runtime_error;
};

// The compiler has said so, before any launch.
struct RefusedForDevice : TooLargeForDevice, Refusal {
  using TooLargeForDevice::TooLargeForDevice;
};

struct Refused : std::runtime_error, Refusal {
  using std::runtime_error::runtime_error;
};

Json checked(const char* answer) {
  if (answer == nullptr) throw std::runtime_error("Python gave no answer");
  Json json = Json::parse(answer);
  if (!json.contains("error")) return json;
  const std::string kind = json.at("error");
  const std::string message = json.at("message");
  if (kind == "input") throw InputError(message);
  if (kind == "unsupported") throw Unsupported(message);
  if (kind == "memory") throw OutOfMemory(message);
  if (kind == "machine") throw MachineError(message);
  if (kind == "exceeds") throw TooLargeForDevice(message);
  if (kind == "does not compile") throw RefusedForDevice(message);
  if (kind == "refusal") throw Refused(message);
  if (kind == "wrong") throw Misbehaviour(message);
  if (kind == "wrong shape") throw WrongShape(message);
  if (kind == "wrong type") throw WrongType(message);
  throw std::runtime_error(message);
}

}  // namespace

bool is_present() { return answer_request != nullptr; }

Json call(const char* verb, Json request) {
  request["verb"] = verb;
  return checked(answer_request(dump_json(request).c_str()));
}

void launch(std::int64_t handle) {
  if (const char* failure = answer_launch(handle)) checked(failure);
}

Json buffer_json(const void* data, DType type, const Shape& shape) {
  return {{"address", std::bit_cast<std::uintptr_t>(data)},
          {"dtype", dtype_name(type)},
          {"shape", shape}};
}

Json buffers_json(const Arrays& arrays) {
  Json buffers = Json::object();
  for (const auto& [name, array] : arrays) {
    buffers[name] = buffer_json(array.data(), array.dtype(), array.shape());
    buffers[name]["on_gpu"] = Borrowing::is_on_gpu(array);
  }
  return buffers;
}

std::byte* address_in(const Json& buffer) {
  return std::bit_cast<std::byte*>(buffer.at("address").get<std::uintptr_t>());
}

Array array_in(const Json& buffer) {
  return Borrowing::array(dtype_in(buffer), buffer.at("shape"),
                          {std::shared_ptr<void>(), address_in(buffer)},
                          buffer.value("on_gpu", false));
}

Arrays arrays_in(const Json& buffers) {
  Arrays arrays;
  for (const auto& named : buffers.items()) arrays[named.key()] = array_in(named.value());
  return arrays;
}

DType dtype_in(const Json& buffer) {
  const std::string name = buffer.at("dtype");
  if (const auto type = dtype_named(name)) return *type;
  throw InputError(fmt::format("assay has no arrays of {}", name));
}

std::vector<std::string> load_script(const Plugin& script, const Load& load,
                                     std::map<std::string, std::string>& details) {
  const bool is_old = script.version == Version::kOld || script.version == Version::kOldProblems;
  const Json declared = call("load", {{"file", script.given},
                                      {"is_versioned", script.version != Version::kBoth},
                                      {"is_old", is_old},
                                      {"settings",
                                       {{"has_gpu", load.has_gpu},
                                        {"reference_side", load.reference_side},
                                        {"tolerance", load.tolerance}}}});
  for (const Json& problem : declared.at("problems")) register_problem(problem);
  for (const Json& variant : declared.at("variants")) register_variant(variant);
  declared.at("versions").get_to(details);
  return declared.at("modules");
}

void follow_reads(std::function<void(const std::string&)> listener) {
  if (!std::exchange(on_file_read, std::move(listener))) call("follow_reads", Json::object());
}

extern "C" void assay_file_read(const char* path) { on_file_read(path); }

// Before assay_serve().
extern "C" void assay_attach(decltype(answer_request) requests, decltype(answer_launch) launches) {
  answer_request = requests;
  answer_launch = launches;
}

}  // namespace assay::python
