#include "device/cuda/context.hpp"

#include <cuda.h>

#include "device/device.hpp"
#include "device/shared_library.hpp"

namespace raymill::cuda {
namespace {

struct Driver {
  SharedLibrary library{"libcuda.so.1"};
  RM_IMPORT(library, cuDeviceGet);
  RM_IMPORT(library, cuDevicePrimaryCtxRetain);
  RM_IMPORT(library, cuDevicePrimaryCtxRelease_v2);
  RM_IMPORT(library, cuCtxPushCurrent_v2);
  RM_IMPORT(library, cuCtxPopCurrent_v2);
  RM_IMPORT(library, cuThreadExchangeStreamCaptureMode);
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

// While any thread captures a graph, CUDA by default forbids all others to allocate or wait, and spoils the graph if
// one does. Our work is no part of it, so the outermost scope lifts that rule for its thread.
thread_local int open_scopes = 0;
thread_local CUstreamCaptureMode other_capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;

}  // namespace

// The driver and the runtime number their errors alike.
Context::Context(int ordinal) : ordinal_(ordinal) {
  check(cudaError_t(driver().cuDeviceGet(&handle_, ordinal)), "looking for the GPU");
  check(cudaError_t(driver().cuDevicePrimaryCtxRetain(&context_, handle_)), "opening the GPU");
}

Context::~Context() { driver().cuDevicePrimaryCtxRelease_v2(handle_); }

// A failure here shows in the first call inside the scope, so that destructors can use one.
Context::Scope::Scope(const Context& context) {
  driver().cuCtxPushCurrent_v2(context.context_);
  if (open_scopes++ == 0) driver().cuThreadExchangeStreamCaptureMode(&other_capture_mode);
}

Context::Scope::~Scope() {
  if (--open_scopes == 0) driver().cuThreadExchangeStreamCaptureMode(&other_capture_mode);
  CUcontext ours = nullptr;
  driver().cuCtxPopCurrent_v2(&ours);
}

void Context::check(cudaError_t status, const char* doing) const {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for it.
  using enum DeviceError::Cause;
  const auto cause = status == cudaErrorMemoryAllocation     ? out_of_memory
                     : status == cudaErrorDevicesUnavailable ? busy
                                                             : failed;
  throw DeviceError(cause, fmt::format("{} failed while {}: {}", id(), doing, cudaGetErrorString(status)));
}

}  // namespace raymill::cuda
