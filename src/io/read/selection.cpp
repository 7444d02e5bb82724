#include "io/read/selection.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "io/frame_series.hpp"

namespace raymill {
namespace {

using Numbers = std::vector<Index>;

Range within(const Range& range, Index count, std::string_view option, std::string_view what) {
  const Index end = range.end == std::numeric_limits<Index>::max() ? count : range.end;
  if (range.begin < 0 || range.begin >= end || end > count) {
    reject("{} reaches number {}, but the {} {} are numbered from 0 to {}", option, std::max(range.begin, end - 1),
           count, what, count - 1);
  }
  return {range.begin, end};
}

Numbers kept_of(const Range& wanted, Index count, const std::vector<Range>& excluded, std::string_view option,
                std::string_view what) {
  std::vector<bool> is_excluded(count);
  for (const Range& range : excluded) {
    const auto [begin, end] = within(range, count, option, what);
    std::fill(is_excluded.begin() + begin, is_excluded.begin() + end, true);
  }
  Numbers kept;
  for (Index number = wanted.begin; number < wanted.end; ++number) {
    if (!is_excluded[number]) kept.push_back(number);
  }
  if (kept.empty()) reject("{} leaves no {}", option, what);
  return kept;
}

template <class T>
void keep(std::vector<T>& items, const Numbers& kept) {
  if (items.empty()) return;
  for (std::size_t place = 0; place < kept.size(); ++place) items[place] = items[kept[place]];
  items.resize(kept.size());
}

/// Where a moment of the whole scan falls among the kept views.
double place_among(const Numbers& kept, double view) {
  const auto after = std::ranges::upper_bound(kept, view, {}, [](Index number) { return static_cast<double>(number); });
  const auto before = after == kept.begin() ? after : after - 1;
  const Index step = after == kept.begin() || after == kept.end() ? 1 : *after - *before;
  return static_cast<double>(before - kept.begin()) + (view - static_cast<double>(*before)) / static_cast<double>(step);
}

Numbers exclude_frames(std::shared_ptr<const Source>& frames, const std::vector<Range>& excluded,
                       const std::string& what, std::vector<Fact>& facts) {
  const std::string option = "--exclude-" + what;
  if (!frames) reject("{} is given, but there are no {}", option, what);
  const Index count = frames->shape()[0];
  Numbers kept = kept_of({0, count}, count, excluded, option, what);
  frames = select_frames(frames, kept);
  facts.push_back({what + " used", fmt::format("{} of {}", kept.size(), count), option});
  return kept;
}

}  // namespace

void apply_selection(const Selection& selection, Scan& scan) {
  const Index views = scan.projections->shape()[0];
  const Range wanted = within(selection.projections.value_or(Range{0, views}), views, "--projections", "views");
  const Numbers& kept = scan.view_numbers = kept_of(wanted, views, selection.excluded, "--exclude", "views");
  if (std::ssize(kept) < views) {
    scan.projections = select_frames(scan.projections, kept);
    keep(scan.angles, kept);
    keep(scan.shifts, kept);
    if (scan.cone) keep(scan.cone->views, kept);
    for (FlatSeries& series : scan.flat_series) series.view = place_among(kept, series.view);
    const char* origin = selection.excluded.empty() ? "--projections"
                         : selection.projections    ? "--projections and --exclude"
                                                    : "--exclude";
    scan.facts.push_back({"views used", fmt::format("{} of {}", kept.size(), views), origin});
  }
  if (!selection.excluded_flats.empty()) {
    const Numbers flats = exclude_frames(scan.flats, selection.excluded_flats, "flats", scan.facts);
    const auto place_of = [&](Index frame) { return std::ranges::lower_bound(flats, frame) - flats.begin(); };
    for (FlatSeries& series : scan.flat_series) {
      series.frames = {place_of(series.frames.begin), place_of(series.frames.end)};
    }
    std::erase_if(scan.flat_series, [](const FlatSeries& series) { return series.frames.size() == 0; });
  }
  if (!selection.excluded_darks.empty()) exclude_frames(scan.darks, selection.excluded_darks, "darks", scan.facts);
  if (scan.flat_series.size() == 1) scan.flat_series.clear();
}

}  // namespace raymill
