// Vo, Atwood and Drakopoulos, Opt. Express 26, 28396 (2018): dead stripes, then large ones, then sorting.
//
// The second stage only scales a column or replaces it rank by rank, which keeps its order. So one sort serves it and
// the third.
#pragma once

#include <algorithm>

#include "correct/stripes/formulas.hpp"
#include "correct/stripes/kernels.hpp"
#include "correct/stripes/operations.hpp"

namespace raymill {

/// `Ops` is a back end's `LineOperations`. Members are public because CUDA's lambdas need that.
template <class Ops>
struct SortingRemover final : StripeRemover {
  SortingRemover(const StripePlan& plan, const Shape& most, Layout& layout)
      : plan(plan),
        // Where memory is short the part is shallow, and the step must shrink with it.
        step(std::clamp<Index>(samples_per_step(Ops::backend) / (Lines::pitch_for(most[0]) * most[2]), 1,
                               std::min<Index>(ceil_div(most[1], 4), 1024))),
        order(layout.table(plan.order)),
        samples(layout.scratch<float>(step * most[2] * Lines::pitch_for(most[0]))),
        medians(layout.scratch<float>(step * most[2] * Lines::pitch_for(most[0]))),
        sources(layout.scratch<int>(step * most[2] * Lines::pitch_for(most[0]))),
        sorter(ops.make_sorter(step * most[2], most[0], layout)),
        sums(layout.scratch<float>(2 * step * most[2])),
        profiles(layout.scratch<float>(step * most[2])),
        sorted_profiles(layout.scratch<float>(step * Lines::pitch_for(most[2]))),
        profile_sources(layout.scratch<int>(step * Lines::pitch_for(most[2]))),
        profile_sorter(ops.make_sorter(step, most[2], layout)),
        limits(layout.scratch<StripeLimits>(step)),
        mixes(layout.scratch<Mix>(step * most[2])) {}

  void apply(View3<float> projections, Workspace& workspace) const override {
    Queue& queue = workspace.queue();
    const bool all_stages = plan.options.stripes == Stripes::vo;
    for (Index first = 0; first < projections.rows; first += step) {
      const View3<float> some = rows_within(projections, {first, std::min(first + step, projections.rows)});
      const Lines lines{workspace[samples], int(some.rows), int(some.columns), int(some.frames)};
      const Lines smooth = lines.at(workspace[medians]);
      ops.gather(some, workspace[order], lines, queue);
      if (all_stages) bridge_dead_stripes(lines, workspace);
      sorter->sort(lines, workspace[sources], workspace);
      if (all_stages) level_large_stripes(lines, smooth, workspace);
      ops.median_across(lines, plan.options.stripe_window, smooth, queue);
      ops.unsort(smooth, workspace[sources], lines, queue);
      ops.scatter(lines, workspace[order], some, queue);
    }
  }

  /// Fills `profiles` with `value_of(line)`, and `limits` from them.
  template <class Profile>
  void detect(const Lines& lines, Profile value_of, Workspace& workspace) const {
    const int columns = lines.columns;
    const Lines sorted{workspace[sorted_profiles], lines.sinograms, 1, columns};
    float* profile = workspace[profiles];
    Ops::for_each(workspace.queue(), lines.count(),
                  [=] RM_HD(Index line) { sorted[line / columns][line % columns] = profile[line] = value_of(line); });
    profile_sorter->sort(sorted, workspace[profile_sources], workspace);
    StripeLimits* found = workspace[limits];
    const auto snr = float(plan.options.stripe_snr);
    Ops::for_each(workspace.queue(), lines.sinograms,
                  [=] RM_HD(Index sinogram) { found[sinogram] = stripe_limits(sorted[sinogram], columns, snr); });
  }

  struct RelativeRoughness {
    const float* roughness;
    int columns;
    int window;

    RM_HD float operator()(Index line) const {
      const auto column = int(line % columns);
      return ratio_of(roughness[line], median_around(roughness + (line - column), columns, column, window));
    }
  };

