#include "plugins/python/bridge.hpp"

#include <bit>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/script_host.hpp"
#include "plugins/python/scripts.hpp"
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
  if (kind == "wrong") throw Misbehaviour(message);
  throw std::runtime_error(message);
}

}  // namespace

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
  for (const auto& [name, array] : arrays)
    buffers[name] = buffer_json(array.data(), array.dtype(), array.shape());
  return buffers;
}

std::byte* address_in(const Json& buffer) {
  return std::bit_cast<std::byte*>(buffer.at("address").get<std::uintptr_t>());
}

DType dtype_in(const Json& buffer) {
  const std::string name = buffer.at("dtype");
  if (const auto type = dtype_named(name)) return *type;
  throw InputError(fmt::format("assay has no arrays of {}", name));
}

extern "C" void assay_file_read(const char* path) { on_file_read(path); }

// Before assay_main(). `command` ends with a null pointer.
extern "C" void assay_host(decltype(answer_request) requests, decltype(answer_launch) launches,
                           const char* program, const char* const* command) {
  answer_request = requests;
  answer_launch = launches;
  ScriptHost& host = script_host() = {
      program, {}, [](const Plugin& plugin) { register_script(plugin.library, plugin.tuning); }};
  host.follow_reads = [](decltype(on_file_read) listener) {
    on_file_read = std::move(listener);
    call("follow_reads", Json::object());
  };
  for (; *command != nullptr; ++command) host.command.emplace_back(*command);
}

}  // namespace assay::python
