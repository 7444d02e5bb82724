// What the engine needs to know of a job's mathematics.
#pragma once

#include <memory>
#include <vector>

#include "core/box.hpp"
#include "device/workspace.hpp"

namespace raymill {

/// One box of the output, and the boxes of the input that it consumes, in order.
struct Batch {
  Box output;
  std::vector<Box> inputs;
};

/// What kernels had to change in the data.
struct Counts {
  Index repaired_samples = 0;
  Index clipped_samples = 0;
  Index clipped_voxels = 0;

  friend Counts operator+(const Counts& a, const Counts& b) {
    return {a.repaired_samples + b.repaired_samples, a.clipped_samples + b.clipped_samples,
            a.clipped_voxels + b.clipped_voxels};
  }
  friend Counts operator-(const Counts& a, const Counts& b) {
    return a + Counts{-b.repaired_samples, -b.clipped_samples, -b.clipped_voxels};
  }
};

/// A pass's kernels for one device and one thread.
/// `output` holds the batch's box, and is the same for all calls of one batch. A batch may be dropped
/// after any call, so its first part starts afresh.
class Program {
 public:
  virtual ~Program() = default;

  /// `input` holds `batch.inputs[part]`.
  virtual void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& output,
                   Workspace& workspace) = 0;
  virtual void finish(const Batch& batch, const Array& output, Workspace& workspace) = 0;

  /// Since the workspace was made.
  [[nodiscard]] virtual Counts counts(const Workspace& /*workspace*/) const { return {}; }
};

/// One sweep from a source to a sink. Its work is a row of items, such as slices, and any run of them is a batch.
class Pass {
 public:
  virtual ~Pass() = default;

  [[nodiscard]] virtual Index items() const = 0;
  [[nodiscard]] virtual Batch batch(const Range& items) const = 0;

  /// Items to a batch that run well, quickest first and down to 1. A program takes any depth, another device's too.
  [[nodiscard]] virtual std::vector<Index> depths(const Device& device) const = 0;

  /// For batches of up to `depth` items. It takes no device memory, and must not outlive the pass.
  [[nodiscard]] virtual std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const = 0;
};

}  // namespace raymill
