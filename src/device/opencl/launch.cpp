#include "device/opencl/launch.hpp"

#include <algorithm>
#include <array>

#include "device/opencl/queue.hpp"

namespace raymill::opencl::detail {
namespace {

void check_launch(Queue& queue, cl_int status, const char* kernel) {
  if (status != CL_SUCCESS) opencl_queue(queue).context().check(status, std::string("launching ") + kernel);
}

}  // namespace

Call::Call(Queue& queue, const Code& code, const char* kernel)
    : queue_(queue), name_(kernel), kernel_(opencl_queue(queue).kernel(code, kernel)) {}

void Call::add_bytes(const void* value, std::size_t bytes) {
  check_launch(queue_, api().clSetKernelArg(static_cast<cl_kernel>(kernel_), next_++, bytes, value), name_);
}

void Call::add_pointer(const void* address) {
  const Location location = opencl_queue(queue_).locate(address);
  add_bytes(static_cast<const void*>(&location.buffer), sizeof(cl_mem));
  add(Index(location.offset));
}

Index Call::largest_group() const {
  const Context& context = opencl_queue(queue_).context();
  const auto most = value_from<std::size_t>(api().clGetKernelWorkGroupInfo, static_cast<cl_kernel>(kernel_),
                                            context.device(), CL_KERNEL_WORK_GROUP_SIZE);
  return std::clamp<Index>(Index(most), 1, context.limits().group_size);
}

void Call::run(const Items& global, const Items& local) const {
  if (global.x <= 0 || global.y <= 0 || global.z <= 0) return;
  const auto sizes = [](Index x, Index y, Index z) {
    return std::array{std::size_t(x), std::size_t(y), std::size_t(z)};
  };
  const auto all = sizes(round_up(global.x, local.x), round_up(global.y, local.y), round_up(global.z, local.z));
  const auto group = sizes(local.x, local.y, local.z);
  check_launch(queue_,
               api().clEnqueueNDRangeKernel(opencl_queue(queue_).handle(), static_cast<cl_kernel>(kernel_), 3, nullptr,
                                            all.data(), group.data(), 0, nullptr, nullptr),
               name_);
}

void Call::run_rows(Index count) const {
  // A CPU does best with a row to a thread, as one plain loop.
  const Index group = limits_of(queue_).is_gpu ? std::min<Index>(128, largest_group()) : 1;
  run({count * group}, {group});
}

}  // namespace raymill::opencl::detail
