// A set-up and a model, as the kernels take them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "hog/formulas.hpp"

namespace raymill::hog {

/// Descriptors and support vectors are padded with zeros to a multiple of this.
inline constexpr Index row_multiple = 128;

struct Plan {
  BlockShape shape;
  Rules rules;
  int columns = 0;  ///< Of blocks in a window.
  int rows = 0;

  /// The weight of each pixel of a block in each cell: cells x pixels.
  std::vector<float> weights_x;
  std::vector<float> weights_y;

  KernelFunction kernel;
  std::vector<double> rho;  ///< One for each decision function.

  /// Rows of `padded_length`. A linear model has one for each function.
  std::shared_ptr<const std::vector<float>> vectors;
  std::vector<Member> members;
  std::vector<Index> first_member;  ///< Of each function, and then the end.
  std::vector<float> used;          ///< 1 for each value that a kernel model reads, else 0. Empty: it reads all.

  [[nodiscard]] Index length() const { return Index{columns} * rows * shape.values(); }
  [[nodiscard]] Index padded_length() const;
  [[nodiscard]] Index functions() const { return std::ssize(rho); }
  [[nodiscard]] Index vector_count() const { return std::ssize(*vectors) / padded_length(); }
  [[nodiscard]] bool is_linear() const { return kernel.kind == SvmKernel::linear; }
  [[nodiscard]] BlockOrder descriptor_order() const { return {Index{rows} * shape.values(), shape.values(), 1}; }
};

/// `setup` is complete and valid, and the model fits it.
Plan make_plan(const HogOptions& setup, const SvmModel& model);

/// A search takes this many rows of a window's weights at a time.
inline constexpr int weight_run = 8;

/// A linear model's first function, as columns x values x rows, with the rows padded to whole runs.
std::vector<float> weights_by_column(const Plan& plan);

/// From each function's sum, before its `rho` is taken off.
Score decide(const SvmModel& model, std::span<const double> sums);

}  // namespace raymill::hog
