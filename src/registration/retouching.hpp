// Changes a few pixels of some frames for a while, which costs far less than a copy of the frames.
#pragma once

#include <utility>
#include <vector>

#include "registration/calibration.hpp"

namespace raymill::reg {

/// Its end undoes the changes. Threads may change different frames at once.
class Retouching {
 public:
  explicit Retouching(Stack& frames) : frames_(frames), originals_(frames.shape[0]) {}
  Retouching(const Retouching&) = delete;
  Retouching& operator=(const Retouching&) = delete;
  ~Retouching() {
    for (auto& changes : originals_) {
      for (; !changes.empty(); changes.pop_back()) *changes.back().first = changes.back().second;
    }
  }

  void set(Index frame, int y, int x, float value) {
    float& pixel = frames_.frame(frame)(0, y, x);
    originals_[frame].emplace_back(&pixel, std::exchange(pixel, value));
  }

  [[nodiscard]] const Stack& frames() const { return frames_; }

 private:
  Stack& frames_;
  std::vector<std::vector<std::pair<float*, float>>> originals_;
};

}  // namespace raymill::reg
