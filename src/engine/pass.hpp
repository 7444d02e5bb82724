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

/// A pass's kernels for one device and one thread.
/// `output` holds the batch's box, and is the same for all calls of one batch.
class Program {
 public:
  virtual ~Program() = default;

  /// `input` holds `batch.inputs[part]`.
  virtual void add(const Batch& batch, std::size_t part, const ConstArray& input, const Array& output,
                   Workspace& workspace) = 0;
  virtual void finish(const Batch& batch, const Array& output, Workspace& workspace) = 0;

  /// After the last batch: collects what the kernels counted.
  virtual void close(const Workspace& workspace) = 0;
};

/// One sweep from a source to a sink. Its work is a row of items, such as slices, and any run of them is a batch.
class Pass {
 public:
  virtual ~Pass() = default;

  [[nodiscard]] virtual Index items() const = 0;
  [[nodiscard]] virtual Batch batch(const Range& items) const = 0;

  /// Items to a batch that run well, quickest first and down to 1.
  [[nodiscard]] virtual std::vector<Index> depths(const Device& device) const = 0;

  /// For batches of up to `depth` items. It takes no device memory, and must not outlive the pass.
  [[nodiscard]] virtual std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const = 0;
};

}  // namespace raymill
