// Stands in for the OpenCL back end in a build without it.
#include "core/fail.hpp"
#include "device/opencl/opencl_device.hpp"

namespace raymill::opencl {

std::vector<Description> describe() {
  return {{.info = {.id = "opencl", .state = "absent", .problem = "this build has no OpenCL"}}};
}

bool may_have_gpu(bool /*beside_cuda*/) { return false; }

std::shared_ptr<Device> open_device(int /*number*/) { fail("{}", describe().front().info.problem); }

}  // namespace raymill::opencl
