// The methods that change only what varies slowly with the angle.
//
// Muench et al., Opt. Express 17, 8567 (2009), damp the lowest angular frequencies of a sinogram's vertical details.
// Both transforms are linear, so here those few frequencies are measured first, and only they meet the wavelet.
#pragma once

#include <algorithm>

#include "correct/stripes/formulas.hpp"
#include "correct/stripes/kernels.hpp"
#include "correct/stripes/operations.hpp"

namespace raymill {

/// `Ops` is a back end's `ModeOperations`. Members are public because CUDA's lambdas need that.
template <class Ops>
struct ModeRemover final : StripeRemover {
  ModeRemover(const StripePlan& plan, const Shape& most, Layout& layout)
      : plan(plan),
        pitch(std::max(most[2], std::ssize(plan.low_pass))),
        step(std::clamp<Index>(samples_per_step(Ops::backend) / (plan.modes * pitch), 1, most[1])),
        basis(layout.table(plan.basis)),
        amounts(layout.scratch<float>(step * plan.modes * pitch)),
        spare(layout.scratch<float>(2 * step * plan.modes * pitch)) {
    if (!plan.low_pass.empty()) low_pass = layout.table(plan.low_pass);
  }

  void apply(View3<float> projections, Workspace& workspace) const override {
    const bool by_wavelet = plan.options.stripes == Stripes::wavelet;
    for (Index first = 0; first < projections.rows; first += step) {
      const View3<float> some = rows_within(projections, {first, std::min(first + step, projections.rows)});
      const Modes modes{workspace[basis],
                        {workspace[amounts], some.rows, plan.modes, some.columns},
                        by_wavelet && plan.domain == Domain::transmission};
      ops.measure(some, modes, workspace.queue());
      if (by_wavelet) {
        negate_details(modes.amounts, workspace);
        ops.add(modes, some, workspace.queue());
      } else {
        flatten(modes, some, workspace);
      }
    }
  }

  /// Each profile becomes its coarsest approximation less itself.
  void negate_details(View3<float> profiles, Workspace& workspace) const {
    const Index count = profiles.frames * profiles.rows;
    const LowPass wavelet{workspace[low_pass], int(plan.low_pass.size())};
    const auto length_at = [&](int level) {
      auto length = int(profiles.columns);
      for (int i = 0; i < level; ++i) length = wavelet.halved(length);
      return length;
    };
    const auto values_at = [&](int level) {
      return level == 0 ? profiles.data : workspace[spare] + level % 2 * count * pitch;
    };
    for (int level = 0; level < plan.options.wavelet_levels; ++level) {
      const float* from = values_at(level);
      float* to = values_at(level + 1);
      const int fine = length_at(level);
      const int coarse = length_at(level + 1);
      Ops::for_each(workspace.queue(), count * coarse,
                    [=] RM_HD(Index i) { to[i] = wavelet.analyse(from + i / coarse * fine, fine, int(i % coarse)); });
    }
    for (int level = plan.options.wavelet_levels - 1; level >= 0; --level) {
      const float* from = values_at(level + 1);
      float* to = values_at(level);
      const int fine = length_at(level);
      const int coarse = length_at(level + 1);
      Ops::for_each(workspace.queue(), count * fine, [=] RM_HD(Index i) {
        to[i] = wavelet.synthesise(from + i / fine * coarse, int(i % fine)) - (level == 0 ? to[i] : 0);
      });
    }
  }

  /// Brings each pixel's mean over the views to the median of its neighbours' means.
  void flatten(const Modes& means, View3<float> projections, Workspace& workspace) const {
    const auto columns = int(projections.columns);
    const int window = plan.options.stripe_window;
    const bool by_ratio = plan.domain == Domain::transmission;
    const float* mean = means.amounts.data;
    float* change = workspace[spare];
    Ops::for_each(workspace.queue(), projections.rows * columns, [=] RM_HD(Index pixel) {
      const auto column = int(pixel % columns);
      const float median = median_around(mean + (pixel - column), columns, column, window);
      change[pixel] = by_ratio ? ratio_of(median, mean[pixel]) : median - mean[pixel];
    });
    if (by_ratio) {
      ops.scale(change, projections, workspace.queue());
    } else {
      ops.add({means.basis, {change, projections.rows, 1, columns}}, projections, workspace.queue());
    }
  }

  Ops ops;
  const StripePlan& plan;
  Index pitch;  ///< No level of the wavelet transform is longer.
  Index step;   ///< Sinograms at once.
  Slot<const float> basis;
  Slot<const float> low_pass;
  Slot<float> amounts;
  Slot<float> spare;
};

}  // namespace raymill
