#include "core/view.hpp"
#include "device/cuda/launch.cuh"
#include "device/workspace.hpp"
#include "registration/gather.hpp"

namespace raymill::cuda {
namespace {

struct ChosenBytes {
  View3<const std::byte> frames;
  const Index* numbers;

  __device__ std::byte operator()(int frame, int y, int x) const { return frames(numbers[frame], y, x); }
};

struct StoreBytes {
  View3<std::byte> frames;

  __device__ void operator()(int frame, int y, int x, std::byte value) const { frames(frame, y, x) = value; }
};

}  // namespace

void gather_frames(Device& gpu, const ConstArray& frames, std::span<const Index> numbers, const Array& to) {
  const Index size = bytes_of(frames.type);
  const Shape bytes{to.shape[0], to.shape[1], to.shape[2] * size};
  Layout layout;
  const auto chosen = layout.table(std::vector(numbers.begin(), numbers.end()));
  const auto gathered = layout.scratch<std::byte>(count_of(bytes));
  const Workspace workspace(gpu, layout);
  const View3<const std::byte> from{static_cast<const std::byte*>(frames.data),
                                    frames.shape[0],
                                    bytes[1],
                                    bytes[2],
                                    frames.strides[0] * size,
                                    frames.strides[1] * size};
  Queue& queue = workspace.queue();
  queue.follow(frames);
  queue.submit([&] {
    transform(queue, bytes, ChosenBytes{from, workspace[chosen]},
              StoreBytes{{workspace[gathered], bytes[0], bytes[1], bytes[2]}});
  });
  queue.copy({.data = workspace[gathered], .type = to.type, .shape = to.shape, .gpu = gpu.gpu()}, to);
  queue.wait();
}

}  // namespace raymill::cuda
