#include "device/cuda/queue.hpp"

#include <algorithm>
#include <limits>
#include <thread>
#include <utility>

#include "core/view.hpp"
#include "device/cuda/callers_stream.hpp"

namespace raymill::cuda {
namespace {

using Clock = std::chrono::steady_clock;

// A sleeper wakes 50 to 70 us late, which is as long as a small job's kernels take. An upload waits long only when the
// bus is full, and then the cores are idle.
constexpr std::chrono::microseconds kernel_patience{400};
constexpr std::chrono::microseconds upload_patience{2000};

constexpr const char* asking_for_shared = "asking for shared memory";

bool has_dense_frames(const ConstArray& array) { return array.shape[1] == 1 || array.strides[1] == array.shape[2]; }

/// Whether a two-dimensional copy can step from frame to frame.
bool has_pitch(const ConstArray& array, Index run) {
  return array.strides[0] >= run && array.strides[0] * bytes_of(array.type) <= std::numeric_limits<int>::max();
}

}  // namespace

CudaQueue::CudaQueue(const Context& context, FftCache& ffts) : context_(context), ffts_(ffts) {
  const Context::Scope scope(context_);
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "making a stream");
  // A waiting thread sleeps, since readers and writers need every core.
  const cudaError_t status = cudaEventCreateWithFlags(&event_, cudaEventBlockingSync | cudaEventDisableTiming);
  if (status != cudaSuccess) cudaStreamDestroy(stream_);
  check(status, "making an event");
}

CudaQueue::~CudaQueue() {
  const Context::Scope scope(context_);
  cudaFree(fft_work_);
  cudaEventDestroy(event_);
  cudaStreamDestroy(stream_);
}

void CudaQueue::copy(const ConstArray& from, const Array& to) {
  const Context::Scope scope(context_);
  if (from.gpu == on_host && to.gpu != on_host) patience_ = std::max(patience_, upload_patience);
  const Index size = bytes_of(from.type);
  const auto [frames, rows, columns] = from.shape;
  const Index rows_per_run = has_dense_frames(from) && has_dense_frames(to) ? rows : 1;
  const Index run = rows_per_run * columns;
  if (rows_per_run == rows && from.strides[0] == run && to.strides[0] == run) {
    return check(cudaMemcpyAsync(to.data, from.data, frames * run * size, cudaMemcpyDefault, stream_), "copying");
  }
  for (Index row = 0; row < rows; row += rows_per_run) {
    if (frames > 1 && has_pitch(from, run) && has_pitch(to, run)) {
      check(cudaMemcpy2DAsync(address_of(to, 0, row), to.strides[0] * size, address_of(from, 0, row),
                              from.strides[0] * size, run * size, frames, cudaMemcpyDefault, stream_),
            "copying");
      continue;
    }
    for (Index frame = 0; frame < frames; ++frame) {
      check(cudaMemcpyAsync(address_of(to, frame, row), address_of(from, frame, row), run * size, cudaMemcpyDefault,
                            stream_),
            "copying");
    }
  }
}

void CudaQueue::zero(void* data, Index bytes) {
  const Context::Scope scope(context_);
  check(cudaMemsetAsync(data, 0, bytes, stream_), "clearing memory");
}

void CudaQueue::submit(const std::function<void()>& work, const std::stop_token& /*stop*/) {
  const Context::Scope scope(context_);
  patience_ = std::max(patience_, kernel_patience);
  work();
}

void CudaQueue::follow(const ConstArray& array) {
  if (array.gpu != context_.ordinal()) return;
  const Context::Scope scope(context_);
  check(cudaEventRecord(event_, static_cast<cudaStream_t>(array.stream)), "waiting for the caller's stream");
  check(cudaStreamWaitEvent(stream_, event_), "waiting for the caller's stream");
}

void CudaQueue::wait() {
  const Context::Scope scope(context_);
  for (const auto end = Clock::now() + std::exchange(patience_, {}); Clock::now() < end; std::this_thread::yield()) {
    const cudaError_t status = cudaStreamQuery(stream_);
    if (status != cudaErrorNotReady) return check(status, "computing or copying");
  }
  check(cudaEventRecord(event_, stream_), "computing or copying");
  check(cudaEventSynchronize(event_), "computing or copying");
}

void CudaQueue::drain() noexcept {
  const Context::Scope scope(context_);
  cudaStreamSynchronize(stream_);
}

int CudaQueue::most_shared_bytes() const {
  int most = 0;
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, context_.ordinal()), asking_for_shared);
  return most;
}

void CudaQueue::allow_all_shared_memory(const void* kernel) const {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), asking_for_shared);
  const int left = most_shared_bytes() - int(attributes.sharedSizeBytes);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, left), asking_for_shared);
}

void CudaQueue::fft(float2* rows, Index length, Index count, Direction direction) {
  // cuFFT's plans count their elements in an int.
  const Index most = std::numeric_limits<int>::max() / length;
  for (; count > most; count -= most, rows += most * length) fft(rows, length, most, direction);
  const std::shared_ptr<Fft> plan = ffts_.find(context_, length, count);
  if (plan->work_bytes() > fft_work_bytes_) {
    fft_work_bytes_ = 0;
    check(cudaFree(std::exchange(fft_work_, nullptr)), "freeing memory");
    check(cudaMalloc(&fft_work_, plan->work_bytes()), "taking memory for an FFT");
    fft_work_bytes_ = plan->work_bytes();
  }
  plan->run(rows, direction, fft_work_, stream_);
}

void settle_callers_stream(int gpu, void* stream) {
  if (gpu == on_host || stream != cudaStreamPerThread) return;
  const Context context(gpu);
  const Context::Scope scope(context);
  context.check(cudaStreamSynchronize(cudaStreamPerThread), "waiting for the caller's stream");
}

}  // namespace raymill::cuda
