#include "device/opencl/queue.hpp"

#include <array>
#include <limits>

namespace raymill::opencl {
namespace {

constexpr std::string_view working = "computing or copying";

bool has_dense_frames(const ConstArray& array) { return array.shape[1] == 1 || array.strides[1] == array.shape[2]; }

}  // namespace

OpenClQueue::Side OpenClQueue::Side::at(std::size_t run) const {
  if (host != nullptr) return {host + Index(run * pitch), {}, pitch};
  return {nullptr, {device.buffer, device.offset + run * pitch}, pitch};
}

/// Drivers hand rectangles to copy engines, whose rows cannot wrap and whose pitch has 31 bits.
bool OpenClQueue::Side::is_rectangle(std::size_t run_bytes) const {
  return pitch >= run_bytes && pitch <= std::numeric_limits<int>::max() && device.offset % pitch + run_bytes <= pitch;
}

OpenClQueue::Side OpenClQueue::side_of(const ConstArray& array, Index row) const {
  const std::byte* address = address_of(array, 0, row);
  const auto pitch = std::size_t(array.strides[0] * bytes_of(array.type));
  if (array.gpu != on_host) return {nullptr, locate(address), pitch};
  return {
      const_cast<std::byte*>(address), {}, pitch};  // NOLINT(cppcoreguidelines-pro-type-const-cast): for either end.
}

void OpenClQueue::copy(const ConstArray& from, const Array& to) {
  if (count_of(from.shape) == 0) return;
  if (from.gpu == on_host && to.gpu == on_host) {
    wait();
    return copy_array(from, to);
  }
  const auto [frames, rows, columns] = from.shape;
  const Index rows_per_run = has_dense_frames(from) && has_dense_frames(to) ? rows : 1;
  if (rows / rows_per_run > frames) return copy(swap_axes(from), swap_axes(to));
  for (Index row = 0; row < rows; row += rows_per_run) {
    copy_runs(side_of(from, row), side_of(to, row), rows_per_run * columns * bytes_of(from.type), frames);
  }
  const void* host = from.gpu == on_host ? from.data : to.gpu == on_host ? to.data : nullptr;
  if (host != nullptr && !memory_.is_staging(host)) wait();
}

void OpenClQueue::copy_runs(const Side& from, const Side& to, std::size_t run_bytes, std::size_t runs) const {
  const auto check = [&](cl_int status) {
    if (status != CL_SUCCESS) drain();  // The caller may free what earlier runs are still copying.
    context_.check(status, "copying");
  };
  if (runs == 1 || (from.pitch == run_bytes && to.pitch == run_bytes)) {
    check(copy_run(from, to, runs * run_bytes));
  } else if (from.is_rectangle(run_bytes) && to.is_rectangle(run_bytes) && from.device.buffer != to.device.buffer) {
    check(copy_rectangle(from, to, run_bytes, runs));
  } else {
    for (std::size_t run = 0; run < runs; ++run) check(copy_run(from.at(run), to.at(run), run_bytes));
  }
}

cl_int OpenClQueue::copy_run(const Side& from, const Side& to, std::size_t bytes) const {
  auto [source, source_offset] = from.device;
  auto [target, target_offset] = to.device;
  if (source == nullptr) {
    return api().clEnqueueWriteBuffer(handle(), target, CL_FALSE, target_offset, bytes, from.host, 0, nullptr, nullptr);
  }
  if (target == nullptr) {
    return api().clEnqueueReadBuffer(handle(), source, CL_FALSE, source_offset, bytes, to.host, 0, nullptr, nullptr);
  }
  return api().clEnqueueCopyBuffer(handle(), source, target, source_offset, target_offset, bytes, 0, nullptr, nullptr);
}

cl_int OpenClQueue::copy_rectangle(const Side& from, const Side& to, std::size_t run_bytes, std::size_t runs) const {
  using Triple = std::array<std::size_t, 3>;
  const Triple source{from.device.offset % from.pitch, from.device.offset / from.pitch, 0};
  const Triple target{to.device.offset % to.pitch, to.device.offset / to.pitch, 0};
  const Triple size{run_bytes, runs, 1};
  if (from.host != nullptr) {
    return api().clEnqueueWriteBufferRect(handle(), to.device.buffer, CL_FALSE, target.data(), source.data(),
                                          size.data(), to.pitch, 0, from.pitch, 0, from.host, 0, nullptr, nullptr);
  }
  if (to.host != nullptr) {
    return api().clEnqueueReadBufferRect(handle(), from.device.buffer, CL_FALSE, source.data(), target.data(),
                                         size.data(), from.pitch, 0, to.pitch, 0, to.host, 0, nullptr, nullptr);
  }
  return api().clEnqueueCopyBufferRect(handle(), from.device.buffer, to.device.buffer, source.data(), target.data(),
                                       size.data(), from.pitch, 0, to.pitch, 0, 0, nullptr, nullptr);
}

void OpenClQueue::zero(void* data, Index bytes) {
  if (bytes == 0) return;
  auto [buffer, offset] = locate(data);
  const cl_uint pattern = 0;
  const std::size_t width = (offset | std::size_t(bytes)) % sizeof pattern == 0 ? sizeof pattern : 1;
  context_.check(api().clEnqueueFillBuffer(handle(), buffer, &pattern, width, offset, bytes, 0, nullptr, nullptr),
                 "clearing memory");
}

void OpenClQueue::submit(const std::function<void()>& work, const std::stop_token& /*stop*/) {
  work();
  context_.check(api().clFlush(handle()), working);
}

void OpenClQueue::wait() {
  cl_event event = nullptr;
  const cl_int marked = api().clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &event);
  last_wait_.reset(event);
  context_.check(api().clFinish(handle()), working);
  context_.check(marked, working);
  // `clFinish` need not report a command that failed after it was queued.
  context_.check(api().clWaitForEvents(1, &event), working);
}

double OpenClQueue::timed(const std::function<void()>& work) {
  Owned<cl_event> start;
  const double on_the_host = Queue::timed([&] {
    cl_event event = nullptr;
    context_.check(api().clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &event), working);
    start.reset(event);
    context_.check(api().clFlush(handle()), working);
    work();
  });
  const auto time_of = [](const Owned<cl_event>& event) {
    return value_from<cl_ulong>(api().clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_END);
  };
  // Not every driver stamps its markers.
  const double on_the_device = 1e-9 * double(time_of(last_wait_) - time_of(start));
  return on_the_device > 0 && on_the_device < on_the_host ? on_the_device : on_the_host;
}

cl_kernel OpenClQueue::kernel(const Code& code, const char* name) {
  if (const auto found = kernels_.find(std::tie(code, name)); found != kernels_.end()) return found->second.get();
  auto made = context_.create(std::string("loading ") + name, api().clCreateKernel, programs_.find(code), name);
  return kernels_.emplace(std::tuple(code, name), std::move(made)).first->second.get();
}

const Limits& limits_of(const Queue& queue) { return static_cast<const OpenClQueue&>(queue).context().limits(); }

}  // namespace raymill::opencl
