// Runs a test on the CPU, on the GPU, on the GPU with the kernels that older cards get, and through OpenCL.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/view.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cuda/cuda_device.hpp"
#include "device/opencl/opencl_device.hpp"

namespace raymill::test {

/// Why there is no GPU to test, or nothing.
inline std::string gpu_problem() {
  static const std::string problem = cuda::describe().front().problem;
  return problem;
}

/// GPUs are listed first, so one is tested if there is one. RAYMILL_TEST_OPENCL gives the number of another device.
inline int opencl_number() {
  const char* asked = secure_getenv("RAYMILL_TEST_OPENCL");
  return asked != nullptr ? std::stoi(asked) : 0;
}

/// Why a test cannot run on `cpu`, `opencl` or a name that starts with `cuda`, or nothing.
inline std::string problem_with(const std::string& name) {
  if (name == "opencl") return opencl::describe().at(opencl_number()).info.problem;
  return name == "cpu" ? "" : gpu_problem();
}

/// What a job's `devices` should be for such a name.
inline std::string devices_for(const std::string& name) {
  return name == "opencl" ? "opencl:" + std::to_string(opencl_number()) : name;
}

inline std::shared_ptr<Device> open_for_test(const std::string& name) {
  if (name == "cpu") return cpu::open_device();
  if (name == "opencl") return opencl::open_device(opencl_number());
  return name == "cuda" ? cuda::open_device(0) : cuda::open_device(0, std::stoi(name.substr(name.size() - 2)));
}

class EveryDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (const std::string problem = problem_with(GetParam()); !problem.empty()) GTEST_SKIP() << problem;
  }

  static const std::shared_ptr<Device>& shared_device() {
    // Never destroyed: CUDA may have shut down by then.
    static auto& opened = *new std::map<std::string, std::shared_ptr<Device>>;
    const std::string& name = GetParam();
    if (!opened.contains(name)) opened[name] = open_for_test(name);
    return opened[name];
  }

  static Device& device() { return *shared_device(); }
};

#define INSTANTIATE_ON(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values(__VA_ARGS__), [](const auto& test) { return test.param; })
#define INSTANTIATE_FOR_EVERY_DEVICE(Suite) INSTANTIATE_ON(Suite, "cpu", "cuda", "cuda_sm80", "cuda_sm75", "opencl")
#define INSTANTIATE_WITHOUT_OPENCL(Suite) INSTANTIATE_ON(Suite, "cpu", "cuda", "cuda_sm80", "cuda_sm75")

template <class T>
DataType type_of() {
  auto type = DataType::uint8;
  while (!with_type(type, [](auto value) { return std::is_same_v<decltype(value), T>; })) {
    type = DataType(int(type) + 1);
  }
  return type;
}

template <class T>
Array host_array(std::vector<T>& values, const Shape& shape) {
  return {.data = values.data(), .type = type_of<T>(), .shape = shape};
}

template <class T>
class DeviceArray {
 public:
  DeviceArray(Device& device, const Shape& shape) : DeviceArray(device, shape, std::vector<T>(count_of(shape))) {}

  DeviceArray(Device& device, const Shape& shape, std::vector<T> values)
      : device_(&device),
        memory_(device.allocate(count_of(shape) * Index{sizeof(T)})),
        array_{.data = memory_.get(), .type = type_of<T>(), .shape = shape, .gpu = device.gpu()} {
    device.lease_queue()->copy(host_array(values, shape), array_);
  }

  [[nodiscard]] const Array& array() const { return array_; }
  [[nodiscard]] View3<T> view() const { return view_as<T>(array_); }

  /// The caller has waited for whatever writes the array.
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(count_of(array_.shape));
    device_->lease_queue()->copy(array_, host_array(values, array_.shape));
    return values;
  }

 private:
  Device* device_;
  Buffer memory_;
  Array array_;
};

}  // namespace raymill::test
