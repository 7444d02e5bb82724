#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "device/cuda/context.hpp"
#include "raymill/array.hpp"

namespace raymill::cuda {

/// Forward has the negative exponent. Neither scales.
enum class Direction : std::int8_t { forward = -1, inverse = 1 };

/// In-place transforms of `count` contiguous rows. It owns no work area, so any number of queues may share it.
/// The context must be current for every call. The first loads cuFFT, and throws if that is not installed.
class Fft {
 public:
  Fft(const Context& context, Index length, Index count);
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;
  ~Fft();

  [[nodiscard]] Index work_bytes() const { return work_bytes_; }
  void run(float2* rows, Direction direction, void* work_area, cudaStream_t stream);

 private:
  void check(int status) const;

  const Context& context_;
  Index length_;
  int plan_ = 0;
  Index work_bytes_ = 0;
  std::mutex mutex_;
};

class FftCache {
 public:
  std::shared_ptr<Fft> find(const Context& context, Index length, Index count);

 private:
  std::mutex mutex_;
  std::map<std::pair<Index, Index>, std::shared_ptr<Fft>> plans_;
};

}  // namespace raymill::cuda
