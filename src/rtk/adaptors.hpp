// What RTK's reader does to projections, as sources that wrap a source. The threads that read do the work.
#pragma once

#include <memory>

#include "core/source.hpp"

namespace raymill::rtk {

using Projections = std::shared_ptr<const Source>;

// All but `cropped` give uint16 for uint16, rounded as RTK rounds, and float32 for any other type.

Projections cropped(Projections from, const Box& kept);

/// A value further from its neighbourhood's median than `multiplier` standard deviations becomes that median.
/// Beyond an edge, the edge repeats.
Projections conditional_median(Projections from, const Shape& radius, double multiplier);

/// The means of blocks, of which a whole number must fit each axis.
Projections binned(Projections from, const Shape& block);

/// Boellaard, van Herk and Mijnheer's (1997) estimate of scatter: one constant a view.
struct Scatter {
  double ratio = 0;          ///< Of scatter to the view's mean, in which air counts as zero.
  double air_threshold = 0;  ///< Counts above it are air.
  double least_count = 0;    ///< The constant is lowered if it would leave less than this.
};

/// Of uint16 counts.
Projections without_scatter(Projections counts, const Scatter& scatter);

/// Float32 line integrals of uint16 counts. Each view's open beam is a mode of its histogram.
Projections line_integrals_by_estimated_beam(Projections counts, double dark);

}  // namespace raymill::rtk
