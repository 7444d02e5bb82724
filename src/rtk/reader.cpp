#include "rtk/reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/fail.hpp"
#include "io/read/geometry/geometry.hpp"
#include "io/read/text.hpp"
#include "rtk/adaptors.hpp"
#include "rtk/lists.hpp"

namespace raymill::rtk {
namespace {

constexpr double default_beam = 65535;
constexpr double default_least_count = 20;
constexpr std::array axis_names{"views", "rows", "columns"};

/// RTK's lists start with columns.
Shape per_axis(const std::vector<Index>& list, Index rest) {
  const auto [columns, rows, views] = overlaid(Shape{rest, rest, rest}, list);
  return {views, rows, columns};
}

void crop(ImageStack& stack, const Box& kept) {
  stack.source = cropped(stack.source, kept);
  stack.grid.origin = stack.grid.voxel(kept[2].begin, kept[1].begin, kept[0].begin);
  stack.grid.size = {kept[2].size(), kept[1].size(), kept[0].size()};
}

Box kept_by_crops(const Shape& shape, const RtkProjections& flags) {
  const Shape lower = per_axis(flags.lowercrop, 0);
  const Shape upper = per_axis(flags.uppercrop, 0);
  Box kept;
  for (int axis = 0; axis < 3; ++axis) {
    kept[axis] = {lower[axis], shape[axis] - upper[axis]};
    if (kept[axis].size() < 1) {
      reject("--lowercrop and --uppercrop drop {} and {} of {} {}", lower[axis], upper[axis], shape[axis],
             axis_names[axis]);
    }
  }
  return kept;
}

/// Blocks start at the first pixel of the file, whatever was cropped, and partial ones are dropped.
void bin(ImageStack& stack, const Box& in_file, const Shape& block) {
  Box blocks;
  for (int axis = 0; axis < 3; ++axis) {
    blocks[axis] = {round_up(in_file[axis].begin, block[axis]), in_file[axis].end / block[axis] * block[axis]};
    if (blocks[axis].size() < 1) {
      reject("--binning {} leaves none of the {} {}", block[axis], in_file[axis].size(), axis_names[axis]);
    }
  }
  crop(stack, relative_to(blocks, in_file));
  stack.source = binned(stack.source, block);
  Grid& grid = stack.grid;
  grid.origin = grid.voxel((block[2] - 1) / 2.0, (block[1] - 1) / 2.0, (block[0] - 1) / 2.0);
  for (int axis = 0; axis < 3; ++axis) {
    grid.steps[axis] = block[2 - axis] * grid.steps[axis];
    grid.size[axis] /= block[2 - axis];
  }
}

void correct_counts(Projections& source, DataType stored, const RtkProjections& flags) {
  const bool has_scatter = flags.spr != 0 || flags.nonneg;
  if (stored != DataType::uint16 && (has_scatter || flags.i0)) {
    reject("{} applies to uint16 counts, and these projections are {}, which is taken as line integrals",
           flags.i0 ? "--i0" : "the scatter correction of --spr and --nonneg", name_of(stored));
  }
  if (has_scatter) {
    source = without_scatter(source, {flags.spr, flags.airthres, flags.nonneg.value_or(default_least_count)});
  }
  if (flags.i0 == 0 && !flags.nolineint) source = line_integrals_by_estimated_beam(source, flags.idark);
}

void set_values(Scan& scan, DataType stored, const RtkProjections& flags) {
  const bool is_counts = stored == DataType::uint16 && !flags.nolineint && flags.i0 != 0;
  scan.values = is_counts ? Values::counts : Values::line_integrals;
  if (flags.idark != 0 && !flags.i0) scan.warnings.emplace_back("as in RTK, --idark has no effect without --i0");
  std::erase_if(scan.facts,
                [](const Fact& fact) { return fact.name == "flats" || fact.name == "darks" || fact.name == "values"; });
  if (!is_counts) return scan.facts.push_back({"values", "line-integrals", "RTK's rules"});
  scan.flat_level = flags.i0.value_or(default_beam);
  scan.dark_level = flags.i0 ? flags.idark : 0;
  if (scan.flat_level <= scan.dark_level) reject("--i0 {} is not above --idark {}", *flags.i0, flags.idark);
  scan.facts.push_back(
      {"values", fmt::format("counts from {} to {}", *scan.dark_level, *scan.flat_level), "RTK's rules"});
}

Index views_in(const std::filesystem::path& xml, const Grid& image) {
  return std::ssize(parse_rtk_geometry(contents_of(xml, "the geometry"), xml, image).views);
}

void keep_views(Scan& scan, const Range& views) {
  Box kept = whole(scan.projections->shape());
  kept[0] = views;
  scan.projections = cropped(scan.projections, kept);
  const auto keep = [&](auto& list) { list = {list.begin() + views.begin, list.begin() + views.end}; };
  keep(scan.cone->views);
  keep(scan.view_numbers);
}

}  // namespace

Scan open_as_rtk(ScanOptions options, const RtkProjections& flags) {
  options.values = Values::line_integrals;  // Keeps the reader from guessing; `set_values` decides.
  DataType stored{};
  std::optional<Range> views;
  Scan scan = open_scan(options, [&](ImageStack& stack) {
    stored = stack.source->type();
    const Shape shape = stack.source->shape();
    const Shape block = per_axis(flags.binning, 1);
    Box kept = kept_by_crops(shape, flags);
    // A geometry file may describe the cropped views too. They then leave both later, together.
    if (kept[0].size() < shape[0] && block[0] == 1 && views_in(options.geometry, stack.grid) == shape[0]) {
      views = std::exchange(kept[0], {0, shape[0]});
    }
    crop(stack, kept);
    stack.source = conditional_median(stack.source, per_axis(flags.radius, 0), flags.multiplier);
    bin(stack, kept, block);
    correct_counts(stack.source, stored, flags);
  });
  if (views) keep_views(scan, *views);
  set_values(scan, stored, flags);
  return scan;
}

}  // namespace raymill::rtk
