// The options that name a centre, or ask for one.
#include <algorithm>

#include "options/bind.hpp"
#include "options/tables.hpp"
#include "options/words.hpp"

namespace raymill {
namespace {

Form<Sweep> sweep() {
  const auto parse = [](std::string_view text) {
    const auto parts = split(text, ':');
    if (parts.size() != 3) reject("'{}' is not three numbers with colons between, as in 290:300:0.5", text);
    const Sweep sweep{form::column().parse(parts[0]), form::column().parse(parts[1]),
                      form::number(0.001, 1e6).parse(parts[2])};
    if (sweep.first > sweep.last) reject("in {}, the first column must not come after the last", text);
    return sweep;
  };
  const auto print = [](const Sweep& sweep) { return fmt::format("{}:{}:{}", sweep.first, sweep.last, sweep.step); };
  return {"A:B:STEP", parse, print};
}

}  // namespace

Option center_option(ReconJob& job) {
  Option center = option("center", job.center, form::column(),
                         "The rotation axis, as a detector column; 0 is the centre of the first pixel. auto finds it. "
                         "Default: the input's own, or else auto.");
  center.hint = "COLUMN|auto";
  center.parse = [&job, parse = center.parse](std::string_view text) {
    job.find_center = folded(text) == "auto";
    job.find_center ? job.center.reset() : parse(text);
  };
  center.print = [&job, print = center.print] { return job.find_center ? "auto" : print(); };
  return center;
}

Options options_of(CenterJob& job) {
  Options shared = options_of(job.recon);
  constexpr std::array<std::string_view, 9> unused{"output",  "center",  "rows",    "type",  "range",
                                                   "preview", "dry-run", "scratch", "resume"};
  std::erase_if(shared, [&](const Option& option) { return std::ranges::count(unused, option.name) > 0; });
  const Options own{
      option("sweep", job.sweep, sweep(),
             "In place of the search, make a slice for each centre from A up to and with B."),
      option("output", job.recon.output, form::path("DIR"), "The folder for a sweep's slices and contact sheet."),
      option("rows", job.recon.rows, form::index_range(),
             "The sweep's slice: a detector row, or for a cone beam a step along Y. Default: the middle."),
  };
  shared.insert(shared.begin() + 1, own.begin(), own.end());
  return shared;
}

}  // namespace raymill
