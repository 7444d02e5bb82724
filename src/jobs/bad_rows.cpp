#include "jobs/bad_rows.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>

#include "core/fail.hpp"
#include "correct/dead_rows.hpp"
#include "correct/flat_field.hpp"
#include "jobs/arrays.hpp"

namespace raymill {
namespace {

/// Whether one view can be read on the host for a small part of the cost of all.
bool is_cheap_to_probe(const Source& source) {
  if (const auto array = source.resident()) return array->gpu == on_host;
  return source.unit()[0] <= std::max<Index>(source.shape()[0] / 16, 1);
}

/// Those of `rows` with no finite sample in the middle, first and last views. Good data costs one view.
std::vector<Index> lost_rows(Runner& runner, const Source& source, const Range& rows) {
  if (is_integer(source.type())) return {};
  const auto [views, height, columns] = source.shape();
  std::vector<std::atomic<bool>> is_seen(rows.size());
  const auto look = [&](const Box& piece, const ConstArray& data) {
    with_type(data.type, [&]<class Sample>(Sample) {
      for (Index row = 0; row < data.shape[1]; ++row) {
        const std::span samples(view_as<const Sample>(data).row(0, row), data.shape[2]);
        if (std::ranges::any_of(samples, [](Sample sample) { return std::isfinite(double(sample)); })) {
          is_seen[piece[1].begin + row - rows.begin] = true;
        }
      }
    });
  };
  std::vector<Index> lost;
  for (const Index view : {views / 2, Index{0}, views - 1}) {
    const Box box{Range{view, view + 1}, rows, Range{0, columns}};
    if (const auto array = source.resident()) {
      look(box, crop(*array, box));
    } else {
      runner.scan(source, box, "checking", look);
    }
    lost.clear();
    for (Index row = rows.begin; row < rows.end; ++row) {
      if (!is_seen[row - rows.begin]) lost.push_back(row);
    }
    if (lost.empty()) break;
  }
  return lost;
}

/// Of the middle frame. Samples that are not finite count as zero.
std::vector<double> row_means(Runner& runner, const Source& source) {
  const auto [frames, height, columns] = source.shape();
  std::vector<double> means(height);
  std::mutex lock;
  const Box box{Range{frames / 2, frames / 2 + 1}, Range{0, height}, Range{0, columns}};
  runner.scan(source, box, "flats", [&](const Box& piece, const ConstArray& data) {
    with_type(data.type, [&]<class Sample>(Sample) {
      for (Index row = 0; row < data.shape[1]; ++row) {
        double sum = 0;
        for (const Sample sample : std::span(view_as<const Sample>(data).row(0, row), data.shape[2])) {
          sum += std::isfinite(double(sample)) ? double(sample) : 0;
        }
        const std::scoped_lock held(lock);
        means[piece[1].begin + row] += sum / double(box[2].size());
      }
    });
  });
  return means;
}

/// Each detector row's mean response. Beyond the tables it comes from one flat and one dark, which are read only if a
/// row within them is so dim that one of a 16-bit detector could outshine it. Otherwise it is zero there.
std::vector<double> beam_profile(Runner& runner, const Scan& scan, const Preprocessing& steps) {
  const Correction& correction = steps.correction;
  const Range& held = correction.rows;
  std::vector<double> profile(steps.raw[1]);
  if (!correction.response) return profile;
  std::vector<double> known;
  for (Index row = held.begin; row < held.end; ++row) known.push_back(mean_response(correction, steps.raw[2], row));
  if (scan.flats && held.size() < steps.raw[1] && std::ranges::min(known) < least_live_share * UINT16_MAX) {
    const std::vector<double> dark =
        scan.darks ? row_means(runner, *scan.darks) : std::vector<double>(profile.size(), correction.rules.dark_level);
    std::ranges::transform(row_means(runner, *scan.flats), dark, profile.begin(), std::minus());
  }
  std::ranges::copy(known, profile.begin() + held.begin);
  return profile;
}

using Table = std::shared_ptr<const std::vector<float>>;

/// One table of `parts` whose rows follow each other. It holds one series after another.
Table joined(const std::vector<Correction>& parts, Table Correction::* table, Index columns) {
  if (!(parts.front().*table)) return nullptr;
  const Index series = std::ssize(*(parts.front().*table)) / (parts.front().rows.size() * columns);
  std::vector<float> values;
  for (Index number = 0; number < series; ++number) {
    for (const Correction& part : parts) {
      const Index pixels = part.rows.size() * columns;
      const auto first = (part.*table)->begin() + number * pixels;
      values.insert(values.end(), first, first + pixels);
    }
  }
  return std::make_shared<const std::vector<float>>(std::move(values));
}

/// The correction of `steps`, with tables that also hold the rest of `rows`. Only that rest is read.
Correction widened(Runner& runner, const Scan& scan, const Preprocessing& steps, const Range& rows) {
  Correction wider = steps.correction;
  if ((!wider.dark && !wider.response) || rows.size() == wider.rows.size()) return wider;
  std::vector<Correction> parts;
  const auto add = [&](const Range& margin) {
    if (margin.size() == 0) return;
    Preprocessing beside{.raw = steps.raw, .correction = {.rules = wider.rules}};
    average_flats(runner, scan, margin, beside);
    parts.push_back(std::move(beside.correction));
  };
  add({rows.begin, wider.rows.begin});
  parts.push_back(wider);
  add({wider.rows.end, rows.end});
  wider.rows = rows;
  wider.dark = joined(parts, &Correction::dark, steps.raw[2]);
  wider.response = joined(parts, &Correction::response, steps.raw[2]);
  return wider;
}

}  // namespace

BadRows mend_rows(Runner& runner, const Scan& scan, const Range& rows, Preprocessing& steps) {
  const Range held = steps.raw_rows(rows);
  const Index columns = steps.raw[2];
  Correction& correction = steps.correction;
  const auto lost_among = [&](const Range& some) {
    return is_cheap_to_probe(*scan.projections) ? lost_rows(runner, *scan.projections, some) : std::vector<Index>();
  };
  if (held.size() <= 0) return {};
  std::vector<double> profile = beam_profile(runner, scan, steps);
  if (!may_have_dead_rows(correction, columns, profile) && lost_among(held).empty()) return {};

  // A cone's dead row spoils many slices. A parallel beam's is a slice, which is better empty than taken from afar.
  const Index widest = scan.cone ? repair_reach : 4;
  const Range around = intersect({held.begin - widest, held.end + widest}, Range{0, steps.raw[1]});
  Correction wider = widened(runner, scan, steps, around);
  const RowHealth health(wider, columns, around, lost_among(around), std::move(profile));
  wider.stand_ins = health.stand_ins_for(held, widest);
  if (!wider.stand_ins.empty()) {
    correction = std::move(wider);
  } else if (correction.dead_pixels == held.size() * columns) {
    reject("no pixel in rows {}:{} is brighter in the flats than in the darks; are they swapped?", held.begin,
           held.end);
  }

  BadRows bad;
  for (const StandIn& stand_in : correction.stand_ins) bad.filled.push_back(stand_in.dead);
  for (Index row = held.begin; row < held.end; ++row) {
    if (health.is_dead(row) && !std::ranges::binary_search(bad.filled, row)) bad.empty.push_back(row);
  }
  if (!bad.empty.empty()) correction.is_empty_row.resize(steps.raw[1]);
  for (const Index row : bad.empty) correction.is_empty_row[row] = 1;
  return bad;
}

std::string warning_of(const std::vector<Index>& rows, std::string_view fate) {
  return fmt::format("detector {} {} {} dead or not finite, and {}", rows.size() > 1 ? "rows" : "row", runs_text(rows),
                     rows.size() > 1 ? "are" : "is", fate);
}

std::vector<Index> rows_lost_unseen(Runner& runner, DevicePool& devices, const Scan& scan, const Reconstruction& plan,
                                    Index repaired) {
  const Shape& raw = plan.steps.raw;
  if (is_cheap_to_probe(*scan.projections) || 2 * repaired < raw[0] * raw[2]) return {};
  std::vector<Index> lost = lost_rows(runner, *on_the_host(scan.projections, devices), plan.steps.raw_rows(plan.rows));
  const auto& is_known = plan.steps.correction.is_empty_row;
  if (!is_known.empty()) std::erase_if(lost, [&](Index row) { return is_known[row] != 0; });
  return lost;
}

std::vector<Index> slices_from(const Reconstruction& plan, const std::vector<Index>& rows) {
  if (rows.empty()) return {};
  Preprocessing steps = plan.steps;
  steps.correction.stand_ins.clear();  // They widen what is read, and not what is used.
  const std::unique_ptr<Pass> pass = plan.pass(steps);
  std::vector<Index> slices;
  for (Index slice = 0; slice < pass->items(); ++slice) {
    const auto has_one = [&](const Box& input) {
      return std::ranges::lower_bound(rows, input[1].begin) != std::ranges::lower_bound(rows, input[1].end);
    };
    if (std::ranges::any_of(pass->batch({slice, slice + 1}).inputs, has_one)) {
      slices.push_back(plan.volume.first_slice + slice);
    }
  }
  return slices;
}

std::string runs_text(const std::vector<Index>& numbers) {
  std::string text;
  for (auto first = numbers.begin(); first != numbers.end();) {
    auto end = first + 1;
    while (end != numbers.end() && *end == end[-1] + 1) ++end;
    text += fmt::format("{}{}", text.empty() ? "" : ",", *first);
    if (end - first > 1) text += fmt::format(":{}", end[-1] + 1);
    first = end;
  }
  return text;
}

}  // namespace raymill
