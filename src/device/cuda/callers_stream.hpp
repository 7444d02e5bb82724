#pragma once

namespace raymill::cuda {

/// `cudaStreamPerThread` means another stream on each thread. So before other threads take up an array that names it,
/// the caller's thread waits for its own here. Any other stream is left to `Queue::follow`.
void settle_callers_stream(int gpu, void* stream);

}  // namespace raymill::cuda
