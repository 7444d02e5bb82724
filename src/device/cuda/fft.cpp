#include "device/cuda/fft.hpp"

#include <cufft.h>

#include "device/device.hpp"
#include "device/shared_library.hpp"

namespace raymill::cuda {
namespace {

struct Cufft {
  SharedLibrary library{"libcufft.so." + std::to_string(CUFFT_VER_MAJOR)};
  RM_IMPORT(library, cufftCreate);
  RM_IMPORT(library, cufftDestroy);
  RM_IMPORT(library, cufftSetAutoAllocation);
  RM_IMPORT(library, cufftMakePlan1d);
  RM_IMPORT(library, cufftSetStream);
  RM_IMPORT(library, cufftSetWorkArea);
  RM_IMPORT(library, cufftExecC2C);
};

const Cufft& cufft() try {
  static const Cufft loaded;
  return loaded;
} catch (const Error& cause) {
  fail(
      "rows this long need cuFFT, which is missing ({}); name its folder in LD_LIBRARY_PATH, or for the wheel install "
      "raymill[cuda{}]",
      cause.what(), CUDART_VERSION / 1000);
}

}  // namespace

Fft::Fft(const Context& context, Index length, Index count) : context_(context), length_(length) {
  check(cufft().cufftCreate(&plan_));
  std::size_t bytes = 0;
  cufftResult status = cufft().cufftSetAutoAllocation(plan_, 0);
  if (status == CUFFT_SUCCESS) status = cufft().cufftMakePlan1d(plan_, int(length), CUFFT_C2C, int(count), &bytes);
  if (status != CUFFT_SUCCESS) cufft().cufftDestroy(plan_);
  check(status);
  work_bytes_ = Index(bytes);
}

Fft::~Fft() {
  const Context::Scope scope(context_);
  cufft().cufftDestroy(plan_);
}

void Fft::run(float2* rows, Direction direction, void* work_area, cudaStream_t stream) {
  const std::scoped_lock lock(mutex_);
  check(cufft().cufftSetStream(plan_, stream));
  if (work_bytes_ > 0) check(cufft().cufftSetWorkArea(plan_, work_area));
  check(cufft().cufftExecC2C(plan_, rows, rows, int(direction)));
}

void Fft::check(int status) const {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) context_.check(cudaErrorMemoryAllocation, "planning an FFT");
  throw DeviceError(DeviceError::Cause::failed,
                    fmt::format("{} failed in an FFT of length {}: cuFFT error {}", context_.id(), length_, status));
}

std::shared_ptr<Fft> FftCache::find(const Context& context, Index length, Index count) {
  constexpr std::size_t most_plans = 64;
  const std::scoped_lock lock(mutex_);
  if (const auto found = plans_.find({length, count}); found != plans_.end()) return found->second;
  if (plans_.size() == most_plans) plans_.clear();
  return plans_[{length, count}] = std::make_shared<Fft>(context, length, count);
}

}  // namespace raymill::cuda
