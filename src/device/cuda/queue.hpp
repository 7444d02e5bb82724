#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <memory>

#include "device/cuda/context.hpp"
#include "device/cuda/fft.hpp"
#include "device/device.hpp"

namespace raymill::cuda {

class CudaQueue final : public Queue {
 public:
  CudaQueue(const Context& context, FftCache& ffts);
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;
  ~CudaQueue() override;

  void copy(const ConstArray& from, const Array& to) override;
  void zero(void* data, Index bytes) override;
  void submit(const std::function<void()>& work, const std::stop_token& stop) override;
  void follow(const ConstArray& array) override;
  void wait() override;

  /// Waits, and leaves any failure for the next call to report.
  void drain() noexcept;

  // For work inside `submit`.
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  void check(cudaError_t status, const char* doing) const { context_.check(status, doing); }

  /// What a block may have on this card.
  [[nodiscard]] int most_shared_bytes() const;

  /// The limit belongs to the kernel, which other threads launch too, so it is always set to the most there is.
  void allow_all_shared_memory(const void* kernel) const;

  /// May take a work area as large as the rows, which the caller allows for in its layout.
  void fft(float2* rows, Index length, Index count, Direction direction);

 private:
  const Context& context_;
  FftCache& ffts_;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
  std::chrono::microseconds patience_{};  ///< How long the next wait polls before it sleeps.
  void* fft_work_ = nullptr;
  Index fft_work_bytes_ = 0;
};

/// The caller knows that the queue is a GPU's.
inline CudaQueue& gpu_queue(Queue& queue) { return static_cast<CudaQueue&>(queue); }

}  // namespace raymill::cuda
