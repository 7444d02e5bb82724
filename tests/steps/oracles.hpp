// The steps as their papers give them, in float64 and without regard for speed.
#pragma once

#include "steps/stack.hpp"

namespace raymill::test::oracle {

Stack without_zingers(const Stack& transmission, double threshold);
Stack binned(const Stack& stack, const Binning& binning);

/// Any method of `options`. The views are in angular order.
Stack without_stripes(const Stack& stack, const StepOptions& options, Domain domain = Domain::transmission);

/// The RMS of one row's column means less their running median of 11, with the ends repeated.
double stripe_level(const Stack& stack, Index row);

/// A two-dimensional transform of each view, padded with its edges to a square of `side`, a power of two.
Stack retrieved(const Stack& transmission, const PaganinFilter& filter, Index side);

/// The intensity behind a square view of one material, whose line integrals are given. `length` is Paganin's.
Stack fresnel_pattern(const Stack& line_integrals, double delta_beta, double length);

}  // namespace raymill::test::oracle
