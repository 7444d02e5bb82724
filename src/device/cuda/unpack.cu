// A block of threads fetches one stored block from the host, undoes LZ4 in shared memory, and joins the bit planes.
#include "device/cuda/launch.cuh"
#include "device/cuda/unpack.hpp"

namespace raymill::cuda {
namespace {

constexpr int threads = 128;

/// Every lane of a warp follows the stream, and they share out its copies. Nothing outside the two arrays is touched.
class Lz4Decoder {
 public:
  __device__ Lz4Decoder(const std::uint8_t* stored, int stored_bytes) : stored_(stored), end_(stored_bytes) {}

  __device__ bool fill(std::uint8_t* planes, int bytes) {
    const int lane = int(threadIdx.x);
    for (int made = 0; next_ < end_;) {
      const int token = stored_[next_++];
      const int literals = length_from(token / 16);
      if (literals > end_ - next_ || literals > bytes - made) return false;
      for (int i = lane; i < literals; i += 32) planes[made + i] = stored_[next_ + i];
      next_ += literals;
      made += literals;
      if (end_ - next_ < 2) return next_ == end_ && made == bytes;

      const int distance = stored_[next_] + 256 * stored_[next_ + 1];
      next_ += 2;
      const int repeats = length_from(token % 16) + 4;
      if (distance == 0 || distance > made || repeats > bytes - made) return false;
      __syncwarp();
      for (int i = lane; i < repeats; i += 32)
        planes[made + i] = planes[made - distance + (i < distance ? i : i % distance)];
      made += repeats;
    }
    return false;
  }

 private:
  __device__ int length_from(int length) {
    for (bool goes_on = length == 15; goes_on && next_ < end_; ++next_) {
      length += stored_[next_];
      goes_on = stored_[next_] == 255;
    }
    return length;
  }

  const std::uint8_t* stored_;
  int end_;
  int next_ = 0;
};

template <class Value>
__device__ void join_planes(const std::uint8_t* planes, const PackedBlock& block) {
  constexpr int width = sizeof(Value);
  const int plane_bytes = block.bytes / (8 * width);
  for (int i = block.first / width + int(threadIdx.x); i < block.end / width; i += threads) {
    Value value = 0;
#pragma unroll
    for (int bit = 0; bit < 8 * width; ++bit) value |= Value(planes[bit * plane_bytes + i / 8] >> i % 8 & 1) << bit;
    reinterpret_cast<Value*>(block.to)[i - block.first / width] = value;
  }
}

__global__ __launch_bounds__(threads) void unpack_blocks(const PackedBlock* blocks, const std::byte* data,
                                                         int* damage) {
  __shared__ uint4 stored[PackedBlock::most_stored_bytes / sizeof(uint4)];
  __shared__ std::uint8_t planes[PackedBlock::most_bytes];
  __shared__ PackedBlock block;
  if (threadIdx.x == 0) block = blocks[blockIdx.x];
  __syncthreads();
  const auto* from = reinterpret_cast<const uint4*>(data + block.offset);
#pragma unroll 4
  for (int i = int(threadIdx.x); i * int(sizeof(uint4)) < block.stored_bytes; i += threads) stored[i] = from[i];
  __syncthreads();
  if (threadIdx.x < 32 &&
      !Lz4Decoder(reinterpret_cast<const std::uint8_t*>(stored), block.stored_bytes).fill(planes, block.bytes)) {
    *damage = 1;
  }
  __syncthreads();
  if (block.value_bytes == 1) join_planes<std::uint8_t>(planes, block);
  if (block.value_bytes == 2) join_planes<std::uint16_t>(planes, block);
  if (block.value_bytes == 4) join_planes<std::uint32_t>(planes, block);
}

}  // namespace

bool unpack(const Parcel& parcel, Queue& queue) {
  const std::span blocks = parcel.blocks();
  queue.submit([&] {
    const CudaQueue& gpu = gpu_queue(queue);
    // It must not wait for the whole of a long reconstruction kernel, since the next input would then come late.
    cudaLaunchAttribute urgent{cudaLaunchAttributePriority};
    gpu.check(cudaDeviceGetStreamPriorityRange(nullptr, &urgent.val.priority), "decoding");
    const cudaLaunchConfig_t config{dim3(blocks.size()), dim3(threads), 0, gpu.stream(), &urgent, 1};
    gpu.check(cudaLaunchKernelEx(&config, unpack_blocks, blocks.data(), parcel.data(), parcel.damage()), "decoding");
  });
  queue.wait();
  return *parcel.damage() == 0;
}

}  // namespace raymill::cuda
