// OpenCL 1.2's functions, from a library that is loaded on first use.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

#include "device/shared_library.hpp"

namespace raymill::opencl {

struct Api {
  SharedLibrary library{"libOpenCL.so.1"};
  RM_IMPORT(library, clBuildProgram);
  RM_IMPORT(library, clCreateBuffer);
  RM_IMPORT(library, clCreateCommandQueue);
  RM_IMPORT(library, clCreateContext);
  RM_IMPORT(library, clCreateKernel);
  RM_IMPORT(library, clCreateProgramWithBinary);
  RM_IMPORT(library, clCreateProgramWithSource);
  RM_IMPORT(library, clEnqueueCopyBuffer);
  RM_IMPORT(library, clEnqueueCopyBufferRect);
  RM_IMPORT(library, clEnqueueFillBuffer);
  RM_IMPORT(library, clEnqueueMapBuffer);
  RM_IMPORT(library, clEnqueueMarkerWithWaitList);
  RM_IMPORT(library, clEnqueueNDRangeKernel);
  RM_IMPORT(library, clEnqueueReadBuffer);
  RM_IMPORT(library, clEnqueueReadBufferRect);
  RM_IMPORT(library, clEnqueueUnmapMemObject);
  RM_IMPORT(library, clEnqueueWriteBuffer);
  RM_IMPORT(library, clEnqueueWriteBufferRect);
  RM_IMPORT(library, clFinish);
  RM_IMPORT(library, clFlush);
  RM_IMPORT(library, clGetDeviceIDs);
  RM_IMPORT(library, clGetDeviceInfo);
  RM_IMPORT(library, clGetEventProfilingInfo);
  RM_IMPORT(library, clGetKernelWorkGroupInfo);
  RM_IMPORT(library, clGetPlatformIDs);
  RM_IMPORT(library, clGetPlatformInfo);
  RM_IMPORT(library, clGetProgramBuildInfo);
  RM_IMPORT(library, clGetProgramInfo);
  RM_IMPORT(library, clReleaseCommandQueue);
  RM_IMPORT(library, clReleaseContext);
  RM_IMPORT(library, clReleaseEvent);
  RM_IMPORT(library, clReleaseKernel);
  RM_IMPORT(library, clReleaseMemObject);
  RM_IMPORT(library, clReleaseProgram);
  RM_IMPORT(library, clSetKernelArg);
  RM_IMPORT(library, clWaitForEvents);
};

/// Throws if the library is not installed.
inline const Api& api() {
  static const Api loaded;
  return loaded;
}

struct Release {
  void operator()(cl_command_queue handle) const { api().clReleaseCommandQueue(handle); }
  void operator()(cl_context handle) const { api().clReleaseContext(handle); }
  void operator()(cl_event handle) const { api().clReleaseEvent(handle); }
  void operator()(cl_kernel handle) const { api().clReleaseKernel(handle); }
  void operator()(cl_mem handle) const { api().clReleaseMemObject(handle); }
  void operator()(cl_program handle) const { api().clReleaseProgram(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// What one of the `clGet...Info` functions answers, or zero if it does not.
template <class T, class Function, class... Question>
T value_from(Function* ask, Question... question) {
  T value{};
  return ask(question..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <class Function, class... Question>
std::string text_from(Function* ask, Question... question) {
  std::size_t size = 0;
  if (ask(question..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  ask(question..., size, text.data(), nullptr);
  return text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
}

}  // namespace raymill::opencl
