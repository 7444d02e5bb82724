// The options that only parallel beam has.
#include "options/bind.hpp"
#include "options/tables.hpp"
#include "options/words.hpp"

namespace raymill {
namespace {

Form<Region> region() {
  const auto parse = [](std::string_view text) {
    const auto ranges = split(text, ',');
    if (ranges.size() != 2) reject("'{}' is not two ranges, such as 100:300,0:200", text);
    return Region{form::index_range().parse(ranges[0]), form::index_range().parse(ranges[1])};
  };
  const auto print = [](const Region& region) {
    return form::index_range().print(region.x) + "," + form::index_range().print(region.y);
  };
  return {"X0:X1,Y0:Y1", parse, print};
}

}  // namespace

Options parallel_options(ParallelOptions& parallel) {
  return {
      option("center-slope", parallel.center_slope, form::number(-0.2, 0.2),
             "Parallel beam: the columns that a tilted axis moves with each row. --center is then the middle row's."),
      option("half-acquisition", parallel.half_acquisition, form::choice(),
             "Parallel beam: join the halves of a whole turn whose axis is near one edge. auto does within a third of "
             "the width."),
      option("blend", parallel.blend, form::number(1, 1e6),
             "The columns over which those halves are joined. Default: all that they share."),
      option("roi", parallel.region, region(),
             "Parallel beam: the columns and rows of each slice to keep, in pixels before binning. Default: all."),
  };
}

}  // namespace raymill
