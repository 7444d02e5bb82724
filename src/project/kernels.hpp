#pragma once

#include <memory>
#include <stop_token>

#include "core/view.hpp"
#include "device/workspace.hpp"
#include "project/plan.hpp"

namespace raymill::project {

/// A back end's loops. After a request to stop they may leave their work undone.
class Kernels {
 public:
  struct Habits {
    int lanes = 1;      ///< Slices to a packed cell.
    int bytes = 4;      ///< Of a packed value.
    int sources = 0;    ///< The most outer indices of the input in one sweep.
    Index samples = 0;  ///< The work of one launch: each output value for each source counts once.
  };

  virtual ~Kernels() = default;

  /// For an input of this many slices or rows. `lanes` never falls as that rises.
  [[nodiscard]] virtual Habits habits(Index depth) const = 0;

  virtual void clear(View3<float> output, Workspace& workspace) const = 0;

  /// Sees an input whole, before its sweeps. Its frames are slices or rows.
  virtual void survey(View3<const float> /*input*/, Workspace& /*workspace*/) const {}

  virtual void pack(const Sweep& sweep, Workspace& workspace, const std::stop_token& stop) const = 0;
  virtual void gather(const Sweep& sweep, Workspace& workspace, const std::stop_token& stop) const = 0;
};

/// Floats that kernels may load beyond the last packed line, and not use.
inline constexpr Index slack_floats = 128;

// The plan must outlive the kernels.
namespace cpu {
std::vector<Index> depths(const Plan& plan);
std::unique_ptr<Kernels> make_kernels(const Plan& plan, Index depth, const Device& device, Layout& layout);
}  // namespace cpu
namespace cuda {
std::vector<Index> depths(const Plan& plan);
std::unique_ptr<Kernels> make_kernels(const Plan& plan, Index depth, const Device& device, Layout& layout);
}  // namespace cuda

}  // namespace raymill::project
