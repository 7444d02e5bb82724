#include "device/opencl/programs.hpp"

#include <fmt/core.h>

namespace raymill::opencl {

extern const char* const preamble_text;

namespace {

/// All that a binary depends on, but for its text and options.
std::string identity_of(const Context& context) {
  std::string identity = text_from(api().clGetPlatformInfo, context.platform(), CL_PLATFORM_VERSION);
  for (const cl_device_info name : {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION}) {
    identity += '\n' + text_from(api().clGetDeviceInfo, context.device(), name);
  }
  return identity;
}

/// Division and square roots round as on the other back ends, wherever the device can.
std::string usual_options(const Context& context) {
  const auto abilities =
      value_from<cl_device_fp_config>(api().clGetDeviceInfo, context.device(), CL_DEVICE_SINGLE_FP_CONFIG);
  const bool rounds = (abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  // Some drivers print their warnings, which a library must not.
  return fmt::format("-cl-std=CL1.2 -w{}", rounds ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

std::string binary_of(cl_program program) {
  std::string binary(value_from<std::size_t>(api().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = binary.data();
  const auto fetch = [&] {
    return api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, static_cast<void*>(&place), nullptr);
  };
  return !binary.empty() && fetch() == CL_SUCCESS ? binary : std::string();
}

}  // namespace

Programs::Programs(const Context& context) : context_(context) {}

template <class Key, class Build>
cl_program Programs::once(std::map<Key, Entry>& entries, const Key& key, Build make) {
  std::unique_lock all(mutex_);
  Entry& entry = entries[key];
  all.unlock();
  const std::scoped_lock lock(entry.mutex);
  if (!entry.program) entry.program = make();
  return entry.program.get();
}

cl_program Programs::find(const Code& code) {
  return once(entries_, code, [&] {
    return build(std::string(preamble_text) + code.text, usual_options(context_) + ' ' + code.options);
  });
}

cl_program Programs::find_generated(const std::string& text) {
  return once(generated_, text, [&] { return build(text, "-w"); });
}

Owned<cl_program> Programs::build(const std::string& text, const std::string& options) const {
  const std::string key = fmt::format("{}\n{}\n{}", identity_of(context_), options, text);
  if (const auto binary = disk_.load(key)) {
    if (auto program = from_binary(*binary, options)) return program;
  }
  Owned<cl_program> program = from_text(text, options);
  if (const std::string binary = disk_.keeps() ? binary_of(program.get()) : ""; !binary.empty()) {
    disk_.store(key, binary);
  }
  return program;
}

cl_int Programs::compile(cl_program program, const std::string& options) const {
  cl_device_id device = context_.device();
  return api().clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr);
}

Owned<cl_program> Programs::from_binary(const std::string& binary, const std::string& options) const {
  cl_device_id device = context_.device();
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> program(
      api().clCreateProgramWithBinary(context_.handle(), 1, &device, &size, &bytes, nullptr, nullptr));
  if (program && compile(program.get(), options) != CL_SUCCESS) program.reset();
  return program;
}

Owned<cl_program> Programs::from_text(const std::string& text, const std::string& options) const {
  const char* start = text.c_str();
  auto program =
      context_.create("reading a program", api().clCreateProgramWithSource, context_.handle(), 1, &start, nullptr);
  if (const cl_int status = compile(program.get(), options); status != CL_SUCCESS) {
    throw DeviceError(
        DeviceError::Cause::failed,
        fmt::format("{} could not build a program with '{}' (OpenCL error {}); try --devices cpu. Its log:\n{}",
                    context_.id(), options, status,
                    text_from(api().clGetProgramBuildInfo, program.get(), context_.device(), CL_PROGRAM_BUILD_LOG)));
  }
  return program;
}

}  // namespace raymill::opencl
