// Landweber's iteration in GPU memory: the program's own kernels and raymill's projectors share one stream, with no
// copy and no wait between them. Prints the relative error against the phantom.
#include <cuda_runtime.h>
#include <raymill/projector.hpp>

#include <cmath>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

constexpr int views = 180;
constexpr int rows = 8;
constexpr int side = 128;
constexpr int voxels = rows * side * side;
constexpr int samples = views * rows * side;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

auto zeros(int count, cudaStream_t stream) {
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  std::unique_ptr<float, decltype(&cudaFree)> owner(data, cudaFree);
  check(cudaMemsetAsync(data, 0, count * sizeof(float), stream));
  return owner;
}

/// A smooth blob off the axis, brighter in each slice.
__host__ __device__ float phantom(int voxel) {
  const float x = float(voxel % side - 72) / 12;
  const float y = float(voxel / side % side - 56) / 12;
  return float(1 + voxel / (side * side)) * expf(-x * x - y * y);
}

__global__ void draw(float* volume) {
  const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  volume[i] = phantom(i);
}

__global__ void subtract(float* values, float scale, const float* others) {
  const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  values[i] -= scale * others[i];
}

}  // namespace

int main() try {
  constexpr int gpu = 0;
  check(cudaSetDevice(gpu));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  raymill::ReconJob job;
  job.scan.angles = raymill::AngleSpan{0, 180};
  const raymill::Engine engine;
  const raymill::Projector projector(engine, {views, rows, side}, job);
  const auto as_volume = [&](const auto& memory) {
    return raymill::Array{.data = memory.get(), .shape = projector.volume_shape(), .gpu = gpu, .stream = stream};
  };
  const auto as_views = [&](const auto& memory) {
    return raymill::Array{.data = memory.get(), .shape = projector.projection_shape(), .gpu = gpu, .stream = stream};
  };

  const auto truth = zeros(voxels, stream);
  const auto volume = zeros(voxels, stream);
  const auto gradient = zeros(voxels, stream);
  const auto measured = zeros(samples, stream);
  const auto residual = zeros(samples, stream);
  draw<<<voxels / side, side, 0, stream>>>(truth.get());
  projector.forward(as_volume(truth), as_views(measured));

  constexpr float step = 1.0F / (views * side);  // The greatest eigenvalue of back(forward) is about views * side.
  for (int iteration = 0; iteration < 200; ++iteration) {
    projector.forward(as_volume(volume), as_views(residual));
    subtract<<<samples / side, side, 0, stream>>>(residual.get(), 1, measured.get());
    projector.back(as_views(residual), as_volume(gradient));
    subtract<<<voxels / side, side, 0, stream>>>(volume.get(), step, gradient.get());
  }
  check(cudaGetLastError());

  std::vector<float> result(voxels);
  check(cudaMemcpyAsync(result.data(), volume.get(), voxels * sizeof(float), cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaStreamDestroy(stream));

  double error = 0;
  double energy = 0;
  for (int i = 0; i < voxels; ++i) {
    error += std::pow(result[i] - phantom(i), 2);
    energy += std::pow(phantom(i), 2);
  }
  std::cout << std::sqrt(error / energy) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
