#pragma once

#include "engine/pass.hpp"
#include "project/sweeper.hpp"

namespace raymill {

/// Going forward a batch is a band of the detector's rows, which takes the slices that it sees, in strips. Going back
/// it is a slab of slices, which takes the rows that see it, a few views at a time.
class ProjectorPass final : public Pass {
 public:
  /// The plan must outlive it.
  ProjectorPass(const project::Plan& plan, project::Direction direction, std::stop_token stop = {})
      : plan_(plan), direction_(direction), stop_(std::move(stop)) {}

  [[nodiscard]] Index items() const override { return forward() ? plan_.projections[1] : plan_.volume[0]; }
  [[nodiscard]] Batch batch(const Range& items) const override;
  [[nodiscard]] std::vector<Index> depths(const Device& device) const override;
  [[nodiscard]] std::unique_ptr<Program> program(const Device& device, Index depth, Layout& layout) const override;

 private:
  [[nodiscard]] bool forward() const { return direction_ == project::Direction::forward; }

  const project::Plan& plan_;
  project::Direction direction_;
  std::stop_token stop_;
};

}  // namespace raymill
