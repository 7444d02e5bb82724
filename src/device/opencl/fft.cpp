#include "device/opencl/fft.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>

#include "core/box.hpp"
#include "device/opencl/queue.hpp"

namespace raymill::opencl {
namespace {

cl_program program_for(void* application, const char* text, cl_int* status) noexcept;

}  // namespace
}  // namespace raymill::opencl

// VkFFT calls OpenCL by name. These send it to the loaded library, and to the device's programs, which are kept on
// disk. It would also change the whole process's locale.
// NOLINTBEGIN(readability-identifier-naming)
#define clCreateBuffer raymill::opencl::api().clCreateBuffer
#define clCreateCommandQueue raymill::opencl::api().clCreateCommandQueue
#define clCreateKernel raymill::opencl::api().clCreateKernel
#define clCreateProgramWithBinary raymill::opencl::api().clCreateProgramWithBinary
#define clEnqueueNDRangeKernel raymill::opencl::api().clEnqueueNDRangeKernel
#define clEnqueueWriteBuffer raymill::opencl::api().clEnqueueWriteBuffer
#define clFinish raymill::opencl::api().clFinish
#define clGetDeviceInfo raymill::opencl::api().clGetDeviceInfo
#define clGetProgramBuildInfo raymill::opencl::api().clGetProgramBuildInfo
#define clGetProgramInfo raymill::opencl::api().clGetProgramInfo
#define clReleaseCommandQueue raymill::opencl::api().clReleaseCommandQueue
#define clReleaseKernel raymill::opencl::api().clReleaseKernel
#define clReleaseMemObject raymill::opencl::api().clReleaseMemObject
#define clSetKernelArg raymill::opencl::api().clSetKernelArg
#define clCreateProgramWithSource(context, count, texts, sizes, status) \
  raymill::opencl::program_for(app, *(texts), status)
#define clBuildProgram(...) CL_SUCCESS
#define clReleaseProgram(program) CL_SUCCESS
#define setlocale(category, name) (static_cast<char*>(nullptr))
// NOLINTEND(readability-identifier-naming)
#define VKFFT_BACKEND 3
#include <vkFFT.h>

namespace raymill::opencl {
namespace {

/// Numbers in generated code need a decimal point, whatever the user's language.
class PlainLocale {
 public:
  PlainLocale() = default;
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() { freelocale(uselocale(before_)); }

 private:
  locale_t before_ = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
};

/// With whole groups of rows, VkFFT writes the same code for every count, so that it is built once for each length.
Index planned_count(Index length, Index count) {
  return round_up(count, Index(std::bit_floor(std::uint64_t(std::clamp<Index>((1 << 15) / length, 1, 32)))));
}

}  // namespace

class FftPlan : public VkFFTApplication {
 public:
  FftPlan(OpenClQueue& queue, Index length, Index count)
      : VkFFTApplication{},
        queue_(queue),
        device_(queue.context().device()),
        context_(queue.context().handle()),
        handle_(queue.handle()),
        length_(length),
        bytes_(length * count * sizeof(Complex)) {
    VkFFTConfiguration wanted{};
    wanted.FFTdim = 1;
    wanted.size[0] = length;
    wanted.numberBatches = count;
    wanted.device = &device_;
    wanted.context = &context_;
    wanted.buffer = &rows_;
    wanted.bufferSize = &bytes_;
    wanted.userTempBuffer = 1;
    wanted.tempBuffer = &spare_;
    wanted.tempBufferSize = &bytes_;
    wanted.makeForwardPlanOnly = 1;
    wanted.useLUT = 1;  // Otherwise it takes native_sin, whose accuracy is the vendor's choice.
    const PlainLocale locale;
    check(initializeVkFFT(this, wanted), "planning");
  }

  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() { deleteVkFFT(this); }

  void run(Complex* rows, Complex* spare) {
    rows_ = buffer_from(rows);
    spare_ = buffer_from(spare);
    VkFFTLaunchParams launch{};
    launch.commandQueue = &handle_;
    check(VkFFTAppend(this, -1, &launch), "launching");
  }

  /// An exception must not cross VkFFT, which would leak.
  cl_program program(const char* text) noexcept {
    try {
      return queue_.programs().find_generated(text);
    } catch (...) {
      failure_ = std::current_exception();
      return nullptr;
    }
  }

 private:
  [[nodiscard]] cl_mem buffer_from(const Complex* start) const {
    const Location location = queue_.locate(start);
    if (location.offset != 0) fail("an FFT's rows must start a buffer of {}", queue_.context().id());
    return location.buffer;
  }

  void check(VkFFTResult result, std::string_view doing) const {
    if (failure_) std::rethrow_exception(failure_);
    if (result == VKFFT_SUCCESS) return;
    using Cause = DeviceError::Cause;
    throw DeviceError(result == VKFFT_ERROR_FAILED_TO_ALLOCATE ? Cause::out_of_memory : Cause::failed,
                      fmt::format("{} failed while {} an FFT of length {} (VkFFT error {})", queue_.context().id(),
                                  doing, length_, int(result)));
  }

  // VkFFT keeps pointers to most of these.
  OpenClQueue& queue_;
  cl_device_id device_;
  cl_context context_;
  cl_command_queue handle_;
  Index length_;
  std::uint64_t bytes_;
  cl_mem rows_ = nullptr;
  cl_mem spare_ = nullptr;
  std::exception_ptr failure_;
};

namespace {

/// Lengths with no prime factor above 13 need no inner application, so it is always a plan of ours.
cl_program program_for(void* application, const char* text, cl_int* status) noexcept {
  cl_program program = static_cast<FftPlan*>(static_cast<VkFFTApplication*>(application))->program(text);
  *status = program != nullptr ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
  return program;
}

bool has_small_factors(Index length) {
  for (Index factor = 2; factor <= 13; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

}  // namespace

Index fft_room(Index length, Index count) { return length * planned_count(length, count); }

void fft(Queue& queue, Complex* rows, Index length, Index count, Complex* spare) {
  constexpr std::size_t most_plans = 64;
  if (count == 0) return;
  FftPlans& plans = opencl_queue(queue).fft_plans();
  const std::pair key{length, planned_count(length, count)};
  if (!plans.contains(key)) {
    if (!has_small_factors(length)) fail("an FFT's length, {}, has a prime factor above 13", length);
    if (plans.size() == most_plans) plans.clear();
    plans.emplace(key, std::make_shared<FftPlan>(opencl_queue(queue), length, key.second));
  }
  plans.at(key)->run(rows, spare);
}

}  // namespace raymill::opencl