  void bridge_dead_stripes(const Lines& lines, Workspace& workspace) const {
    const int columns = lines.columns;
    ops.sum_roughness(lines, workspace[sums], workspace.queue());
    detect(lines, RelativeRoughness{workspace[sums], columns, plan.options.large_stripe_window}, workspace);
    const float* profile = workspace[profiles];
    StripeLimits* found = workspace[limits];
    // So many stand out only where most columns have no noise to judge by, as in a simulation.
    Ops::for_each(workspace.queue(), lines.sinograms, [=] RM_HD(Index sinogram) {
      const StripeLimits own = found[sinogram];
      int flagged = 0;
      for (int i = 0; i < columns; ++i) flagged += own.flags(profile + sinogram * columns, columns, i) ? 1 : 0;
      if (3 * flagged >= columns) found[sinogram] = {};
    });
    Mix* mix = workspace[mixes];
    Ops::for_each(workspace.queue(), lines.count(), [=] RM_HD(Index line) {
      const auto column = int(line % columns);
      const auto is_dead = [&](int i) {
        return i >= 2 && i < columns - 2 && found[line / columns].flags(profile + (line - column), columns, i);
      };
      int left = 0;
      int right = 0;
      while (is_dead(column - left)) ++left;
      while (is_dead(column + right)) ++right;
      const float share = left == 0 ? 0 : float(left) / float(left + right);
      mix[line] = left == 0 ? Mix{} : Mix{lines[line - left], 1 - share, lines[line + right], share};
    });
    ops.mix(mix, lines, workspace.queue());
  }

  /// How a column's mean stands to that of its medians: a ratio of transmissions, or a difference of line integrals.
  struct Contrast {
    const float* own_sums;
    const float* smooth_sums;
    float count;
    Domain domain;

    RM_HD float operator()(Index line) const {
      return domain == Domain::transmission ? ratio_of(own_sums[line], smooth_sums[line])
                                            : (own_sums[line] - smooth_sums[line]) / count;
    }
  };

  void level_large_stripes(const Lines& sorted, const Lines& smooth, Workspace& workspace) const {
    Queue& queue = workspace.queue();
    const int columns = sorted.columns;
    const Range kept{sorted.length / 20, sorted.length - sorted.length / 20};
    float* own_sums = workspace[sums];
    float* smooth_sums = own_sums + sorted.count();
    ops.median_across(sorted, plan.options.large_stripe_window, smooth, queue);
    ops.sum(sorted, kept, own_sums, queue);
    ops.sum(smooth, kept, smooth_sums, queue);
    const Domain domain = plan.domain;
    detect(sorted, Contrast{own_sums, smooth_sums, float(kept.size()), domain}, workspace);
    const float* profile = workspace[profiles];
    const StripeLimits* found = workspace[limits];
    Mix* mix = workspace[mixes];
    Ops::for_each(queue, sorted.count(), [=] RM_HD(Index line) {
      const auto column = int(line % columns);
      if (found[line / columns].flags(profile + (line - column), columns, column)) {
        mix[line] = {smooth[line]};
      } else if (domain == Domain::transmission) {
        mix[line] = {sorted[line], 1 / profile[line]};
      } else {
        mix[line] = {.first = sorted[line], .offset = -profile[line]};
      }
    });
    ops.mix(mix, sorted, queue);
  }

  Ops ops;
  const StripePlan& plan;
  Index step;  ///< Sinograms at once.
  Slot<const int> order;
  Slot<float> samples;
  Slot<float> medians;
  Slot<int> sources;
  std::unique_ptr<LineSorter> sorter;
  Slot<float> sums;
  Slot<float> profiles;
  Slot<float> sorted_profiles;
  Slot<int> profile_sources;
  std::unique_ptr<LineSorter> profile_sorter;
  Slot<StripeLimits> limits;
  Slot<Mix> mixes;
};

}  // namespace raymill
