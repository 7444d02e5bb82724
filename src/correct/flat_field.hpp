// Turns flat and dark frames into a correction's tables.
#pragma once

#include <mutex>
#include <vector>

#include "correct/kernels.hpp"

namespace raymill {

/// The mean of a stack of frames, over some of their rows. Threads may add pieces at once.
class FrameMean {
 public:
  /// `box` is all the frames, and whole rows.
  explicit FrameMean(const Box& box);

  void add(const Box& piece, const ConstArray& data);
  [[nodiscard]] std::vector<float> mean() const;

 private:
  Box box_;
  std::vector<double> sums_;
  std::vector<std::mutex> row_locks_;
};

/// `flat` and `dark` are whole rows from `first_row` on.
Correction flat_field(std::vector<float> flat, std::vector<float> dark, Index first_row, Index columns);

}  // namespace raymill
