// Describes a window that brightens downwards, and finds the direction of its gradients in the descriptor.
#include <raymill/hog.hpp>

#include <algorithm>
#include <iostream>
#include <vector>

int main() {
  constexpr int width = 64;
  constexpr int height = 128;
  std::vector<std::uint8_t> pixels(width * height);
  for (int i = 0; i < width * height; ++i) pixels[i] = i / width;

  const raymill::Engine engine;
  const raymill::Hog hog(engine, {.window = raymill::PixelSize{width, height}, .bins = 9});
  const std::vector<float> descriptor = hog.describe({.data = pixels.data(), .width = width, .height = height});

  const auto bin = (std::ranges::max_element(descriptor) - descriptor.begin()) % 9;
  std::cout << descriptor.size() << " values, strongest at " << 20 * bin + 10 << " degrees\n";
}
