// The options of the steps that come before the filter.
#include "options/bind.hpp"
#include "options/lists.hpp"
#include "options/tables.hpp"

namespace raymill {
namespace {

Form<Index> window() {
  Form<Index> odd = form::integer(3, widest_stripe_window);
  odd.parse = [parse = odd.parse](std::string_view text) {
    const Index columns = parse(text);
    if (columns % 2 == 0) reject("{} is even, and a median needs an odd number of columns", columns);
    return columns;
  };
  return odd;
}

Options stripe_options(StepOptions& steps) {
  return {
      option("stripes", steps.stripes, form::stripes(),
             "Remove the stripes that make rings. vo treats dead, large and small ones; sorting is its last stage."),
      option("stripe-window", steps.stripe_window, window(),
             "vo, sorting, double-flat: the columns of the median. Stripes under half as wide are removed."),
      option("large-stripe-window", steps.large_stripe_window, window(), "vo: the same for dead and large stripes."),
      option("stripe-snr", steps.stripe_snr, form::number(1, 100),
             "vo: how far dead and large stripes must stand out. Less finds more."),
      option("wavelet-order", steps.wavelet_order, form::integer(1, 20), "wavelet: the Daubechies wavelet, 5 for db5."),
      option("wavelet-levels", steps.wavelet_levels, form::integer(1, 15),
             "wavelet: stripes up to about 2^N columns wide are removed."),
      option("wavelet-sigma", steps.wavelet_sigma, form::number(0.01, 50),
             "wavelet: how quickly a stripe may change, in cycles a scan."),
  };
}

Options phase_options(StepOptions& steps) {
  return {
      option("delta-beta", steps.delta_beta, form::number(1e-3, 1e7),
             "Retrieve the phase by Paganin's method, for a material of this delta / beta, such as 100."),
      option("paganin-length", steps.paganin_length, form::millimetres(),
             "The same from PyHST's length L, such as 50um, which needs no energy or distance."),
      option("unsharp", steps.unsharp, form::number(0, 100), "The strength of an unsharp mask after Paganin's filter."),
      option("unsharp-sigma", steps.unsharp_sigma, form::number(0.1, 100), "The width of that mask, in pixels."),
  };
}

}  // namespace

Options options_of(StepOptions& steps) {
  const Option zingers =
      option("zingers", steps.zingers, form::number(1e-6, 1e6),
             "Replace samples whose transmission is this far above their 3 x 3 median, such as 0.04.");
  const Options last{
      option("polynomial", steps.polynomial, form::list("C0,C1,...", form::number(-1e30, 1e30), 64),
             "Against beam hardening: a line integral p becomes C0 + C1 p + C2 p^2 + ..."),
      option("bin", steps.bin, form::integer(1, 1024), "Average squares of N pixels a side."),
  };
  return joined({{zingers}, stripe_options(steps), phase_options(steps), last});
}

}  // namespace raymill
