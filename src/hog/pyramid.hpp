// The windows of `detectMultiScale`, as patches.
#pragma once

#include <optional>
#include <vector>

#include "hog/kernels.hpp"

namespace raymill::hog {

class Pyramid {
 public:
  /// The options are complete and valid, and the image holds a window.
  Pyramid(const Plan& plan, const ImageView& image, PixelSize window, const DetectOptions& options);

  /// The largest come first.
  [[nodiscard]] const std::vector<Patch>& patches() const { return patches_; }

  /// In the image's pixels. Nothing for a window that lies between the steps.
  [[nodiscard]] std::optional<ImageRegion> box_of(const Hit& hit) const;

 private:
  BlockShape shape_;
  PixelSize window_;
  PixelSize step_;
  PixelSize padding_;
  std::vector<Patch> patches_;
  std::vector<double> scales_;  ///< Of each patch.
};

}  // namespace raymill::hog
