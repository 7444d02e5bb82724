// Cuts one direction's work on a box into sweeps, for any back end.
#pragma once

#include "project/kernels.hpp"

namespace raymill::project {

/// The rows or slices to a batch that run well, quickest first and down to 1.
std::vector<Index> depths_for(const Plan& plan, const Device& device);

class Sweeper {
 public:
  /// For outputs of up to `depth` rows, or slices going back. The plan must outlive it.
  Sweeper(const Plan& plan, Direction direction, Index depth, const Device& device, Layout& layout);

  void clear(const Array& output, Workspace& workspace) const { kernels_->clear(view_as<float>(output), workspace); }

  /// Adds what one box gives to the other. A level plan's boxes have the same slices and rows, and all of the rest.
  /// After a request to stop, it soon returns with its work undone.
  void add(const ConstArray& input, const Box& from, const Array& output, const Box& to, Workspace& workspace,
           const std::stop_token& stop) const;

 private:
  template <class T, class Void>
  [[nodiscard]] Side<T> side_of(const BasicArray<Void>& array, const Box& box, bool is_volume, const Group& group,
                                const Workspace& workspace) const;

  /// In the packed copy, for each outer index of an input of this size.
  [[nodiscard]] Index floats_per_source(Index middle, Index inner) const;
  [[nodiscard]] Index capacity_for(Index depth) const;

  const Plan& plan_;
  Direction direction_;
  std::unique_ptr<Kernels> kernels_;
  Index capacity_;
  Slot<float> packed_;
  Slot<const ViewRays> views_;
};

}  // namespace raymill::project
