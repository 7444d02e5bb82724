#pragma once

#include <string>
#include <string_view>

#include "device/opencl/api.hpp"
#include "device/opencl/opencl_device.hpp"

namespace raymill::opencl {

/// One device, and a context that holds it alone.
class Context {
 public:
  explicit Context(int number);

  [[nodiscard]] int gpu() const { return first_gpu_number + number_; }
  [[nodiscard]] std::string id() const { return "opencl:" + std::to_string(number_); }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] cl_platform_id platform() const { return platform_; }
  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] cl_context handle() const { return handle_.get(); }

  /// Throws unless `status` is success. `doing` completes "failed while ...".
  void check(cl_int status, std::string_view doing) const;

  /// What one of the `clCreate...` functions makes.
  template <class Function, class... Arguments>
  auto create(std::string_view doing, Function* function, Arguments... arguments) const {
    cl_int status = CL_SUCCESS;
    Owned<decltype(function(arguments..., &status))> made(function(arguments..., &status));
    check(status, doing);
    return made;
  }

  [[nodiscard]] Owned<cl_command_queue> make_queue() const;

 private:
  int number_;
  cl_platform_id platform_;
  cl_device_id device_;
  Limits limits_;
  Owned<cl_context> handle_;
};

}  // namespace raymill::opencl
